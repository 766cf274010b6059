#include "scheduler/emit/scatter.h"

#include "datawarehouse/mesh/level_edge.h"
#include "datawarehouse/use.h"
#include "runtime/host/free_memory.h"
#include "scheduler/emit/arguments.h"
#include "scheduler/graph/near_task.h"

/* Private copies that nobody asked for take at most this part of the free memory. */
#define SHARE_FOR_COPIES 0.25

static double bytes_of_copies(const slv_scatter_site *site)
{
    double bytes = 0;
    SLV_FOR_EACH (target, site->targets)
        bytes += (double)target->array->bytes * (site->workspace_count - 1);
    return bytes;
}

static bool has_room_for_copies(const slv_emitter *e, const slv_scatter_site *site)
{
    int sharers = 1;
    SLV_MPI(MPI_Comm_size(e->rt->machine, &sharers));
    return (e->private_bytes + bytes_of_copies(site)) * sharers <=
           SHARE_FOR_COPIES * slv_host_bytes_free(e->rt);
}

static unsigned candidates_for(const slv_emitter *e, const slv_scatter_site *site)
{
    const unsigned private_copies = 1U << SLV_BY_PRIVATE_COPIES;
    const unsigned shared = 1U << SLV_BY_ATOMICS | 1U << SLV_BY_LOCKS | 1U << SLV_BY_TRANSACTIONS;
    if (e->rt->options.scatter != SLV_BY_TRIAL)
        return 1U << e->rt->options.scatter;
    if (site->workspace_count == 1)
        return private_copies;
    return has_room_for_copies(e, site) ? shared | private_copies : shared;
}

static void make_copies(slv_emitter *e, slv_scatter_site *site)
{
    e->private_bytes += bytes_of_copies(site);
    site->reserved = SLV_NEW(e->arena, slv_scatter_place, site->workspace_count);
    site->reserving = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    SLV_FOR_EACH (target, site->targets) {
        target->copies = SLV_NEW(e->arena, slv_array, site->workspace_count);
        for (int n = 1; n < site->workspace_count; n++) {
            slv_array *copy = &target->copies[n];
            *copy = *target->array;
            copy->memory[SLV_HOST] = copy->memory[SLV_GPU] = (slv_memory){0};
            slv_buffer_new(e, copy, "a private copy", true)->spaces = slv_space_bit(SLV_HOST);
        }
    }
}

static void equip_workers(slv_emitter *e, slv_scatter_site *site, slv_speculation_book *book)
{
    site->workspace_count = e->rt->placement.threads;
    site->workspaces = SLV_NEW(e->arena, slv_scatter_workspace, site->workspace_count);
    const unsigned candidates = candidates_for(e, site);
    site->tuner = slv_tuner_among(candidates);
    /* A worker holds stripes only within a commit, so all tasks can share them. */
    if (!e->stripes && candidates & (1U << SLV_BY_LOCKS | 1U << SLV_BY_TRANSACTIONS))
        e->stripes = SLV_NEW(e->arena, atomic_uint, SLV_STRIPES);
    for (int worker = 0; worker < site->workspace_count; worker++) {
        site->workspaces[worker].committer.stripes = e->stripes;
        site->workspaces[worker].committer.mark = (unsigned)worker + 1;
        site->workspaces[worker].committer.record = book ? &book->records[worker] : NULL;
    }
    if (candidates & 1U << SLV_BY_PRIVATE_COPIES && site->workspace_count > 1)
        make_copies(e, site);
}

static slv_buffer *buffer_of(slv_emitter *e, const slv_op *op, const slv_scatter_target *target,
                             int array)
{
    return slv_buffer_of(e, op->bindings.items[target->use].slot, array);
}

/* It has the targets to itself within a box. */
static void add_helper(slv_emitter *e, const slv_op *op, slv_scatter_node helper, int array)
{
    slv_scatter_node *it = (slv_scatter_node *)slv_add_node(
        e, slv_new_node(e, helper.node.kind, SLV_HOST, helper.node.ticket.home));
    it->site = helper.site;
    it->box = helper.box;
    SLV_FOR_EACH (target, it->site->targets)
        slv_writes(e, &it->node, buffer_of(e, op, target, array), SLV_HOST, it->box);
}

/* The workers share a whole grid's block by their slabs. */
static void add_helpers_by_slab(slv_emitter *e, const slv_op *op, const slv_node_kind *kind,
                                slv_scatter_site *site, int array)
{
    const slv_block *block = op->grid->layout->in_array[array].items;
    const slv_chunks *chunks = slv_chunks_of(e, block->layout);
    const int slabs = op->grid->hierarchy ? 1 : chunks->slabs[block->index].count;
    for (int n = 0; n < slabs; n++) {
        const slv_box box =
            slabs > 1 ? slv_part_in_chunk(chunks, block, n, SLV_ALL_INDICES) : SLV_ALL_INDICES;
        add_helper(e, op, (slv_scatter_node){{.kind = kind, .ticket.home = n}, site, box}, array);
    }
}

slv_scatter_site *slv_begin_scatter(slv_emitter *e, const slv_op *op, int array)
{
    slv_scatter_site *site = SLV_NEW(e->arena, slv_scatter_site, 1);
    *site = (slv_scatter_site){op->task, .mishaps = op->mishaps};
    for (int n = 0; n < op->task->use_count; n++)
        if (slv_use_scatters(&op->task->desc.uses[n]))
            SLV_APPEND(e->arena, site->targets,
                       (slv_scatter_target){n, .array = op->bindings.items[n].slot->arrays[array]});
    slv_speculation_book *book = NULL;
    if (e->rt->options.profile)
        book = slv_require(e->c, slv_speculation_book_for(e->rt->ledger, op->name));
    if (slv_space_of_array(op->where, op->grid->layout, array) == SLV_GPU)
        return site;
    equip_workers(e, site, book);
    slv_begin_label(e, SLV_DOING_HALOS, slv_phrase(e->c, "clear for %s", op->name));
    if (slv_skips_far_points(op->task))
        add_helpers_by_slab(e, op, &slv_clear_kind, site, array);
    add_helper(e, op, (slv_scatter_node){{.kind = &slv_gate_kind}, site, SLV_ALL_INDICES}, array);
    return site;
}

static slv_scatter rules_in(const slv_scatter_site *site, int target, const slv_block *block,
                            slv_box cells)
{
    const slv_array array = slv_block_in(site->targets.items[target].array, block, false);
    slv_scatter rules = slv_scatter_rules(slv_use_behind(site, target), site->task->stagger, cells,
                                          &site->mishaps[target]);
    rules.origin = array.origin;
    rules.strides = array.strides;
    return rules;
}

static const slv_scatter *rules_by_block(slv_emitter *e, slv_scatter_site *site, int target)
{
    const slv_blocks blocks = site->task->grid->layout->own;
    slv_scatter **table = &site->targets.items[target].by_block;
    if (*table)
        return *table;
    *table = SLV_NEW_UNSET(e->arena, slv_scatter, blocks.count);
    SLV_FOR_EACH (block, blocks) {
        (*table)[block->index] = rules_in(site, target, block, block->cells);
        (*table)[block->index].by_block = *table;
    }
    return *table;
}

/* A point scatters on the finest level that has it. The pass has cut the parts along that line. A
 * function that is called for cells leaves the orphans to the coarser cells above them. */
static bool leaves_updates_out(slv_emitter *e, const slv_op *op, const slv_part *part)
{
    if (part->orphans || !op->on_finer)
        return part->orphans != 0;
    const int *first = part->box.lo;
    return slv_split_by_finer(e->scratch, op->grid, op->on_finer->grid->layout,
                              slv_stagger_of_parts(op->task),
                              slv_box_at(first[0], first[1], first[2]))
               .bare.count == 0;
}

/* Between the gate and the join, which write, tiles are as free as readers are. Without a block,
 * it reaches all the level. */
static void touch_reach(slv_emitter *e, slv_body *body, slv_buffer *buffer, const slv_use *use,
                        const slv_block *block)
{
    slv_footprint reach = {0};
    if (block)
        slv_add_to_footprint(e, &reach, block,
                             slv_scatter_reach(use, body->task->stagger, body->cells));
    else
        reach.chunks = slv_span(0, slv_chunks_of(e, use->var->grid->layout)->count);
    slv_touch_footprint(e, &body->node, buffer, body->node.space, &reach, SLV_POINTS_AND_GHOSTS,
                        body->node.space == SLV_GPU);
}

static slv_scatter_place place_of(const slv_scatter_site *site, const slv_block *block,
                                  slv_box cells)
{
    slv_scatter_place place = {block, .patches = slv_patches_under(site->task->grid, cells)};
    for (int n = 0; n < site->targets.count; n++)
        place.reach = slv_box_around(
            place.reach, slv_scatter_reach(slv_use_behind(site, n), site->task->stagger, cells));
    return place;
}

void slv_bind_targets(slv_emitter *e, const slv_op *op, slv_scatter_site *site, slv_body *body,
                      slv_view *views, const slv_part *part, int member)
{
    slv_node *node = &body->node;
    const bool on_host = node->space == SLV_HOST;
    const slv_block *block = part->block;
    const bool by_block = op->task->particles && op->grid->hierarchy;
    const bool leaves_out = !by_block && leaves_updates_out(e, op, part);
    /* Each tile counts its updates here, so none may share a cache line with another's. */
    slv_scatter *rules = slv_arena_take(
        e->arena, (size_t)site->targets.count * sizeof *rules + SLV_CACHE_LINE, SLV_CACHE_LINE);
    for (int n = 0; n < site->targets.count; n++) {
        const slv_scatter_target *target = &site->targets.items[n];
        const slv_array array = slv_block_in(target->array, block, false);
        slv_buffer *buffer = buffer_of(e, op, target, block->array);
        slv_view *view = &views[target->use];
        *view = slv_array_view(&array, node->space);
        slv_relocate(e, &node->relocations, (void *)&view->data, buffer, node->space, 0);
        rules[n] = by_block ? *rules_by_block(e, site, n) : rules_in(site, n, block, body->cells);
        if (slv_use_behind(site, n)->members)
            rules[n].origin += (int64_t)member * rules[n].components * rules[n].strides.component;
        if (leaves_out) {
            rules[n].original = &rules[n];
            rules[n].extent[0] = 0;
        }
        if (on_host)
            view->scatter = &rules[n];
        else
            slv_bind_constant(e, node, (void *)&view->scatter,
                              by_block ? target->by_block : &rules[n],
                              (size_t)(by_block ? op->grid->layout->own.count : 1) * sizeof *rules);
        touch_reach(e, body, buffer, slv_use_behind(site, n), by_block ? NULL : block);
    }
    if (!on_host)
        return;
    site->tile_count++;
    body->scatter = SLV_NEW(e->arena, slv_scatter_tile, 1);
    *body->scatter = (slv_scatter_tile){site, .views = views, rules};
    body->scatter->place = by_block ? (slv_scatter_place){.reach = SLV_ALL_INDICES}
                                    : place_of(site, block, body->cells);
}

void slv_end_scatter(slv_emitter *e, const slv_op *op, slv_scatter_site *site, int array)
{
    if (!site->workspaces)
        return;
    slv_begin_label(e, SLV_DOING_HALOS, slv_phrase(e->c, "merge for %s", op->name));
    add_helper(e, op, (slv_scatter_node){{.kind = &slv_join_kind}, site, SLV_ALL_INDICES}, array);
    if (!site->targets.items->copies)
        return;
    for (int worker = 0; worker < site->workspace_count; worker++)
        site->workspaces[worker].dirty.items =
            SLV_NEW(e->arena, slv_scatter_place, site->tile_count);
    add_helpers_by_slab(e, op, &slv_merge_kind, site, array);
}
