#include "scheduler/compile/reads.h"

#include "datawarehouse/use.h"
#include "datawarehouse/wall.h"
#include "runtime/runtime.h"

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

slv_stencils slv_stencils_of(slv_compiler *c, const slv_task *task, const slv_use *read)
{
    slv_stencils stencils = {0};
    if (read->var->centering == SLV_PER_PATCH || task->collective)
        return stencils;
    unsigned staggers = 1U << task->stagger;
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        if (slv_use_writes(use) && use->var->centering != SLV_PER_PATCH)
            staggers |= 1U << use->var->stagger;
    }
    for (unsigned stagger = 0; staggers >> stagger; stagger++) {
        if (!(staggers >> stagger & 1))
            continue;
        const slv_stencil stencil = slv_stencil_of(read, task->grid, stagger, task->desc.region);
        check_walls(c, task, read->var, &stencil);
        slv_fingerprint(c, &stencil, sizeof stencil);
        SLV_APPEND(c->arena, stencils, stencil);
    }
    return stencils;
}

/* Ghosts are filled where their reader runs. */
static const slv_kernel *wall_kernel_bound_to_cpu(slv_device *device, const slv_task *task)
{
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        for (int side = 0; use->var && slv_use_reads(use) && side < SLV_EVERY_WALL; side++) {
            const slv_wall_desc *wall = use->var->walls[side];
            if (wall && wall->kernel && !device->calls->can_run(device, wall->kernel))
                return wall->kernel;
        }
    }
    return NULL;
}

slv_where slv_where_of(slv_compiler *c, const slv_task *task)
{
    slv_device *device = c->rt->device;
    const slv_task_desc *desc = &task->desc;
    const bool bodiless = task->inner || task->collective;
    const bool on_cpu = desc->kernel || desc->function || bodiless;
    const slv_kernel *wall_kernel = device ? wall_kernel_bound_to_cpu(device, task) : NULL;
    const bool on_gpu = device && !desc->cpu_only && !wall_kernel &&
                        (desc->kernel ? device->calls->can_run(device, desc->kernel)
                                      : desc->gpu_function || bodiless);
    if (!on_cpu && wall_kernel)
        slv_refuse(c,
                   "task \"%s\" runs only on the GPU, but the wall kernel %s was not built for it",
                   desc->name, wall_kernel->name);
    if (!on_cpu && !on_gpu)
        slv_refuse(c, "task \"%s\" has only a gpu_function, but is to run on the CPU", desc->name);
    if (on_cpu && c->rt->options.check)
        return SLV_ON_CPU;
    if (on_cpu && on_gpu && c->rt->options.device == SLV_DEVICE_HYBRID)
        return SLV_ON_EITHER;
    return on_gpu ? SLV_ON_GPU : SLV_ON_CPU;
}

bool slv_walls_vary(const slv_var *var)
{
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        for (int n = 0; var->walls[side] && n < SLV_MAX_WALL_USES; n++)
            if (var->walls[side]->uses[n].scalar)
                return true;
    return false;
}

slv_box slv_points_behind(const slv_var *var, slv_stencils stencils)
{
    const slv_box all = slv_var_box(var);
    slv_box box = stencils.count ? (slv_box){0} : all;
    SLV_FOR_EACH (stencil, stencils)
        box = slv_box_around(box,
                             slv_stencil_bounds(var->grid, stencil, slv_all_points(var->grid, 0)));
    for (int axis = 0; axis < 3; axis++) {
        if (var->grid->info.periodic[axis] && (box.lo[axis] < 0 || box.hi[axis] > all.hi[axis])) {
            box.lo[axis] = 0;
            box.hi[axis] = all.hi[axis];
        }
    }
    return slv_box_intersect(box, all);
}
