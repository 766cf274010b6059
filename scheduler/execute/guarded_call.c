#include "scheduler/execute/guarded_call.h"

#include "datawarehouse/use.h"
#include "datawarehouse/variable.h"
#include "runtime/runtime.h"
#include "scheduler/execute/calls.h"
#include "scheduler/execute/program.h"

typedef struct attempt {
    slv_patch_function *function;
    slv_device *device;
    slv_patch patch;
    slv_view views[SLV_MAX_USES];
    slv_status status;
} attempt;

slv_turns slv_turns_of(const slv_guarded *guarded, int worker)
{
    const slv_program *program = guarded->program;
    char *scratch = program->scratch.memory[SLV_HOST].data;
    return (slv_turns){
        &guarded->guard,
        scratch && guarded->space == SLV_HOST ? slv_scratch_of(program, worker) : scratch,
        .signatures = guarded->signatures, .placement = &program->rt->placement, .worker = worker};
}

static int64_t most_points(const slv_call *call, slv_box units)
{
    const slv_grid *grid = call->task->grid;
    int64_t points = 1;
    for (int axis = 0; axis < 3; axis++) {
        int longest = call->task->desc.any_box ? slv_box_length(units, axis) : 0;
        for (int p = units.lo[axis]; !call->task->desc.any_box && p < units.hi[axis]; p++)
            longest = slv_max(longest,
                              slv_patch_start(grid, axis, p + 1) - slv_patch_start(grid, axis, p));
        points *= longest + (axis < grid->info.dimensions);
    }
    return points;
}

size_t slv_guarded_call_scratch(const slv_call *call)
{
    const int64_t points = most_points(call, call->units);
    size_t bytes = 0;
    const slv_use *uses = call->task->desc.uses;
    for (const slv_use *use = uses; use < uses + call->task->use_count; use++) {
        if (use->access == SLV_REDUCES)
            bytes += slv_scratch_for(sizeof(slv_call_term));
        else if (use->var && slv_use_writes(use))
            bytes += slv_scratch_for((size_t)(points * use->var->components) *
                                     slv_type_size(use->var->type));
    }
    return bytes;
}

static bool compute(void *context, const slv_tile *tile)
{
    attempt *it = context;
    const slv_task *task = it->patch.call->task;
    for (int n = 0; n < task->use_count; n++)
        if (task->desc.uses[n].access == SLV_REDUCES)
            *(slv_call_term *)it->views[n].data =
                (slv_call_term){.value = slv_identity(task->desc.uses[n].scalar->reduction)};
    slv_load_tile(tile, it->device);
    it->status = it->function(&it->patch);
    if (it->device)
        it->device->calls->wait(it->device);
    return it->status == SLV_OK && !(it->device && it->device->failure[0]);
}

static void store(const attempt *it, const slv_tile *tile, const slv_patch *patch)
{
    slv_store_tile(tile, it->device);
    const slv_task *task = patch->call->task;
    for (int n = 0; n < task->use_count; n++) {
        if (task->desc.uses[n].access == SLV_REDUCES && it->device)
            it->device->calls->copy_bytes(it->device, 0, patch->views[n].data, it->views[n].data,
                                          sizeof(double));
        else if (task->desc.uses[n].access == SLV_REDUCES)
            *(slv_call_term *)patch->views[n].data = *(const slv_call_term *)it->views[n].data;
    }
    if (it->device)
        it->device->calls->wait(it->device);
}

slv_status slv_call_guarded(slv_turns *turns, slv_patch_function *function, const slv_patch *patch,
                            slv_device *device)
{
    attempt it = {.function = function, .device = device, .patch = *patch};
    it.patch.views = it.views;
    it.patch.stream = device ? device->calls->stream(device, 0) : NULL;
    slv_result results[SLV_MAX_USES];
    slv_tile tile = {.points = slv_box_volume(patch->box),
                     .results = results,
                     .compute = compute,
                     .context = &it};
    const slv_task *task = patch->call->task;
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        it.views[n] = patch->views[n];
        if (use->access == SLV_REDUCES)
            it.views[n].data = slv_tile_terms(&tile, turns, 1, sizeof(slv_call_term));
        else if (use->var && slv_use_writes(use))
            it.views[n] =
                slv_tile_output(&tile, turns, patch->views[n], slv_patch_box(patch, n),
                                use->var->type, use->var->components, use->access == SLV_MODIFIES);
    }
    if (slv_take_turns(turns, &tile))
        store(&it, &tile, patch);
    return it.status;
}
