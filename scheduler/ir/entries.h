/* Gives every scalar and clock its entries in the program's table. */
#ifndef SLV_SCHEDULER_IR_ENTRIES_H
#define SLV_SCHEDULER_IR_ENTRIES_H

#include "scheduler/ir/compiler.h"

void slv_place_scalars(slv_compiler *c);

/* For a program with substeps: the steps' own entries, and the totals of the graph's reductions. */
void slv_place_substeps(slv_compiler *c);

/* With a clock. `repeat` is NULL for the outermost. */
slv_loop *slv_new_loop(slv_compiler *c, slv_graph *graph, const slv_repeat_desc *repeat);

/* The entry from which a task of a graph reads a scalar, or its value before the pass. */
int slv_entry_of(const slv_compiler *c, const slv_graph *graph, const slv_scalar *scalar, bool old);

#endif
