/* Adds the transfers between levels, and arranges their ops in time.
 *
 * In lock step, each task runs on all the levels before the next one does. With subcycling, a level
 * makes its whole step, and a loop of substeps then brings the next level up to it. Either way the
 * finer levels then correct the coarser ones. */
#include "scheduler/passes/coupling/coupling.h"

#include "datawarehouse/mesh/family.h"
#include "scheduler/ir/effects.h"
#include "scheduler/ir/geometry.h"
#include "scheduler/ir/halos.h"
#include "scheduler/passes/coupling/borders.h"
#include "scheduler/passes/coupling/coverage.h"
#include "scheduler/passes/coupling/fluxes.h"
#include "scheduler/passes/coupling/limits.h"
#include "scheduler/passes/coupling/moves.h"
#include "scheduler/passes/coupling/totals.h"
#include "scheduler/passes/passes.h"

static void survey_op(slv_coupling *it, const slv_op *op)
{
    SLV_FOR_EACH (effect, op->effects) {
        if (!effect->var)
            continue;
        slv_usage *usage = slv_usage_of(it, effect->var);
        usage->is_read |= effect->access != SLV_COMPUTES;
        usage->is_averaged |= slv_effect_writes(effect) && !effect->task->desc.region.one_level;
        usage->only_at_interface |=
            effect->access == SLV_COMPUTES && effect->task->desc.region.kind == SLV_AT_INTERFACE;
    }
    SLV_FOR_EACH (binding, op->bindings) {
        if (!binding->writes)
            continue;
        slv_usage_of(it, binding->var)->writers += slv_runs_bodies(op);
        slv_usage_of(it, binding->var)->writes_left++;
    }
    if (slv_runs_bodies(op) && op->grid->depth > 0)
        slv_note_reads(it, op);
}

/* The other points of what is computed at the interface have no value. */
static void check_reads(const slv_coupling *it, const slv_op *op)
{
    SLV_FOR_EACH (effect, op->effects) {
        const slv_task *task = effect->task;
        if (effect->var && slv_usage_of(it, effect->var)->only_at_interface &&
            task->desc.region.kind != SLV_AT_INTERFACE &&
            !(task->transfers && task->transfer == SLV_REFLUX))
            slv_refuse(
                it->c,
                "task \"%s\" uses \"%s\", which is computed only at the interface of a level",
                task->desc.name, effect->name);
    }
}

/* Those that take longest. The finest level goes first, since it tends to have the most blocks. */
static void plan_transfers(const slv_coupling *it)
{
    for (int depth = it->c->program->levels - 1; depth > 0; depth--) {
        for (const slv_var *var = it->levels[depth].grid->vars; var; var = var->next)
            if (slv_usage_of(it, var)->halo.count > 0)
                slv_ask_for_halo(it->c, var, slv_usage_of(it, var)->halo);
        slv_ask_for_interfaces(it, &it->levels[depth]);
    }
    slv_plan_now(it->c);
}

static void survey(slv_coupling *it, const slv_op *loop)
{
    it->graph = loop->loop->graph;
    it->ops = loop->body;
    it->usages = SLV_BY_ID(it->c, slv_usage);
    SLV_FOR_EACH (result, loop->results)
        slv_usage_of(it, result->var)->result = result;
    SLV_FOR_EACH (op, loop->body)
        survey_op(it, *op);
    SLV_FOR_EACH (op, loop->body)
        check_reads(it, *op);
    slv_check_fluxes(it);
    plan_transfers(it);
}

static bool is_averaged(const slv_var *var)
{
    return var->centering != SLV_PER_PATCH &&
           slv_users_var(var) != var->grid->hierarchy->desc.flags;
}

/* For a loop, or a task on another grid, which see one value at each place. */
static void average_inputs(slv_coupling *it, slv_ops *ops, const slv_op *op)
{
    for (int depth = it->c->program->levels - 2; depth >= 0; depth--) {
        const slv_grid *grid = it->levels[depth].grid;
        slv_moves moves = {0};
        SLV_FOR_EACH (effect, op->effects) {
            const slv_var *var = effect->var;
            if (!var || var->grid != grid || effect->access == SLV_READS_OLD || !is_averaged(var))
                continue;
            slv_usage *coarse = slv_usage_of(it, var);
            slv_usage *fine = slv_usage_of(it, var->finer);
            if (!fine->ahead)
                continue;
            SLV_APPEND(&it->c->scratch, moves, slv_averaging(it, var, coarse->slot, fine->slot));
            fine->ahead = false;
        }
        slv_add_transfer(it->c, ops, grid, slv_usual_where(it->c->rt), "average down", moves);
    }
}

/* All levels must count alike, though another grid may read only level 0. */
static void count_change(slv_coupling *it, const slv_var *var)
{
    for (var = slv_users_var(var); var; var = var->finer)
        slv_usage_of(it, var)->version++;
}

/* Averaging changes a variable too, so that later borders are interpolated anew. */
static void count_changes(slv_coupling *it, const slv_op *op)
{
    SLV_FOR_EACH (effect, op->effects)
        if (effect->var && effect->var->grid->hierarchy && effect->access != SLV_READS_OLD)
            count_change(it, effect->var);
}

static void note_writes(slv_coupling *it, const slv_op *op)
{
    SLV_FOR_EACH (binding, op->bindings) {
        if (!binding->writes)
            continue;
        slv_usage *usage = slv_usage_of(it, binding->var);
        usage->writes_left--;
        if (!slv_runs_bodies(op))
            continue;
        usage->version++;
        usage->slot = binding->slot;
        usage->ahead = true;
    }
}

/* The other levels do not run it, so it neither stocks a border nor is averaged. */
static void couple_on_one_level(slv_coupling *it, slv_ops *ops, slv_op *op)
{
    if (op->task->transfers) {
        slv_add_asked_transfer(it, ops, op);
    } else {
        slv_cover_level(it, op);
        slv_fetch_borders(it, ops, op);
        slv_keep_op(it->c, ops, op);
    }
    SLV_FOR_EACH (binding, op->bindings) {
        if (!binding->writes)
            continue;
        slv_usage_of(it, binding->var)->writes_left--;
        count_change(it, binding->var);
    }
    slv_sum_fluxes(it, ops, op);
}

/* A watcher goes to `waiting`, though its borders are stocked here. */
static void couple_op(slv_coupling *it, slv_ops *ops, slv_ops *waiting, slv_op *op)
{
    if (!op->grid || !op->grid->hierarchy) {
        average_inputs(it, ops, op);
        count_changes(it, op);
        slv_keep_op(it->c, ops, op);
        return;
    }
    if (op->kind == SLV_OP_TASK && op->task->desc.region.one_level) {
        couple_on_one_level(it, ops, op);
        return;
    }
    const slv_level *level = slv_level_of(it, op);
    if (slv_runs_bodies(op)) {
        slv_cover_level(it, op);
        if (level->finer)
            slv_stock_for_task(it, ops, op);
        if (level->coarser)
            slv_supply_borders(it, ops, op);
    } else if (level->coarser && op->bindings.count == 1) {
        op->parts = slv_border_written_by(it, op);
    }
    slv_keep_op(it->c, op->watches ? &waiting[op->grid->depth] : ops, op);
    note_writes(it, op);
    slv_sum_fluxes(it, ops, op);
}

/* For the output alone, so it follows every task that reads them. */
static void average_saved_temporaries(slv_coupling *it, slv_ops *ops, const slv_level *level)
{
    slv_compiler *c = it->c;
    if (!level->finer || it->graph != c->graph)
        return;
    slv_moves moves = {0};
    for (slv_var *var = level->grid->vars; var; var = var->next)
        if (slv_is_saved(c, var))
            SLV_APPEND(&c->scratch, moves,
                       slv_averaging(it, var, slv_home_slot(c, var), slv_home_slot(c, var->finer)));
    slv_add_transfer(c, ops, level->grid, slv_usual_where(c->rt), "average down", moves);
}

/* Corrects a level once the next has caught up, and then lets its watchers run. */
static void finish_level(slv_coupling *it, slv_ops *ops, slv_level *level, slv_ops waiting)
{
    slv_moves moves = {0};
    for (const slv_var *var = level->grid->vars; var && level->finer; var = var->next) {
        const slv_result_slots *coarse = slv_usage_of(it, var)->result;
        if (!coarse || !slv_usage_of(it, var)->is_averaged || !is_averaged(var))
            continue;
        /* A loop of substeps has traded its slots by now. */
        const slv_result_slots *fine = slv_usage_of(it, var->finer)->result;
        SLV_APPEND(&it->c->scratch, moves,
                   slv_averaging(it, var, coarse->new_slot,
                                 it->subcycles ? fine->old_slot : fine->new_slot));
    }
    if (level->finer)
        slv_correct_fluxes(it, ops, level->finer);
    slv_add_transfer(it->c, ops, level->grid, slv_usual_where(it->c->rt), "average down", moves);
    if (level->coarser && !it->subcycles)
        slv_fetch_outside(it, ops, level);
    if (level->coarser)
        slv_limit_corrections(it, ops, level);
    SLV_FOR_EACH (op, waiting)
        slv_keep_op(it->c, ops, *op);
    average_saved_temporaries(it, ops, level);
}

static void couple_in_lock_step(slv_coupling it, slv_op *loop)
{
    SLV_FOR_EACH (op, loop->body)
        if ((*op)->kind == SLV_OP_LOOP)
            couple_in_lock_step(it, *op);
    survey(&it, loop);
    const int count = it.c->program->levels;
    slv_ops ops = {0};
    slv_ops waiting[SLV_MAX_LEVELS] = {0};
    for (int depth = 1; depth < count; depth++)
        slv_clear_registers(&it, &ops, &it.levels[depth]);
    SLV_FOR_EACH (op, loop->body)
        couple_op(&it, &ops, waiting, *op);
    for (int depth = count - 1; depth >= 0; depth--)
        finish_level(&it, &ops, &it.levels[depth], waiting[depth]);
    loop->body = ops;
}

/* The loop takes the root's results on a level, or all of them if that is NULL. */
static slv_op *substeps_of(slv_compiler *c, const slv_op *root, const slv_grid *level, int count,
                           slv_ops body)
{
    slv_loop *loop = SLV_NEW(c->arena, slv_loop, 1);
    *loop = (slv_loop){root->loop->graph, .substeps = count, .rejection_entry = SLV_NO_ENTRY};
    slv_op *op =
        slv_new_op(c, (slv_op){SLV_OP_LOOP, level ? slv_name_on(c, level, "substeps") : "substeps",
                               .body = body, .loop = loop});
    SLV_FOR_EACH (result, root->results)
        if (!level || result->var->grid == level)
            SLV_APPEND(&c->scratch, op->results, *result);
    return op;
}

/* Ops on other grids go with level 0. */
static slv_ops subcycle(slv_coupling *it, const slv_op *root, slv_level *level)
{
    slv_compiler *c = it->c;
    slv_ops ops = {0};
    slv_ops waiting[SLV_MAX_LEVELS] = {0};
    if (level->finer) {
        slv_clear_registers(it, &ops, level->finer);
        slv_stock_for_blends(it, &ops, level, false);
    }
    SLV_FOR_EACH (op, root->body)
        if ((*op)->grid->depth == level->grid->depth)
            couple_op(it, &ops, waiting, *op);
    if (level->finer) {
        const slv_grid *finer = level->finer->grid;
        slv_stock_for_blends(it, &ops, level, true);
        slv_fetch_outside(it, &ops, level->finer);
        slv_keep_op(c, &ops,
                    substeps_of(c, root, finer, slv_ratio_to_coarser(finer),
                                subcycle(it, root, level->finer)));
    }
    finish_level(it, &ops, level, waiting[level->grid->depth]);
    return ops;
}

/* Substeps overwrite the old data, so a step that may be rejected first saves that. */
static void hand_over_results(slv_compiler *c, slv_op *root, int least_depth)
{
    slv_results kept = {0};
    slv_ops body = {0};
    SLV_FOR_EACH (result, root->results) {
        if (result->var->grid->depth < least_depth) {
            SLV_APPEND(&c->scratch, kept, *result);
        } else if (root->loop->rejection_entry != SLV_NO_ENTRY) {
            slv_slot *saved = slv_new_slot(c, result->var);
            slv_op copy = {.name = "save",
                           .where = slv_usual_where(c->rt),
                           .points = slv_one_box(&c->scratch, slv_var_box(result->var))};
            slv_add_copy(c, &body, copy, (slv_binding){result->var, saved, .discards = true},
                         result->old_slot);
            copy.name = "restore";
            slv_add_copy(c, &root->undo, copy, (slv_binding){result->var, .slot = result->old_slot},
                         saved);
        }
    }
    SLV_FOR_EACH (op, root->body)
        slv_keep_op(c, &body, *op);
    root->body = body;
    root->results = kept;
}

static void take_finest_substeps(slv_compiler *c, slv_op *root, const char *why)
{
    const int levels = c->program->levels;
    int count = 1;
    for (int depth = 1; depth < levels; depth++)
        count *= slv_ratio_to_coarser(c->hierarchy->grids[depth]);
    if (c->rt->rank == 0 && c->hierarchy->told_of_substeps != c->graph)
        slv_tell(c->rt, "note", "in graph \"%s\" all levels take the finest one's substeps, %s",
                 c->graph->name, why);
    c->hierarchy->told_of_substeps = c->graph;
    slv_op *loop = substeps_of(c, root, NULL, count, root->body);
    root->body = (slv_ops){0};
    slv_keep_op(c, &root->body, loop);
    for (int depth = 0; depth < levels; depth++)
        c->program->steps_of_level[depth] = count;
    hand_over_results(c, root, 0);
}

static slv_level *link_levels(slv_compiler *c)
{
    const int count = c->program->levels;
    slv_level *levels = SLV_NEW(&c->scratch, slv_level, count);
    for (int depth = 0; depth < count; depth++) {
        levels[depth] =
            (slv_level){c->hierarchy->grids[depth], depth > 0 ? &levels[depth - 1] : NULL,
                        .finer = depth + 1 < count ? &levels[depth + 1] : NULL};
        c->program->steps_of_level[depth] = 1;
    }
    return levels;
}

void slv_couple_levels(slv_compiler *c, slv_op *root)
{
    if (!c->hierarchy)
        return;
    slv_program *program = c->program;
    const slv_results results = root->results;
    slv_coupling it = {c, .levels = link_levels(c)};
    const bool has_substeps = program->levels > 1 && slv_wants_substeps(c->graph, c->hierarchy);
    const slv_subcycling subcycling =
        has_substeps ? slv_plan_subcycling(&c->scratch, c->graph) : (slv_subcycling){0};
    it.subcycles = has_substeps && !subcycling.obstacle;
    if (it.subcycles) {
        it.subcycling = subcycling;
        survey(&it, root);
        root->body = subcycle(&it, root, it.levels);
        for (int depth = 1; depth < program->levels; depth++)
            program->steps_of_level[depth] =
                program->steps_of_level[depth - 1] * slv_ratio_to_coarser(it.levels[depth].grid);
        hand_over_results(c, root, 1);
    } else {
        couple_in_lock_step(it, root);
    }
    if (subcycling.obstacle)
        take_finest_substeps(c, root, subcycling.obstacle);
    SLV_FOR_EACH (result, results)
        if (slv_graph_conserves(c->graph, result->var))
            slv_add_totals(c, &root->body, result->var,
                           subcycling.obstacle ? result->old_slot : result->new_slot);
}
