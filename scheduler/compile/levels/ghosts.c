#include "scheduler/compile/levels/ghosts.h"

#include "datawarehouse/use.h"
#include "datawarehouse/wall.h"
#include "runtime/runtime.h"
#include "scheduler/compile/levels/bodies.h"
#include "scheduler/compile/slots.h"

/* Any other version is the number of tasks that have written the variable so far. */
enum {
    BEFORE_STEP = -1,
    AFTER_STEP = -2
};

typedef struct slv_known_halo {
    unsigned stagger;
    slv_stencils stencils;
    bool has_border;
    slv_level_halo routes;
} slv_known_halo;

static bool has_stencil(slv_stencils stencils, const slv_stencil *stencil)
{
    SLV_FOR_EACH (known, stencils)
        if (memcmp(known, stencil, sizeof *stencil) == 0)
            return true;
    return false;
}

static slv_level_halo *halo_for(slv_tier *tier, slv_known_halo wanted)
{
    SLV_FOR_EACH (each, tier->halos) {
        slv_known_halo *known = *each;
        bool same = known->stagger == wanted.stagger && known->has_border == wanted.has_border &&
                    known->stencils.count == wanted.stencils.count;
        SLV_FOR_EACH (stencil, wanted.stencils)
            same = same && has_stencil(known->stencils, stencil);
        if (same)
            return &known->routes;
    }
    slv_arena *arena = &tier->c->scratch;
    const slv_level_halo routes =
        slv_halo_routes(arena, tier->mosaic, wanted.has_border ? tier->coarser->mosaic : NULL,
                        wanted.stagger, wanted.stencils);
    slv_known_halo *made = SLV_NEW(arena, slv_known_halo, 1);
    *made = (slv_known_halo){wanted.stagger, wanted.stencils, wanted.has_border, routes};
    SLV_APPEND(arena, tier->halos, made);
    return &made->routes;
}

static void add_stencil(const slv_tier *tier, slv_stencils *stencils, slv_stencil stencil)
{
    stencil.region = (slv_box){0};
    if (!has_stencil(*stencils, &stencil))
        SLV_APPEND(&tier->c->scratch, *stencils, stencil);
}

static void add_reads_of(const slv_tier *tier, slv_stencils *stencils, const slv_var *var)
{
    SLV_FOR_EACH (step, tier->steps) {
        for (int n = 0; n < step->binding_count; n++) {
            const slv_binding *read = &step->bindings[n];
            if (!read->fills_ghosts || slv_whole_of(read->var) != slv_whole_of(var))
                continue;
            if (tier->coarser && slv_runs_on_border(&tier->afresh, step->task))
                add_stencil(
                    tier, stencils,
                    slv_stencil_from_border(&tier->afresh, step->task, &step->task->desc.uses[n]));
            else
                SLV_FOR_EACH (stencil, read->stencils)
                    add_stencil(tier, stencils, *stencil);
        }
    }
}

/* A variable and its stages have one halo, which serves all their reads. */
static slv_level_halo *halo_of(slv_tier *tier, const slv_var *var)
{
    slv_known_halo wanted = {.stagger = var->stagger, .has_border = tier->coarser != NULL};
    add_reads_of(tier, &wanted.stencils, var);
    return halo_for(tier, wanted);
}

/* Across a periodic wall, a task must see the indices that the points have within the domain. */
static slv_plot plot_of_border(slv_compiler *c, const slv_leg *leg)
{
    const int *shift = leg->to_source;
    if (!(shift[0] | shift[1] | shift[2]))
        return (slv_plot){.brick = leg->to.brick, .box = leg->box};
    slv_brick *image = SLV_NEW(c->arena, slv_brick, 1);
    *image = *leg->to.brick;
    image->cells = slv_box_shift(image->cells, shift);
    slv_placing *placing = &image->placing;
    placing->origin -= shift[0] + shift[1] * placing->row + shift[2] * placing->plane;
    return (slv_plot){.brick = image, .box = slv_box_shift(leg->box, shift)};
}

slv_plots slv_border_written_by(slv_tier *tier, const slv_step *step)
{
    slv_known_halo wanted = {.has_border = true};
    for (int n = 0; tier->coarser && n < step->binding_count; n++) {
        const slv_binding *write = &step->bindings[n];
        if (!write->writes || !slv_computes_border(&tier->afresh, write->var))
            continue;
        wanted.stagger = write->var->stagger;
        add_reads_of(tier, &wanted.stencils, write->var);
    }
    slv_plots plots = {0};
    if (wanted.stencils.count == 0)
        return plots;
    const slv_level_halo *halo = halo_for(tier, wanted);
    SLV_FOR_EACH (leg, halo->to_border.legs)
        if (leg->to.brick->rank == tier->c->rt->rank)
            SLV_APPEND(&tier->c->scratch, plots, plot_of_border(tier->c, leg));
    return plots;
}

void slv_fill_for_borders(slv_tier *tier)
{
    SLV_FOR_EACH (step, tier->steps) {
        if (!step->task || !slv_runs_on_border(&tier->afresh, step->task))
            continue;
        for (int n = 0; n < step->binding_count; n++)
            step->bindings[n].fills_ghosts = step->bindings[n].var && !step->bindings[n].writes;
    }
}

slv_haul slv_haul_for_slopes(slv_tier *tier, const slv_var *var, slv_buffer *buffer)
{
    slv_stencil *stencil = SLV_NEW(&tier->c->scratch, slv_stencil, 1);
    for (int axis = 0; axis < tier->grid->info.dimensions; axis++) {
        stencil->near.above[axis] = slv_staggered(var->stagger, axis);
        stencil->far.below[axis] = !slv_staggered(var->stagger, axis);
        stencil->far.above[axis] = 1;
    }
    slv_level_halo *halo =
        halo_for(tier, (slv_known_halo){.stagger = var->stagger, .stencils = {stencil, 1}});
    return (slv_haul){var, &halo->from_siblings, buffer, buffer, .zone = SLV_GHOSTS};
}

/* Where the border of a read comes from. A blend of a version that is neither the first nor the
 * last is that of the step's start, plus this level's share of the coarser one's change so far. */
typedef struct supply {
    const slv_var *var; /* the user's */
    int version;
    bool blended;
    double time;   /* within the level's own step */
    bool computed; /* by the level itself, so it needs no supply */
} supply;

static int count_writers(const slv_step *step, const slv_step *end, const slv_var *twin)
{
    int writers = 0;
    for (; step < end; step++)
        for (int n = 0; step->task && n < step->binding_count; n++)
            writers += step->bindings[n].writes && step->bindings[n].var == twin;
    return writers;
}

static supply supply_for(const slv_tier *fine, slv_steps steps, const slv_step *step, int use)
{
    const slv_var *twin = step->bindings[use].var;
    const slv_var *var = slv_users_var(twin);
    const bool old = step->task->desc.uses[use].access == SLV_READS_OLD;
    const slv_var *whole = old ? var : slv_whole_of(var);
    const int writers = old ? 0 : count_writers(steps.items, step, twin);
    const int version = writers ? writers : BEFORE_STEP;
    if (!old && slv_computes_border(&fine->afresh, var))
        return (supply){.var = var, .computed = true};
    if (fine->substeps == 1 || whole->type == SLV_INT || !fine->afresh.evolving[whole->id])
        return (supply){.var = var, .version = old ? BEFORE_STEP : writers};
    if (whole != var)
        return (supply){whole, BEFORE_STEP, true, .time = var->stage_time};
    if (count_writers(step, steps.items + steps.count, twin) == 0 && !old)
        return (supply){var, BEFORE_STEP, true, .time = 1};
    return (supply){var, version, true, .time = 0};
}

static bool is_computed_everywhere(const slv_graph *graph, const slv_var *var)
{
    for (const slv_task *task = graph->first; task; task = task->next)
        for (const slv_use *use = task->desc.uses; use < task->desc.uses + task->use_count; use++)
            if (use->var == var && use->access == SLV_COMPUTES &&
                task->desc.region.kind == SLV_EVERYWHERE)
                return true;
    return false;
}

/* Points that no task computes keep their values. On a computed border, the coarser level supplies
 * those ahead of the first write. */
static bool needs_kept_border(const slv_tier *tier, const slv_step *step, int use)
{
    const slv_binding *write = &step->bindings[use];
    return step->task && write->writes && !write->var->temporary &&
           slv_computes_border(&tier->afresh, write->var) &&
           count_writers(tier->steps.items, step, write->var) == 0 &&
           !is_computed_everywhere(tier->graph, slv_users_var(write->var));
}

static slv_depot *border_of(slv_tier *fine, const slv_var *var, int version)
{
    return slv_depot_of(fine, &fine->borders, var, version, halo_of(fine, var)->border_points);
}

typedef struct stocking {
    slv_hauls slopes;
    slv_hauls borders;
} stocking;

static void plan_stocking(slv_tier *tier, stocking *all, const slv_var *var, int version,
                          const slv_slot *slot)
{
    slv_arena *arena = &tier->c->scratch;
    slv_depot *border = border_of(tier->finer, var, version);
    if (border->stocked)
        return;
    border->stocked = true;
    SLV_APPEND(arena, all->slopes, slv_haul_for_slopes(tier, var, slot->buffers[0]));
    SLV_APPEND(arena, all->borders,
               (slv_haul){var, &halo_of(tier->finer, var)->to_border, border->buffer,
                          slot->buffers[0], .discards = true, .kind = SLV_REMAP_PROLONG});
}

static void emit_stocking(slv_tier *tier, stocking all, slv_space space)
{
    if (all.borders.count == 0)
        return;
    slv_emit_hauls(tier->c, all.slopes, space, slv_on_level(tier, "ghosts for slopes"));
    slv_emit_hauls(tier->c, all.borders, space, slv_on_level(tier->finer, "interpolate ghosts"));
}

static void stock_blended(slv_tier *tier, int version)
{
    stocking all = {0};
    SLV_FOR_EACH (step, tier->steps) {
        for (int n = 0; tier->finer && n < step->binding_count; n++) {
            if (!step->bindings[n].fills_ghosts)
                continue;
            const supply from = supply_for(tier->finer, tier->steps, step, n);
            if (from.blended)
                plan_stocking(
                    tier, &all, from.var, version,
                    version == AFTER_STEP
                        ? slv_last_slot_of(tier, from.var)
                        : slv_home_slot(tier->c, slv_twin_on(from.var, tier->grid->depth)));
        }
    }
    emit_stocking(tier, all, slv_usual_space(tier->c->rt));
}

void slv_stock_before_step(slv_tier *tier)
{
    stock_blended(tier, BEFORE_STEP);
}

void slv_stock_after_step(slv_tier *tier)
{
    stock_blended(tier, AFTER_STEP);
}

static void add_hauls_from_border(slv_tier *tier, slv_hauls *hauls, const slv_step *step, int use)
{
    slv_arena *arena = &tier->c->scratch;
    const slv_binding *read = &step->bindings[use];
    const supply from = supply_for(tier, tier->steps, step, use);
    if (from.computed)
        return;
    slv_haul haul = {read->var, &halo_of(tier, read->var)->from_border, read->slot->buffers[0],
                     border_of(tier, from.var, from.version)->buffer, .zone = SLV_GHOSTS};
    if (!from.blended) {
        SLV_APPEND(arena, *hauls, haul);
        return;
    }
    slv_haul blend = haul;
    blend.factor = 1.0 / tier->substeps;
    blend.kind = SLV_REMAP_BLEND;
    blend.from = border_of(tier, from.var, BEFORE_STEP)->buffer;
    blend.later = border_of(tier, from.var, AFTER_STEP)->buffer;
    blend.cell = &tier->c->program->substep_cell;
    blend.offset = from.time;
    SLV_APPEND(arena, *hauls, blend);
    if (from.version == BEFORE_STEP)
        return;
    blend.adds = true;
    blend.later = haul.from;
    blend.cell = NULL;
    blend.offset = 1;
    SLV_APPEND(arena, *hauls, blend);
}

static slv_haul haul_of_kept_border(slv_tier *tier, const slv_binding *write)
{
    return (slv_haul){write->var,
                      &halo_of(tier, write->var)->from_border,
                      write->slot->buffers[0],
                      border_of(tier, slv_users_var(write->var), BEFORE_STEP)->buffer,
                      .zone = SLV_POINTS_AND_GHOSTS,
                      .discards = write->discards};
}

static slv_plot plot_beyond_wall(slv_compiler *c, const slv_brick *brick, slv_wall_layer layer)
{
    slv_placing *placing = SLV_NEW(c->arena, slv_placing, 1);
    const int *to_mirror = layer.to_mirror;
    *placing = brick->placing;
    placing->mirror = to_mirror[0] + to_mirror[1] * placing->row + to_mirror[2] * placing->plane;
    return (slv_plot){brick, layer.ghosts, placing};
}

static void fill_walls(slv_tier *tier, const slv_binding *read, int axis, slv_space space)
{
    slv_compiler *c = tier->c;
    const slv_var *var = read->var;
    const slv_wall_desc *const *walls = &var->walls[2 * (ptrdiff_t)axis];
    const slv_level_halo *halo = halo_of(tier, var);
    slv_route mirrors = {.to = tier->mosaic, .from = tier->mosaic};
    slv_plots by_kernel[2] = {0};
    const int depth = tier->mosaic->ghosts[axis];
    for (int n = 0; n < tier->mosaic->own.count; n++) {
        const slv_brick *brick = &tier->mosaic->own.items[n];
        if (brick->cells.lo[axis] >= depth &&
            brick->cells.hi[axis] + depth < tier->grid->info.cells[axis])
            continue;
        const slv_wall_layers layers = slv_wall_layers_of(&c->scratch, var, halo->ghosts[n], axis);
        SLV_FOR_EACH (layer, layers) {
            const int *to_mirror = layer->to_mirror;
            if (layer->wall->kernel)
                SLV_APPEND(&c->scratch, by_kernel[layer->wall != walls[0]],
                           plot_beyond_wall(c, brick, *layer));
            else
                SLV_APPEND(&c->scratch, mirrors.legs,
                           (slv_leg){{.brick = brick},
                                     {.brick = brick},
                                     layer->ghosts,
                                     {to_mirror[0], to_mirror[1], to_mirror[2]},
                                     layer->scale,
                                     layer->shift});
        }
    }
    slv_buffer *buffer = read->slot->buffers[0];
    slv_emit_haul(
        c, (slv_haul){var, &mirrors, buffer, buffer, .zone = SLV_GHOSTS, .kind = SLV_REMAP_MIRROR},
        space, slv_on_level(tier, slv_phrase(c, "walls of %s", var->name)));
    for (int side = 0; side < 2; side++)
        if (by_kernel[side].count > 0)
            slv_emit_level_wall(tier, var, walls[side], buffer, space, by_kernel[side]);
}

/* False if the slot's ghosts are up to date where the step runs. */
static bool claim_filling(slv_compiler *c, const slv_step *step, slv_slot *slot)
{
    if (slot->filled_in != c->plan)
        slot->fillings.count = 0;
    slot->filled_in = c->plan;
    SLV_FOR_EACH (done, slot->fillings)
        if (done->where == step->where)
            return false;
    SLV_APPEND(c->arena, slot->fillings, (slv_filling){.where = step->where});
    return true;
}

void slv_stock_for_task(slv_tier *tier, const slv_step *step)
{
    stocking all = {0};
    for (int n = 0; tier->finer && n < step->binding_count; n++) {
        slv_var *var = (slv_var *)step->bindings[n].var;
        if (needs_kept_border(tier, step, n))
            plan_stocking(tier, &all, slv_users_var(var), BEFORE_STEP, slv_home_slot(tier->c, var));
        if (!step->bindings[n].fills_ghosts)
            continue;
        const supply from = supply_for(tier->finer, tier->steps, step, n);
        if (!from.computed)
            plan_stocking(tier, &all, from.var, from.version, step->bindings[n].slot);
    }
    emit_stocking(tier, all, slv_space_of_step(step));
}

void slv_fill_level_ghosts(slv_tier *tier, const slv_step *step)
{
    slv_compiler *c = tier->c;
    const slv_space space = slv_space_of_step(step);
    slv_hauls hauls = {0};
    SLV_LIST(const slv_binding *) filled = {0};
    for (int n = 0; n < step->binding_count; n++) {
        const slv_binding *read = &step->bindings[n];
        if (tier->coarser && needs_kept_border(tier, step, n))
            SLV_APPEND(&c->scratch, hauls, haul_of_kept_border(tier, &step->bindings[n]));
        if (!read->fills_ghosts || !claim_filling(c, step, read->slot))
            continue;
        slv_buffer *buffer = read->slot->buffers[0];
        SLV_APPEND(&c->scratch, filled, read);
        SLV_APPEND(&c->scratch, hauls,
                   (slv_haul){read->var, &halo_of(tier, read->var)->from_siblings, buffer, buffer,
                              .zone = SLV_GHOSTS});
        if (tier->coarser)
            add_hauls_from_border(tier, &hauls, step, n);
    }
    slv_emit_hauls(c, hauls, space,
                   slv_on_level(tier, slv_phrase(c, "ghosts for %s", step->task->desc.name)));
    SLV_FOR_EACH (read, filled)
        for (int axis = 0; axis < 3; axis++)
            if (slv_has_walls(tier->grid, axis))
                fill_walls(tier, *read, axis, space);
}
