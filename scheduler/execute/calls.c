#include "scheduler/execute/calls.h"

#include "datawarehouse/variable.h"
#include "runtime/runtime.h"
#include "scheduler/execute/check.h"
#include "scheduler/execute/guarded_call.h"
#include "scheduler/execute/injection.h"
#include "scheduler/execute/sweep.h"

#include <selvedge/detail/scatter.h>
#include <selvedge/detail/swarm.h>
#include <stdio.h>

enum {
    PARTICLES_AT_ONCE = 256
};

/* The reductions of one node's calls. */
typedef struct terms {
    int count;
    slv_view *views[SLV_MAX_USES];
    const slv_scalar *scalars[SLV_MAX_USES];
} terms;

typedef struct caller {
    slv_patch patch;
    slv_patch_function *function;
    terms terms;
    slv_turns *turns; /* NULL unless the calls are verified, or get injected faults */

    /* On the host. */
    slv_call_term latest[SLV_MAX_USES];
    slv_call_term totals[SLV_MAX_USES];
    double *partials[SLV_MAX_USES];

    /* On the device. */
    slv_device *device;
    int next_queue;
    int queue_count;
} caller;

slv_box slv_points_of_call(const slv_call *call, unsigned stagger, slv_box cells)
{
    const slv_task *task = call->task;
    if (call->orphans && stagger != call->orphans)
        return (slv_box){0};
    slv_box points = slv_box_intersect(cells, call->within);
    for (int axis = 0; axis < 3; axis++)
        points.hi[axis] += slv_staggered(stagger, axis) && points.hi[axis] == call->ends[axis];
    if (stagger == task->stagger || call->orphans)
        return slv_box_intersect(points, call->region);
    return task->desc.region.kind == SLV_EVERYWHERE
               ? points
               : slv_box_intersect(points,
                                   slv_region_points(task->grid, stagger, task->desc.region));
}

slv_box slv_patch_box(const slv_patch *patch, int use)
{
    const slv_task *task = patch->call->task;
    const slv_var *var = use >= 0 && use < task->use_count ? task->desc.uses[use].var : NULL;
    if (!var)
        return (slv_box){0};
    if (var->centering == SLV_PER_PATCH)
        return slv_patches_under(task->grid, patch->cells);
    return slv_points_of_call(patch->call, var->stagger, patch->cells);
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

void slv_patch_reduce(const slv_patch *patch, int use, const double *values, int64_t count)
{
    const slv_task *task = patch->call->task;
    if (use < 0 || use >= task->use_count || task->desc.uses[use].access != SLV_REDUCES ||
        patch->stream) {
        slv_patch_fail(patch, "slv_patch_reduce: use %d is not a reduction on the CPU", use);
        return;
    }
    const slv_scalar *scalar = task->desc.uses[use].scalar;
    slv_call_term *term = patch->views[use].data;
    for (int64_t n = 0; n < count && !scalar->binned; n++)
        term->value = slv_merge(scalar->reduction, term->value, values[n]);
    for (int64_t n = 0; n < count && scalar->binned; n += SLV_BINNED_BATCH)
        slv_binned_add(&term->binned, values + n,
                       (int)(count - n < SLV_BINNED_BATCH ? count - n : SLV_BINNED_BATCH));
}

static void begin_term(const slv_scalar *scalar, slv_call_term *term)
{
    term->value = slv_identity(scalar->reduction);
    if (scalar->binned)
        term->binned = (slv_binned){0};
}

static void merge_term(const slv_patch *patch, const slv_scalar *scalar, slv_call_term *total,
                       const slv_call_term *term)
{
    if (!scalar->binned) {
        total->value = slv_merge(scalar->reduction, total->value, term->value);
        return;
    }
    slv_binned_merge(&total->binned, term->binned);
    slv_binned_add(&total->binned, &term->value, 1);
    slv_task *task = (slv_task *)patch->call->task;
    if (term->value != 0 && !atomic_exchange(&task->told_own_sum, true))
        slv_tell(scalar->rt, "warning",
                 "task \"%s\" adds up its own terms of \"%s\", so that sum depends on the patches; "
                 "pass them to slv_patch_reduce",
                 task->desc.name, scalar->name);
}

SLV_FUNCTION bool call_once(caller *it)
{
    const terms *all = &it->terms;
    if (it->device)
        it->patch.stream =
            it->device->calls->stream(it->device, it->next_queue++ % it->queue_count);
    else
        for (int n = 0; n < all->count; n++)
            begin_term(all->scalars[n], &it->latest[n]);

    const slv_status status =
        it->turns ? slv_call_guarded(it->turns, it->function, &it->patch, it->device)
                  : it->function(&it->patch);
    if (status != SLV_OK)
        slv_patch_fail(&it->patch, "it returned %d", (int)status);

    for (int n = 0; n < all->count; n++) {
        if (it->device)
            all->views[n]->data = (double *)all->views[n]->data + 1;
        else
            merge_term(&it->patch, all->scalars[n], &it->totals[n], &it->latest[n]);
    }
    return status == SLV_OK;
}

/* Moves the patch along one axis, which is all that changes from one call to the next. */
SLV_FUNCTION void move_to(slv_patch *patch, int axis, int index, bool is_empty)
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
        hi == call->ends[axis] ? call->region.hi[axis] : slv_min(hi, call->region.hi[axis]);
    if (is_empty)
        patch->box.hi[axis] = patch->box.lo[axis];
}

SLV_FUNCTION bool call_for_each(caller *it, slv_box patches, bool is_empty)
{
    for (int z = patches.lo[2]; z < patches.hi[2]; z++) {
        move_to(&it->patch, 2, z, is_empty);
        for (int y = patches.lo[1]; y < patches.hi[1]; y++) {
            move_to(&it->patch, 1, y, is_empty);
            for (int x = patches.lo[0]; x < patches.hi[0]; x++) {
                move_to(&it->patch, 0, x, is_empty);
                if (!call_once(it))
                    return false;
            }
        }
    }
    return true;
}

/* The rare case has a loop of its own, so that the usual one tests nothing for it. */
static bool call_for_patches(caller *it, slv_box patches)
{
    const slv_call *call = it->patch.call;
    return call->orphans && call->orphans != call->task->stagger
               ? call_for_each(it, patches, true)
               : call_for_each(it, patches, false);
}

static bool call_for_cells(caller *it, slv_box cells)
{
    const slv_call *call = it->patch.call;
    it->patch.cells = cells;
    it->patch.box = slv_points_of_call(call, call->task->stagger, cells);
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
            it->terms.scalars[it->terms.count++] = task->desc.uses[n].scalar;
        }
    }
}

static void call_all(caller *it, slv_turns *turns)
{
    it->turns = turns && slv_guard_is_active(turns->guard) ? turns : NULL;
    const slv_call *call = it->patch.call;
    (call->task->desc.any_box ? call_for_cells : call_for_patches)(it, call->units);
    if (turns)
        slv_turns_end(turns);
}

static slv_patch_function *function_on_host(const slv_call *call)
{
    return call->stencils ? slv_check_call : call->task->desc.function;
}

/* For the balancer. */
static slv_status call_timed(const slv_patch *patch)
{
    const slv_grid *grid = patch->call->task->grid;
    const double start = slv_seconds();
    const slv_status status = function_on_host(patch->call)(patch);
    grid->patch_times[slv_patch_number(grid, patch->index[0], patch->index[1], patch->index[2])] +=
        (int64_t)(1e9 * (slv_seconds() - start));
    return status;
}

/* On the host, the views of the reductions point into the caller meanwhile. */
static void open_terms(caller *it)
{
    for (int n = 0; n < it->terms.count; n++) {
        it->partials[n] = it->terms.views[n]->data;
        it->terms.views[n]->data = &it->latest[n];
        begin_term(it->terms.scalars[n], &it->totals[n]);
    }
}

static void close_terms(const caller *it)
{
    for (int n = 0; n < it->terms.count; n++) {
        if (it->terms.scalars[n]->binned)
            *(slv_binned *)it->partials[n] = it->totals[n].binned;
        else
            *it->partials[n] = it->totals[n].value;
        it->terms.views[n]->data = it->partials[n];
    }
}

static void call_on_host(slv_body *body, slv_job job, slv_turns *turns)
{
    (void)job;
    slv_call *call = &((slv_call_node *)body)->call;
    caller it;
    const bool timed = call->task->grid->patch_times && !call->task->desc.any_box;
    prepare(&it, call, timed ? call_timed : function_on_host(call), NULL);
    open_terms(&it);
    call_all(&it, turns);
    close_terms(&it);
}

static void aim_at_block(caller *it, const slv_piece *piece, int index)
{
    const slv_task *task = it->patch.call->task;
    const slv_block *block = &task->grid->layout->own.items[index];
    it->patch.box = it->patch.cells = block->cells;
    for (int n = 0; piece->swarm->homes.of && n < task->use_count; n++) {
        slv_view *view = &piece->views[n];
        if (task->desc.uses[n].var)
            *view = slv_placed(*view, &block->placing, 1);
        if (view->scatter)
            slv_rules_in_block_(view->scatter, index);
    }
}

/* Makes a call for the particles that are in the first one's block. Returns how many others are
 * left in the list, which after a failure is -1. */
static int call_for_block(caller *it, const slv_piece *piece, int64_t *waiting, int count)
{
    const slv_swarm *swarm = piece->swarm;
    const slv_locator locator = slv_locator_of(it->patch.geometry, piece->box);
    const int block = slv_block_of_particle(&swarm->homes, waiting[0]);
    int64_t taken[PARTICLES_AT_ONCE];
    int cells[PARTICLES_AT_ONCE][3];
    int left = 0;
    for (int n = 0; n < count; n++) {
        if (slv_block_of_particle(&swarm->homes, waiting[n]) != block) {
            waiting[left++] = waiting[n];
            continue;
        }
        taken[n - left] = waiting[n];
        for (int axis = 0; axis < 3; axis++)
            cells[n - left][axis] =
                slv_locate(&locator, axis, swarm->position[3 * waiting[n] + axis]);
    }
    aim_at_block(it, piece, block);
    it->patch.particle_count = count - left;
    it->patch.particles = taken;
    it->patch.particle_cells = (const int(*)[3])cells;
    const bool fine = call_once(it);
    it->patch.particles = NULL;
    it->patch.particle_cells = NULL;
    return fine ? left : -1;
}

static void call_for_particles(const slv_sweep *sweep)
{
    const slv_sweep_node *node =
        (const slv_sweep_node *)((const char *)sweep - offsetof(slv_sweep_node, sweep));
    const slv_piece *piece = sweep->pieces;
    slv_call call = {node->body.task, .geometry = sweep->geometry, piece->views};
    caller it;
    prepare(&it, &call, call.task->desc.function, NULL);
    it.turns = NULL;
    open_terms(&it);
    int64_t waiting[PARTICLES_AT_ONCE];
    int count = 0;
    for (slv_range rest = slv_range_of(piece->swarm);
         count > 0 || (count == 0 && rest.first < rest.end);) {
        for (; count < PARTICLES_AT_ONCE && rest.first < rest.end; rest.first++)
            if (slv_block_of_particle(&piece->swarm->homes, rest.first) >= 0)
                waiting[count++] = rest.first;
        count = count ? call_for_block(&it, piece, waiting, count) : 0;
    }
    close_terms(&it);
}

const slv_kernel slv_calls_over_particles = {.cpu = call_for_particles};

static void run(slv_node *node, slv_job job)
{
    slv_run_body((slv_body *)node, job, call_on_host);
}

static void enqueue(slv_node *node, slv_queues at)
{
    slv_call *call = &((slv_call_node *)node)->call;
    slv_guarded *guarded = ((slv_body *)node)->guarded;
    caller it;
    prepare(&it, call, call->task->desc.gpu_function, at.rt->device);
    it.next_queue = at.first;
    it.queue_count = at.count;
    slv_turns turns = guarded ? slv_turns_of(guarded, 0) : (slv_turns){0};
    call_all(&it, guarded ? &turns : NULL);
    it.device->calls->check(it.device);
    if (guarded)
        slv_spend_faults(guarded);
}

const slv_node_kind slv_call_node_kind = {sizeof(slv_call_node), .is_body = true, .run = run,
                                          .enqueue = enqueue};
