/* What a run is to write: its descriptor, the flags, and on a restart the first job's settings. */
#ifndef SLV_SCHEDULER_ARCHIVE_FILE_SETTINGS_H
#define SLV_SCHEDULER_ARCHIVE_FILE_SETTINGS_H

#include "runtime/settings/options.h"

#include <jansson.h>
#include <selvedge/files.h>

static inline bool slv_is_set(slv_interval interval)
{
    return interval.steps > 0 || interval.time > 0;
}

static inline int64_t slv_fewer_steps(int64_t one, int64_t other)
{
    return one < other ? one : other;
}

static inline int64_t slv_steps_to_multiple(int64_t step, int64_t every)
{
    return every > 0 ? every - step % every : INT64_MAX;
}

/* When something is next due. That follows from the time alone, so a restart keeps to the unbroken
 * run's schedule. */
double slv_next_multiple(double time, double interval);

/* Whether --probe, --slice or --coarsen is given. */
bool slv_asks_for_diagnostics(const slv_file_options *flags);

/* Whether a run writes fields and a history. `files` has the flags applied. */
bool slv_writes_output(const slv_files_desc *files, const slv_file_options *flags);

slv_files_desc slv_apply_file_flags(const slv_files_desc *desc, const slv_file_options *flags);

/* A new object for a manifest. NULL is a lack of memory. */
json_t *slv_file_settings_of(const slv_files_desc *desc, const slv_file_options *flags);

/* Gives the saved value to each setting that is left out. */
void slv_inherit_file_settings(slv_runtime *rt, slv_files_desc *desc, const json_t *saved);

#endif
