#include "scheduler/ir/where.h"

#include "datawarehouse/use.h"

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
    const bool bodiless = task->inner || slv_task_moves(task);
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
    if (on_cpu && on_gpu && c->graph->is_split)
        return SLV_ON_EITHER;
    return on_gpu ? SLV_ON_GPU : SLV_ON_CPU;
}
