/* The time and the reductions of a step whose levels take substeps. */
#ifndef SLV_SCHEDULER_EXECUTE_SUBSTEPS_H
#define SLV_SCHEDULER_EXECUTE_SUBSTEPS_H

#include "runtime/device/edits.h"
#include "scheduler/execute/program.h"

/* A step of level 0, or a substep within one, and whose entries it changes. */
typedef struct slv_substep {
    slv_program *program;
    slv_edits *edits; /* that are yet to go to the device; NULL changes the host's at once */
    int depth;        /* the loops of substeps around it */
    bool has_more;    /* follow it within the step of level 0 */
} slv_substep;

void slv_edit_entries(slv_substep step, slv_edit edit);

/* Hands the edits to the device. */
void slv_enqueue_edits(slv_runtime *rt, slv_edits *edits);

/* Part `number` of a step that is cut into `count`. */
static inline slv_substep slv_part_of_step(slv_substep step, int number, int count)
{
    step.depth++;
    step.has_more = step.has_more || number < count - 1;
    return step;
}

/* These make the time and the time step those of a part, or again those of the step. */
void slv_enter_part(slv_substep step, int number, int count);
void slv_return_to(slv_substep step);

/* Call these before a pass of a loop, after each of its plans, and at its end, however that came.
 * They do nothing unless it has substeps. */
void slv_begin_step(slv_substep step, const slv_loop *loop);
void slv_add_to_totals(slv_substep step, const slv_plan *plan);
void slv_end_step(slv_substep step, const slv_loop *loop);

/* Whether a level has rejected the step by now. All ranks agree. */
bool slv_step_is_rejected(const slv_program *program);

#endif
