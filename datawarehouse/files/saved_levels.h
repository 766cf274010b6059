/* The finer levels of a grid in a checkpoint. `first` is the first of that grid's among `vars`. */
#ifndef SLV_DATAWAREHOUSE_FILES_SAVED_LEVELS_H
#define SLV_DATAWAREHOUSE_FILES_SAVED_LEVELS_H

#include "datawarehouse/files/checkpoint.h"
#include "datawarehouse/refinement/old_levels.h"

/* May record a failure. */
int64_t slv_room_for_levels(slv_saved_vars vars, const slv_saved_var *first);

/* Collective. */
void slv_levels_save(const slv_hdf *file, slv_saved_vars vars, const slv_saved_var *first);

/* The grid keeps its present levels. The result is whole unless there is an agreed failure, and the
 * caller frees it in either case. Collective. */
slv_old_levels slv_levels_read(const slv_hdf *file, slv_saved_vars vars,
                               const slv_saved_var *first);

#endif
