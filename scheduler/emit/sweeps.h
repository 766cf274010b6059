/* Emits the node that runs a kernel over a tile, for a task or a wall. */
#ifndef SLV_SCHEDULER_EMIT_SWEEPS_H
#define SLV_SCHEDULER_EMIT_SWEEPS_H

#include "scheduler/emit/tiles.h"
#include "scheduler/execute/sweep.h"

/* Gives a new node its pieces, which all have these views. With `placed`, the views are those of
 * the whole array, and each piece says where it lies in that. */
void slv_bind_pieces(slv_emitter *e, slv_sweep_node *it, slv_parts parts, slv_view *views,
                     bool placed);

/* Emits a move that a wall's kernel makes. */
void slv_emit_wall_kernel(slv_emitter *e, const slv_op *op, const slv_move *move);

#endif
