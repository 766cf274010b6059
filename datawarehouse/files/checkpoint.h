/* Checkpoint files: a JSON manifest, variables and particles, all with checksums. `folder` is the
 * run's.
 *
 * A file that is damaged fails with SLV_SYSTEM_FAILED, and one that is whole but of no use with
 * SLV_BAD_INPUT.
 */
#ifndef SLV_DATAWAREHOUSE_FILES_CHECKPOINT_H
#define SLV_DATAWAREHOUSE_FILES_CHECKPOINT_H

#include "datawarehouse/files/dataset.h"

#include <jansson.h>

#define SLV_CHECKPOINT_ENDING ".h5"
#define SLV_DAMAGED_ENDING ".h5.damaged"

typedef struct slv_saved_var {
    slv_var *var;
    int grid_number;
    int levels; /* for slv_checkpoint_load: on how many it is read, which may be none */
} slv_saved_var;

/* Those of one grid follow each other. */
typedef struct slv_saved_vars {
    slv_saved_var *items;
    int count;
    struct slv_particles *particles; /* the first set, with all its variables; may be NULL */
} slv_saved_vars;

/* Whether it is the first variable of an adapted grid. */
static inline bool slv_opens_levels(slv_saved_vars vars, int index)
{
    const slv_grid *grid = vars.items[index].var->grid;
    return grid->hierarchy && (index == 0 || vars.items[index - 1].var->grid != grid);
}

slv_path slv_checkpoint_folder(slv_runtime *rt, const char *folder);
slv_path slv_checkpoint_path(slv_runtime *rt, const char *folder, int64_t step);

/* Writes rank 0's manifest and the variables that have a value, unless one is not finite. Only when
 * that is on the disk does it remove all but the newest `kept` checkpoints. Collective. */
slv_status slv_checkpoint_write(slv_runtime *rt, const char *folder, int64_t step,
                                const json_t *manifest, slv_saved_vars vars, int kept);

typedef struct slv_checkpoints {
    int64_t count;
    int64_t oldest;
    int64_t newest; /* -1 for none */
} slv_checkpoints;

/* The steps of those before `step`. Collective. */
slv_checkpoints slv_checkpoints_before(slv_runtime *rt, const char *folder, int64_t step);

/* Takes away the checkpoints after `step`, so that none counts among those kept. Damaged ones are
 * only renamed. For rank 0; a failure is recorded. */
void slv_checkpoints_drop_after(slv_runtime *rt, const char *folder, int64_t step, bool damaged);

/* A new reference. NULL is an agreed failure. Collective. */
json_t *slv_checkpoint_manifest(const slv_hdf *file);

/* Gives all the variables their values and the grids their levels, or none. Collective. */
slv_status slv_checkpoint_load(const slv_hdf *file, slv_saved_vars vars);

#endif
