/* The integrals of conserved variables, for the history. Once a step has corrected level 0 and
 * averaged the finer levels into it, that level alone holds them. */
#ifndef SLV_SCHEDULER_PASSES_COUPLING_TOTALS_H
#define SLV_SCHEDULER_PASSES_COUPLING_TOTALS_H

#include "scheduler/ir/op.h"

/* Adds the tasks that sum a variable's components, if it has scalars for them. */
void slv_add_totals(slv_compiler *c, slv_ops *ops, slv_var *var, slv_slot *slot);

#endif
