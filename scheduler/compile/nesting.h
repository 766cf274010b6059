/* Makes an inner loop one node of a resident plan, so that the device repeats it without the host.
 */
#ifndef SLV_SCHEDULER_COMPILE_NESTING_H
#define SLV_SCHEDULER_COMPILE_NESTING_H

#include "scheduler/compile/step.h"

/* The cells of the clocks of a graph and of all loops inside it. Past the limit it stops counting.
 */
int slv_count_clock_cells(const slv_graph *graph, const slv_repeat_desc *repeat);

/* The cells of one loop's clock, and of the history that follows it. */
int slv_clock_cells(const slv_repeat_desc *repeat);

bool slv_can_nest(const slv_compiler *c, const slv_loop *inner);
void slv_emit_nested(slv_compiler *c, slv_loop *inner);

#endif
