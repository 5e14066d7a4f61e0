/*
 * Weeks of a daemon's life in a minute: deploys of a library, and short processes that run it.
 *
 * Usage: soak FOLDER [DEPLOYS [PROCESSES-PER-DEPLOY [BUDGET-MB]]]
 *
 * The caches take some 100 deploys to fill, so a run of fewer than 200 proves nothing about memory.
 *
 * Each deploy compiles a new library in the folder, with its own names and layouts. What its
 * functions read is known from the compiler's offsetof, and every answer is held against that. It
 * fails on a wrong answer, or if the second half of the run needs a tenth more memory than the
 * first.
 */
#include <dlfcn.h>
#include <dwtype/dwtype.h>
#include <err.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	READERS = 12,	      /* functions in a library, each with a struct of its own */
	MEMBERS = 24,	      /* of each */
	KEPT_BUILDS = 100,    /* one process of each deploy lives for so many more */
	OVERLAP = 2,	      /* and the others for so many */
	SUPERVISOR = 1 << 23, /* a pid that no real process has; it loads each build in turn */
	LOAD_ADDRESS = 1 << 30,
};

struct build {
	char path[PATH_MAX];
	uint64_t size;
	uint64_t code[READERS], offsets[READERS];
};

static struct build builds[KEPT_BUILDS + 1];
static struct dwt_context *context;
static struct dwt_profile *profile;
static uint64_t now, answers;
static int per_deploy;

static void check(enum dwt_status status)
{
	if (status != DWT_OK)
		errx(1, "%s: %s", dwt_status_string(status), dwt_context_error(context));
}

static struct build *build_of(int deploy)
{
	return &builds[deploy % (KEPT_BUILDS + 1)];
}

static int32_t pid_of(int deploy, int index)
{
	return SUPERVISOR + 1 + deploy * per_deploy + index;
}

static int member_read(int deploy, int reader)
{
	return (deploy * 7 + reader) % MEMBERS;
}

static void write_source(FILE *source, int deploy)
{
	static const char *const types[] = { "char", "short", "int", "long" };

	for (int i = 0; i < READERS; i++) {
		fprintf(source, "struct s%d_%d {", deploy, i);
		for (int j = 0; j < MEMBERS; j++)
			fprintf(source, " %s m%d_%d;", types[random() % 4], deploy, j);
		fprintf(source, " };\nlong read%d(struct s%d_%d *p) { return p->m%d_%d; }\n", i,
			deploy, i, deploy, member_read(deploy, i));
		fprintf(source,
			"const long offset%d = __builtin_offsetof(struct s%d_%d, m%d_%d);\n", i,
			deploy, i, deploy, member_read(deploy, i));
	}
}

static void read_truth(struct build *build)
{
	void *library = dlopen("./new.so", RTLD_NOW);
	char name[32];
	Dl_info info;

	if (!library)
		errx(1, "%s", dlerror());
	for (int i = 0; i < READERS; i++) {
		snprintf(name, sizeof(name), "offset%d", i);
		build->offsets[i] = *(const long *)dlsym(library, name);
		snprintf(name, sizeof(name), "read%d", i);
		dladdr(dlsym(library, name), &info);
		build->code[i] = (uintptr_t)info.dli_saddr - (uintptr_t)info.dli_fbase;
		build->size = build->code[i] + 4096;
	}
	dlclose(library);
}

/* Every other deploy replaces one file; the rest have new paths, and delete the one before. */
static void install(int deploy, const char *folder)
{
	/* NOLINTNEXTLINE(cert-env33-c): the command is fixed. */
	FILE *source = popen("cc -g -O1 -fcf-protection=none -shared -fPIC -nostdlib "
			     "-Wl,--build-id,-z,noseparate-code -xc -o new.so -",
			     "w");
	struct build *build = build_of(deploy);

	if (source)
		write_source(source, deploy);
	if (!source || pclose(source) != 0)
		errx(1, "cannot compile a library");
	read_truth(build);
	if (snprintf(build->path, PATH_MAX, "%s/lib%d.so", folder, deploy % 2 * deploy) >=
		    PATH_MAX ||
	    rename("new.so", build->path) != 0)
		err(1, "%s", build->path);
	if (deploy % 2 && deploy > 1)
		unlink(build_of(deploy - 2)->path);
}

static void map(int32_t pid, uint64_t time, uint64_t start, uint64_t size, const char *path)
{
	check(dwt_process_map(context,
			      &(struct dwt_mapping){ .struct_size = sizeof(struct dwt_mapping),
						     .pid = pid,
						     .time = time,
						     .start = start,
						     .size = size,
						     .path = path }));
}

static struct dwt_access take_sample(int32_t pid, uint64_t ip)
{
	struct dwt_sample sample = { .struct_size = sizeof(sample), .pid = pid, .ip = ip };
	struct dwt_access access = { .struct_size = sizeof(access) };

	sample.time = ++now;
	check(dwt_resolve_sample(context, &sample, &access));
	check(dwt_profile_add(profile, &sample, &access));
	answers++;
	return access;
}

/* Each has a plug-in at a path of its own, which is missing. Its records come backwards. */
static void start_process(int deploy, int index)
{
	int32_t pid = pid_of(deploy, index);
	char plugin[64];

	snprintf(plugin, sizeof(plugin), "/nowhere/job-%d/plugin.so", pid);
	map(pid, now + 4, 4096, 4096, plugin);
	map(pid, now + 3, LOAD_ADDRESS, build_of(deploy)->size, build_of(deploy)->path);
	check(dwt_process_exec(context, pid, now + 2));
	check(dwt_process_fork(context, pid, now + 1, SUPERVISOR));
	now += 4;
	if (take_sample(pid, 4096).reason != DWT_REASON_NO_FILE)
		errx(1, "%s is not missing", plugin);
}

static void sample_process(int32_t pid, int deploy)
{
	const struct build *build = build_of(deploy);
	int reader = (int)(random() % READERS);
	struct dwt_access access = take_sample(pid, LOAD_ADDRESS + build->code[reader]);
	char type[32], member[32];

	snprintf(type, sizeof(type), "struct s%d_%d", deploy, reader);
	snprintf(member, sizeof(member), "m%d_%d", deploy, member_read(deploy, reader));
	if (access.reason != DWT_REASON_OK || strcmp(dwt_type_name(access.type), type) != 0 ||
	    strcmp(access.member, member) != 0 || access.offset != build->offsets[reader] ||
	    strcmp(access.module, build->path) != 0)
		errx(1, "process %d: %s, %s +%" PRIu64 " in place of %s", pid,
		     dwt_reason_name(access.reason), access.member ? access.member : "-",
		     access.offset, member);
}

static void run_period(int deploy)
{
	const struct dwt_group *const *groups;
	size_t count;

	map(SUPERVISOR, ++now, LOAD_ADDRESS, build_of(deploy)->size, build_of(deploy)->path);
	for (int i = 0; i < per_deploy; i++)
		start_process(deploy, i);
	for (int i = 0; i < 30 * per_deploy; i++) {
		int age = i % (OVERLAP + 1) > deploy ? 0 : i % (OVERLAP + 1);

		sample_process(pid_of(deploy - age, (int)(random() % per_deploy)), deploy - age);
	}
	sample_process(SUPERVISOR, deploy);
	for (int age = deploy % 10; age <= KEPT_BUILDS && age <= deploy; age += 30)
		sample_process(pid_of(deploy - age, 0), deploy - age);
	for (int i = 0; i < 100; i++)
		check(dwt_profile_group(profile, NULL, DWT_BY_MEMBER, &groups, &count));
	for (int i = 1; deploy >= OVERLAP && i < per_deploy; i++)
		dwt_process_exit(context, pid_of(deploy - OVERLAP, i));
	if (deploy >= KEPT_BUILDS)
		dwt_process_exit(context, pid_of(deploy - KEPT_BUILDS, 0));
}

static double peak_megabytes(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return (double)usage.ru_maxrss / 1024;
}

static int argument(int argc, char **argv, int index, int usual)
{
	long value = index < argc ? strtol(argv[index], NULL, 10) : usual;

	if (argc < 2 || value < 1 || value > 10000)
		errx(2, "usage: soak FOLDER [DEPLOYS [PROCESSES-PER-DEPLOY [BUDGET-MB]]]");
	return (int)value;
}

int main(int argc, char **argv)
{
	struct dwt_options options = { .struct_size = sizeof(options),
				       .cache_limit = (size_t)argument(argc, argv, 4, 2) << 20 };
	int deploys = argument(argc, argv, 2, 1000);
	char folder[PATH_MAX];
	double halfway = 0;

	per_deploy = argument(argc, argv, 3, 100);
	mkdir(argv[1], 0700);
	if (chdir(argv[1]) != 0 || !getcwd(folder, sizeof(folder)))
		err(1, "%s", argv[1]);
	if (dwt_context_create(&options, &context) != DWT_OK)
		errx(1, "out of memory");
	setvbuf(stdout, NULL, _IOLBF, 0);
	printf("%8s %10s %14s %8s\n", "deploys", "processes", "right answers", "peak MB");
	for (int done = 1; done <= deploys; done++) {
		install(done - 1, folder);
		check(dwt_profile_create(NULL, &profile));
		run_period(done - 1);
		dwt_profile_destroy(profile);
		check(dwt_context_forget(context, now, DWT_FORGET_RESULTS));
		halfway = done <= (deploys + 1) / 2 ? peak_megabytes() : halfway;
		if (done % ((deploys + 9) / 10) == 0)
			printf("%8d %10d %14" PRIu64 " %8.1f\n", done, done * per_deploy, answers,
			       peak_megabytes());
	}
	dwt_context_destroy(context);
	if (peak_megabytes() > 1.1 * halfway)
		errx(1, "memory grows");
	return 0;
}
