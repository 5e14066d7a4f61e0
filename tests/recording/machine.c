#include "recording/machine.h"

#include <unistd.h>

#define NOBODY "setpriv --reuid=65534 --regid=65534 --clear-groups"

void write_script(const char *name, const char *text)
{
	const char *script = format("#!/bin/sh\n%s\n", text);

	write_file(scratch_path(name), script, strlen(script));
	output_of("chmod 755 %s", scratch_path(name));
}

const char *real_perf(void)
{
	const char *other = getenv("DWTYPE_TEST_PERF");

	return other ? other : output_of("command -v perf | tr -d '\\n'");
}

/* All that is run is copied to the scratch folder: the build may be closed to other users. */
void set_up_machine(const char *machine, const char *drivers)
{
	const char *here = scratch_path(".");

	require_perf("cpu-clock:u");
	output_of("cd %s && rm -rf bin sys && mkdir bin && chmod 777 . && umask 022 && "
		  "cp %s ring && cp %s bin/drivers.so && %s %s sys && cd %s && "
		  "if [ -e tools/dwtype/.libs/dwtype ]; then "
		  "cp tools/dwtype/.libs/dwtype $(find lib -name 'libdwtype*.so.?') %s/bin; "
		  "else cp tools/dwtype/dwtype %s/bin; fi && chmod -R a+rX %s",
		  here, fixture_path("process/ring.gcc-O2-pthread"),
		  fixture_path("recording/drivers.gcc-O2-shared"),
		  source_path("testdata/recording/make-sysfs"), machine, build_path("."), here,
		  here, here);
	write_script("bin/perf", format("DRIVERS='%s' SYSFS_PATH=%s/sys "
					"LD_PRELOAD=%s/bin/drivers.so exec %s \"$@\"",
					drivers, here, here, real_perf()));
}

struct command_result run_as(enum user user, const char *command)
{
	if (user == ROOT && geteuid() != 0)
		cr_skip_test("only root may do this");
	write_script("command", command);
	return run("cd %s && HOME=$PWD PATH=$PWD/bin:$PATH LD_LIBRARY_PATH=$PWD/bin %s ./command",
		   scratch_path("."), user == ORDINARY && geteuid() == 0 ? NOBODY : "");
}

struct command_result record_as(enum user user, const char *arguments)
{
	struct command_result result = run_as(user, format("dwtype record %s", arguments));

	cr_assert_eq(result.status, 0, "%s: %s", arguments, result.err);
	return result;
}
