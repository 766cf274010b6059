/* A dataset in the order of its file: components fastest, then x, y and z. It is cut into slabs of
 * bounded size, and a portion into rows. Places in it count points. */
#ifndef SLV_DATAWAREHOUSE_FILES_SLABS_H
#define SLV_DATAWAREHOUSE_FILES_SLABS_H

#include "datawarehouse/files/portions.h"

#include <selvedge/detail/swarm.h>

/* A slab has some layers across one dimension, all of the faster ones, and 1 of the slower. */
typedef struct slv_slabs {
    int dimension;
    int64_t length; /* of that */
    int64_t layers;
    int64_t layer_points;
    int64_t count;
} slv_slabs;

/* `lengths` has the slowest dimension first, and 1 for that of components. */
slv_slabs slv_slabs_of(const int64_t *lengths, int dimensions, int64_t most_points);

static inline int64_t slv_most_points(const slv_slabs *slabs)
{
    return slabs->layers * slabs->layer_points;
}

slv_range slv_span_of_slab(const slv_slabs *slabs, int64_t slab);
int64_t slv_slab_with(const slv_slabs *slabs, int64_t place);

/* The place of a portion's first point. */
int64_t slv_start_of(const slv_portion *portion);

int64_t slv_count_rows(const slv_portion *portion);
slv_portion slv_row_of(const slv_portion *portion, int64_t row);

/* The first with a point at this place or a later one. */
int64_t slv_first_row_past(const slv_portion *portion, int64_t place);

void slv_pack_row(const slv_var *var, slv_portion row, void *buffer);
void slv_unpack_row(const slv_var *var, slv_field *field, slv_portion row, void *buffer);

#endif
