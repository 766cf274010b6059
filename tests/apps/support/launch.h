/* Runs the apps under the MPI launcher. A command is an app's name and its arguments. */
#ifndef TESTS_APPS_SUPPORT_LAUNCH_H
#define TESTS_APPS_SUPPORT_LAUNCH_H

#include <stdbool.h>

#include <jansson.h>

#include "support/files.h"

/* Runs are on the CPU unless the test's argument is "gpu". False if the apps then find none. */
bool choose_device(int argc, char **argv);

/* Until this is called, runs get --no-output. */
void allow_files(void);

/* Returns the exit status, and leaves the files stdout, stderr and summary.json. */
int launch(int ranks, const char *command);

/* Launches a command that must succeed. */
void run_app(int ranks, const char *command);

/* Launches a command that must fail, with these words in exactly one message. */
void assert_refused(int ranks, const char *command, const char *words);

/* Values of the last run's summary, by a path such as "fields.u.sum" or "settings.cells.0". */
double summary_number(const char *path);
void assert_summary_text(const char *path, const char *expected);
void assert_summary_near(const char *path, double expected, double relative_tolerance);
uint64_t summary_checksum(const char *field);

/* Compares the last run's summary with Uintah's results in inputs/NAME.json. */
void assert_uintah_result(const char *name);

#endif
