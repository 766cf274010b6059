/* The compiler: a graph becomes a tree of ops, its passes rewrite that, and the emitter makes
 * nodes. */
#ifndef SLV_SCHEDULER_COMPILE_H
#define SLV_SCHEDULER_COMPILE_H

#include "scheduler/ir/op.h"

/* NULL is a recorded failure. */
slv_program *slv_compile(slv_graph *graph, uint64_t *fingerprint);

/* Whether any of its loops would get a temporal block. May record a failure. */
bool slv_would_block_in_time(slv_graph *graph);

/* Gives a loop's op its ops, in place of the compiler passes. */
typedef void slv_op_builder(slv_compiler *c, slv_op *root, void *context);

/* A program with its memory, for one pass of a graph that is not the user's. `build` may be NULL.
 * The caller frees it. NULL is an agreed failure. Collective. */
slv_program *slv_open_for_one_use(slv_graph *graph, slv_op_builder *build, void *context);

#endif
