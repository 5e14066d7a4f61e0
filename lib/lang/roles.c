#include "lang/roles.h"

#include <string.h>

#include "base/util.h"

/* A name that ends in '*' stands for all that start with the rest. */
static const struct {
	const char *name;
	enum role role;
} conventions[] = {
	{ "abort", ROLE_NEVER_RETURNS },
	{ "exit", ROLE_NEVER_RETURNS },
	{ "_exit", ROLE_NEVER_RETURNS },
	{ "longjmp", ROLE_NEVER_RETURNS },
	{ "_longjmp", ROLE_NEVER_RETURNS },
	{ "siglongjmp", ROLE_NEVER_RETURNS },
	{ "__longjmp_chk", ROLE_NEVER_RETURNS },
	{ "__assert_fail", ROLE_NEVER_RETURNS },
	{ "__stack_chk_fail", ROLE_NEVER_RETURNS },
	{ "_Unwind_Resume", ROLE_NEVER_RETURNS },
	{ "__cxa_throw*", ROLE_NEVER_RETURNS },
	{ "__cxa_rethrow", ROLE_NEVER_RETURNS },
	{ "__cxa_bad_*", ROLE_NEVER_RETURNS },
	{ "__clang_call_terminate", ROLE_NEVER_RETURNS },
	{ "_ZSt9terminatev", ROLE_NEVER_RETURNS },

	{ "__fentry__", ROLE_KEEPS_REGISTERS },
	{ "mcount", ROLE_KEEPS_REGISTERS },
	{ "_mcount", ROLE_KEEPS_REGISTERS },
	{ "_savegpr*", ROLE_KEEPS_REGISTERS },
	{ "_savefpr_*", ROLE_KEEPS_REGISTERS },
	{ "_savevr_*", ROLE_KEEPS_REGISTERS },
	{ "__tls_get_addr", ROLE_TLS_GET_ADDRESS },

	{ "memcpy", ROLE_COPIES },
	{ "__memcpy", ROLE_COPIES },
	{ "__memcpy_chk", ROLE_COPIES },
	{ "mempcpy", ROLE_COPIES },
	{ "memmove", ROLE_COPIES },
	{ "__memmove", ROLE_COPIES },
	{ "__memmove_chk", ROLE_COPIES },
	{ "strcpy", ROLE_COPIES },
	{ "__strcpy_chk", ROLE_COPIES },
	{ "stpcpy", ROLE_COPIES },
	{ "strncpy", ROLE_COPIES },
	{ "__strncpy_chk", ROLE_COPIES },
	{ "strcat", ROLE_COPIES },
	{ "strncat", ROLE_COPIES },
	{ "memset", ROLE_FILLS },
	{ "__memset", ROLE_FILLS },
	{ "__memset_chk", ROLE_FILLS },
	{ "memcmp", ROLE_COMPARES },
	{ "bcmp", ROLE_COMPARES },
	{ "strcmp", ROLE_COMPARES },
	{ "strncmp", ROLE_COMPARES },
	{ "strcasecmp", ROLE_COMPARES },
	{ "strncasecmp", ROLE_COMPARES },
	{ "memchr", ROLE_SCANS },
	{ "memrchr", ROLE_SCANS },
	{ "strlen", ROLE_SCANS },
	{ "strnlen", ROLE_SCANS },
	{ "strchr", ROLE_SCANS },
	{ "strrchr", ROLE_SCANS },

	{ "this_cpu_off", ROLE_PER_CPU_BASE },
	{ "__per_cpu_offset", ROLE_PER_CPU_BASE },
	{ "__stack_chk_guard", ROLE_STACK_CANARY },
	{ "__ref_stack_chk_guard", ROLE_STACK_CANARY },

	{ "__aligned_buffer<*", ROLE_RAW_STORAGE },
	{ "__aligned_membuf<*", ROLE_RAW_STORAGE },
	{ "__shared_ptr_emplace<*", ROLE_RAW_TAIL },
	{ "RawVec<*", ROLE_RAW_POINTER },
};

bool dwi_fits_pattern(const char *pattern, const char *name)
{
	while (*pattern && (*pattern == *name || (*pattern == '#' && *name >= '0' && *name <= '9')))
		pattern++, name++;
	return *pattern == '*' || *pattern == *name;
}

enum role dwi_role_of(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(conventions); i++)
		if (dwi_fits_pattern(conventions[i].name, name))
			return conventions[i].role;
	return ROLE_NONE;
}

unsigned dwi_thread_start_argument(const char *symbol)
{
	static const struct {
		const char *name;
		unsigned argument;
	} starters[] = { { "pthread_create", 3 },
			 { "thrd_create", 2 },
			 { "kthread_create_on_node", 1 } };

	for (size_t i = 0; symbol && i < ARRAY_SIZE(starters); i++)
		if (dwi_fits_pattern(starters[i].name, symbol))
			return starters[i].argument;
	return 0;
}

/* mempcpy and stpcpy return a place further on. */
bool dwi_returns_destination(const char *symbol)
{
	return !strstr(symbol, "pcpy");
}

/* Those for strings, from str or stp, stop at a zero byte. */
bool dwi_takes_byte_count(const char *symbol)
{
	enum role role = symbol && !strstr(symbol, "st") ? dwi_role_of(symbol) : ROLE_NONE;

	return role == ROLE_COPIES || role == ROLE_FILLS || role == ROLE_COMPARES;
}

static const char *skip_prefix(const char *name, const char *prefix)
{
	return dwi_starts_with(name, prefix) ? name + strlen(prefix) : name;
}

bool dwi_may_be_memory_routine(const char *symbol)
{
	static const char *const stems[] = { "mem", "str",  "stp",   "wmem",  "wcs",
					     "wcp", "bcmp", "bcopy", "bzero", "rawmem" };

	symbol = skip_prefix(symbol, "runtime.");
	symbol = skip_prefix(skip_prefix(symbol + strspn(symbol, "_"), "GI_"), "pi_");
	symbol += strspn(symbol, "_");
	for (size_t i = 0; i < ARRAY_SIZE(stems); i++)
		if (dwi_starts_with(symbol, stems[i]))
			return true;
	return false;
}

static bool matches_any(const char *const *patterns, size_t count, const char *symbol)
{
	for (size_t i = 0; symbol && i < count; i++)
		if (dwi_fits_pattern(patterns[i], symbol))
			return true;
	return false;
}

bool dwi_switches_stacks(const char *symbol)
{
	static const char *const patterns[] = { "systemstack.*", "systemstack", "mcall*",
						"morestack*", "asmcgocall*" };

	return dwi_starts_with(symbol, "runtime.") &&
	       matches_any(patterns, ARRAY_SIZE(patterns), symbol + strlen("runtime."));
}

bool dwi_is_lock_type(const char *name)
{
	static const char *const patterns[] = {
		"pthread_mutex_t", "pthread_rwlock_t",
		"pthread_cond_t",  "pthread_barrier_t",
		"sem_t",	   "mtx_t",
		"cnd_t",	   "struct __pthread_*",
		"__pthread_*",	   "sync.Mutex",
		"sync.RWMutex",	   "internal/sync.Mutex",
	};

	return matches_any(patterns, ARRAY_SIZE(patterns), name);
}

bool dwi_is_atomic_helper(const char *symbol)
{
	static const char *const patterns[] = { "__atomic_*", "__sync_*", "__aarch64_cas*",
						"__aarch64_ld*", "__aarch64_swp*" };

	return matches_any(patterns, ARRAY_SIZE(patterns), symbol);
}

bool dwi_is_lock_routine(const char *symbol)
{
	static const char *const patterns[] = {
		"pthread_mutex_*",
		"pthread_spin_*",
		"pthread_rwlock_*",
		"pthread_cond_*",
		"pthread_barrier_*",
		"sem_*",
		"mtx_*",
		"cnd_*",
		"omp_set_lock",
		"omp_unset_lock",
		/* libc++ */
		"_ZNSt3__15mutex*",
		"_ZNSt3__115recursive_mutex*",
		"_ZNSt3__119__shared_mutex_base*",
		"_ZNSt3__118condition_variable*",
		/* libstdc++ and Rust */
		"_ZNSt18condition_variable*",
		"_ZN3std3sys4sync*",
		"_ZN3std4sync*",
		/* Go */
		"sync.*",
		"internal/sync.*",
	};

	return dwi_is_atomic_helper(symbol) || matches_any(patterns, ARRAY_SIZE(patterns), symbol);
}
