/* Remembers the halos that have been planned, since many variables have the same. */
#ifndef SLV_SCHEDULER_IR_HALOS_H
#define SLV_SCHEDULER_IR_HALOS_H

#include "scheduler/ir/op.h"

const slv_halo *slv_halo_for(slv_compiler *c, slv_halo_desc desc);

/* The halo that a variable's reads need on its level. On a refined one, that includes the border.
 */
const slv_halo *slv_halo_of_reads(slv_compiler *c, const slv_var *var, slv_stencils stencils,
                                  slv_boxes unwanted);

/* Interpolations from one level to the next, and the ghosts that they take their slopes from. */
typedef struct slv_interpolations {
    slv_moves slopes;
    slv_moves moves;
} slv_interpolations;

/* `move` needs no kind. Its variable may be that of any level. */
void slv_interpolate(slv_compiler *c, slv_interpolations *all, slv_move move);

/* Adds the ops for those, if there are any. */
void slv_add_interpolations(slv_compiler *c, slv_ops *ops, slv_interpolations all, slv_where where,
                            const char *name);

#endif
