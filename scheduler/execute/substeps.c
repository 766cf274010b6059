#include "scheduler/execute/substeps.h"

#include "datawarehouse/variable.h"

static double *entry_of(const slv_program *program, const slv_scalar *scalar)
{
    return &slv_entries(program)[program->entry_of[scalar->id]];
}

slv_substep slv_present_substep(const slv_program *program)
{
    return (slv_substep){
        *entry_of(program, slv_time(program->rt)), *entry_of(program, slv_dt(program->rt)),
        (int)slv_entries(program)[program->substep_entry], program->has_more_substeps};
}

void slv_enter_substep(slv_program *program, slv_substep substep)
{
    *entry_of(program, slv_time(program->rt)) = substep.time;
    *entry_of(program, slv_dt(program->rt)) = substep.dt;
    slv_entries(program)[program->substep_entry] = substep.number;
    program->has_more_substeps = substep.has_more;
}

void slv_clear_totals(slv_program *program)
{
    SLV_FOR_EACH (total, program->totals)
        total->value = slv_identity(total->scalar->reduction);
}

void slv_add_to_totals(const slv_program *program, const slv_plan *plan, const double *entries,
                       bool has_more_substeps)
{
    SLV_FOR_EACH (each, plan->reduced) {
        slv_total *total = *each;
        const slv_scalar *scalar = total->scalar;
        if (scalar->reduction != SLV_REDUCE_SUM || scalar->over_substeps || !has_more_substeps)
            total->value =
                slv_merge(scalar->reduction, total->value, entries[program->entry_of[scalar->id]]);
    }
}

void slv_publish_totals(slv_program *program)
{
    SLV_FOR_EACH (total, program->totals)
        *entry_of(program, total->scalar) = total->value;
}

bool slv_step_is_rejected(const slv_program *program)
{
    SLV_FOR_EACH (total, program->totals)
        if (total->scalar->role == SLV_REJECTION)
            return !(total->value <= 0);
    return false;
}
