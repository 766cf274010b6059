#include "scheduler/compile/levels/levels.h"

#include "runtime/geometry/family.h"
#include "runtime/runtime.h"
#include "scheduler/compile/emit.h"
#include "scheduler/compile/levels/bodies.h"
#include "scheduler/compile/levels/fluxes.h"
#include "scheduler/compile/levels/ghosts.h"
#include "scheduler/compile/levels/support.h"
#include "scheduler/compile/levels/totals.h"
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
    const slv_plots border = from ? (slv_plots){0} : slv_border_written_by(tier, step);
    const slv_plots all =
        slv_both_plots(tier, slv_plots_of(tier, SLV_OWN_PLOTS, to->var->stagger), border);
    SLV_FOR_EACH (points, step->points) {
        const slv_plots plots = slv_plots_within(tier, all, *points);
        SLV_FOR_EACH (plot, plots)
            SLV_APPEND(&c->scratch, route.legs,
                       (slv_leg){{.brick = plot->brick}, {.brick = plot->brick}, .box = plot->box});
    }
    to->slot->fillings.count = 0;
    slv_emit_haul(c,
                  (slv_haul){to->var, &route, to->slot->buffers[0], from ? from->buffers[0] : NULL,
                             .zone = border.count ? SLV_POINTS_AND_GHOSTS : SLV_POINTS,
                             .discards = to->discards,
                             .kind = from ? SLV_REMAP_COPY : SLV_REMAP_FILL, .offset = step->value},
                  slv_space_of_step(step), slv_on_level(tier, step->name));
}

static void emit_task(slv_tier *tier, const slv_step *step)
{
    slv_fill_level_ghosts(tier, step);
    slv_claim_slots(tier->c, step);
    slv_emit_level_task(tier, step, slv_faces_in_demand(tier, step),
                        slv_border_written_by(tier, step));
    slv_count_contribution(tier->c, step->task);
}

/* The steps at the end that wait until the next level has caught up. */
static slv_steps steps_that_wait(const slv_tier *tier)
{
    slv_steps last = {tier->steps.items + tier->steps.count, 0};
    while (tier->finer && last.count < tier->steps.count && last.items[-1].watches_result)
        last = (slv_steps){last.items - 1, last.count + 1};
    return last;
}

static slv_plan *emit_step(slv_tier *tier)
{
    slv_compiler *c = tier->c;
    const slv_steps waiting = steps_that_wait(tier);
    slv_begin_tallies(c, (slv_steps){tier->steps.items, tier->steps.count - waiting.count});
    slv_begin_plan(c);
    slv_open_tolls(tier);
    slv_stock_before_step(tier);
    SLV_FOR_EACH (step, tier->steps) {
        slv_stock_for_task(tier, step);
        if (step < waiting.items)
            (step->kind == SLV_STEP_TASK ? emit_task : emit_copy)(tier, step);
        slv_collect_tolls(tier, step);
    }
    slv_stock_after_step(tier);
    slv_order_as_wavefront(c);
    return slv_end_plan(c);
}

/* A variable's two slots have traded memory since the level's step. */
static void follow_swaps(slv_tier *tier, const slv_step *step)
{
    for (int n = 0; n < step->binding_count; n++) {
        slv_binding *read = &step->bindings[n];
        slv_slot *written = read->var ? slv_last_slot_of(tier, slv_users_var(read->var)) : NULL;
        if (written && !read->var->temporary)
            read->slot =
                read->slot == written ? slv_home_slot(tier->c, (slv_var *)read->var) : written;
    }
}

/* NULL if the graph leaves nothing to do then. */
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
    const slv_steps waiting = steps_that_wait(tier);
    if (hauls.count == 0 && waiting.count == 0)
        return NULL;
    slv_begin_tallies(c, waiting);
    slv_begin_plan(c);
    slv_pay_tolls(tier);
    slv_emit_hauls(c, hauls, slv_usual_space(c->rt), slv_on_level(tier, "average down"));
    SLV_FOR_EACH (step, waiting) {
        follow_swaps(tier, step);
        emit_task(tier, step);
    }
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

/* Level 0 then makes them within its step, and the others go along in lock step. */
static void take_finest_substeps(slv_tier *tiers, int count, slv_hierarchy *hierarchy)
{
    const slv_runtime *rt = tiers->c->rt;
    const slv_afresh *afresh = &tiers->afresh;
    tiers->substeps = 1 << slv_finer_by(tiers[count - 1].grid, tiers->grid, 0);
    if (count > 1 && rt->rank == 0 && hierarchy->told_of_substeps != tiers->graph)
        slv_tell(rt, "note",
                 "in graph \"%s\" all levels take the finest one's substeps, to stay second order: "
                 "\"%s\" is computed afresh and read with ghosts, and task \"%s\" cannot compute "
                 "those, since it %s",
                 tiers->graph->name, afresh->var->name, afresh->obstacle->desc.name,
                 afresh->reason);
    if (count > 1)
        hierarchy->told_of_substeps = tiers->graph;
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
    const bool subcycles = slv_subcycles(graph, levels);
    const slv_afresh afresh = subcycles ? slv_find_afresh(&c->scratch, graph) : (slv_afresh){0};
    for (int level = 0; level < count; level++) {
        slv_tier *tier = &tiers[level];
        if (level > 0 && subcycles && !afresh.obstacle)
            tier->substeps = slv_ratio_to_coarser(tier->grid);
        tier->graph = graph;
        tier->afresh = afresh;
        tier->loop = slv_new_loop(c, graph, NULL);
        tier->loop->clock_cell = tiers->loop->clock_cell;
        tier->steps = slv_lower_pass(c, tier->loop, graph_on(c, graph, levels->grids[level]));
        slv_fill_for_borders(tier);
    }
    if (afresh.obstacle)
        take_finest_substeps(tiers, count, hierarchy);
    for (int level = 0; level < count; level++)
        emit_level(&tiers[level]);
    c->program->conserved = slv_emit_totals(tiers);
    list_totals(c, graph);
    c->program->levels = count;
    return tiers->loop;
}
