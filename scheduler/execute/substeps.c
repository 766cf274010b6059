#include "scheduler/execute/substeps.h"

#include "datawarehouse/variable.h"

void slv_enqueue_edits(slv_runtime *rt, slv_edits *edits)
{
    if (!slv_failure(rt))
        rt->device->calls->edit(rt->device, edits);
    edits->count = 0;
}

void slv_edit_entries(slv_substep step, slv_edit edit)
{
    slv_program *program = step.program;
    if (!step.edits) {
        slv_apply_edit(slv_clock_of(program, program->loop), slv_entries(program), edit);
        return;
    }
    if (step.edits->count == SLV_MOST_EDITS)
        slv_enqueue_edits(program->rt, step.edits);
    step.edits->items[step.edits->count++] = edit;
}

static void copy_entry(slv_substep step, int to, int from)
{
    slv_edit_entries(step, (slv_edit){SLV_EDIT_COPY, to, .from = from});
}

/* Where tasks read a fact of the present step, and where each depth keeps its own. */
static int read_at(const slv_program *program, int fact)
{
    return fact == SLV_STEP_NUMBER
               ? program->substep_entry
               : program->entry_of[(fact == SLV_STEP_TIME ? slv_time : slv_dt)(program->rt)->id];
}

static int kept_at(const slv_program *program, int depth)
{
    return program->first_step_entry + SLV_STEP_ENTRIES * depth;
}

void slv_return_to(slv_substep step)
{
    for (int fact = 0; fact < SLV_STEP_ENTRIES; fact++)
        copy_entry(step, read_at(step.program, fact), kept_at(step.program, step.depth) + fact);
}

void slv_enter_part(slv_substep step, int number, int count)
{
    slv_edit_entries(step, (slv_edit){SLV_EDIT_DIVIDE, kept_at(step.program, step.depth + 1),
                                      kept_at(step.program, step.depth), .number = number,
                                      .count = count});
    slv_return_to(slv_part_of_step(step, number, count));
}

static bool has_substeps(const slv_program *program, const slv_loop *loop)
{
    return !loop->repeat && program->first_step_entry != 0;
}

void slv_begin_step(slv_substep step, const slv_loop *loop)
{
    const slv_program *program = step.program;
    if (!has_substeps(program, loop))
        return;
    for (int fact = 0; fact < SLV_STEP_ENTRIES; fact++)
        copy_entry(step, kept_at(program, 0) + fact, read_at(program, fact));
    SLV_FOR_EACH (total, program->totals)
        slv_edit_entries(
            step, (slv_edit){SLV_EDIT_CLEAR, total->entry, .reduction = total->scalar->reduction});
}

void slv_add_to_totals(slv_substep step, const slv_plan *plan)
{
    SLV_FOR_EACH (total, plan->reduced) {
        const slv_scalar *scalar = (*total)->scalar;
        if (scalar->reduction != SLV_REDUCE_SUM || scalar->over_substeps || !step.has_more)
            slv_edit_entries(step, (slv_edit){SLV_EDIT_MERGE, (*total)->entry,
                                              step.program->entry_of[scalar->id],
                                              .reduction = scalar->reduction});
    }
}

void slv_end_step(slv_substep step, const slv_loop *loop)
{
    const slv_program *program = step.program;
    if (!has_substeps(program, loop))
        return;
    slv_return_to(step);
    SLV_FOR_EACH (total, program->totals)
        copy_entry(step, program->entry_of[total->scalar->id], total->entry);
}

bool slv_step_is_rejected(const slv_program *program)
{
    SLV_FOR_EACH (total, program->totals)
        if (total->scalar->role == SLV_REJECTION)
            return !(slv_entries(program)[total->entry] <= 0);
    return false;
}
