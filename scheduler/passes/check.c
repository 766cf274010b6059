/* Chooses each task's device, refuses what cannot run, and notes what all ranks must agree on. */
#include "datawarehouse/family_use.h"
#include "datawarehouse/scatter_use.h"
#include "datawarehouse/use.h"
#include "datawarehouse/wall.h"
#include "scheduler/graph/near_task.h"
#include "scheduler/graph/particle_task.h"
#include "scheduler/ir/where.h"
#include "scheduler/passes/passes.h"

#include <assert.h>

static void check_walls(slv_compiler *c, const slv_task *task, const slv_var *var,
                        const slv_stencil *stencil)
{
    const slv_box read = slv_stencil_bounds(task->grid, stencil, slv_all_points(task->grid, 0));
    for (slv_side side = 0; side < SLV_EVERY_WALL; side++) {
        const int depth = slv_beyond_wall(var, read, side);
        const int cells = var->grid->info.cells[side / 2];
        if (depth > 0 && !var->walls[side])
            slv_refuse(
                c,
                "task \"%s\" reads \"%s\" beyond the wall %s, where it has no boundary "
                "condition; set one with slv_var_set_wall, declare fewer ghosts along that axis, "
                "or limit the task to the interior",
                task->desc.name, var->name, slv_side_name(side));
        if (depth > cells && slv_mirrors(var, side))
            slv_refuse(c,
                       "task \"%s\" reads \"%s\" %d points beyond the wall %s, but the grid is "
                       "only %d cells thick there",
                       task->desc.name, var->name, depth, slv_side_name(side), cells);
    }
}

static void check_scatter(slv_compiler *c, const slv_task *task, const slv_use *use)
{
    assert(use->var);
    if (c->rt->options.reproducible && slv_scatter_limit(use) == 0)
        slv_refuse(c,
                   "--reproducible: task \"%s\" scatters into \"%s\", whose sums would depend "
                   "on the order of the updates; declare a resolution with slv_with_resolution",
                   task->desc.name, use->var->name);
    const int each = (int)slv_size_of_member(use);
    for (slv_side side = 0; side < SLV_EVERY_WALL; side++)
        for (int n = slv_min(each, SLV_MOST_REFLECTED); n < use->var->components; n++)
            if (slv_changes_sign(use->var, side, n) !=
                (n >= each && slv_changes_sign(use->var, side, n % each)))
                slv_refuse(c, "task \"%s\" scatters into \"%s\", whose component %d %s",
                           task->desc.name, use->var->name, n,
                           n < each ? "changes its sign at a wall; only the first 64 can"
                                    : "is not reflected at a wall as that of the first member is");
    const slv_stencil stencil = slv_scatter_stencil(use, task->stagger);
    slv_fingerprint(c, &stencil, sizeof stencil);
    slv_fingerprint(c, &use->resolution, sizeof use->resolution);
    slv_fingerprint(c, &use->from_zero, sizeof use->from_zero);
}

static void check_use(slv_compiler *c, const slv_op *op, const slv_use *use)
{
    const slv_var *var = use->var;
    const int facts[] = {(int)op->where,
                         (int)use->access,
                         use->members,
                         var           ? var->id
                         : use->scalar ? use->scalar->id
                                       : 0,
                         var ? (int)var->type : 0,
                         var ? var->components : use->scalar && use->scalar->binned};
    slv_fingerprint(c, facts, sizeof facts);
    if (slv_use_scatters(use))
        check_scatter(c, op->task, use);
    if (!var || !slv_use_reads(use))
        return;
    const slv_stencils stencils = slv_stencils_of(&c->scratch, op->task, use);
    SLV_FOR_EACH (stencil, stencils) {
        if (use - op->task->desc.uses < slv_count_own_uses(op->task))
            check_walls(c, op->task, var, stencil);
        slv_fingerprint(c, stencil, sizeof *stencil);
    }
}

static void check_protection(slv_compiler *c, const slv_task *task)
{
    const slv_options *options = &c->rt->options;
    const char *obstacle = slv_why_unrepeatable(task);
    c->program->protects = c->program->protects || slv_is_protected(task);
    if (obstacle && task->desc.protect && !options->check)
        slv_refuse(c, "task \"%s\" cannot be protected: %s", task->desc.name, obstacle);
    if (obstacle && options->protect && !c->program->why_unprotected)
        c->program->why_unprotected =
            slv_phrase(c, "task \"%s\" cannot be protected, since %s", task->desc.name, obstacle);
    if (!obstacle || task->told_unprotected || !(task->desc.protect || options->protect))
        return;
    ((slv_task *)task)->told_unprotected = true;
    if (c->rt->rank == 0)
        slv_tell(c->rt, "warning", "task \"%s\" is not protected: %s", task->desc.name, obstacle);
}

static void check_particles(slv_compiler *c, const slv_task *task)
{
    const slv_particle_task *over = task->particles;
    slv_fingerprint(c, &over->set->may_escape, sizeof over->set->may_escape);
    slv_fingerprint(c, over->set->extra_cells, sizeof over->set->extra_cells);
    for (int n = 0; n < over->set->var_count; n++) {
        const slv_var *var = over->set->vars[n];
        const int facts[] = {var->id, (int)var->type, var->components, over->bears,
                             slv_particle_task_writes(task, var)};
        slv_fingerprint(c, facts, sizeof facts);
    }
}

static void check_task(slv_compiler *c, const slv_op *op)
{
    const slv_task *task = op->task;
    const slv_grid_info *info = &task->grid->info;
    slv_fingerprint(c, info->cells, sizeof info->cells);
    slv_fingerprint(c, info->patches, sizeof info->patches);
    slv_fingerprint(c, info->periodic, sizeof info->periodic);
    slv_fingerprint(c, task->grid->patch_cells, sizeof task->grid->patch_cells);
    if (!slv_task_moves(task))
        check_protection(c, task);
    slv_fingerprint(c, &task->desc.region.level, sizeof task->desc.region.level);
    const int nearness = slv_skips_far_points(task) ? task->desc.region.ghosts : -1;
    slv_fingerprint(c, &nearness, sizeof nearness);
    if (task->particles)
        check_particles(c, task);
    for (int n = 0; n < task->use_count; n++)
        check_use(c, op, &task->desc.uses[n]);
}

static void fingerprint_limits(slv_compiler *c, const slv_repeat_desc *repeat)
{
    const double limits[] = {(double)repeat->max_passes, repeat->until ? repeat->below : HUGE_VAL};
    slv_fingerprint(c, limits, sizeof limits);
}

void slv_check_tasks(slv_compiler *c, slv_op *root)
{
    SLV_FOR_EACH (op, root->body) {
        (*op)->where = slv_where_of(c, (*op)->task);
        if ((*op)->kind == SLV_OP_LOOP) {
            fingerprint_limits(c, &(*op)->task->repeat);
            slv_check_tasks(c, *op);
        } else {
            check_task(c, *op);
        }
    }
}
