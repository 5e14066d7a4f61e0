/* Variables in static and thread-local storage. */
#include "program.h"

struct account treasury;
struct account branches[16];
struct node *newest;
long ticks;
static struct settings private_settings;

CASE long global_member(void)
{
	return treasury.limit; /* => read struct account .limit variable=treasury */
}

CASE void global_scalar(void)
{
	ticks++; /* => read-write long... variable=ticks */
}

CASE int global_pointer(void)
{
	/* => read struct node * variable=newest; read struct node .weight */
	return newest->weight;
}

CASE int global_element(void)
{
	return branches[5].home.z; /* => read struct account .home.z variable=branches */
}

CASE long global_indexed(long i)
{
	/* => read struct account .limit variable=branches flag=indexed */
	return branches[i].limit;
}

CASE long global_of_the_unit(void)
{
	escape(&private_settings);
	/* => read struct settings .retries variable=private_settings */
	return private_settings.retries;
}

CASE int global_of_the_function(void)
{
	static struct point last;

	escape(&last);
	return last.z; /* => read struct point .z variable=last */
}

CASE long global_of_another_module(void)
{
	/* => read struct settings .retries variable=library_settings; read compiler-data in=shared */
	return library_settings.retries;
}

#define MODEL(name) __attribute__((tls_model(name)))

__thread struct settings general_dynamic MODEL("global-dynamic");
static __thread struct settings local_dynamic MODEL("local-dynamic");
static __thread struct point second_local_dynamic MODEL("local-dynamic") = { 1, 2, 3 };
__thread struct settings initial_exec MODEL("initial-exec");
__thread struct point thread_points[8];

CASE long tls_general_dynamic(void)
{
	/* => read struct settings .retries variable=general_dynamic */
	return general_dynamic.retries;
}

CASE void tls_local_dynamic(void)
{
	/* => read-write struct settings .retries variable=local_dynamic */
	local_dynamic.retries++;
	/* => read-write struct point .z variable=second_local_dynamic */
	second_local_dynamic.z++;
}

CASE long tls_initial_exec(void)
{
	return initial_exec.retries; /* => read struct settings .retries variable=initial_exec */
}

/* In an executable this is the local-exec model, which a shared library cannot use. */
static __thread struct account local_exec;

CASE void tls_local_exec(void)
{
	local_exec.limit++; /* => read-write struct account .limit variable=local_exec */
}

CASE int tls_indexed(long i)
{
	return thread_points[i].y; /* => read struct point .y variable=thread_points */
}

CASE int tls_of_another_module(void)
{
	/* => read struct settings .defaults variable=library_thread_settings */
	/* => read struct node .weight */
	return library_thread_settings.defaults->weight;
}
