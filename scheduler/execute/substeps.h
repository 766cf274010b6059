/* The time and the reductions of a step whose levels take substeps. */
#ifndef SLV_SCHEDULER_EXECUTE_SUBSTEPS_H
#define SLV_SCHEDULER_EXECUTE_SUBSTEPS_H

#include "scheduler/execute/program.h"

/* The step that the entries now describe. */
slv_substep slv_present_substep(const slv_program *program);

/* Makes the entries describe another. */
void slv_enter_substep(slv_program *program, slv_substep substep);

/* Part `number` of a step that is cut into `count`. */
static inline slv_substep slv_part_of_step(slv_substep step, int number, int count)
{
    return (slv_substep){step.time + number * (step.dt / count), step.dt / count, number,
                         step.has_more || number < count - 1};
}

/* Call these before a step, after each of its plans, and at its end. */
void slv_clear_totals(slv_program *program);
void slv_add_to_totals(const slv_program *program, const slv_plan *plan, const double *entries,
                       bool has_more_substeps);
void slv_publish_totals(slv_program *program);

/* Whether a level has rejected the step by now. All ranks agree. */
bool slv_step_is_rejected(const slv_program *program);

#endif
