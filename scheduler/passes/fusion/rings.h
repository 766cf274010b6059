/* Divides a component that is too large for a march into producers and consumers. On the GPU, the
 * producers' results then reach the consumers through a ring of planes in shared memory. */
#ifndef SLV_SCHEDULER_PASSES_FUSION_RINGS_H
#define SLV_SCHEDULER_PASSES_FUSION_RINGS_H

#include "scheduler/passes/fusion/phases.h"

/* The producers come first, as one component. The consumers follow in components of their own. */
slv_phased_ops slv_divide_at_ring(slv_compiler *c, slv_phased_ops component);

/* Chooses what the group of those keeps in its ring. False if it would run badly that way. */
bool slv_fill_ring(const slv_compiler *c, slv_group *group);

#endif
