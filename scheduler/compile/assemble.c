#include "scheduler/compile/assemble.h"

#include "runtime/runtime.h"

static bool any_on_host(slv_nodes nodes)
{
    SLV_FOR_EACH (node, nodes)
        if ((*node)->space == SLV_HOST)
            return true;
    return false;
}

static bool is_replayable(const slv_node *node)
{
    if (node->kind == SLV_NODE_SWEEP)
        return !node->kernel->over_particles; /* their number changes */
    return node->kind != SLV_NODE_CALLS || (node->call.task->desc.replayable && !node->guarded);
}

static void close_after_all(slv_compiler *c)
{
    SLV_FOR_EACH (node, c->plan->nodes)
        if ((*node)->successors.count == 0)
            slv_add_edge(c, *node, c->plan->closing);
}

static slv_node *add_chore(slv_compiler *c, slv_node_kind kind, slv_segment *segment)
{
    slv_node *node = slv_add_node(c, kind, SLV_HOST, SLV_MAIN_THREAD);
    node->segment = segment;
    return node;
}

static void note_base(slv_compiler *c, slv_segment *segment, void *const *base)
{
    SLV_FOR_EACH (known, segment->bases)
        if (*known == base)
            return;
    SLV_APPEND(c->arena, segment->bases, base);
}

/* If no task of a resident loop needs its reductions, those of many passes can be folded at once.
 */
static bool can_wait(const slv_compiler *c, const slv_node *node)
{
    return c->resident && node->kind == SLV_NODE_FOLDS && !c->loop->reads_clock;
}

static void join_segment(slv_compiler *c, slv_node *node, slv_node *launch)
{
    slv_segment *segment = launch->segment;
    node->launch = launch;
    node->wave = segment->after_loop;
    /* An inner loop is a wave of its own. */
    if (node->kind == SLV_NODE_LOOP) {
        node->wave = segment->nodes.count;
        segment->after_loop = node->wave + 1;
        SLV_FOR_EACH (base, node->body->bases)
            note_base(c, segment, *base);
    }
    /* Such folds come last, and start beyond any wave that the nodes before them can have. */
    if (can_wait(c, node))
        node->wave = segment->nodes.count - segment->last_folds++;
    SLV_FOR_EACH (before, node->predecessors) {
        if ((*before)->launch == launch)
            node->wave = slv_max(node->wave, (*before)->wave + 1);
        else /* the device runs segments in the order of their launches */
            slv_add_edge(c, (*before)->launch ? (*before)->launch : *before, launch);
    }
    SLV_FOR_EACH (relocation, node->relocations)
        note_base(c, segment, relocation->base);

    SLV_APPEND(c->arena, segment->nodes, node);
    slv_node **place = &segment->nodes.items[segment->nodes.count - 1];
    for (; place > segment->nodes.items && place[-1]->wave > node->wave; place--)
        place[0] = place[-1];
    *place = node;
}

static slv_node *arrival_of(slv_compiler *c, slv_node *launch)
{
    if (!launch->arrival) {
        launch->arrival = add_chore(c, SLV_NODE_ARRIVAL, launch->segment);
        slv_add_edge(c, launch, launch->arrival);
    }
    return launch->arrival;
}

static void size_recordings(slv_compiler *c, slv_segment *segment)
{
    /* Enough launches to hide the cost of starting a recording, and of reading the stamps. */
    enum {
        LAUNCHES_PER_RECORDING = 128,
        LOGGED_NODES = 16384
    };
    segment->most_laps = c->resident && !segment->after_loop ? SLV_MOST_LAPS : 1;
    while (segment->most_laps > 2 &&
           segment->most_laps * slv_calls_in_all(segment->nodes) > LAUNCHES_PER_RECORDING)
        segment->most_laps /= 2;
    segment->logged_laps =
        c->resident ? slv_max(segment->most_laps, LOGGED_NODES / segment->nodes.count) : 1;
    for (int take = 0; take < SLV_TAKES; take++)
        segment->takes[take].addresses = SLV_NEW(c->arena, void *, segment->bases.count);
}

/* Leaves only host nodes in the plan, still in program order. A segment starts where the device
 * needs the host, and ends where the host needs the device. */
static void form_segments(slv_compiler *c)
{
    slv_plan *plan = c->plan;
    const slv_nodes emitted = plan->nodes;
    plan->nodes = (slv_nodes){0};
    slv_begin_label(c, SLV_DOING_LAUNCHES, "launch");
    slv_node *launch = NULL;
    SLV_FOR_EACH (each, emitted) {
        slv_node *node = *each;
        if (node->space == SLV_HOST) {
            const slv_nodes before = node->predecessors;
            node->predecessors = node->successors = (slv_nodes){0};
            SLV_FOR_EACH (other, before)
                slv_add_edge(c, (*other)->launch ? arrival_of(c, (*other)->launch) : *other, node);
            SLV_APPEND(c->arena, plan->nodes, node);
            continue;
        }
        if (!launch || any_on_host(node->predecessors) ||
            is_replayable(node) != launch->segment->replayable) {
            slv_segment *segment = SLV_NEW(c->arena, slv_segment, 1);
            segment->replayable = is_replayable(node);
            SLV_APPEND(c->arena, plan->segments, segment);
            launch = add_chore(c, SLV_NODE_LAUNCH, segment);
        }
        join_segment(c, node, launch);
        launch = any_on_host(node->successors) ? NULL : launch;
    }

    /* Another segment may follow one that nothing waits for, but the last must be waited for. */
    const slv_nodes formed = plan->nodes;
    SLV_FOR_EACH (node, formed)
        if ((*node)->kind == SLV_NODE_LAUNCH && (*node)->successors.count == 0 && !c->resident)
            arrival_of(c, *node);
    SLV_FOR_EACH (segment, plan->segments)
        size_recordings(c, *segment);
}

static int words_for(const slv_lane *lane)
{
    return (lane->nodes.count + 63) / 64;
}

static void mark_roots(slv_compiler *c, slv_lane *lane)
{
    lane->roots = SLV_NEW(c->arena, uint64_t, words_for(lane));
    for (int place = 0; place < lane->nodes.count; place++)
        if (lane->nodes.items[place]->dependencies == 0)
            lane->roots[place / 64] |= UINT64_C(1) << place % 64;
}

static void deal_tickets(slv_compiler *c)
{
    slv_plan *plan = c->plan;
    const int workers = c->rt->placement.threads;
    plan->lanes = SLV_NEW(c->arena, slv_lane, workers);
    SLV_FOR_EACH (each, plan->nodes) {
        slv_node *node = *each;
        slv_lane *lane =
            node->ticket.home == SLV_MAIN_THREAD ? &plan->chores : &plan->lanes[node->ticket.home];
        node->ticket.place = lane->nodes.count;
        node->dependencies = node->predecessors.count;
        atomic_init(&node->pending, node->dependencies);
        SLV_APPEND(c->arena, lane->nodes, node);
    }
    for (int worker = 0; worker < workers; worker++) {
        mark_roots(c, &plan->lanes[worker]);
        plan->longest_lane = slv_max(plan->longest_lane, plan->lanes[worker].nodes.count);
    }
    if (plan->longest_lane > SLV_MAX_PLACES)
        slv_refuse(c, "graph \"%s\" has more than %d tiles per worker; split it",
                   c->loop->graph->name, SLV_MAX_PLACES);
    mark_roots(c, &plan->chores);
    const size_t bytes = (size_t)words_for(&plan->chores) * sizeof(uint64_t);
    plan->ready_chores = slv_arena_take(c->arena, bytes + SLV_CACHE_LINE, SLV_CACHE_LINE);
    plan->started_chores = slv_arena_take(c->arena, bytes + SLV_CACHE_LINE, SLV_CACHE_LINE);
}

void slv_assemble(slv_compiler *c)
{
    SLV_FOR_EACH (each, c->buffers) {
        const slv_buffer *buffer = *each;
        if (buffer->plan == c->plan && buffer != c->cells && buffer->valid)
            SLV_APPEND(c->arena, c->plan->residences,
                       (slv_residence){buffer->array, buffer->valid_before,
                                       buffer->written ? buffer->valid : 0});
    }
    /* On the host, the closing node waits for whole segments, so that it cuts none. */
    if (c->resident)
        close_after_all(c);
    form_segments(c);
    if (c->resident)
        return;
    close_after_all(c);
    deal_tickets(c);
}
