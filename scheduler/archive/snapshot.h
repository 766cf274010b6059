/* One step's output: a file for the fields of each grid, and one for each set of particles. */
#ifndef SLV_SCHEDULER_ARCHIVE_SNAPSHOT_H
#define SLV_SCHEDULER_ARCHIVE_SNAPSHOT_H

#include "scheduler/archive/archive.h"

/* Returns whether it wrote any, and none failed. Collective. */
bool slv_snapshot_write(slv_archive *archive, int64_t step);

#endif
