#include "scheduler/emit/assemble.h"

#include "scheduler/emit/hazards.h"
#include "scheduler/execute/calls.h"
#include "scheduler/execute/reduce.h"
#include "scheduler/execute/segment.h"

#include <assert.h>
#include <stdlib.h>

/* Moves a list from the scratch arena, where it grew, to the program's. */
/* NOLINTBEGIN(bugprone-sizeof-expression): the items may be pointers */
#define KEEP(e, list) \
    ((list).items = keep((e)->arena, (list).items, (size_t)(list).count * sizeof *(list).items))
/* NOLINTEND(bugprone-sizeof-expression) */

static void *keep(slv_arena *arena, const void *items, size_t bytes)
{
    return bytes ? memcpy(slv_arena_take(arena, bytes, _Alignof(void *)), items, bytes) : NULL;
}

/* Sorts by a key, and otherwise keeps the order. */
static void sort_nodes(slv_nodes nodes, int (*compare)(const void *, const void *))
{
    for (int n = 0; n < nodes.count; n++)
        nodes.items[n]->ticket.place = n;
    if (nodes.count > 1)
        qsort((void *)nodes.items, (size_t)nodes.count, sizeof(slv_node *), compare);
}

static int compare_positions(const void *one, const void *other)
{
    const slv_node *a = *(slv_node *const *)one;
    const slv_node *b = *(slv_node *const *)other;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return a->ticket.place - b->ticket.place;
}

static int compare_waves(const void *one, const void *other)
{
    const slv_node *a = *(slv_node *const *)one;
    const slv_node *b = *(slv_node *const *)other;
    return a->wave != b->wave ? a->wave - b->wave : a->ticket.place - b->ticket.place;
}

/* In program order, each op would stream a whole level through memory. So each node moves up to the
 * last chunk that it needs, and the ops follow each other through the level. */
static void order_as_wavefront(slv_nodes nodes)
{
    float last_chore = 0;
    SLV_FOR_EACH (each, nodes) {
        slv_node *node = *each;
        SLV_FOR_EACH (before, node->predecessors)
            node->position = fmaxf(node->position, (*before)->position);
        if (node->ticket.home == SLV_MAIN_THREAD)
            node->position = last_chore = fmaxf(node->position, last_chore);
    }
    sort_nodes(nodes, compare_positions);
}

static bool any_on_host(slv_nodes nodes)
{
    SLV_FOR_EACH (node, nodes)
        if ((*node)->space == SLV_HOST)
            return true;
    return false;
}

static void close_after_all(slv_emitter *e)
{
    SLV_FOR_EACH (node, e->draft.nodes)
        if ((*node)->successors.count == 0)
            slv_add_edge(e, *node, e->draft.plan->closing);
}

static slv_segment *segment_of(const slv_node *launch)
{
    return ((const slv_launch_node *)launch)->segment;
}

static void join_segment(slv_emitter *e, slv_node *node, slv_node *launch)
{
    slv_segment *segment = segment_of(launch);
    node->launch = launch;
    /* Messages between GPUs start a wave, which the work that they overlap then joins. */
    if (node->kind->uses_links && !slv_is_fold(node))
        segment->first_wave = segment->end_wave;
    node->wave = segment->first_wave;
    /* An inner loop is a wave of its own. */
    const slv_loop_node *loop = SLV_NODE_AS(slv_loop_node, node);
    if (loop) {
        node->wave = segment->nodes.count;
        segment->first_wave = segment->after_loop = node->wave + 1;
        SLV_FOR_EACH (base, loop->body->bases)
            SLV_APPEND(e->scratch, segment->bases, *base);
    }
    /* If no task of a resident loop needs its reductions, those of many passes can be folded at
     * once. Such folds come last, beyond any wave that the nodes before them can have. */
    if (e->resident && slv_is_fold(node) && !e->loop->reads_clock)
        node->wave = segment->nodes.count - segment->last_folds++;
    SLV_FOR_EACH (before, node->predecessors) {
        if ((*before)->launch == launch)
            node->wave = slv_max(node->wave, (*before)->wave + 1);
        else /* the device runs segments in the order of their launches */
            slv_add_edge(e, (*before)->launch ? (*before)->launch : *before, launch);
    }
    segment->end_wave = slv_max(segment->end_wave, node->wave + 1);
    SLV_FOR_EACH (relocation, node->relocations)
        SLV_APPEND(e->scratch, segment->bases, relocation->base);
    SLV_APPEND(e->scratch, segment->nodes, node);
}

static slv_node *arrival_of(slv_emitter *e, slv_node *launch)
{
    slv_segment *segment = segment_of(launch);
    if (!segment->arrival) {
        slv_arrival_node *it = SLV_ADD_NODE(e, slv_arrival_node, SLV_HOST, SLV_MAIN_THREAD);
        it->segment = segment;
        segment->arrival = &it->node;
        slv_add_edge(e, launch, segment->arrival);
    }
    return segment->arrival;
}

static int compare_bases(const void *one, const void *other)
{
    const uintptr_t a = (uintptr_t) * (void *const *const *)one;
    const uintptr_t b = (uintptr_t) * (void *const *const *)other;
    return (a > b) - (a < b);
}

static void keep_distinct_bases(slv_emitter *e, slv_segment *segment)
{
    void *const **bases = segment->bases.items;
    int count = 0;
    if (bases)
        qsort((void *)bases, (size_t)segment->bases.count, sizeof *bases, compare_bases);
    for (int n = 0; bases && n < segment->bases.count; n++)
        if (n == 0 || bases[n] != bases[count - 1])
            bases[count++] = bases[n];
    segment->bases.count = count;
    KEEP(e, segment->bases);
}

static void finish_segment(slv_emitter *e, slv_segment *segment)
{
    /* Enough launches to hide the cost of starting a recording, and of reading the stamps. */
    enum {
        LAUNCHES_PER_RECORDING = 128,
        LOGGED_NODES = 16384
    };
    sort_nodes(segment->nodes, compare_waves);
    KEEP(e, segment->nodes);
    SLV_FOR_EACH (node, segment->nodes) {
        KEEP(e, (*node)->relocations);
        (*node)->predecessors = (*node)->successors = (slv_nodes){0};
    }
    keep_distinct_bases(e, segment);
    const bool repeats = e->resident && !e->loop->has_sections;
    const int64_t launches = slv_calls_in_all(segment->nodes);
    segment->most_iterations = repeats && !segment->after_loop ? SLV_MOST_ITERATIONS : 1;
    while (segment->most_iterations > 2 &&
           segment->most_iterations * launches > LAUNCHES_PER_RECORDING)
        segment->most_iterations /= 2;
    segment->logged_iterations =
        repeats ? slv_max(segment->most_iterations, LOGGED_NODES / segment->nodes.count) : 1;
    for (int n = 0; n < SLV_INSTANCES; n++)
        segment->instances[n].addresses = SLV_NEW(e->arena, void *, segment->bases.count);
}

static slv_node *begin_segment(slv_emitter *e, bool replayable)
{
    slv_launch_node *it = SLV_ADD_NODE(e, slv_launch_node, SLV_HOST, SLV_MAIN_THREAD);
    it->segment = SLV_NEW(e->arena, slv_segment, 1);
    it->segment->replayable = replayable;
    it->segment->in_substeps = e->loop->substeps > 0;
    /* A segment that waits for a peer holds up those behind it, so none may go early. */
    if (e->rt->links && e->draft.last_launch)
        slv_add_edge(e, e->draft.last_launch, &it->node);
    e->draft.last_launch = &it->node;
    SLV_APPEND(e->arena, e->draft.plan->segments, it->segment);
    return &it->node;
}

/* Leaves only host nodes in the plan, still in program order. A segment starts where the device
 * needs the host, and ends where the host needs the device. */
static void form_segments(slv_emitter *e)
{
    const slv_nodes emitted = e->draft.nodes;
    e->draft.nodes = (slv_nodes){0};
    slv_begin_label(e, SLV_DOING_LAUNCHES, "launch");
    slv_node *launch = NULL;
    SLV_FOR_EACH (each, emitted) {
        slv_node *node = *each;
        if (node->space == SLV_HOST) {
            const slv_nodes before = node->predecessors;
            node->predecessors = node->successors = (slv_nodes){0};
            SLV_FOR_EACH (other, before)
                slv_add_edge(e, (*other)->launch ? arrival_of(e, (*other)->launch) : *other, node);
            SLV_APPEND(e->scratch, e->draft.nodes, node);
            continue;
        }
        if (!launch || any_on_host(node->predecessors) ||
            node->unrecordable == segment_of(launch)->replayable)
            launch = begin_segment(e, !node->unrecordable);
        join_segment(e, node, launch);
        launch = any_on_host(node->successors) ? NULL : launch;
    }

    /* Another segment may follow one that nothing waits for, but the last must be waited for. */
    const slv_nodes formed = e->draft.nodes;
    SLV_FOR_EACH (node, formed)
        if ((*node)->kind == &slv_launch_node_kind && (*node)->successors.count == 0 &&
            !e->resident)
            arrival_of(e, *node);
    SLV_FOR_EACH (segment, e->draft.plan->segments)
        finish_segment(e, *segment);
}

static int words_for(const slv_worklist *worklist)
{
    return (worklist->nodes.count + 63) / 64;
}

static void finish_worklist(slv_emitter *e, slv_worklist *worklist)
{
    KEEP(e, worklist->nodes);
    worklist->roots = SLV_NEW(e->arena, uint64_t, words_for(worklist));
    for (int place = 0; place < worklist->nodes.count; place++)
        if (worklist->nodes.items[place]->dependencies == 0)
            worklist->roots[place / 64] |= UINT64_C(1) << place % 64;
}

/* In program order, one worker would get through all its twins of another's tiles, and then wait
 * for its own. So a twin goes just before the node that is as far along as its owner. */
static void interleave_twins(slv_plan *plan, int workers)
{
    for (slv_worklist *worklist = plan->worklists; worklist < plan->worklists + workers;
         worklist++) {
        int count = 0;
        SLV_FOR_EACH (node, worklist->nodes)
            (*node)->position = SLV_NODE_AS(slv_twin_node, *node) ? 0 : (float)++count;
    }
    for (slv_worklist *worklist = plan->worklists; worklist < plan->worklists + workers;
         worklist++) {
        SLV_FOR_EACH (node, worklist->nodes) {
            const slv_twin_node *twin = SLV_NODE_AS(slv_twin_node, *node);
            if (twin)
                (*node)->position = twin->owner->position - 1.5F;
        }
        sort_nodes(worklist->nodes, compare_positions);
        for (int place = 0; place < worklist->nodes.count; place++)
            worklist->nodes.items[place]->ticket.place = place;
    }
}

static void deal_tickets(slv_emitter *e)
{
    slv_plan *plan = e->draft.plan;
    const int workers = e->rt->placement.threads;
    plan->worklists = SLV_NEW(e->arena, slv_worklist, workers);
    SLV_FOR_EACH (each, e->draft.nodes) {
        slv_node *node = *each;
        slv_worklist *worklist = node->ticket.home == SLV_MAIN_THREAD
                                     ? &plan->chores
                                     : &plan->worklists[node->ticket.home];
        node->ticket.place = worklist->nodes.count;
        node->dependencies = node->predecessors.count;
        atomic_init(&node->pending, node->dependencies);
        SLV_APPEND(e->scratch, worklist->nodes, node);
    }
    if (plan->has_twins)
        interleave_twins(plan, workers);
    for (int worker = 0; worker < workers; worker++) {
        finish_worklist(e, &plan->worklists[worker]);
        plan->longest_worklist =
            slv_max(plan->longest_worklist, plan->worklists[worker].nodes.count);
    }
    if (plan->longest_worklist > SLV_MAX_PLACES)
        slv_refuse(e->c, "graph \"%s\" has more than %d tiles per worker; split it",
                   e->loop->graph->name, SLV_MAX_PLACES);
    finish_worklist(e, &plan->chores);
    const size_t bytes = (size_t)words_for(&plan->chores) * sizeof(uint64_t);
    plan->ready_chores = slv_arena_take(e->arena, bytes + SLV_CACHE_LINE, SLV_CACHE_LINE);
    plan->started_chores = slv_arena_take(e->arena, bytes + SLV_CACHE_LINE, SLV_CACHE_LINE);
}

static void list_residences(slv_emitter *e, int passes)
{
    SLV_FOR_EACH (each, e->draft.buffers) {
        slv_buffer *buffer = *each;
        bool is_table = false;
        for (int pass = 0; pass < passes; pass++)
            is_table = is_table || buffer == e->passes[pass].entries;
        if (!is_table && buffer->valid)
            SLV_APPEND(e->arena, e->draft.plan->residences,
                       (slv_residence){buffer->array, buffer->valid_before,
                                       buffer->written ? buffer->valid : 0, buffer});
    }
}

void slv_assemble(slv_emitter *e, int passes)
{
    slv_plan *plan = e->draft.plan;
    list_residences(e, passes);
    if (e->draft.has_wavefront && !e->rt->device)
        order_as_wavefront((slv_nodes){e->draft.nodes.items, e->draft.nodes.count - 1});
    /* On the host, the closing node waits for whole segments, so that it cuts none. */
    if (e->resident)
        close_after_all(e);
    if (e->rt->device)
        form_segments(e);
    assert(!e->resident || plan->segments.count == 1);
    if (!e->resident) {
        close_after_all(e);
        deal_tickets(e);
    }
    plan->nodes = e->draft.nodes;
    KEEP(e, plan->nodes);
    KEEP(e, plan->relocations);
    SLV_FOR_EACH (each, plan->nodes) {
        slv_node *node = *each;
        KEEP(e, node->successors);
        KEEP(e, node->relocations);
        node->predecessors.count = e->rt->ledger ? node->predecessors.count : 0;
        KEEP(e, node->predecessors);
    }
}
