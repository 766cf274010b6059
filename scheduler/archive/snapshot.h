/* One step's output: a file for the fields of each grid, and one for each set of particles. */
#ifndef SLV_SCHEDULER_ARCHIVE_SNAPSHOT_H
#define SLV_SCHEDULER_ARCHIVE_SNAPSHOT_H

#include "scheduler/archive/archive.h"

/* Returns whether it wrote any, and none failed. Collective. */
bool slv_snapshot_write(slv_archive *archive, int64_t step);

/* Writes a slice or coarsened fields to a series of their own. Returns whether any had a value.
 * Collective. */
bool slv_snapshot_extract(slv_archive *archive, struct slv_diagnostic *extract, int64_t step);

/* The one whose files have no label. It may be NULL. */
const slv_grid *slv_main_grid(const slv_archive *archive);

/* The grid's variables that are written once they have values. `room` is for any number. */
slv_vars slv_output_fields(const slv_archive *archive, const slv_grid *grid, slv_var **room);

#endif
