#include "scheduler/compile/levels/totals.h"

#include "runtime/runtime.h"
#include "scheduler/compile/emit.h"
#include "scheduler/compile/levels/bodies.h"
#include "scheduler/compile/lower.h"
#include "scheduler/compile/reductions.h"

#include <stdio.h>

extern const slv_kernel slv_total_of_doubles, slv_total_of_floats;

static int count_totals(const slv_runtime *rt)
{
    int count = 0;
    for (const slv_scalar *scalar = rt->scalars; scalar; scalar = scalar->next)
        count += scalar->role == SLV_TOTAL;
    return count;
}

static void declare_totals_of(slv_var *var)
{
    slv_runtime *rt = var->grid->rt;
    if (count_totals(rt) + var->components > SLV_MAX_SCALARS) {
        if (rt->rank == 0)
            slv_tell(rt, "note", "the history leaves out the totals of \"%s\": it takes only %d",
                     var->name, SLV_MAX_SCALARS);
        return;
    }
    slv_scalar **totals =
        (slv_scalar **)slv_adopt(rt, (size_t)var->components * sizeof(slv_scalar *), NULL);
    for (int n = 0; totals && n < var->components; n++) {
        char name[SLV_MESSAGE_SIZE];
        snprintf(name, sizeof name, var->components > 1 ? "total of %s[%d]" : "total of %s",
                 var->name, n);
        totals[n] = slv_add_scalar(
            rt,
            &(slv_scalar_desc){name, SLV_REDUCE_SUM, NAN, .reproducible = true, .internal = true},
            SLV_TOTAL);
    }
    var->totals = slv_failure(rt) ? NULL : totals;
}

static bool conserves(const slv_graph *graph, const slv_var *var)
{
    for (const slv_conservation *law = graph->conservations; law; law = law->next)
        if (law->desc.var == var)
            return true;
    return false;
}

/* The oldest variable that lacks its totals, or NULL. */
static slv_var *next_to_declare(const slv_grid *base, int after_id)
{
    slv_var *found = NULL;
    for (slv_var *var = base->store->vars; var && var->id > after_id; var = var->next)
        for (const slv_graph *graph = base->rt->graphs; graph && !var->totals; graph = graph->next)
            found = conserves(graph, var) ? var : found;
    return found;
}

void slv_declare_totals(const slv_hierarchy *hierarchy)
{
    const slv_grid *base = hierarchy->grids[0];
    for (slv_var *var = next_to_declare(base, -1); var; var = next_to_declare(base, var->id))
        declare_totals_of(var);
}

static slv_step step_for_total(const slv_tier *tier, slv_var *var, int component)
{
    slv_compiler *c = tier->c;
    double *volume = SLV_NEW(c->arena, double, 1);
    *volume = 1;
    for (int axis = 0; axis < var->grid->info.dimensions; axis++)
        *volume *= var->grid->info.spacing[axis];
    slv_task *task = SLV_NEW(c->arena, slv_task, 1);
    slv_scalar *total = var->totals[component];
    *task = (slv_task){
        .desc = {.name = total->name,
                 .kernel = var->type == SLV_FLOAT ? &slv_total_of_floats : &slv_total_of_doubles,
                 .uses = {slv_reads_old(var, 0), slv_constant(volume, sizeof *volume),
                          slv_reduces(total)},
                 .internal = true},
        .use_count = 3,
        .grid = var->grid};
    const slv_graph alone = {.rt = c->rt, .name = total->name, .first = task, .task_count = 1};
    const slv_step step = *slv_lower_pass(c, tier->loop, &alone).items;
    step.bindings[0].component = component;
    return step;
}

slv_plan *slv_emit_totals(const slv_tier *base)
{
    slv_compiler *c = base->c;
    /* Without a finer level, the covered cells count too. */
    slv_tier *whole = slv_make_tiers(c, base->grid->hierarchy, 1);
    whole->loop = c->loop = base->loop;
    for (slv_var *var = base->grid->store->vars; var; var = var->next)
        for (int n = 0; var->totals && n < var->components && conserves(base->graph, var); n++)
            SLV_APPEND(c->arena, whole->steps, step_for_total(whole, var, n));
    if (whole->steps.count == 0)
        return NULL;
    slv_begin_tallies(c, whole->steps);
    slv_begin_plan(c);
    SLV_FOR_EACH (step, whole->steps) {
        slv_claim_slots(c, step);
        slv_emit_level_task(whole, step, NULL, (slv_plots){0});
        slv_count_contribution(c, step->task);
    }
    return slv_end_plan(c);
}
