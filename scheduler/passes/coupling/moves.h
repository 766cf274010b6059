/* The moves of whole levels: averaging down, and the transfers that a graph asks for by itself. */
#ifndef SLV_SCHEDULER_PASSES_COUPLING_MOVES_H
#define SLV_SCHEDULER_PASSES_COUPLING_MOVES_H

#include "scheduler/passes/coupling/coupling.h"

/* `var` is the coarser level's. */
slv_move slv_averaging(const slv_coupling *it, const slv_var *var, slv_slot *to, slv_slot *from);

/* Adds what takes the place of a task from slv_graph_transfer. */
void slv_add_asked_transfer(const slv_coupling *it, slv_ops *ops, const slv_op *op);

#endif
