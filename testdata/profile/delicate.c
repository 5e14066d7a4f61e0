#include "delicate.h"

struct tap tap;
struct session session;
struct cleared_to_end cleared_to_end;
struct derived derived;
struct stat status;

int main(void)
{
	return 0;
}
