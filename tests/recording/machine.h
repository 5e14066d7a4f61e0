/*
 * Running dwtype and a real perf as an ordinary user. Other processors are a made-up sysfs and a
 * stand-in for their drivers. $DWTYPE_TEST_PERF names another perf than the system's.
 */
#ifndef DWT_TESTS_RECORDING_MACHINE_H
#define DWT_TESTS_RECORDING_MACHINE_H

#include "support/world.h"

enum user {
	ORDINARY,
	ROOT
};

/* Readies the scratch folder. The names are those of make-sysfs and drivers.c in testdata. */
void set_up_machine(const char *machine, const char *drivers);

/* An executable shell script in the scratch folder. */
void write_script(const char *name, const char *text);

const char *real_perf(void);

/* Runs a shell command in the scratch folder. */
struct command_result run_as(enum user user, const char *command);

/* `dwtype record`, which must succeed. */
struct command_result record_as(enum user user, const char *arguments);

#endif
