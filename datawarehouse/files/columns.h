/* Moves particles between their arrays and datasets that have a row for each, rank after rank. */
#ifndef SLV_DATAWAREHOUSE_FILES_COLUMNS_H
#define SLV_DATAWAREHOUSE_FILES_COLUMNS_H

#include "datawarehouse/files/dataset.h"
#include "datawarehouse/particles/set.h"

typedef struct slv_own_rows {
    slv_range own;
    int64_t total;
} slv_own_rows;

/* Collective. */
slv_own_rows slv_own_rows_of(const slv_particles *set);

/* Returns an agreed status. Collective. */
slv_status slv_column_write(const slv_hdf *file, hid_t group, const char *name, slv_var *var,
                            slv_own_rows rows, slv_dataset_form form);

/* The room that some sets, linked by `next`, take in a checkpoint. */
int64_t slv_checkpoint_room_for(const slv_particles *sets);

/* Collective. */
void slv_particles_save(const slv_hdf *file, slv_particles *sets);

/* Particles that have been read, but are not yet their set's. */
typedef struct slv_saved_particles slv_saved_particles;

/* In either case slv_particles_take must follow. Collective. */
slv_saved_particles *slv_particles_read(const slv_hdf *file, slv_particles *sets);

/* Unless there has been a failure, gives them to their sets and sends them to their owners. It
 * frees `saved`. Collective. */
void slv_particles_take(slv_saved_particles *saved);

#endif
