#include "scheduler/passes/coupling/fluxes.h"

#include "datawarehouse/mesh/family.h"
#include "datawarehouse/use.h"
#include "scheduler/ir/effects.h"
#include "scheduler/ir/geometry.h"
#include "scheduler/ir/interpolation.h"

static void require_written(const slv_coupling *it, const slv_flux_desc *flux, const slv_var *var)
{
    if (var && var->grid->hierarchy && slv_usage_of(it, var)->writers == 0)
        slv_refuse(it->c, "graph \"%s\" conserves \"%s\", but none of its tasks writes \"%s\"",
                   it->graph->name, flux->var->name, var->name);
}

void slv_check_fluxes(const slv_coupling *it)
{
    for (const slv_conservation *law = it->graph->conservations; law; law = law->next) {
        require_written(it, &law->desc, law->desc.var);
        for (int axis = 0; axis < 3; axis++)
            require_written(it, &law->desc, law->desc.fluxes[axis]);
    }
}

typedef struct wanted_interface {
    const slv_level *fine;
    unsigned stagger;
    int axis;
} wanted_interface;

/* Limiting changes no cell that the next level may cover, and that is at least 2 cells away. */
static void plan_interface(slv_arena *arena, void *context)
{
    const wanted_interface *it = context;
    const slv_level *fine = it->fine;
    const slv_grid *coarse = fine->coarser->grid;
    const int ratio = 1 << slv_finer_by(fine->grid, coarse, it->axis);
    *fine->interfaces[it->stagger][it->axis] =
        slv_interface_of(arena, fine->grid->layout, coarse->layout, it->stagger, it->axis,
                         fine->finer ? slv_min(ratio, 2) : ratio);
}

static void ask_for_interface(slv_compiler *c, slv_level *fine, unsigned stagger, int axis)
{
    if (fine->interfaces[stagger][axis])
        return;
    fine->interfaces[stagger][axis] = SLV_NEW(&c->scratch, slv_interface, 1);
    wanted_interface *wanted = SLV_NEW(&c->scratch, wanted_interface, 1);
    *wanted = (wanted_interface){fine, stagger, axis};
    slv_plan_later(c, fine->grid->layout, plan_interface, wanted);
}

void slv_ask_for_interfaces(const slv_coupling *it, slv_level *fine)
{
    for (const slv_conservation *law = it->graph->conservations; law; law = law->next)
        for (int axis = 0; axis < 3 && law->desc.var->grid->hierarchy; axis++)
            if (law->desc.fluxes[axis])
                ask_for_interface(it->c, fine, law->desc.var->stagger, axis);
}

const slv_interface *slv_interface_at(const slv_coupling *it, slv_level *fine, unsigned stagger,
                                      int axis)
{
    ask_for_interface(it->c, fine, stagger, axis);
    slv_plan_now(it->c);
    return fine->interfaces[stagger][axis];
}

double slv_factor_of_correction(const slv_grid *coarse, slv_side side)
{
    const bool has_metric = coarse->hierarchy->grids[0]->metric != NULL;
    return (side % 2 ? 1 : -1) / (has_metric ? 1 : coarse->info.spacing[side / 2]);
}

/* `var` is the user's. */
static slv_slot **register_of(const slv_coupling *it, const slv_level *fine, const slv_var *var,
                              int axis)
{
    return &slv_usage_of(it, slv_var_on(var, fine->grid->depth))->flux_registers[axis];
}

bool slv_is_only_for_interfaces(const slv_coupling *it, const slv_op *op)
{
    const slv_task *task = op->task;
    for (const slv_use *use = task->desc.uses; use < task->desc.uses + task->use_count; use++) {
        if (use->access == SLV_REDUCES)
            return false;
        if (slv_use_changes(use) &&
            (use->access != SLV_COMPUTES || !use->var->temporary || slv_is_saved(it->c, use->var) ||
             slv_usage_of(it, use->var)->is_read || !slv_is_flux(it->graph, use->var)))
            return false;
    }
    return task->desc.kernel && __builtin_popcount(task->stagger) == 1;
}

slv_parts slv_outer_faces(const slv_coupling *it, const slv_op *op)
{
    slv_arena *arena = &it->c->scratch;
    slv_level *level = slv_level_of(it, op);
    const int axis = slv_face_axis(op->task->stagger);
    slv_parts faces = {0};
    if (level->coarser) {
        SLV_FOR_EACH (pair, slv_interface_at(it, level, 0, axis)->from_fine->pairs) {
            slv_box box = slv_cells_over(level->grid, level->coarser->grid, pair->box);
            box.hi[axis] = box.lo[axis] + 1;
            SLV_APPEND(arena, faces, (slv_part){pair->from.block, .box = box});
        }
    }
    return faces;
}

slv_parts slv_interface_faces(const slv_coupling *it, const slv_op *op)
{
    slv_arena *arena = &it->c->scratch;
    slv_level *level = slv_level_of(it, op);
    const int axis = slv_face_axis(op->task->stagger);
    if (level->interface_faces[axis].items)
        return level->interface_faces[axis];
    slv_parts faces = slv_outer_faces(it, op);
    if (level->finer) {
        SLV_FOR_EACH (pair, slv_interface_at(it, level->finer, 0, axis)->from_coarse->pairs)
            if (slv_is_own(pair->from.block))
                SLV_APPEND(
                    arena, faces,
                    (slv_part){pair->from.block, .box = slv_box_shift(pair->box, pair->to_source)});
    }
    return level->interface_faces[axis] = faces;
}

void slv_clear_registers(const slv_coupling *it, slv_ops *ops, slv_level *fine)
{
    slv_moves moves = {0};
    for (const slv_conservation *law = it->graph->conservations; law; law = law->next) {
        const slv_var *var = law->desc.var;
        for (int axis = 0; axis < 3 && var->grid->hierarchy; axis++) {
            slv_slot **sums = register_of(it, fine, var, axis);
            if (!law->desc.fluxes[axis] || *sums)
                continue;
            const slv_interface *faces = slv_interface_at(it, fine, var->stagger, axis);
            *sums = slv_buffer_slot(it->c, var, fine->grid->layout, faces->points);
            SLV_APPEND(
                &it->c->scratch, moves,
                (slv_move){var, faces->from_fine, *sums, .discards = true, .kind = SLV_COPY_FILL});
        }
    }
    slv_add_transfer(it->c, ops, fine->grid, slv_usual_where(it->c->rt), "clear flux registers",
                     moves);
}

/* A 0 is a weight beside others that are not 0, and is otherwise one that was left out. */
static double weight_of(const slv_graph *graph, const slv_flux_desc *flux, int axis)
{
    for (const slv_conservation *law = graph->conservations; law; law = law->next)
        if (law->desc.var == flux->var && law->desc.fluxes[axis] && law->desc.weight != 0)
            return flux->weight;
    return 1;
}

/* Additions to one register take turns, so that their order is fixed. */
static void add_in_turn(const slv_coupling *it, slv_moves *moves, slv_move move)
{
    SLV_FOR_EACH (earlier, *moves)
        move.phase += earlier->to == move.to;
    SLV_APPEND(&it->c->scratch, *moves, move);
}

static void add_flux(const slv_coupling *it, slv_moves *moves, slv_level *level,
                     const slv_flux_desc *law, const slv_binding *flux)
{
    const unsigned stagger = law->var->stagger;
    const int axis = slv_face_axis(flux->var->stagger & ~stagger);
    /* In a curl, the derivative along the axis before that of the faces has the other sign. */
    const bool opposes = slv_staggered(stagger, (axis + 1) % 3);
    const double weight = (opposes ? -1 : 1) * weight_of(it->graph, law, axis);
    slv_move move = {flux->var, .from = flux->slot, .adds = true,
                     .entry = &it->c->program->entry_of[slv_dt(it->c->rt)->id]};
    if (level->coarser) {
        move.transfer = slv_interface_at(it, level, stagger, axis)->from_fine;
        move.to = *register_of(it, level, law->var, axis);
        move.kind = SLV_COPY_RESTRICT;
        move.measures = slv_measures_for(it->c, level->grid);
        move.factor = weight;
        add_in_turn(it, moves, move);
    }
    if (level->finer) {
        move.transfer = slv_interface_at(it, level->finer, stagger, axis)->from_coarse;
        move.to = *register_of(it, level->finer, law->var, axis);
        move.kind = SLV_COPY_PLAIN;
        move.measures = NULL;
        move.factor = -weight;
        add_in_turn(it, moves, move);
    }
}

void slv_sum_fluxes(const slv_coupling *it, slv_ops *ops, const slv_op *op)
{
    slv_moves moves = {0};
    SLV_FOR_EACH (flux, op->bindings) {
        if (!flux->writes || slv_usage_of(it, flux->var)->writes_left > 0)
            continue;
        for (const slv_conservation *law = it->graph->conservations; law; law = law->next)
            if (slv_law_has_flux(law, flux->var))
                add_flux(it, &moves, slv_level_of(it, op), &law->desc, flux);
    }
    slv_add_transfer(it->c, ops, op->grid, op->where, "sum fluxes", moves);
}

void slv_correct_fluxes(const slv_coupling *it, slv_ops *ops, slv_level *fine)
{
    const slv_grid *grid = fine->coarser->grid;
    slv_moves moves = {0};
    for (const slv_var *var = grid->vars; var; var = var->next) {
        for (int side = 0; side < SLV_EVERY_WALL; side++) {
            const int axis = side / 2;
            slv_slot *sums = var->finer ? slv_usage_of(it, var->finer)->flux_registers[axis] : NULL;
            if (!sums)
                continue;
            const double *measures = slv_measures_for(it->c, grid);
            SLV_APPEND(
                &it->c->scratch, moves,
                (slv_move){var,
                           slv_interface_at(it, fine, var->stagger, axis)->to_outside[side % 2],
                           slv_usage_of(it, var)->result->new_slot, sums, .phase = side,
                           .kind = measures ? SLV_COPY_SCALE : SLV_COPY_PLAIN, .adds = true,
                           .factor = slv_factor_of_correction(grid, (slv_side)side),
                           .measures = measures, .side = side});
        }
    }
    slv_add_transfer(it->c, ops, grid, slv_usual_where(it->c->rt), "correct fluxes", moves);
}
