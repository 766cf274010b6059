/* Writes the GPU kernel of a fused group. It only calls its members' bodies, which are linked in.
 *
 * The source is C, with a few macros that the device defines: see slv_source. It holds no text of
 * the user's but the kernels' identifiers. */
#ifndef SLV_SCHEDULER_EMIT_SOURCE_SOURCE_H
#define SLV_SCHEDULER_EMIT_SOURCE_SOURCE_H

#include "scheduler/execute/group_node.h"
#include "scheduler/ir/compiler.h"

/* A partial result for each thread block, which the caller is to find memory for. */
typedef struct slv_block_results {
    const slv_scalar *scalar;
    double *partials;
} slv_block_results;

typedef SLV_LIST(slv_block_results *) slv_all_block_results;

/* Sets the launch's source, shape and pointers. The group's views have been laid out. */
slv_all_block_results slv_write_source(slv_compiler *c, const slv_group *group,
                                       slv_group_launch *launch);

#endif
