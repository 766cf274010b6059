/* The file in an output folder from which --config repeats the run. */
#ifndef SLV_SCHEDULER_ARCHIVE_USED_SETTINGS_H
#define SLV_SCHEDULER_ARCHIVE_USED_SETTINGS_H

#include <selvedge/core.h>

/* For rank 0. `resumed_step` is that of a restart in this same folder, or -1. */
void slv_save_settings(slv_runtime *rt, const char *folder, int64_t resumed_step);

#endif
