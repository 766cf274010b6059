/* The ops that bring a variable from one level to the next, by the rules that it was given.
 *
 * The library's own kinds are one move. A kernel of the user's needs the values in an array, so
 * whole coarse cells are then interpolated into a buffer, and copied on from there. */
#ifndef SLV_SCHEDULER_IR_INTERPOLATION_H
#define SLV_SCHEDULER_IR_INTERPOLATION_H

#include "scheduler/ir/op.h"

/* Interpolations from one level to the next, in the order of their stages. */
typedef struct slv_interpolations {
    slv_moves slopes; /* fill the coarser level's ghosts */
    slv_moves moves;
    slv_ops kernels;
    slv_moves from_buffers;
} slv_interpolations;

/* `move` needs no kind. Its variable may be that of any level. */
void slv_interpolate(slv_compiler *c, slv_interpolations *all, slv_move move);

/* Adds the ops for those, if there are any. */
void slv_add_interpolations(slv_compiler *c, slv_ops *ops, slv_interpolations all, slv_where where,
                            const char *name);

/* The op that says which of the first `points` states in a buffer are admissible, in a buffer of
 * its own, which is its second binding. Without `parts`, it goes through them in one row. */
slv_op *slv_admissibility_op(slv_compiler *c, slv_slot *states, int64_t points,
                             const slv_parts *parts);

/* For a move. NULL if the level's grid has no metric. */
const double *slv_measures_for(slv_compiler *c, const slv_grid *level);

#endif
