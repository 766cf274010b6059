/* A variable's values from a file of fields, or from any dataset. */
#ifndef SLV_DATAWAREHOUSE_FILES_LOAD_H
#define SLV_DATAWAREHOUSE_FILES_LOAD_H

#include "datawarehouse/refinement/hierarchy.h"

/* A finer level as the file has it, whose patches may be of another size than the grid's. */
typedef struct slv_loaded_level {
    slv_grid grid; /* its layout is NULL if the level has not been read */
    slv_field values;
} slv_loaded_level;

typedef struct slv_loaded {
    slv_field values; /* of level 0 */
    slv_loaded_level levels[SLV_MAX_LEVELS];
    slv_arena arena;
    slv_patch_set
        patches[SLV_MAX_LEVELS]; /* those of the grid's own levels that cover the file's */
} slv_loaded;

/* Changes neither the variable nor its grid. `found` starts as zeros, and must be freed in any
 * case. Returns an agreed status. Collective. */
slv_status slv_read_for_load(const slv_var *var, const char *file, const char *field,
                             slv_loaded *found);
void slv_loaded_free(slv_runtime *rt, slv_loaded *found);

#endif
