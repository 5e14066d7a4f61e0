#include "lang/library.h"

#include <dwtype/heap.h>

#include "base/util.h"
#include "lang/names.h"

/* A library's namespaces and prefixes, and its types by their names without scopes or arguments. */
struct library {
	const char *prefixes;
	const char *types[LIBRARY_BYTE_TABLE + 1];
	const char *payloads;	    /* members of nodes and counts that are the element */
	const char *count_pointers; /* members that point to counts alone */
};

/* Lists are of words, each followed by a space. */
static const struct library libraries[] = {
	/* libstdc++ and libc++ */
	{ "std:: __gnu_cxx:: __gthread_ ",
	  { [LIBRARY_CONTAINER] = "vector basic_string list forward_list map multimap set multiset "
				  "valarray unique_ptr shared_ptr weak_ptr ",
	    [LIBRARY_TABLE] = "unordered_map unordered_multimap unordered_set unordered_multiset "
			      "deque ",
	    [LIBRARY_NODE] =
		    "_List_node _List_node_base _List_node_header _Fwd_list_node "
		    "_Fwd_list_node_base _Rb_tree_node _Rb_tree_node_base _Hash_node "
		    "_Hash_node_base _Hash_node_value _Hash_node_value_base _Hash_node_code_cache "
		    "__list_node __list_node_base __forward_list_node __forward_begin_node "
		    "__tree_node __tree_node_base __tree_end_node __hash_node __hash_node_base ",
	    [LIBRARY_COUNTS] = "_Sp_counted_base _Sp_counted_ptr _Sp_counted_ptr_inplace "
			       "_Sp_counted_deleter __shared_weak_count __shared_ptr_emplace "
			       "__shared_ptr_pointer " },
	  "_M_storage _M_impl __value_ __storage_ ",
	  "_M_pi __cntrl_ " },
	/* Rust. Tuples and references have no namespace. */
	{ "std:: core:: alloc:: hashbrown:: ( & * ",
	  { [LIBRARY_CONTAINER] =
		    "Vec VecDeque String BTreeMap BTreeSet LinkedList BinaryHeap Box Rc Arc Weak ",
	    [LIBRARY_BYTE_TABLE] = "HashMap HashSet ",
	    [LIBRARY_NODE] = "LeafNode InternalNode Node ",
	    [LIBRARY_COUNTS] = "RcBox RcInner ArcInner " },
	  "keys vals element value ",
	  "" },
	/* Go, which has more in go.c */
	{ "runtime. runtime/internal/ internal/ sync. sync/atomic. ", { 0 }, "", "" },
	/* The C library */
	{ "pthread_ __pthread_ sem_t mtx_t cnd_t _IO_ __atomic_wide_counter malloc_chunk "
	  "malloc_state tcache_ ",
	  { 0 },
	  "",
	  "" },
};

bool dwi_has_word(const char *list, const char *word, size_t length)
{
	for (; list && *list; list += strcspn(list, " ") + 1)
		if (strncmp(list, word, length) == 0 && list[length] == ' ')
			return true;
	return false;
}

static bool starts_with_any(const char *name, const char *list)
{
	for (size_t length; *list; list += length + 1) {
		length = strcspn(list, " ");
		if (strncmp(name, list, length) == 0)
			return true;
	}
	return false;
}

/* The last of the names that "::" joins, leaving out template arguments. */
static const char *last_component(const char *name)
{
	const char *last = name;

	for (int depth = 0; *name; name++) {
		depth += (*name == '<') - (*name == '>' && name > last && name[-1] != '-');
		if (!depth && name[0] == ':' && name[1] == ':')
			last = name + 2;
	}
	return last;
}

enum library_role dwi_library_role(const char *type_name)
{
	const char *name = dwi_name_without_keyword(type_name), *plain = last_component(name);
	enum library_role found = dwi_starts_with(plain, "{closure") ? LIBRARY_OTHER : LIBRARY_NONE;

	if (dwi_starts_with(name, "(anonymous"))
		return found;
	for (size_t i = 0; i < ARRAY_SIZE(libraries); i++) {
		if (!starts_with_any(name, libraries[i].prefixes))
			continue;
		found = LIBRARY_OTHER;
		for (int role = LIBRARY_NODE; role <= LIBRARY_BYTE_TABLE; role++)
			if (!strchr("(&*", *name) &&
			    dwi_has_word(libraries[i].types[role], plain, strcspn(plain, "<")))
				return role;
	}
	return found;
}

bool dwi_is_library_function(const char *function)
{
	for (size_t i = 0; function && *function != '(' && i < ARRAY_SIZE(libraries); i++)
		if (starts_with_any(function, libraries[i].prefixes))
			return true;
	return false;
}

bool dwi_is_atomic_type(const char *type_name)
{
	return starts_with_any(
		type_name,
		"std::atomic std::__atomic std::__1::atomic "
		"std::__1::__atomic std::__1::__cxx_atomic core::sync::atomic:: sync/atomic. ");
}

bool dwi_is_runtime_module(const char *path)
{
	return starts_with_any(dwi_base_name(path),
			       "libc.so libc-2. libm.so libpthread ld-linux ld-musl libgcc_s. "
			       "libatomic. libgomp. libstdc++. libc++. libc++abi. libstd- "
			       "[vdso] " DWT_HEAP_PRELOAD_NAME " ");
}

bool dwi_is_allocator_name(const char *function)
{
	static const char *const parts[] = { "malloc",	     "calloc",	"realloc",
					     "memalign",     "strdup",	"strndup",
					     "operator new", "__rust_", "__rdl_" };
	const char *plain = function ? last_component(function) : "";
	size_t length = strcspn(plain, "<");

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (strcasestr(plain, parts[i]))
			return true;
	return dwi_has_word("allocate Allocate ", plain, length) ||
	       (length >= strlen("alloc") &&
		dwi_starts_with(plain + length - strlen("alloc"), "alloc"));
}

bool dwi_is_payload_name(const char *member)
{
	for (size_t i = 0; i < ARRAY_SIZE(libraries); i++)
		if (dwi_has_word(libraries[i].payloads, member, strlen(member)))
			return true;
	return false;
}

bool dwi_is_count_pointer_name(const char *member)
{
	for (size_t i = 0; i < ARRAY_SIZE(libraries); i++)
		if (dwi_has_word(libraries[i].count_pointers, member, strlen(member)))
			return true;
	return false;
}

bool dwi_is_link_name(const char *member)
{
	static const char *const parts[] = { "next",	"nxt",	   "prev",    "left",
					     "right",	"child",   "link",    "chain",
					     "sibling", "forward", "backward" };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (strcasestr(member, parts[i]))
			return true;
	return false;
}
