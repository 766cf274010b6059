/* The record of a run, for --summary and for the closing lines. */
#ifndef APPS_COMMON_SUMMARY_H
#define APPS_COMMON_SUMMARY_H

#include <selvedge/selvedge.h>

typedef struct summary summary;

/* Checks the path now, so that a bad one costs no run. `path` may be NULL. */
summary *summary_open(slv_runtime *rt, const char *path);

/* These record under "settings". */
void summary_describe_run(summary *record, const char *input, const slv_grid *grid,
                          const slv_run_desc *run);
void summary_setting(summary *record, const char *name, double value);
void summary_setting_count(summary *record, const char *name, int64_t count);
void summary_setting_word(summary *record, const char *name, const char *word);

/* These record results. The file has "a.b" as member b of object a. */
void summary_result(summary *record, const char *name, double value);
void summary_result_count(summary *record, const char *name, int64_t count);
void summary_result_list(summary *record, const char *name, const double *values, int count);

/* Measures the variable, which fails if it is not finite. Collective. */
void summary_field(summary *record, const char *name, slv_var *var);

/* Records the profile, if --profile is on. `record` may be NULL. Collective. */
void summary_profile(summary *record);

void summary_print_results(const summary *record);

/* Writes the file, as slv_report_open allows, and frees the record, which may be NULL. */
void summary_close(summary *record, const slv_run_result *result, slv_faults faults);

#endif
