#include "runtime/comm/allreduce.h"

#include "runtime/comm/network.h"
#include "runtime/comm/relay.h"
#include "runtime/runtime.h"

#include <string.h>

_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "processes can share only lock-free atomics");

/* MPI may hold back a message that it has called sent, until it is next entered. */
enum {
    POLLS_BETWEEN_NUDGES = 256
};

/* A stamp and a small value share a cache line, so a hop costs one transfer. */
typedef struct slot {
    atomic_ullong stamp; /* the last round whose parts are here */
    _Alignas(max_align_t) char parts[];
} slot;

/* A fast member may start a round while a slow one still reads the last, so there is a slot for odd
 * rounds and one for even. None can be two ahead. */
enum {
    PARITIES = 2
};

/* A junction on the way up, which only the last to arrive gets past. */
typedef struct junction_visit {
    atomic_ullong *arrivals; /* of all rounds */
    unsigned expected;
    slv_operations operations[PARITIES];
} junction_visit;

/* Slots to wait for, and what to make of them. */
typedef struct slot_wait {
    SLV_LIST(const slot *) slots;
    slv_operations operations;
} slot_wait;

typedef struct member {
    _Alignas(SLV_ALIGNMENT) unsigned long long round;
    slv_operations entry[PARITIES];
    SLV_LIST(junction_visit) visits;
    slot *highest[PARITIES]; /* is stamped if it is the last at each junction */
    slot_wait exit[PARITIES];
} member;

typedef struct slv_climb {
    slv_runtime *rt;
    slv_network *network;
    slv_claim claim;
    member *members;

    /* The main thread's. */
    _Alignas(SLV_ALIGNMENT) unsigned polls;
    bool leads;
    bool relaying;
    unsigned long long relayed; /* rounds */
    slot_wait intake[PARITIES];
    slv_rounds rounds;
    slot *release[PARITIES];
    const char *result;
} slv_climb;

/* A tree's memory. */
typedef struct tree_memory {
    char *start;
    size_t unit;
} tree_memory;

typedef struct builder {
    slv_arena *arena;
    const slv_allreduce *all;
    const slv_junction *leaf; /* of this rank */
    const slv_junction *top;
    tree_memory of_machine;
    tree_memory of_threads;

    /* A copy of the leaf's part, if the only member fills the leaf and then reads it at the top.
     * Some processors move a cache line to its reader, so the slot would have to be fetched back.
     */
    char *kept;
} builder;

static slot *slot_of(tree_memory memory, const slv_junction *junction, int parity)
{
    return (slot *)(memory.start +
                    (size_t)(junction->first_unit + 1 + parity * junction->room) * memory.unit);
}

static void add_junction(const builder *b, slv_operations *list, tree_memory memory,
                         const slv_junction *junction, int parity, char *stack)
{
    char **inputs = SLV_NEW(b->arena, char *, junction->children.count);
    for (int n = 0; n < junction->children.count; n++)
        inputs[n] = b->kept && junction->children.items[n] == b->leaf
                        ? b->kept
                        : slot_of(memory, junction->children.items[n], parity)->parts;
    slv_add_junction(b->arena, list, junction, inputs, stack, b->all->bytes);
}

/* Adds the junctions above `from` and below `end`, and returns the last of them. */
static const slv_junction *add_visits(const builder *b, member *it, tree_memory memory,
                                      const slv_junction *from, const slv_junction *end)
{
    for (; from->parent != end; from = from->parent) {
        const slv_junction *junction = from->parent;
        junction_visit next = {
            .arrivals =
                (atomic_ullong *)(memory.start + (size_t)junction->first_unit * memory.unit),
            .expected = (unsigned)junction->children.count};
        for (int parity = 0; parity < PARITIES; parity++)
            add_junction(b, &next.operations[parity], memory, junction, parity,
                         slot_of(memory, junction, parity)->parts);
        SLV_APPEND(b->arena, it->visits, next);
    }
    return from;
}

/* `own_leaf` is the member's leaf among the threads, or NULL if it is alone. */
static void plan_ascent(const builder *b, member *it, const slv_junction *own_leaf,
                        const char *term)
{
    const size_t bytes = b->all->bytes;
    const slv_junction *all_threads =
        own_leaf ? add_visits(b, it, b->of_threads, own_leaf, NULL) : NULL;
    for (int parity = 0; parity < PARITIES; parity++) {
        char *of_rank = slot_of(b->of_machine, b->leaf, parity)->parts;
        if (b->kept)
            slv_append_copy(b->arena, &it->entry[parity], b->kept, term, bytes);
        slv_append_copy(b->arena, &it->entry[parity],
                        own_leaf ? slot_of(b->of_threads, own_leaf, parity)->parts : of_rank, term,
                        bytes);
        if (all_threads && it->visits.count > 0)
            slv_append_copy(b->arena, &it->visits.items[it->visits.count - 1].operations[parity],
                            of_rank, slot_of(b->of_threads, all_threads, parity)->parts, bytes);
    }
    const slv_junction *highest = add_visits(b, it, b->of_machine, b->leaf, b->top);
    for (int parity = 0; parity < PARITIES; parity++)
        it->highest[parity] = slot_of(b->of_machine, highest, parity);
}

/* Plans the merging of the slots below the top, and returns where that leaves the machine's parts.
 */
static char *plan_top(const builder *b, slot_wait waits[PARITIES])
{
    char *stack =
        slv_arena_take(b->arena, (size_t)b->top->room * b->of_machine.unit, SLV_ALIGNMENT);
    for (int parity = 0; parity < PARITIES; parity++) {
        SLV_FOR_EACH (child, b->top->children)
            if (!b->kept || *child != b->leaf)
                SLV_APPEND(b->arena, waits[parity].slots, slot_of(b->of_machine, *child, parity));
        add_junction(b, &waits[parity].operations, b->of_machine, b->top, parity, stack);
    }
    return stack;
}

static void plan_exit(const builder *b, member *it, bool relayed, char *value)
{
    const char *merged = relayed ? NULL : plan_top(b, it->exit);
    for (int parity = 0; parity < PARITIES; parity++) {
        const slot *release = slot_of(b->of_machine, b->top, parity);
        if (relayed)
            SLV_APPEND(b->arena, it->exit[parity].slots, release);
        slv_append_copy(b->arena, &it->exit[parity].operations, value,
                        relayed ? release->parts : merged, b->all->bytes);
    }
}

static tree_memory private_memory(const builder *b, int units)
{
    const size_t unit = b->of_machine.unit;
    return (tree_memory){slv_arena_take(b->arena, (size_t)units * unit, SLV_ALIGNMENT), unit};
}

/* As many threads as there are pinned workers are taken to run where those do. */
static slv_junctions place_threads(builder *b, const slv_climb *climb, int threads)
{
    const slv_placement *placement = &climb->rt->placement;
    const bool pinned = placement->pinnings && placement->threads == threads &&
                        climb->network->shape == SLV_SHAPE_MACHINE;
    slv_place_path *paths = SLV_NEW(b->arena, slv_place_path, threads);
    slv_junctions leaves = {0};
    for (int thread = 0; thread < threads; thread++) {
        if (pinned)
            paths[thread] = slv_path_to(placement->topology, placement->pinnings[thread]);
        slv_junction *own_leaf =
            slv_leaf(b->arena, thread, threads, pinned ? &paths[thread] : NULL);
        SLV_APPEND(b->arena, leaves, own_leaf);
    }
    slv_junction *top = slv_grow_tree(b->arena, leaves, climb->network->radix);
    b->of_threads = private_memory(b, slv_count_units(top, 0));
    return leaves;
}

static void plan_members(builder *b, slv_climb *climb, bool relayed)
{
    const slv_allreduce *all = b->all;
    const int threads = all->threads > 1 ? all->threads : 1;
    const slv_junctions leaves =
        threads > 1 ? place_threads(b, climb, threads) : (slv_junctions){0};
    const char *terms = all->terms ? all->terms : all->values;
    if (threads == 1 && !relayed && b->leaf->parent == b->top)
        b->kept = slv_arena_take(b->arena, all->bytes, _Alignof(max_align_t));
    climb->members = SLV_NEW(b->arena, member, threads);
    for (int thread = 0; thread < threads; thread++) {
        const size_t offset = (size_t)thread * all->bytes;
        plan_ascent(b, &climb->members[thread], leaves.items ? leaves.items[thread] : NULL,
                    offset ? terms + offset : terms);
        plan_exit(b, &climb->members[thread], relayed,
                  offset ? (char *)all->values + offset : all->values);
    }
}

/* False if the tree is not wanted, or has no room. This rank is then a machine to itself. */
static bool join_machine(builder *b, slv_climb *climb)
{
    slv_network *network = climb->network;
    if (network->shape == SLV_SHAPE_DOUBLING ||
        !slv_claim_window(network, &climb->claim,
                          (size_t)network->most_units * b->of_machine.unit)) {
        slv_junction *leaf = slv_leaf(b->arena, climb->rt->rank, climb->rt->ranks, NULL);
        slv_junction *top = slv_join(b->arena, (slv_junctions){&leaf, 1});
        b->leaf = leaf;
        b->top = top;
        b->of_machine = private_memory(b, slv_count_units(top, 0));
        return false;
    }
    b->leaf = network->leaf;
    b->top = network->top;
    if (!network->shared) {
        b->of_machine = private_memory(b, network->most_units);
        return true;
    }
    b->of_machine.start = network->shared + climb->claim.offset;
    if (b->top->owner == climb->rt->rank)
        memset(b->of_machine.start, 0, climb->claim.bytes);
    return true;
}

void slv_allreduce_open(slv_runtime *rt, slv_arena *arena, slv_allreduce *all, slv_channel channel)
{
    if (rt->ranks == 1 && all->threads <= 1 && !all->terms)
        return;
    if (all->in_turn && rt->network->delegates)
        all->delegate = slv_delegate_open(rt, arena, all->merger, all->bytes);
    if (all->delegate)
        return;
    slv_climb *climb = all->climb = SLV_NEW(arena, slv_climb, 1);
    climb->rt = rt;
    climb->network = rt->network;
    climb->rounds = (slv_rounds){rt, arena, channel, .merger = all->merger};
    const size_t lines = (sizeof(slot) + all->bytes + SLV_ALIGNMENT - 1) / SLV_ALIGNMENT;
    builder b = {arena, all, .of_machine.unit = lines * SLV_ALIGNMENT};
    const bool by_tree = join_machine(&b, climb);
    const bool relayed = by_tree ? !climb->network->one_machine : rt->ranks > 1;
    plan_members(&b, climb, relayed);

    climb->leads = relayed && b.top->owner == rt->rank;
    if (!climb->leads)
        return;
    char *parts = plan_top(&b, climb->intake);
    climb->result =
        by_tree ? slv_relay_by_tree(&climb->rounds, climb->network->machine, parts, all->bytes)
                : slv_relay_by_doubling(&climb->rounds, parts, all->bytes);
    for (int parity = 0; parity < PARITIES; parity++)
        climb->release[parity] = slot_of(b.of_machine, b.top, parity);
}

void slv_allreduce_close(slv_allreduce *all)
{
    if (all->delegate)
        slv_delegate_close(all->delegate);
    all->delegate = NULL;
    if (!all->climb)
        return;
    slv_rounds_close(&all->climb->rounds);
    slv_yield_window(all->climb->network, &all->climb->claim);
    all->climb = NULL;
}

void slv_allreduce_arrive(slv_allreduce *all, int thread)
{
    if (!all->climb)
        return;
    member *me = &all->climb->members[thread];
    const unsigned long long round = ++me->round;
    slv_operate(me->entry[round % PARITIES], all->merger);
    SLV_FOR_EACH (next, me->visits) {
        if (atomic_fetch_add_explicit(next->arrivals, 1, memory_order_acq_rel) + 1 <
            round * next->expected)
            return;
        slv_operate(next->operations[round % PARITIES], all->merger);
    }
    atomic_store_explicit(&me->highest[round % PARITIES]->stamp, round, memory_order_release);
}

static bool take_slots(const slot_wait waits[PARITIES], unsigned long long round, slv_merger merger)
{
    const slot_wait *it = &waits[round % PARITIES];
    SLV_FOR_EACH (each, it->slots)
        if (atomic_load_explicit(&(*each)->stamp, memory_order_acquire) != round)
            return false;
    slv_operate(it->operations, merger);
    return true;
}

bool slv_allreduce_released(slv_allreduce *all, int thread)
{
    const member *me = all->climb ? &all->climb->members[thread] : NULL;
    return !me || take_slots(me->exit, me->round, all->merger);
}

void slv_allreduce_relay(slv_allreduce *all)
{
    slv_climb *climb = all->climb;
    if (!climb)
        return;
    int found = 0;
    if (++climb->polls % POLLS_BETWEEN_NUDGES == 0 && !climb->rt->dry)
        SLV_MPI(MPI_Iprobe(climb->rt->rank, 0, climb->rt->comm, &found, MPI_STATUS_IGNORE));
    if (!climb->leads)
        return;
    const unsigned long long round = climb->relayed + 1;
    if (!climb->relaying && take_slots(climb->intake, round, all->merger)) {
        climb->relaying = true;
        slv_rounds_start(&climb->rounds);
    }
    if (!climb->relaying || !slv_rounds_done(&climb->rounds))
        return;
    slot *release = climb->release[round % PARITIES];
    memcpy(release->parts, climb->result, all->bytes);
    atomic_store_explicit(&release->stamp, round, memory_order_release);
    climb->relaying = false;
    climb->relayed = round;
}
