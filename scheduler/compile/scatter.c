#include "scheduler/compile/scatter.h"

#include "datawarehouse/use.h"
#include "runtime/free_memory.h"
#include "runtime/runtime.h"
#include "scheduler/compile/arguments.h"
#include "scheduler/compile/sum_back.h"
#include "scheduler/compile/tiles.h"

/* Private copies that nobody asked for take at most this part of the free memory. */
#define SHARE_FOR_COPIES 0.25

static double bytes_of_copies(const slv_scatter_site *site)
{
    double bytes = 0;
    SLV_FOR_EACH (target, site->targets)
        bytes += (double)target->array->bytes * (site->lane_count - 1);
    return bytes;
}

static bool has_room_for_copies(const slv_compiler *c, const slv_scatter_site *site)
{
    double bytes = bytes_of_copies(site);
    SLV_FOR_EACH (other, c->program->scatters)
        bytes += (*other)->targets.items->copies ? bytes_of_copies(*other) : 0;
    int sharers = 1;
    SLV_MPI(MPI_Comm_size(c->rt->node, &sharers));
    return bytes * sharers <= SHARE_FOR_COPIES * slv_host_bytes_free(c->rt);
}

static unsigned entrants_for(const slv_compiler *c, const slv_scatter_site *site)
{
    const unsigned private_copies = 1U << SLV_BY_PRIVATE_COPIES;
    const unsigned shared = 1U << SLV_BY_ATOMICS | 1U << SLV_BY_LOCKS | 1U << SLV_BY_TRANSACTIONS;
    if (c->rt->options.scatter != SLV_BY_TRIAL)
        return 1U << c->rt->options.scatter;
    if (site->lane_count == 1)
        return private_copies;
    return has_room_for_copies(c, site) ? shared | private_copies : shared;
}

static void make_copies(slv_compiler *c, const slv_scatter_site *site, slv_scatter_target *target)
{
    target->copies = SLV_NEW(c->arena, slv_array, site->lane_count);
    for (int worker = 1; worker < site->lane_count; worker++) {
        slv_array *copy = &target->copies[worker];
        *copy = *target->array;
        copy->memory[SLV_HOST] = copy->memory[SLV_GPU] = (slv_memory){0};
        slv_buffer_new(c, copy, target->buffer->name, true)->spaces = slv_space_bit(SLV_HOST);
    }
}

static void equip_workers(slv_compiler *c, slv_scatter_site *site, slv_speculation_book *book)
{
    site->lane_count = c->rt->placement.threads;
    site->lanes = SLV_NEW(c->arena, slv_scatter_lane, site->lane_count);
    const unsigned entrants = entrants_for(c, site);
    site->contest = slv_contest_among(entrants);
    /* A worker holds stripes only within a commit, so all tasks can share them. */
    if (!c->stripes && entrants & (1U << SLV_BY_LOCKS | 1U << SLV_BY_TRANSACTIONS))
        c->stripes = SLV_NEW(c->arena, atomic_uint, SLV_STRIPES);
    for (int worker = 0; worker < site->lane_count; worker++) {
        site->lanes[worker].committer.stripes = c->stripes;
        site->lanes[worker].committer.mark = (unsigned)worker + 1;
        site->lanes[worker].committer.record = book ? &book->lanes[worker] : NULL;
    }
    if (entrants & 1U << SLV_BY_PRIVATE_COPIES && site->lane_count > 1)
        SLV_FOR_EACH (target, site->targets)
            make_copies(c, site, target);
}

static slv_scatter_site *new_site(slv_compiler *c, const slv_step *step, int block)
{
    slv_scatter_site *site = SLV_NEW(c->arena, slv_scatter_site, 1);
    site->task = step->task;
    site->block = &step->store->blocks[block];
    site->space = slv_space_of(step->where, site->block);
    for (int n = 0; n < step->task->use_count; n++) {
        if (!slv_use_scatters(&step->task->desc.uses[n]))
            continue;
        slv_buffer *buffer = step->bindings[n].slot->buffers[block];
        SLV_APPEND(c->arena, site->targets,
                   (slv_scatter_target){n, buffer, .array = buffer->array});
    }
    SLV_APPEND(c->arena, c->program->scatters, site);
    const size_t bytes = (size_t)site->targets.count * sizeof(slv_mishap);
    site->mishaps = slv_pool_take(c->rt, SLV_HOST, bytes);
    if (!site->mishaps)
        longjmp(c->escape, 1);
    memset(site->mishaps, 0, bytes);
    return site;
}

/* The sites of the step being emitted are the program's last, one for each block. */
static slv_scatter_site **present_sites(const slv_compiler *c)
{
    return c->program->scatters.items + c->program->scatters.count -
           c->scattering->store->block_count;
}

static void plan_first_values(slv_compiler *c, const slv_scatter_site *site, int target,
                              slv_moves *moves)
{
    const slv_use *use = slv_use_behind(site, target);
    const slv_box own = slv_own_points(use->var, site->block);
    const slv_box reach = slv_reach_of(site, target, site->block->cells);
    slv_move move = {site->block, .to = site->targets.items[target].buffer, .to_space = site->space,
                     .kind = SLV_COPY_FILL};
    slv_box cleared[6] = {reach};
    const int count = use->from_zero ? 1 : slv_box_subtract(reach, own, cleared);
    for (int n = 0; n < count; n++) {
        move.box = cleared[n];
        slv_add_move(c, moves, move);
    }
    if (use->from_zero || use->resolution == 0)
        return;
    move.box = own;
    move.kind = SLV_COPY_ROUND;
    move.scale = use->resolution;
    slv_add_move(c, moves, move);
}

/* A node with no body of its own, which has the targets to itself within a box. */
static void emit_helper(slv_compiler *c, slv_scatter_site *site, slv_scatter_role role, int home,
                        slv_box box)
{
    slv_node *node = slv_add_node(c, SLV_NODE_COPIES, SLV_HOST, home);
    node->scatter = SLV_NEW(c->arena, slv_scatter_job, 1);
    *node->scatter = (slv_scatter_job){site, role, .box = box};
    for (int n = 0; n < site->targets.count; n++)
        slv_writes(c, node, site->targets.items[n].buffer, SLV_HOST,
                   slv_box_intersect(box, slv_reach_of(site, n, site->block->cells)));
}

static slv_box everywhere(const slv_scatter_site *site)
{
    return site->targets.items->array->box;
}

static void require_exact_sums(slv_compiler *c, const slv_task *task)
{
    for (const slv_use *use = task->desc.uses; use < task->desc.uses + task->use_count; use++)
        if (slv_use_scatters(use) && slv_scatter_limit(use) == 0)
            slv_refuse(c,
                       "--reproducible: task \"%s\" scatters into \"%s\", whose sums would depend "
                       "on the order of the updates; declare a resolution with slv_with_resolution",
                       task->desc.name, use->var->name);
}

void slv_begin_scatter(slv_compiler *c, const slv_step *step)
{
    const slv_task *task = step->task;
    if (!slv_task_scatters(task))
        return;
    if (c->rt->options.reproducible)
        require_exact_sums(c, task);
    c->scattering = step;
    slv_speculation_book *book = NULL;
    if (c->rt->options.profile &&
        !(book = slv_speculation_book_for(c->rt->ledger, task->desc.name)))
        longjmp(c->escape, 1);
    slv_moves moves = {0};
    for (int block = 0; block < step->store->block_count; block++) {
        slv_scatter_site *site = new_site(c, step, block);
        if (site->space == SLV_HOST)
            equip_workers(c, site, book);
        for (int n = 0; n < site->targets.count; n++)
            plan_first_values(c, site, n, &moves);
    }
    slv_begin_label(c, SLV_DOING_HALOS, slv_phrase(c, "clear for %s", task->desc.name));
    slv_emit_moves(c, moves);
    for (int block = 0; block < step->store->block_count; block++) {
        slv_scatter_site *site = present_sites(c)[block];
        if (site->space == SLV_HOST)
            emit_helper(c, site, SLV_SCATTER_GATE, 0, everywhere(site));
    }
}

void slv_bind_targets(slv_compiler *c, slv_node *node, slv_view *views, int block, slv_box cells)
{
    if (!c->scattering)
        return;
    slv_scatter_site *site = present_sites(c)[block];
    const bool on_host = site->space == SLV_HOST;
    /* Each tile counts its updates here, so none may share a cache line with another's. */
    slv_scatter *rules = slv_arena_take(
        c->arena, (size_t)site->targets.count * sizeof *rules + SLV_CACHE_LINE, SLV_CACHE_LINE);
    for (int n = 0; n < site->targets.count; n++) {
        const slv_scatter_target *target = &site->targets.items[n];
        slv_view *view = &views[target->use];
        rules[n] = slv_scatter_rules(slv_use_behind(site, n), site->task->stagger, cells,
                                     &site->mishaps[n]);
        slv_bind_view(c, node, view, target->buffer, site->space);
        rules[n].origin = view->origin;
        rules[n].strides = view->strides;
        if (on_host)
            view->scatter = &rules[n];
        else
            slv_bind_constant(c, node, (void *)&view->scatter, &rules[n], sizeof rules[n]);
        /* Between the gate and the join, which write, tiles are as free as readers are. */
        (on_host ? slv_reads : slv_writes)(c, node, target->buffer, site->space,
                                           slv_reach_of(site, n, cells));
    }
    if (!on_host)
        return;
    node->scatter = SLV_NEW(c->arena, slv_scatter_job, 1);
    *node->scatter = (slv_scatter_job){site, SLV_SCATTER_TILE,
                                       slv_patches_under(site->task->grid, cells), views, rules};
}

void slv_end_scatter(slv_compiler *c, const slv_step *step)
{
    if (!c->scattering)
        return;
    slv_scatter_site **sites = present_sites(c);
    c->scattering = NULL;
    slv_begin_label(c, SLV_DOING_HALOS, slv_phrase(c, "merge for %s", step->task->desc.name));
    for (int block = 0; block < step->store->block_count; block++) {
        slv_scatter_site *site = sites[block];
        if (site->space != SLV_HOST)
            continue;
        emit_helper(c, site, SLV_SCATTER_JOIN, 0, everywhere(site));
        for (int worker = 0; site->targets.items->copies && worker < site->lane_count; worker++) {
            const slv_box slab = slv_slab_of(c, site->block, worker);
            if (slv_box_overlaps(slab, everywhere(site)))
                emit_helper(c, site, SLV_SCATTER_MERGE, worker, slab);
        }
    }
    slv_sum_back(c, step, sites);
}
