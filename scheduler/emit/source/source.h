/* Writes the GPU kernel of a fused group. It only calls its members' bodies, which are linked in.
 *
 * The source is C, with a few macros that the device defines: see slv_source. It holds no text of
 * the user's but the kernels' identifiers. */
#ifndef SLV_SCHEDULER_EMIT_SOURCE_SOURCE_H
#define SLV_SCHEDULER_EMIT_SOURCE_SOURCE_H

#include "scheduler/emit/source/launch.h"

/* A partial result for each thread block, which the caller is to find memory for. */
typedef struct slv_block_results {
    slv_group_reduction reduction;
    double *partials;
} slv_block_results;

typedef SLV_LIST(slv_block_results *) slv_all_block_results;

/* Sets the launch's source, shape and pointers. */
slv_all_block_results slv_write_source(slv_compiler *c, const slv_group *group,
                                       const slv_launch_plan *plan, slv_group_launch *launch);

#endif
