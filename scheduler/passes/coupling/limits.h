/* Keeps flux correction from making states that are not admissible. The finer level does that at
 * the end of its last substep, so that its own reductions see the result.
 * runtime/device/reflux_limit.h has the method. */
#ifndef SLV_SCHEDULER_PASSES_COUPLING_LIMITS_H
#define SLV_SCHEDULER_PASSES_COUPLING_LIMITS_H

#include "scheduler/passes/coupling/coupling.h"

/* Brings a level the coarser cells beside it, once they have made their step. */
void slv_fetch_outside(const slv_coupling *it, slv_ops *ops, slv_level *fine);

void slv_limit_corrections(const slv_coupling *it, slv_ops *ops, slv_level *fine);

#endif
