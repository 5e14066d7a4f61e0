/* Which of several libraries of one name goes with a module: the one that its processes map. */
#include "process/context.h"

struct companion_search {
	struct dwt_context *context;
	const struct dwt_module *user;
	const char *needed;
	struct dwt_module *library;
	bool is_found;
	int32_t pid;
	uint64_t time;
};

static enum dwt_status stop_at_user(void *data, struct mapped_file *file)
{
	const struct companion_search *search = data;
	const struct build_id *id = &dwi_image_info(dwi_module_image(search->user))->build_id;

	return file->module == search->user || dwi_build_id_matches(&file->expected, id) ? DWT_STOP
											 : DWT_OK;
}

static enum dwt_status consider(void *data, struct mapped_file *file)
{
	struct companion_search *search = data;

	if (!dwi_library_goes_by(dwi_base_name(file->name.path), search->needed))
		return DWT_OK;
	TRY(dwi_file_open(search->context, file));
	search->library =
		!search->is_found || search->library == file->module ? file->module : NULL;
	search->is_found = true;
	return search->library ? DWT_OK : DWT_STOP;
}

static enum dwt_status conclude(const struct companion_search *search, enum dwt_status status,
				struct dwt_module **library)
{
	*library = search->library;
	if (status == DWT_NO_MEMORY)
		return status;
	return search->is_found ? DWT_OK : DWT_NOT_FOUND;
}

enum dwt_status dwi_open_companion(void *data, struct dwt_module *module, const char *needed,
				   struct dwt_module **library)
{
	struct companion_search search = { .context = data, .user = module, .needed = needed };

	TRY(dwi_spaces_settle(search.context));
	return conclude(&search,
			dwi_spaces_walk_code_beside(&search.context->spaces, stop_at_user, consider,
						    &search),
			library);
}

static enum dwt_status open_in_process(void *data, const char *needed, struct dwt_module **library)
{
	struct companion_search search = *(const struct companion_search *)data;

	search.needed = needed;
	return conclude(&search,
			dwi_space_walk_code(&search.context->spaces, search.pid, search.time,
					    consider, &search),
			library);
}

enum dwt_status dwi_check_companions(struct dwt_context *context, const struct dwt_sample *sample,
				     struct dwt_module *module)
{
	return dwi_module_check_libraries(module, open_in_process,
					  &(struct companion_search){ .context = context,
								      .pid = sample->pid,
								      .time = sample->time });
}
