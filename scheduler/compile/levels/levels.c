#include "scheduler/compile/levels/levels.h"

#include "runtime/geometry/family.h"
#include "runtime/runtime.h"
#include "scheduler/compile/emit.h"
#include "scheduler/compile/levels/bodies.h"
#include "scheduler/compile/levels/evolving.h"
#include "scheduler/compile/levels/fluxes.h"
#include "scheduler/compile/levels/ghosts.h"
#include "scheduler/compile/levels/support.h"
#include "scheduler/compile/levels/wavefront.h"
#include "scheduler/compile/lower.h"
#include "scheduler/compile/reductions.h"
#include "scheduler/compile/slots.h"

/* A box covers the same part of the domain on every level. Layers are the level's own. */
static slv_task twin_of(const slv_task *task, slv_grid *level)
{
    slv_task twin = *task;
    twin.grid = level;
    for (int n = 0; n < task->use_count; n++)
        if (task->desc.uses[n].var)
            twin.desc.uses[n].var = slv_twin_on(task->desc.uses[n].var, level->depth);
    if (task->desc.region.kind == SLV_IN_BOX)
        twin.desc.region.box = slv_cells_over(
            level, task->grid, slv_region_points(task->grid, task->stagger, task->desc.region));
    twin.told_unprotected = true;
    atomic_store(&twin.told_own_sum, true);
    return twin;
}

static const slv_graph *graph_on(slv_compiler *c, const slv_graph *graph, slv_grid *level)
{
    if (level->depth == 0)
        return graph;
    slv_graph *twin = SLV_NEW(c->arena, slv_graph, 1);
    *twin = (slv_graph){.rt = c->rt, .name = graph->name, .task_count = graph->task_count};
    slv_task **link = &twin->first;
    for (const slv_task *task = graph->first; task; task = task->next) {
        *link = SLV_NEW(c->arena, slv_task, 1);
        **link = twin_of(task, level);
        link = &(*link)->next;
    }
    return twin;
}

static void emit_copy(slv_tier *tier, const slv_step *step)
{
    slv_compiler *c = tier->c;
    const slv_binding *to = &step->bindings[0];
    const slv_slot *from = step->bindings[1].slot;
    slv_route route = {.to = tier->mosaic, .from = tier->mosaic};
    SLV_FOR_EACH (points, step->points) {
        const slv_plots plots =
            slv_plots_within(tier, slv_plots_of(tier, SLV_OWN_PLOTS, to->var->stagger), *points);
        SLV_FOR_EACH (plot, plots)
            SLV_APPEND(&c->scratch, route.legs,
                       (slv_leg){{.brick = plot->brick}, {.brick = plot->brick}, .box = plot->box});
    }
    to->slot->fillings.count = 0;
    slv_emit_haul(c,
                  (slv_haul){to->var, &route, to->slot->buffers[0], from ? from->buffers[0] : NULL,
                             .discards = to->discards,
                             .kind = from ? SLV_REMAP_COPY : SLV_REMAP_FILL, .offset = step->value},
                  slv_space_of_step(step), slv_on_level(tier, step->name));
}

static void emit_task(slv_tier *tier, const slv_step *step)
{
    slv_fill_level_ghosts(tier, step);
    slv_claim_slots(tier->c, step);
    slv_emit_level_task(tier, step, slv_faces_in_demand(tier, step));
    slv_count_contribution(tier->c, step->task);
}

static slv_plan *emit_step(slv_tier *tier)
{
    slv_compiler *c = tier->c;
    slv_begin_tallies(c, tier->steps);
    slv_begin_plan(c);
    slv_open_tolls(tier);
    slv_stock_before_step(tier);
    SLV_FOR_EACH (step, tier->steps) {
        (step->kind == SLV_STEP_TASK ? emit_task : emit_copy)(tier, step);
        slv_collect_tolls(tier, step);
    }
    slv_stock_after_step(tier);
    slv_order_as_wavefront(c);
    return slv_end_plan(c);
}

/* NULL if the graph leaves nothing to average down. */
static slv_plan *emit_catching_up(slv_tier *tier)
{
    slv_compiler *c = tier->c;
    const slv_hierarchy *hierarchy = tier->grid->hierarchy;
    slv_route *routes[4] = {0};
    slv_hauls hauls = {0};
    for (slv_var *var = tier->grid->store->vars; var; var = var->next) {
        if (var->temporary || !c->computed[var->id] || slv_users_var(var) == hierarchy->desc.flags)
            continue;
        slv_route **route = &routes[slv_face_axis(var->stagger) + 1];
        if (!*route) {
            *route = SLV_NEW(&c->scratch, slv_route, 1);
            **route = slv_route_down(&c->scratch, tier->finer->mosaic, tier->mosaic, var->stagger);
        }
        SLV_APPEND(&c->scratch, hauls,
                   (slv_haul){var, *route, slv_home_slot(c, var)->buffers[0],
                              slv_home_slot(c, var->finer)->buffers[0], .kind = SLV_REMAP_AVERAGE});
    }
    if (hauls.count == 0)
        return NULL;
    slv_begin_tallies(c, (slv_steps){0});
    slv_begin_plan(c);
    slv_pay_tolls(tier);
    slv_emit_hauls(c, hauls, slv_usual_space(c->rt), slv_on_level(tier, "average down"));
    return slv_end_plan(c);
}

static void emit_level(slv_tier *tier)
{
    slv_compiler *c = tier->c;
    slv_loop *loop = c->loop = tier->loop;
    loop->level = tier->grid;
    loop->substeps = tier->substeps;
    SLV_APPEND(c->arena, loop->stages, (slv_stage){.plan = emit_step(tier)});
    if (!tier->finer)
        return;
    SLV_APPEND(c->arena, loop->stages, (slv_stage){.loop = tier->finer->loop});
    slv_plan *catching_up = emit_catching_up(tier);
    if (catching_up)
        SLV_APPEND(c->arena, loop->stages, (slv_stage){.plan = catching_up});
}

static void list_totals(slv_compiler *c, const slv_graph *graph)
{
    for (slv_scalar *scalar = c->rt->scalars; scalar; scalar = scalar->next)
        if (c->reducers[scalar->id] == graph)
            SLV_APPEND(c->arena, c->program->totals, (slv_total){.scalar = scalar});
}

slv_loop *slv_lower_levels(slv_compiler *c, slv_graph *graph, void *hierarchy)
{
    const slv_hierarchy *levels = hierarchy;
    slv_check_support(c, graph, levels);
    slv_check_fluxes(c, graph);
    int count = slv_levels_in_use(levels);
    if (graph == levels->desc.flagging)
        count = slv_min(count, levels->desc.levels - 1);
    slv_tier *tiers = slv_make_tiers(c, levels, count);
    const bool *evolving = slv_find_evolving(c, graph);
    /* Fluxes mark a time step, even for a program that keeps the time itself. */
    const bool subcycles = !levels->desc.lock_step && (graph->timed || graph->conservations);
    for (int level = 0; level < count; level++) {
        slv_tier *tier = &tiers[level];
        if (level > 0 && subcycles)
            tier->substeps = slv_ratio_to_coarser(tier->grid);
        tier->graph = graph;
        tier->evolving = evolving;
        tier->loop = slv_new_loop(c, graph, NULL);
        tier->loop->clock_cell = tiers->loop->clock_cell;
        tier->steps = slv_lower_pass(c, tier->loop, graph_on(c, graph, levels->grids[level]));
    }
    for (int level = 0; level < count; level++)
        emit_level(&tiers[level]);
    list_totals(c, graph);
    c->program->levels = count;
    return tiers->loop;
}
