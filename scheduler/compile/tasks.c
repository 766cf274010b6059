#include "scheduler/compile/tasks.h"

#include "datawarehouse/use.h"
#include "runtime/runtime.h"
#include "scheduler/compile/arguments.h"
#include "scheduler/compile/guards.h"
#include "scheduler/compile/moves.h"
#include "scheduler/compile/particles.h"
#include "scheduler/compile/reductions.h"
#include "scheduler/compile/scatter.h"
#include "scheduler/compile/tiles.h"
#include "scheduler/execute/rows.h"

enum {
    PREFETCH_BYTES = 4096
};

static slv_box cells_in(const slv_job *work, slv_box units)
{
    return work->by_patch ? slv_cells_of(work->task->grid, units) : units;
}

static slv_box points_in(const slv_job *work, slv_box units)
{
    return slv_box_intersect(
        slv_points_of(work->task->grid, work->task->stagger, cells_in(work, units)), work->region);
}

double slv_bytes_per_point(const slv_use *use)
{
    return (double)slv_bytes_each(use->var) * (use->access == SLV_MODIFIES ? 2 : 1);
}

static void declare_touches(slv_compiler *c, slv_node *node, const slv_job *work, slv_box units)
{
    const slv_grid *grid = work->task->grid;
    const slv_box cells = cells_in(work, units);
    for (int n = 0; n < work->step->binding_count; n++) {
        const slv_binding *binding = &work->step->bindings[n];
        const slv_var *var = binding->var;
        if (!var || slv_use_scatters(&work->task->desc.uses[n]))
            continue;
        slv_buffer *buffer = binding->slot->buffers[work->block_index];
        const int64_t points =
            slv_box_volume(var->centering == SLV_PER_PATCH ? units : points_in(work, units));
        node->bytes_used += (double)points * slv_bytes_per_point(&work->task->desc.uses[n]);
        if (var->centering == SLV_PER_PATCH)
            (binding->writes ? slv_writes : slv_reads)(c, node, buffer, work->space, units);
        else if (binding->writes)
            slv_writes(
                c, node, buffer, work->space,
                slv_box_intersect(slv_points_of(grid, var->stagger, cells),
                                  slv_region_points(grid, var->stagger, work->task->desc.region)));
        SLV_FOR_EACH (stencil, binding->stencils)
            slv_reads(c, node, buffer, work->space, slv_stencil_bounds(grid, stencil, cells));
    }
}

/* A page beyond the farthest row that the stencil reads, which is the one that misses the cache. */
static int64_t lookahead(const slv_binding *binding, slv_strides strides)
{
    int64_t farthest = 0;
    SLV_FOR_EACH (stencil, binding->stencils) {
        const int *above = stencil->far.above;
        const int64_t offset = above[2] ? above[2] * strides.plane : above[1] * strides.row;
        farthest = offset > farthest ? offset : farthest;
    }
    return farthest + PREFETCH_BYTES / (int64_t)slv_type_size(binding->var->type);
}

/* Bypassing the cache can pay only for outputs that would not stay in the workers' own. */
static bool may_stream(const slv_compiler *c, const slv_job *work)
{
    size_t bytes = 0;
    for (int n = 0; n < work->task->use_count; n++) {
        if (work->task->desc.uses[n].access != SLV_COMPUTES)
            continue;
        const slv_array *array = work->step->bindings[n].slot->buffers[work->block_index]->array;
        if (!array->aligned)
            return false;
        bytes += array->bytes;
    }
    return work->space == SLV_HOST &&
           bytes > c->rt->placement.cache_bytes * (size_t)c->rt->placement.threads / 2;
}

/* All but the reductions, the scatters and the particle variables. */
static slv_view *bind_views(slv_compiler *c, slv_node *node, const slv_job *work)
{
    slv_view *views = SLV_NEW(c->arena, slv_view, work->task->use_count);
    for (int n = 0; n < work->task->use_count; n++) {
        const slv_use *use = &work->task->desc.uses[n];
        if (slv_use_scatters(use) || use->access == SLV_UNUSED)
            continue;
        if (use->var)
            slv_bind_view_from(c, node, &views[n],
                               work->step->bindings[n].slot->buffers[work->block_index],
                               work->space, work->step->bindings[n].component);
        else if (use->access != SLV_REDUCES)
            slv_bind_value(c, node, &views[n], use, false);
        if (use->var)
            views[n].ahead = lookahead(&work->step->bindings[n], views[n].strides);
    }
    return views;
}

static void take_partials(slv_compiler *c, const slv_job *work, int64_t count,
                          slv_partials *partials)
{
    for (int n = 0; n < work->task->use_count; n++)
        if (work->task->desc.uses[n].access == SLV_REDUCES)
            partials[n] = (work->uncounted ? slv_take_uncounted : slv_take_partials)(
                c, work->task->desc.uses[n].scalar, work->space, count);
}

static void bind_partials(slv_compiler *c, slv_node *node, const slv_job *work, slv_view *views,
                          const slv_partials *partials)
{
    for (int n = 0; n < work->task->use_count; n++) {
        if (!partials[n].buffer)
            continue;
        slv_relocate(c, node, &views[n].data, partials[n].buffer, work->space,
                     (size_t)partials[n].span.lo[0] * sizeof(double));
        slv_writes(c, node, partials[n].buffer, work->space, partials[n].span);
    }
}

static unsigned binned_uses(const slv_task *task)
{
    unsigned binned = 0;
    for (int n = 0; n < task->use_count; n++)
        if (task->desc.uses[n].access == SLV_REDUCES && task->desc.uses[n].scalar->binned)
            binned |= 1U << n;
    return binned;
}

slv_node *slv_add_sweep(slv_compiler *c, const slv_job *work, slv_sweep sweep, int home)
{
    slv_node *node = slv_add_node(c, SLV_NODE_SWEEP, work->space, home);
    slv_view *views = bind_views(c, node, work);
    for (int n = 0; n < work->task->use_count; n++)
        views[n].strides = slv_strides_on(work->task->grid, views[n].strides);
    for (int n = 0; n < sweep.piece_count; n++)
        ((slv_piece *)sweep.pieces)[n].views = views;
    node->kernel = work->task->desc.kernel;
    node->sampler = slv_sampler_for(c, work->task, NULL);
    node->sweep = sweep;
    node->sweep.geometry = slv_geometry_of(work->task->grid, work->task->stagger);
    node->sweep.binned = binned_uses(work->task);
    slv_bind_halted(c, node, &node->sweep.halted);
    node->may_stream = may_stream(c, work);
    c->plan->may_stream = c->plan->may_stream || node->may_stream;

    slv_device *device = c->rt->device;
    slv_partials partials[SLV_MAX_USES] = {0};
    take_partials(c, work,
                  work->space == SLV_GPU
                      ? device->calls->count_partials(device, node->kernel, &node->sweep)
                      : 1,
                  partials);
    bind_partials(c, node, work, views, partials);
    return node;
}

static slv_node *emit_sweep(slv_compiler *c, const slv_job *work, slv_boxes units, int home)
{
    slv_piece *pieces = SLV_NEW(c->arena, slv_piece, units.count);
    slv_box around = {0};
    for (int n = 0; n < units.count; n++) {
        pieces[n] = (slv_piece){.box = points_in(work, units.items[n]),
                                .aligned_i = work->block->cells.lo[0]};
        around = slv_box_around(around, pieces[n].box);
    }
    slv_node *node =
        slv_add_sweep(c, work, (slv_sweep){.pieces = pieces, .piece_count = units.count}, home);
    for (int n = 0; n < work->task->use_count; n++) {
        const slv_binding *read = &work->step->bindings[n];
        if (read->var && read->slot->source)
            slv_view_across(c->arena, &pieces->views[n], read->var, read->stencils.items,
                            slv_box_length(around, 0));
    }
    return node;
}

/* On the GPU each call has partial results of its own, which must start at the identity. */
static void clear_partials(slv_compiler *c, const slv_job *work, const slv_partials *partials)
{
    slv_moves fills = {0};
    for (int n = 0; n < work->task->use_count; n++)
        if (partials[n].buffer)
            slv_add_move(
                c, &fills,
                (slv_move){.box = partials[n].span,
                           .to = partials[n].buffer,
                           .to_space = SLV_GPU,
                           .kind = SLV_COPY_FILL,
                           .shift = slv_identity(work->task->desc.uses[n].scalar->reduction)});
    slv_emit_moves(c, fills);
}

slv_call slv_call_for(const slv_job *work)
{
    const slv_grid *grid = work->task->grid;
    slv_call call = {.task = work->task,
                     .region = work->region,
                     .geometry = slv_geometry_of(grid, work->task->stagger),
                     .stencils = work->stencils,
                     .within = grid->all_cells};
    for (int axis = 0; axis < 3; axis++)
        call.ends[axis] = slv_has_walls(grid, axis) ? grid->info.cells[axis] : -1;
    return call;
}

slv_node *slv_add_calls(slv_compiler *c, const slv_job *work, slv_call call, int home)
{
    const unsigned binned = binned_uses(work->task);
    if (binned && work->space == SLV_GPU)
        slv_refuse(c,
                   "task \"%s\" adds up \"%s\" in a gpu_function, so that sum cannot be "
                   "reproducible; use a kernel, or run the task on the CPU",
                   work->task->desc.name,
                   work->task->desc.uses[__builtin_ctz(binned)].scalar->name);
    SLV_FOR_EACH (box, call.boxes)
        call.count += work->by_patch ? slv_box_volume(*box) : 1;
    slv_partials partials[SLV_MAX_USES] = {0};
    take_partials(c, work, work->space == SLV_GPU ? call.count : 1, partials);
    if (work->space == SLV_GPU)
        clear_partials(c, work, partials);

    slv_node *node = slv_add_node(c, SLV_NODE_CALLS, work->space, home);
    node->call = call;
    node->call.views = bind_views(c, node, work);
    bind_partials(c, node, work, node->call.views, partials);
    return node;
}

static slv_node *emit_calls(slv_compiler *c, const slv_job *work, slv_boxes units, int home)
{
    slv_call call = slv_call_for(work);
    call.boxes = units;
    return slv_add_calls(c, work, call, home);
}

static void emit_node(slv_compiler *c, const slv_job *work, slv_boxes units)
{
    const int home = slv_home_of(c, work->block, cells_in(work, units.items[0]));
    slv_node *twin = slv_add_twin(c, work->task, work->space, home);
    slv_node *node = (work->task->desc.kernel ? emit_sweep : emit_calls)(c, work, units, home);
    slv_box around = {0};
    SLV_FOR_EACH (box, units) {
        declare_touches(c, node, work, *box);
        around = slv_box_around(around, cells_in(work, *box));
    }
    slv_bind_targets(c, node,
                     work->task->desc.kernel ? node->sweep.pieces->views : node->call.views,
                     work->block_index, around);
    slv_guard_node(c, node, work->task, twin);
    node->task = work->task;
    node->cells = around;
}

/* Each part has particles all over the block, so none can start before the rim is ready. */
static void emit_particles(slv_compiler *c, const slv_job *work)
{
    const int parts = slv_particle_parts(c, work->space);
    slv_box cells = work->block->cells;
    slv_prepare_scalars(c, work->task->desc.uses, work->task->use_count, work->space);
    for (int part = 0; part < parts; part++) {
        slv_node *node =
            emit_sweep(c, work, (slv_boxes){&cells, 1}, part * c->rt->placement.threads / parts);
        declare_touches(c, node, work, cells);
        slv_bind_targets(c, node, node->sweep.pieces->views, work->block_index, cells);
        slv_bind_particles(c, node, work->task, part);
    }
}

static size_t live_bytes_per_point(const slv_step *step)
{
    size_t bytes = 0;
    for (int n = 0; n < step->binding_count; n++) {
        const slv_binding *binding = &step->bindings[n];
        int planes = 1;
        SLV_FOR_EACH (stencil, binding->stencils)
            planes = slv_max(planes, 1 + stencil->far.below[2] + stencil->far.above[2]);
        if (binding->var)
            bytes +=
                (size_t)(planes * binding->var->components) * slv_type_size(binding->var->type);
    }
    return bytes;
}

static slv_box patches_inside(const slv_grid *grid, slv_box cells)
{
    slv_box patches = slv_patches_under(grid, cells);
    const slv_box covered = slv_cells_of(grid, patches);
    for (int axis = 0; axis < 3 && !slv_box_empty(cells); axis++) {
        patches.lo[axis] += covered.lo[axis] < cells.lo[axis];
        patches.hi[axis] -= covered.hi[axis] > cells.hi[axis];
    }
    return patches;
}

static slv_boxes units_of(slv_compiler *c, const slv_job *work, slv_box core, slv_part part)
{
    const slv_grid *grid = work->task->grid;
    slv_box all = slv_box_intersect(slv_cells_under(grid, work->region), work->block->cells);
    if (work->by_patch) {
        all = slv_patches_under(grid, all);
        core = patches_inside(grid, core);
    }
    slv_boxes units = {0};
    slv_boxes_add(c->arena, &units, part == SLV_CORE ? slv_box_intersect(all, core) : all);
    if (part == SLV_RIM)
        slv_boxes_remove(c->arena, &units, core);
    return units;
}

static const slv_stencils *stencils_to_check(slv_compiler *c, const slv_step *step)
{
    if (!c->rt->options.check)
        return NULL;
    slv_stencils *stencils = SLV_NEW(c->arena, slv_stencils, step->binding_count);
    for (int n = 0; n < step->binding_count; n++)
        stencils[n] = step->bindings[n].stencils;
    return stencils;
}

slv_job slv_job_for(slv_compiler *c, const slv_step *step, int block)
{
    const slv_task *task = step->task;
    return (slv_job){
        .step = step,
        .task = task,
        .block = &step->store->blocks[block],
        .block_index = block,
        .space = slv_space_of(step->where, &step->store->blocks[block]),
        .region = slv_region_points(task->grid, task->stagger, task->desc.region),
        .by_patch = !task->desc.kernel && !task->desc.any_box,
        .stencils = stencils_to_check(c, step),
    };
}

void slv_emit_task(slv_compiler *c, const slv_step *step, int block, slv_box core, slv_part part)
{
    const slv_task *task = step->task;
    const slv_job work = slv_job_for(c, step, block);
    const slv_boxes units = units_of(c, &work, core, part);
    if (task->particles && part == SLV_RIM)
        emit_particles(c, &work);
    if (task->particles || units.count == 0)
        return;
    slv_prepare_scalars(c, task->desc.uses, task->use_count, work.space);
    if (work.space == SLV_GPU) {
        emit_node(c, &work, units);
        return;
    }
    SLV_FOR_EACH (box, units) {
        const slv_boxes tiles =
            work.by_patch ? slv_tile_patches(c, work.block, *box)
                          : slv_tile_cells(c, work.block, *box, live_bytes_per_point(step));
        SLV_FOR_EACH (tile, tiles)
            emit_node(c, &work, (slv_boxes){tile, 1});
    }
}
