#include "types.h"

struct mixed mixed;
union either either;
struct record record;
_Alignas(64) struct traffic traffic;
_Alignas(64) struct parted_traffic parted_traffic;
_Alignas(64) struct locked locked;
_Alignas(64) struct guarded guarded;
_Alignas(64) struct guarded per_thread[4];
struct woven woven;
struct message message;
struct broad broad;
struct vast vast;
long scalar;

int main(void)
{
	return 0;
}
