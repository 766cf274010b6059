#include "scheduler/run/limits.h"

#include "datawarehouse/variable.h"
#include "scheduler/archive/archive.h"
#include "scheduler/execute/loop.h"
#include "scheduler/run/balance.h"

bool slv_is_timed(const slv_run_desc *desc)
{
    return desc->dt.value != 0 || desc->dt.from;
}

const char *slv_mistake_in_run(const slv_graph *graph, const slv_run_desc *desc)
{
    const slv_dt_rule *dt = &desc->dt;
    const double amounts[] = {(double)desc->max_steps,
                              (double)desc->callback_every,
                              desc->max_seconds,
                              dt->value,
                              dt->factor,
                              dt->max_growth,
                              dt->min,
                              dt->max,
                              dt->early_max};
    for (int n = 0; n < SLV_LENGTH(amounts); n++)
        if (!(amounts[n] >= 0))
            return "a count, a limit or the time step is negative or NaN";
    if (isnan(desc->end_time) || isnan(desc->below))
        return "end_time or below is NaN";
    if (!desc->max_steps && desc->end_time == 0 && !desc->until && desc->max_seconds == 0)
        return "it would never end; give max_steps, end_time, until or max_seconds";
    if (desc->end_time != 0 && !slv_is_timed(desc))
        return "end_time needs a time step; give dt.value or dt.from";
    if (dt->land_on_end && desc->end_time == 0 && slv_scalar_get(slv_time(graph->rt)) < 0)
        return "an end_time of 0 is no limit, so it would not land there; start the time at 0";
    if (desc->until && !slv_graph_reduces(graph, desc->until))
        return "none of its tasks reduces the scalar given as until";
    if ((dt->from && dt->from->rt != graph->rt) || (desc->init && desc->init->rt != graph->rt))
        return "dt.from or init belongs to another runtime";
    if (graph->running)
        return "it is running already";
    const char *unbalanced = slv_mistake_in_balance(graph, desc);
    return unbalanced ? unbalanced
                      : slv_mistake_in_files(graph->rt, &desc->files, slv_is_timed(desc));
}

void slv_set_clock(const slv_program *program, const slv_run_desc *desc, int64_t steps)
{
    const slv_dt_rule *dt = &desc->dt;
    slv_clock *clock = slv_clock_of(program, program->loop);
    *clock = slv_plain_clock(program->loop);
    clock->passes = steps;
    clock->max_passes = desc->max_steps;
    clock->until_entry = slv_entry_or_none(program, desc->until);
    clock->below = desc->below;
    clock->saved_count = program->saved_count;
    clock->first_saved = program->first_saved;
    if (!slv_is_timed(desc))
        return;
    clock->time_entry = program->entry_of[slv_time(program->rt)->id];
    clock->dt_entry = program->entry_of[slv_dt(program->rt)->id];
    clock->cut_entry = program->entry_of[slv_dt_cut(program->rt)->id];
    clock->from_entry = slv_entry_or_none(program, dt->from);
    clock->end_time = desc->end_time;
    clock->land_on_end = dt->land_on_end;
    clock->strict_end = dt->strict_end;
    clock->value = dt->value;
    clock->factor = dt->factor != 0 ? dt->factor : 1;
    clock->max_growth = dt->max_growth;
    clock->min = dt->min;
    clock->max = dt->max;
    clock->early_max = dt->early_max;
    clock->early_until = dt->early_until;
}
