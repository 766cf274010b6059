/* Remembers the halos that have been planned, since many variables have the same. */
#ifndef SLV_SCHEDULER_IR_HALOS_H
#define SLV_SCHEDULER_IR_HALOS_H

#include "scheduler/ir/op.h"

const slv_halo *slv_halo_for(slv_compiler *c, slv_halo_desc desc);

/* The halo that a variable's reads need on its level. On a refined one, that includes the border.
 */
const slv_halo *slv_halo_of_reads(slv_compiler *c, const slv_var *var, slv_stencils stencils,
                                  slv_boxes unwanted);

/* Lists one that will be needed, for slv_plan_now. */
void slv_ask_for_halo(slv_compiler *c, const slv_var *var, slv_stencils stencils);

#endif
