/* A skewed tile: a front moves through it along one axis, and each stage follows at its lag. */
#ifndef SLV_SCHEDULER_EXECUTE_SKEWED_TILE_H
#define SLV_SCHEDULER_EXECUTE_SKEWED_TILE_H

#include "scheduler/execute/body.h"
#include "scheduler/execute/sampler.h"

/* The tile's partial result of one reduction in one pass. */
typedef struct slv_tile_result {
    const slv_scalar *scalar;
    int pass;
    double *partial;
} slv_tile_result;

/* What one stage does in one box of the tile. */
typedef struct slv_visit {
    slv_piece piece;
    int delay; /* a point is due when the front is this far past its index */
    int pass;

    const slv_kernel *kernel; /* NULL for a copy */
    slv_sweep sweep;
    slv_sampler sampler;
    slv_tile_result **results; /* by argument; NULL if its terms do not count */
    slv_copy *copy;

    slv_account *account; /* NULL without a ledger */
    double bytes_used;
} slv_visit;

typedef struct slv_skewed_node {
    slv_body body;
    SLV_LIST(slv_visit *) visits; /* in the order of their stages */
    SLV_LIST(slv_tile_result *) results;
    const int *passes; /* how many to make this time; NULL for all */

    int axis;
    int first_front;
    int end_front;
    int thickness; /* the front moves by so many points at a time */
} slv_skewed_node;

extern const slv_node_kind slv_skewed_node_kind;

static inline int64_t slv_stride_along(int64_t row, int64_t plane, int axis)
{
    return axis == 2 ? plane : axis == 1 ? row : 1;
}

#endif
