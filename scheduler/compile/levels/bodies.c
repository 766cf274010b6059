#include "scheduler/compile/levels/bodies.h"

#include "datawarehouse/use.h"
#include "runtime/runtime.h"
#include "scheduler/compile/arguments.h"
#include "scheduler/compile/guards.h"
#include "scheduler/compile/levels/wavefront.h"
#include "scheduler/compile/moves.h"
#include "scheduler/compile/tasks.h"

/* The GPU numbers a piece's points in 32 bits. */
#define MOST_LISTED_POINTS (INT64_C(1) << 30)

/* The plots of one node. */
typedef struct portion {
    slv_plots plots;
    slv_box chunks;
    slv_box chunks_in_reach; /* of its ghosts */
    int64_t points;
} portion;

typedef SLV_LIST(portion) portions;

static void add_to_portion(const slv_tier *tier, portion *it, slv_plot plot)
{
    if (slv_box_empty(plot.box))
        return;
    const slv_mosaic *mosaic = tier->mosaic;
    SLV_APPEND(&tier->c->scratch, it->plots, plot);
    it->chunks = slv_box_around(it->chunks, slv_chunks_under(mosaic, plot.brick, plot.box));
    if (plot.brick->chunks > 1) {
        /* A wall's ghost reaches twice as far, to its mirror image. */
        const slv_box reach = slv_box_grow(slv_box_grow(plot.box, mosaic->ghosts), mosaic->ghosts);
        it->chunks_in_reach =
            slv_box_around(it->chunks_in_reach, slv_chunks_under(mosaic, plot.brick, reach));
    }
    it->chunks_in_reach = slv_box_around(it->chunks_in_reach, it->chunks);
    it->points += slv_box_volume(plot.box);
}

/* One for each chunk, or one in all. */
static portions portions_of(const slv_tier *tier, slv_plots plots, bool as_one)
{
    portions all = {.count = as_one ? 1 : tier->mosaic->chunks};
    all.items = SLV_NEW(&tier->c->scratch, portion, all.count);
    SLV_FOR_EACH (plot, plots) {
        if (as_one ? slv_box_volume(plot->box) <= MOST_LISTED_POINTS : plot->brick->chunks == 1) {
            add_to_portion(tier, &all.items[as_one ? 0 : plot->brick->first_chunk], *plot);
            continue;
        }
        const slv_box chunks = slv_chunks_under(tier->mosaic, plot->brick, plot->box);
        for (int chunk = chunks.lo[0]; chunk < chunks.hi[0]; chunk++) {
            slv_plot part = *plot;
            part.box = slv_part_in_chunk(tier->mosaic, plot->brick,
                                         chunk - plot->brick->first_chunk, plot->box);
            add_to_portion(tier, &all.items[as_one ? 0 : chunk], part);
        }
    }
    return all;
}

static unsigned blocks_for(slv_box box)
{
    return (unsigned)((slv_box_volume(box) - 1) / SLV_LISTED_POINTS + 1);
}

/* All but the views, and the tables of a listing. */
static slv_sweep sweep_over(slv_compiler *c, slv_plots plots, slv_space space)
{
    slv_piece *pieces = SLV_NEW(c->arena, slv_piece, plots.count);
    slv_sweep sweep = {.pieces = pieces, .piece_count = plots.count};
    SLV_FOR_EACH (plot, plots) {
        *pieces++ = (slv_piece){.box = plot->box,
                                .aligned_i = plot->brick->cells.lo[0],
                                .placing = plot->placing ? plot->placing : &plot->brick->placing};
        if (space == SLV_GPU && plots.count > SLV_MOST_UNLISTED)
            sweep.listing.blocks += blocks_for(plot->box);
    }
    return sweep;
}

static void bind_listing(slv_compiler *c, slv_node *node)
{
    slv_sweep *sweep = &node->sweep;
    if (sweep->listing.blocks == 0)
        return;
    slv_listed_piece *pieces = SLV_NEW(c->arena, slv_listed_piece, sweep->piece_count);
    int *piece_of_block = SLV_NEW(c->arena, int, sweep->listing.blocks);
    int64_t points = 0;
    unsigned block = 0;
    for (int n = 0; n < sweep->piece_count; n++) {
        const slv_piece *piece = &sweep->pieces[n];
        pieces[n] = (slv_listed_piece){piece->box, *piece->placing, points, block};
        points += slv_box_volume(piece->box);
        for (const unsigned end = block + blocks_for(piece->box); block < end; block++)
            piece_of_block[block] = n;
    }
    slv_bind_constant(c, node, (void *)&sweep->listing.pieces, pieces,
                      (size_t)sweep->piece_count * sizeof *pieces);
    slv_bind_constant(c, node, (void *)&sweep->listing.piece_of_block, piece_of_block,
                      block * sizeof *piece_of_block);
}

static bool writes_several_centerings(const slv_task *task)
{
    for (int n = 0; n < task->use_count; n++)
        if (slv_use_writes(&task->desc.uses[n]) && task->desc.uses[n].var->stagger != task->stagger)
            return true;
    return false;
}

static void declare_touches(const slv_tier *tier, slv_node *node, const slv_step *step,
                            const portion *it)
{
    slv_compiler *c = tier->c;
    const bool among_ghosts =
        writes_several_centerings(step->task) || slv_runs_on_border(&tier->afresh, step->task);
    const slv_zone written = among_ghosts ? SLV_POINTS_AND_GHOSTS : SLV_POINTS;
    for (int n = 0; n < step->binding_count; n++) {
        const slv_binding *binding = &step->bindings[n];
        if (!binding->var)
            continue;
        slv_buffer *buffer = binding->slot->buffers[0];
        node->bytes_used += (double)it->points * slv_bytes_per_point(&step->task->desc.uses[n]);
        if (binding->writes)
            slv_writes(c, node, buffer, node->space, slv_touch_of(it->chunks, written));
        else
            slv_reads(c, node, buffer, node->space,
                      binding->fills_ghosts
                          ? slv_touch_of(it->chunks_in_reach, SLV_POINTS_AND_GHOSTS)
                          : slv_touch_of(it->chunks, written));
    }
}

/* A function that writes several centerings is called for cells, and on a finer level takes all
 * the faces around its brick. Those that another brick owns land among the ghosts. */
static slv_node *add_calls(const slv_tier *tier, const slv_job *work, slv_plot plot, int home)
{
    slv_compiler *c = tier->c;
    const slv_task *task = work->task;
    slv_call call = slv_call_for(work);
    for (int axis = 0; axis < 3 && tier->grid->depth > 0; axis++)
        call.ends[axis] = plot.brick->cells.hi[axis];
    call.within = call.region = plot.box;
    for (int axis = 0; axis < 3; axis++) {
        const int end = plot.brick->cells.hi[axis];
        call.within.lo[axis] = slv_min(plot.box.lo[axis], end - 1);
        call.within.hi[axis] = slv_min(plot.box.hi[axis], end);
        if (writes_several_centerings(task) && slv_staggered(task->stagger, axis))
            call.region.hi[axis] += plot.box.hi[axis] == call.ends[axis];
    }
    SLV_APPEND(c->arena, call.boxes,
               work->by_patch ? slv_patches_under(task->grid, call.within) : call.within);
    slv_node *node = slv_add_calls(c, work, call, home);
    for (int n = 0; n < task->use_count; n++)
        if (task->desc.uses[n].var)
            node->call.views[n] = slv_placed(node->call.views[n], &plot.brick->placing, n);
    return node;
}

/* A patch function gets one plot, and a kernel all of the portion's. */
static void emit_portion(const slv_tier *tier, const slv_job *work, const portion *it,
                         const slv_plot *alone)
{
    slv_compiler *c = tier->c;
    const int home = slv_home_of_chunk(tier->mosaic, it->chunks.lo[0]);
    slv_node *twin = slv_add_twin(c, work->task, work->space, home);
    slv_node *node = alone ? add_calls(tier, work, *alone, home)
                           : slv_add_sweep(c, work, sweep_over(c, it->plots, work->space), home);
    if (!alone)
        bind_listing(c, node);
    declare_touches(tier, node, work->step, it);
    slv_guard_node(c, node, work->task, twin);
    node->position = slv_position_of_chunk(tier->mosaic, it->chunks.lo[0]);
    node->task = work->task;
    for (int n = 0; tier->grid->depth == 0 && n < it->plots.count; n++)
        node->cells =
            slv_box_around(node->cells, slv_cells_under(tier->grid, it->plots.items[n].box));
}

static void emit_plots(const slv_tier *tier, const slv_job *work, slv_plots plots)
{
    if (work->task->desc.region.kind != SLV_EVERYWHERE)
        plots = slv_plots_within(tier, plots, work->region);
    const portions all = portions_of(tier, plots, work->space == SLV_GPU);
    SLV_FOR_EACH (it, all) {
        if (work->task->desc.kernel && it->plots.count > 0)
            emit_portion(tier, work, it, NULL);
        for (int n = 0; !work->task->desc.kernel && n < it->plots.count; n++) {
            portion alone = {0};
            add_to_portion(tier, &alone, it->plots.items[n]);
            emit_portion(tier, work, &alone, &it->plots.items[n]);
        }
    }
}

static bool reduces(const slv_task *task)
{
    for (int n = 0; n < task->use_count; n++)
        if (task->desc.uses[n].access == SLV_REDUCES)
            return true;
    return false;
}

static bool writes(const slv_task *task)
{
    for (int n = 0; n < task->use_count; n++)
        if (slv_use_writes(&task->desc.uses[n]))
            return true;
    return false;
}

void slv_emit_level_task(slv_tier *tier, const slv_step *step, const slv_plots *only,
                         slv_plots border)
{
    slv_compiler *c = tier->c;
    const slv_task *task = step->task;
    if (tier->mosaic->own.count == 0)
        return;
    slv_job work = slv_job_for(c, step, 0);
    slv_prepare_scalars(c, task->desc.uses, task->use_count, work.space);
    slv_begin_label(c, SLV_DOING_TASKS, slv_on_level(tier, task->desc.name));
    const unsigned stagger = writes_several_centerings(task) ? 0 : task->stagger;
    if (only || !reduces(task)) {
        emit_plots(tier, &work,
                   only ? *only
                        : slv_both_plots(tier, slv_plots_of(tier, SLV_OWN_PLOTS, stagger), border));
        return;
    }
    emit_plots(tier, &work, slv_plots_of(tier, SLV_BARE_PLOTS, stagger));
    work.uncounted = true;
    if (writes(task))
        emit_plots(tier, &work,
                   slv_both_plots(tier, slv_plots_of(tier, SLV_UNCOUNTED_PLOTS, stagger), border));
}

void slv_emit_level_wall(slv_tier *tier, const slv_var *var, const slv_wall_desc *wall,
                         slv_buffer *buffer, slv_space space, slv_plots plots)
{
    slv_compiler *c = tier->c;
    const portions all = portions_of(tier, plots, space == SLV_GPU);
    SLV_FOR_EACH (it, all) {
        if (it->plots.count == 0)
            continue;
        const int home = slv_home_of_chunk(tier->mosaic, it->chunks.lo[0]);
        slv_prepare_scalars(c, wall->uses, SLV_MAX_WALL_USES, space);
        slv_node *twin = slv_add_twin(c, NULL, space, home);
        slv_node *node = slv_add_node(c, SLV_NODE_SWEEP, space, home);
        node->position = slv_position_of_chunk(tier->mosaic, it->chunks.lo[0]);
        slv_begin_wall_sweep(c, node, var, wall, sweep_over(c, it->plots, space));
        slv_view *views = slv_bind_wall_views(c, node, wall, buffer, buffer);
        for (int n = 0; n < node->sweep.piece_count; n++)
            ((slv_piece *)node->sweep.pieces)[n].views = views;
        bind_listing(c, node);
        slv_reads(c, node, buffer, space, slv_touch_of(it->chunks_in_reach, SLV_POINTS_AND_GHOSTS));
        slv_writes(c, node, buffer, space, slv_touch_of(it->chunks, SLV_GHOSTS));
        slv_guard_node(c, node, NULL, twin);
    }
}
