#include "scheduler/execute/patches.h"

#include "datawarehouse/variable.h"
#include "runtime/runtime.h"
#include "scheduler/execute/check.h"

#include <stdio.h>

/* The reductions of one node's calls. */
typedef struct terms {
    int count;
    slv_view *views[SLV_MAX_USES];
    slv_reduction reductions[SLV_MAX_USES];
} terms;

typedef struct caller {
    slv_patch patch;
    slv_patch_function *function;
    terms terms;

    /* On the host. */
    double latest[SLV_MAX_USES];
    double totals[SLV_MAX_USES];

    /* On the device. */
    slv_device *device;
    int next_queue;
    int queue_count;
} caller;

slv_box slv_patch_box(const slv_patch *patch, int use)
{
    const slv_task *task = patch->call->task;
    const slv_var *var = use >= 0 && use < task->use_count ? task->desc.uses[use].var : NULL;
    if (!var)
        return (slv_box){0};
    if (var->centering == SLV_PER_PATCH)
        return slv_patches_under(task->grid, patch->cells);
    return slv_box_intersect(slv_points_of(task->grid, var->stagger, patch->cells),
                             slv_region_points(task->grid, var->stagger, task->desc.region));
}

slv_status slv_patch_fail(const slv_patch *patch, const char *format, ...)
{
    const slv_task *task = patch->call->task;
    slv_runtime *rt = task->grid->rt;
    char prefix[SLV_MESSAGE_SIZE / 4];
    snprintf(prefix, sizeof prefix,
             "task \"%s\" failed on rank %d, in the patch at cell (%d, %d, %d): ", task->desc.name,
             rt->rank, patch->cells.lo[0], patch->cells.lo[1], patch->cells.lo[2]);
    va_list values;
    va_start(values, format);
    slv_vfail(rt, SLV_TASK_FAILED, prefix, format, values);
    va_end(values);
    return SLV_TASK_FAILED;
}

static bool call_once(caller *it)
{
    const terms *all = &it->terms;
    if (it->device)
        it->patch.stream =
            it->device->calls->stream(it->device, it->next_queue++ % it->queue_count);
    else
        for (int n = 0; n < all->count; n++)
            it->latest[n] = slv_identity(all->reductions[n]);

    const slv_status status = it->function(&it->patch);
    if (status != SLV_OK)
        slv_patch_fail(&it->patch, "it returned %d", (int)status);

    for (int n = 0; n < all->count; n++) {
        if (it->device)
            all->views[n]->data = (double *)all->views[n]->data + 1;
        else
            it->totals[n] = slv_merge(all->reductions[n], it->totals[n], it->latest[n]);
    }
    return status == SLV_OK;
}

/* Moves the patch along one axis, which is all that changes from one call to the next. */
static void move_to(slv_patch *patch, int axis, int index)
{
    const slv_call *call = patch->call;
    const slv_grid *grid = call->task->grid;
    const int lo = slv_patch_start(grid, axis, index);
    const int hi = slv_patch_start(grid, axis, index + 1);
    patch->index[axis] = index;
    patch->cells.lo[axis] = lo;
    patch->cells.hi[axis] = hi;
    patch->box.lo[axis] = slv_max(lo, call->region.lo[axis]);
    patch->box.hi[axis] =
        hi == grid->info.cells[axis] ? call->region.hi[axis] : slv_min(hi, call->region.hi[axis]);
}

static bool call_for_patches(caller *it, slv_box patches)
{
    for (int z = patches.lo[2]; z < patches.hi[2]; z++) {
        move_to(&it->patch, 2, z);
        for (int y = patches.lo[1]; y < patches.hi[1]; y++) {
            move_to(&it->patch, 1, y);
            for (int x = patches.lo[0]; x < patches.hi[0]; x++) {
                move_to(&it->patch, 0, x);
                if (!call_once(it))
                    return false;
            }
        }
    }
    return true;
}

static bool call_for_cells(caller *it, slv_box cells)
{
    const slv_call *call = it->patch.call;
    it->patch.cells = cells;
    it->patch.box = slv_box_intersect(slv_points_of(call->task->grid, call->task->stagger, cells),
                                      call->region);
    return call_once(it);
}

static void prepare(caller *it, slv_call *call, slv_patch_function *function, slv_device *device)
{
    const slv_task *task = call->task;
    it->patch = (slv_patch){.index = {-1, -1, -1},
                            .views = call->views,
                            .geometry = &call->geometry,
                            .user = task->desc.user,
                            .call = call};
    it->function = function;
    it->device = device;
    it->terms.count = 0;
    for (int n = 0; n < task->use_count; n++) {
        if (task->desc.uses[n].access == SLV_REDUCES) {
            it->terms.views[it->terms.count] = &call->views[n];
            it->terms.reductions[it->terms.count++] = task->desc.uses[n].scalar->reduction;
        }
    }
}

static void call_all(caller *it)
{
    const slv_call *call = it->patch.call;
    SLV_FOR_EACH (box, call->boxes)
        if (!(call->task->desc.any_box ? call_for_cells : call_for_patches)(it, *box))
            return;
}

void slv_call_on_host(slv_call *call)
{
    caller it;
    prepare(&it, call, call->inspection ? slv_check_call : call->task->desc.function, NULL);
    const int count = it.terms.count;
    double *partials[SLV_MAX_USES];
    for (int n = 0; n < count; n++) {
        partials[n] = it.terms.views[n]->data;
        it.terms.views[n]->data = &it.latest[n];
        it.totals[n] = slv_identity(it.terms.reductions[n]);
    }
    call_all(&it);
    for (int n = 0; n < count; n++) {
        *partials[n] = it.totals[n];
        it.terms.views[n]->data = partials[n];
    }
}

void slv_call_on_device(slv_call *call, int first_queue, int queue_count)
{
    caller it;
    prepare(&it, call, call->task->desc.gpu_function, call->task->grid->rt->device);
    it.next_queue = first_queue;
    it.queue_count = queue_count;
    call_all(&it);
    it.device->calls->check(it.device);
}
