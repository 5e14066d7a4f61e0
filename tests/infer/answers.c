#include "infer/answers.h"

#include <criterion/criterion.h>

#include "support/accesses.h"
#include "support/support.h"

const char *answers_in(struct dwt_module *module, const char *function)
{
	struct accesses found = accesses_of(module, function);
	const char *all = "";

	cr_assert_gt(found.count, 0);
	for (const struct dwt_access *access = found.items; access < found.items + found.count;
	     access++)
		all = format("%s%s owner=%s\n", all, describe_access(access),
			     access->owner ? access->owner->name : "");
	free(found.items);
	return all;
}
