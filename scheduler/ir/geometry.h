/* Shares the planning of a refined grid's transfers among the workers, which a regrid would leave
 * idle. Transfers follow from the layouts alone, so they can be planned in any order. */
#ifndef SLV_SCHEDULER_IR_GEOMETRY_H
#define SLV_SCHEDULER_IR_GEOMETRY_H

#include "scheduler/ir/compiler.h"

/* It may write only to its context, and to memory from `arena`, which lasts as `c->scratch` does.
 */
typedef void slv_planner(slv_arena *arena, void *context);

/* Lists a piece of planning that goes through a layout's blocks. */
void slv_plan_later(slv_compiler *c, const slv_layout *layout, slv_planner *plan, void *context);

/* Does all that has been listed, in about that order. */
void slv_plan_now(slv_compiler *c);

#endif
