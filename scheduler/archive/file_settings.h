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

/* Whether a run writes fields and a history. `files` has the flags applied. */
bool slv_writes_output(const slv_files_desc *files, const slv_file_options *flags);

slv_files_desc slv_apply_file_flags(const slv_files_desc *desc, const slv_file_options *flags);

/* A new object for a manifest. NULL is a lack of memory. */
json_t *slv_file_settings_of(const slv_files_desc *desc, const slv_file_options *flags);

/* Gives the saved value to each setting that is left out. */
void slv_inherit_file_settings(slv_files_desc *desc, slv_file_options *flags, const json_t *saved);

#endif
