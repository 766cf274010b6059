/* Walls whose kernels read variables. Their ghosts depend on what a task sees of those, so they are
 * filled for each task, in an op of their own, once its exchange has filled all other ghosts. */
#ifndef SLV_SCHEDULER_IR_READING_WALLS_H
#define SLV_SCHEDULER_IR_READING_WALLS_H

#include "scheduler/ir/op.h"

/* The parts of some ghosts that lie beyond no such wall. */
slv_boxes slv_short_of_reading_walls(slv_arena *arena, const slv_var *var, slv_boxes ghosts);

/* Adds the op that fills the others, for a task that has wall reads. */
void slv_add_reading_walls(slv_compiler *c, slv_ops *ops, const slv_op *reader);

#endif
