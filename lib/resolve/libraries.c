/*
 * A module's lookup scope: the libraries that it links against, and theirs. Only they may define a
 * type or a symbol that it declares; a namesake in an unrelated module may be anything.
 *
 * A library is one of the files that the context was told of, which are offered here under their
 * names. For a file that is asked about on its own, we first look as the dynamic linker would: by
 * its run path, or beside it. The system's folders are left alone, since the file may come from
 * another system. Where several files have the name, as after a deploy, the one that the module's
 * processes have mapped is taken, and none if they disagree: one analysis serves them all.
 */
#include <string.h>

#include "resolve/module_state.h"

enum {
	MAX_LIBRARIES = 256, /* that one module names */
	MAX_SCOPE = 1024,
};

static const char *needed_name(const struct dwt_module *module, size_t index)
{
	if (module->info->is_kernel)
		return module->info->is_relocatable && index == 0 ? KERNEL_AS_LIBRARY : NULL;
	return index < MAX_LIBRARIES ? dwi_image_dynamic_name(module->image, DYNAMIC_NEEDED, index)
				     : NULL;
}

/* A program asks for libz.so.1, and maps libz.so.1.3. */
bool dwi_library_goes_by(const char *name, const char *needed)
{
	const char *stem = dwi_base_name(needed);
	size_t length = strlen(stem);

	return strncmp(name, stem, length) == 0 && (name[length] == '\0' || name[length] == '.');
}

static bool goes_by(const struct library_offer *offer, const char *needed)
{
	return dwi_library_goes_by(offer->name, needed);
}

static size_t shared_length(const char *left, const char *right)
{
	size_t length = 0;

	while (left[length] && left[length] == right[length])
		length++;
	return length;
}

/* Of several files with one name, the one that lies nearest is taken. other_path may be NULL. */
static bool is_nearer(const struct dwt_module *module, const char *path, const char *other_path)
{
	int order = other_path ? COMPARE(shared_length(module->info->path, path),
					 shared_length(module->info->path, other_path))
			       : 1;

	return order ? order > 0 : strcmp(path, other_path) < 0;
}

static void append_folder(struct text *path, const char *folder, size_t length, const char *origin)
{
	static const char *const spellings[] = { "$ORIGIN", "${ORIGIN}" };
	const char *slash = strrchr(origin, '/');

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		size_t skip = strlen(spellings[i]);

		if (length < skip || strncmp(folder, spellings[i], skip) != 0)
			continue;
		dwi_text_append_bytes(path, slash ? origin : ".",
				      slash ? (size_t)(slash - origin) : 1);
		folder += skip;
		length -= skip;
		break;
	}
	dwi_text_append_bytes(path, folder, length);
}

/* Tries each folder of a list separated by colons. DWT_NOT_FOUND if none has a usable file. */
static enum dwt_status open_in(struct dwt_module *module, const char *folders, struct link *link)
{
	const struct file_opener *opener = &module->resolver->opener;

	while (folders && *folders) {
		size_t length = strcspn(folders, ":");
		struct text path = { 0 };
		struct dwt_module *library;
		enum dwt_status status;

		append_folder(&path, folders, length, module->info->path);
		dwi_text_printf(&path, "/%s", link->name);
		status = path.failed ? DWT_NO_MEMORY
				     : opener->open_path(opener->data, dwi_text_string(&path),
							 &library);
		dwi_text_free(&path);
		if (status == DWT_NO_MEMORY)
			return status;
		if (status == DWT_OK && library->info->machine == module->info->machine) {
			library->searches_disk |= !library->has_links;
			link->module = library;
			link->is_from_disk = true;
			return DWT_OK;
		}
		folders += length + (folders[length] == ':');
	}
	return DWT_NOT_FOUND;
}

static enum dwt_status find_on_disk(struct dwt_module *module, struct link *link)
{
	const char *run_path = dwi_image_dynamic_name(module->image, DYNAMIC_RUN_PATH, 0);
	enum dwt_status status = open_in(module, link->name[0] == '/' ? "/" : run_path, link);

	return status == DWT_NOT_FOUND ? open_in(module, "$ORIGIN", link) : status;
}

static enum dwt_status find_among_offers(struct dwt_module *module, struct link *link)
{
	const struct file_opener *opener = &module->resolver->opener;
	struct library_offer best = { 0 };
	enum dwt_status status;
	size_t count = 0;

	VEC_FOR_EACH(offer, &module->resolver->offers) {
		if (!goes_by(offer, link->name))
			continue;
		count++;
		if (is_nearer(module, offer->path, best.path))
			best = *offer;
	}
	status = count > 1 ? opener->open_companion(opener->data, module, link->name, &link->module)
			   : DWT_NOT_FOUND;
	link->is_companion = status == DWT_OK;
	if (status != DWT_NOT_FOUND)
		return status;
	link->path = best.path;
	link->module = best.module;
	return best.file ? opener->open_file(opener->data, best.file, &link->module) : DWT_OK;
}

static enum dwt_status find_links(struct dwt_module *module)
{
	struct link link = { 0 };

	if (module->has_links)
		return DWT_OK;
	module->links.count = 0;
	while ((link.name = needed_name(module, module->links.count))) {
		enum dwt_status status = module->searches_disk && !module->info->is_kernel
						 ? find_on_disk(module, &link)
						 : DWT_NOT_FOUND;

		TRY(status == DWT_NOT_FOUND ? find_among_offers(module, &link) : status);
		if (!VEC_PUSH(&module->links, link))
			return DWT_NO_MEMORY;
		link = (struct link){ 0 };
	}
	module->has_links = true;
	return DWT_OK;
}

static bool is_in_scope(const struct dwt_module *module, const struct dwt_module *library)
{
	VEC_FOR_EACH(known, &module->scope)
		if (*known == library)
			return true;
	return false;
}

/* Breadth first, as the dynamic linker searches. The module itself comes first. */
static enum dwt_status find_scope(struct dwt_module *module)
{
	if (!VEC_PUSH(&module->scope, module))
		return DWT_NO_MEMORY;
	for (size_t i = 0; i < module->scope.count && module->scope.count < MAX_SCOPE; i++) {
		struct dwt_module *user = module->scope.items[i];

		TRY(find_links(user));
		VEC_FOR_EACH(link, &user->links)
			if (link->module && !is_in_scope(module, link->module) &&
			    !VEC_PUSH(&module->scope, link->module))
				return DWT_NO_MEMORY;
	}
	return DWT_OK;
}

struct dwt_module *dwi_module_library(struct dwt_module *module, size_t index)
{
	if (!module->scope.count && !dwi_types_check(&module->resolver->types, find_scope(module)))
		module->scope.count = 0;
	return index + 1 < module->scope.count ? module->scope.items[index + 1] : NULL;
}

enum dwt_status dwi_module_identify_scope(struct dwt_module *module, uint64_t *identity)
{
	if (!module->scope.count && find_scope(module) != DWT_OK) {
		module->scope.count = 0;
		return FAIL_NO_MEMORY(module->resolver->env);
	}
	*identity = 1;
	/* One without debug information has nothing to add. */
	VEC_FOR_EACH(library, &module->scope)
		if (!dwt_module_debug_problem(*library))
			*identity = dwi_hash_word(*identity, (*library)->identity) | 1;
	return DWT_OK;
}

static void forget_scope(struct dwt_module *module)
{
	module->links.count = module->scope.count = 0;
	module->has_links = false;
}

void dwi_resolver_forget_scopes(struct resolver *resolver)
{
	resolver->has_stale_scopes = false;
	VEC_FOR_EACH(module, &resolver->modules)
		forget_scope(*module);
	dwi_resolver_forget_answers(resolver);
}

/* A mapped rival to a library is left to dwi_module_check_libraries(). */
static bool changes_a_scope(const struct resolver *resolver, const struct library_offer *offer)
{
	VEC_FOR_EACH(module, &resolver->modules)
		VEC_FOR_EACH(link, &(*module)->links)
			if (!link->is_from_disk && !link->is_companion &&
			    goes_by(offer, link->name) &&
			    (offer->file ? !link->module
					 : is_nearer(*module, offer->path, link->path)))
				return true;
	return false;
}

enum dwt_status dwi_resolver_offer(struct resolver *resolver, const struct library_offer *offer)
{
	if (!VEC_PUSH(&resolver->offers, *offer))
		return FAIL_NO_MEMORY(resolver->env);
	if (changes_a_scope(resolver, offer))
		dwi_resolver_forget_scopes(resolver);
	return DWT_OK;
}

enum dwt_status dwi_module_stand_alone(struct dwt_module *module)
{
	struct library_offer offer = { .path = module->info->path, .module = module };

	if (module->is_offered)
		return DWT_OK;
	offer.name = module->info->is_kernel && !module->info->is_relocatable
			     ? KERNEL_AS_LIBRARY
			     : dwi_image_dynamic_name(module->image, DYNAMIC_OWN_NAME, 0);
	if (!offer.name)
		offer.name = dwi_base_name(offer.path);
	TRY(dwi_resolver_offer(module->resolver, &offer));
	if (module->has_links && !module->searches_disk)
		dwi_resolver_forget_scopes(module->resolver);
	module->is_offered = module->searches_disk = true;
	return DWT_OK;
}

static void mark_scopes_stale(struct resolver *resolver)
{
	resolver->has_stale_scopes = resolver->has_chores = true;
}

enum dwt_status dwi_module_check_libraries(struct dwt_module *module,
					   enum dwt_status (*open)(void *data, const char *needed,
								   struct dwt_module **library),
					   void *data)
{
	for (size_t i = 0; i < MAX(module->scope.count, 1); i++) {
		VEC_FOR_EACH(link, &(i ? module->scope.items[i] : module)->links) {
			struct dwt_module *library;
			enum dwt_status status;

			if (!link->module)
				continue;
			status = open(data, link->name, &library);
			if (status == DWT_NO_MEMORY)
				return status;
			if (status == DWT_OK && library != link->module)
				mark_scopes_stale(module->resolver);
		}
	}
	return DWT_OK;
}

static void remove_offer(struct resolver *resolver, struct library_offer *offer)
{
	VEC_FOR_EACH(module, &resolver->modules) {
		VEC_FOR_EACH(link, &(*module)->links) {
			if (link->path == offer->path)
				link->path = NULL;
			/* With a rival gone, the doubt may be over. */
			if (link->is_companion && !link->module && goes_by(offer, link->name))
				mark_scopes_stale(resolver);
		}
	}
	*offer = resolver->offers.items[--resolver->offers.count];
}

void dwi_resolver_withdraw(struct resolver *resolver, const void *file)
{
	for (size_t i = resolver->offers.count; i-- > 0;) {
		if (resolver->offers.items[i].file == file) {
			remove_offer(resolver, &resolver->offers.items[i]);
			return;
		}
	}
}

static bool links_to(const struct dwt_module *module, const struct dwt_module *library)
{
	VEC_FOR_EACH(link, &module->links)
		if (link->module == library)
			return true;
	return false;
}

void dwi_module_withdraw(struct dwt_module *module)
{
	struct resolver *resolver = module->resolver;

	for (size_t i = resolver->offers.count; module->is_offered && i-- > 0;)
		if (resolver->offers.items[i].module == module)
			remove_offer(resolver, &resolver->offers.items[i]);
	/* What stands in for it may be another build, so what was concluded from it goes too. */
	VEC_FOR_EACH(user, &resolver->modules) {
		if (!is_in_scope(*user, module) && !links_to(*user, module))
			continue;
		forget_scope(*user);
		dwi_module_forget_answers(*user);
	}
}
