#include "program.h"

struct settings library_settings;
__thread struct settings library_thread_settings;

struct node *library_first(void)
{
	return library_settings.defaults;
}

void library_adopt(struct account *account)
{
	library_settings.defaults = account->history;
}
