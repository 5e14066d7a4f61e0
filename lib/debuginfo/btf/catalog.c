/* One BTF section as libbpf has parsed it, with an index by name. */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/optional.h"
#include "debuginfo/btf/info.h"

#define BTF_LIBRARY "libbpf.so.1"

static enum dwt_status load_calls(struct environment *env, const char *path,
				  struct btf_catalog *catalog)
{
	const struct optional_call calls[] = {
		{ "btf__new", &catalog->parse },
		{ "btf__parse_raw_split", &catalog->parse_split },
		{ "btf__free", &catalog->free },
		{ "btf__type_cnt", &catalog->type_count },
		{ "btf__type_by_id", &catalog->type },
		{ "btf__name_by_offset", &catalog->string },
	};

	if (dwi_load_optional(BTF_LIBRARY, calls, ARRAY_SIZE(calls)))
		return DWT_OK;
	return FAIL(env, DWT_UNSUPPORTED,
		    "%s: it has no DWARF, and reading its BTF needs " BTF_LIBRARY
		    "; install the package libbpf1",
		    path);
}

/* Empty if the header is damaged, or in another byte order than ours. */
static struct reader strings_of(struct image_section section)
{
	struct reader bytes = dwi_reader(section.bytes, section.size, false);
	struct btf_header header = { 0 };

	memcpy(&header, section.bytes, MIN(section.size, sizeof(header)));
	dwi_read_bytes(&bytes, (uint64_t)header.hdr_len + header.str_off);
	return dwi_read_part(&bytes, header.magic == BTF_MAGIC ? header.str_len : 0);
}

/* Strings that stand alone start with the empty one. */
bool dwi_btf_is_split(struct image_section section)
{
	struct reader strings = strings_of(section);

	return !strings.failed && (!strings.left || *strings.next);
}

/* Before 1.4, libbpf takes split BTF only from a file. */
static struct btf *parse_split(const struct btf_catalog *catalog, struct image_section section)
{
	int fd = memfd_create("btf", MFD_CLOEXEC), error;
	struct btf *handle = NULL;

	if (fd < 0)
		return NULL;
	if (write(fd, section.bytes, section.size) == (ssize_t)section.size)
		handle = catalog->parse_split(dwi_descriptor_path(fd).text, catalog->base->handle);
	error = errno;
	close(fd);
	errno = error;
	return handle;
}

const char *dwi_btf_name(const struct btf_catalog *catalog, uint32_t offset)
{
	const char *name = offset ? catalog->string(catalog->handle, offset) : NULL;

	return name && *name ? name : NULL;
}

static bool is_qualifier(unsigned kind)
{
	return kind == BTF_KIND_CONST || kind == BTF_KIND_VOLATILE || kind == BTF_KIND_RESTRICT ||
	       kind == BTF_TYPE_ATTRIBUTE;
}

const struct btf_type *dwi_btf_peel(const struct btf_catalog *catalog, const struct btf_type *type,
				    const struct btf_type **alias)
{
	if (alias)
		*alias = NULL;
	for (int i = 0; i < MAX_BTF_LINKS; i++, type = dwi_btf_type(catalog, type->type)) {
		if (dwi_btf_kind(type) != BTF_KIND_TYPEDEF && !is_qualifier(dwi_btf_kind(type)))
			return type;
		if (alias && dwi_btf_kind(type) == BTF_KIND_TYPEDEF)
			*alias = type;
	}
	return NULL;
}

static uint64_t name_key(unsigned kind, const char *name)
{
	return dwi_hash_word(dwi_hash_name(name), kind);
}

/* The catalog itself stands in the index for a name that several have. */
static bool index_names(struct btf_catalog *catalog)
{
	for (uint32_t id = catalog->first_id; id < catalog->end_id; id++) {
		const struct btf_type *type = dwi_btf_type(catalog, id);
		unsigned kind = dwi_btf_kind(type);
		const char *name = dwi_btf_name(catalog, type->name_off);
		uint64_t key;

		if (!name ||
		    (!dwi_btf_is_aggregate(type) && kind != BTF_KIND_FUNC && kind != BTF_KIND_VAR))
			continue;
		key = name_key(kind, name);
		if (!dwi_map_put(&catalog->names, key,
				 dwi_map_get(&catalog->names, key) ? catalog : (void *)type))
			return false;
	}
	return true;
}

unsigned dwi_btf_find(const struct btf_catalog *catalog, unsigned kind, const char *name,
		      const struct btf_type **found)
{
	const void *value = dwi_map_get(&catalog->names, name_key(kind, name));

	*found = value == catalog ? NULL : value;
	if (*found && (dwi_btf_kind(*found) != kind ||
		       strcmp(dwi_btf_name(catalog, (*found)->name_off), name) != 0))
		*found = NULL;
	return value == catalog ? 2 : *found != NULL;
}

static bool starts_string(const struct btf_catalog *catalog, uint32_t offset)
{
	return !offset || (offset < catalog->strings_end && !dwi_btf_name(catalog, offset - 1));
}

/*
 * Split BTF does not name its base, and with another one it would describe nonsense. Then its
 * names start in the middle of strings, and its functions are of types that are no prototypes.
 */
static bool fits_base(const struct btf_catalog *catalog)
{
	for (uint32_t id = catalog->first_id; id < catalog->end_id; id++) {
		const struct btf_type *type = dwi_btf_type(catalog, id);

		if (!starts_string(catalog, type->name_off) ||
		    (dwi_btf_kind(type) == BTF_KIND_FUNC &&
		     dwi_btf_kind(dwi_btf_type(catalog, type->type)) != BTF_KIND_FUNC_PROTO))
			return false;
	}
	return true;
}

static enum dwt_status fail_other_base(struct environment *env, const char *path)
{
	return FAIL(env, DWT_MISMATCH,
		    "%s: its BTF was made for another kernel than the one that was found; name the "
		    "vmlinux or vmlinuz that it was built for with --vmlinux",
		    path);
}

static enum dwt_status fill(struct environment *env, const char *path, struct image_section section,
			    struct btf_catalog *catalog)
{
	const struct btf_catalog *base = catalog->base;

	TRY(load_calls(env, path, catalog));
	errno = 0;
	if (section.size <= INT32_MAX)
		catalog->handle = base ? parse_split(catalog, section)
				       : catalog->parse(section.bytes, section.size);
	if (!catalog->handle && errno == ENOMEM)
		return FAIL_NO_MEMORY(env);
	if (!catalog->handle)
		return FAIL(env, DWT_MALFORMED,
			    "%s: its BTF is damaged, or newer than the installed libbpf; update "
			    "libbpf, or install the kernel's debug package",
			    path);
	catalog->first_id = base ? base->end_id : 1;
	catalog->end_id = catalog->type_count(catalog->handle);
	catalog->strings_end = (base ? base->strings_end : 0) + strings_of(section).left;
	if (base && !fits_base(catalog))
		return fail_other_base(env, path);
	return index_names(catalog) ? DWT_OK : FAIL_NO_MEMORY(env);
}

enum dwt_status dwi_btf_read(struct environment *env, const char *path,
			     struct image_section section, struct btf_catalog *base,
			     struct btf_catalog **catalog)
{
	struct btf_catalog *read = calloc(1, sizeof(*read));
	enum dwt_status status;

	if (!read)
		return FAIL_NO_MEMORY(env);
	read->users = 1;
	read->base = base;
	if (base)
		base->users++;
	status = fill(env, path, section, read);
	if (status == DWT_OK)
		*catalog = read;
	else
		dwi_btf_release(read);
	return status;
}

void dwi_btf_release(struct btf_catalog *catalog)
{
	if (!catalog || --catalog->users)
		return;
	if (catalog->handle)
		catalog->free(catalog->handle);
	dwi_btf_release(catalog->base);
	dwi_map_free(&catalog->names);
	VEC_FREE(&catalog->uses);
	free(catalog);
}
