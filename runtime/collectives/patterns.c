#include "runtime/collectives/patterns.h"

#include "runtime/comm/tree.h"
#include "runtime/runtime.h"

const char *slv_collective_name(slv_collective_kind kind)
{
    static const char *const names[] = {"barrier",    "broadcast",  "gather",    "scatter",
                                        "all-gather", "all-to-all", "all-reduce"};
    return names[kind];
}

slv_block_counts slv_blocks_of(const slv_collective_desc *desc, int rank, int ranks)
{
    const int is_root = rank == desc->root;
    const int threads = desc->threads ? desc->threads : 1;
    const slv_block_counts blocks[] = {
        [SLV_COLLECTIVE_BARRIER] = {0, 0},
        [SLV_COLLECTIVE_BROADCAST] = {is_root, 1},
        [SLV_COLLECTIVE_GATHER] = {1, is_root * ranks},
        [SLV_COLLECTIVE_SCATTER] = {is_root * ranks, 1},
        [SLV_COLLECTIVE_ALL_GATHER] = {1, ranks},
        [SLV_COLLECTIVE_ALL_TO_ALL] = {ranks, ranks},
        [SLV_COLLECTIVE_ALL_REDUCE] = {threads, threads},
    };
    return blocks[desc->kind];
}

slv_status slv_check_pattern(slv_runtime *rt, const char *who, const slv_collective_desc *desc)
{
    if (desc->kind > SLV_COLLECTIVE_ALL_REDUCE || desc->reduction > SLV_REDUCE_MAX)
        return slv_fail(rt, SLV_BAD_INPUT, "%s: unknown kind %d or reduction %d", who,
                        (int)desc->kind, (int)desc->reduction);
    if (desc->root < 0 || desc->root >= rt->ranks)
        return slv_fail(rt, SLV_BAD_INPUT, "%s: the root is %d, but the ranks are 0 to %d", who,
                        desc->root, rt->ranks - 1);
    const bool reduces = desc->kind == SLV_COLLECTIVE_ALL_REDUCE;
    if (reduces != (desc->reduction != SLV_NO_REDUCTION))
        return slv_fail(rt, SLV_BAD_INPUT, "%s: the %s %s reduction", who,
                        slv_collective_name(desc->kind), reduces ? "needs a" : "takes no");
    return SLV_OK;
}

/* A binomial tree, in which the root is number 0. */
static slv_operation add_broadcast(slv_rounds *rounds, const slv_collective_desc *desc)
{
    const int ranks = rounds->rt->ranks;
    const int me = (rounds->rt->rank - desc->root + ranks) % ranks;
    const int span = me ? me & -me : 2 * slv_pairing_of(ranks).power;
    if (me) {
        slv_add_round(rounds);
        slv_add_receive(rounds, desc->receive, desc->bytes, (me - span + desc->root) % ranks);
    }
    slv_add_round(rounds);
    for (int distance = span / 2; distance > 0; distance /= 2)
        if (me + distance < ranks)
            slv_add_send(rounds, me ? desc->receive : desc->send, desc->bytes,
                         (me + distance + desc->root) % ranks);
    return (slv_operation){desc->receive, desc->send, .bytes = me ? 0 : desc->bytes};
}

static char *block_for(const void *buffer, int blocks, int rank, size_t bytes)
{
    return (char *)buffer + (blocks > 1 ? (size_t)rank * bytes : 0);
}

/* Each block goes straight to its rank, so one round needs no help from the host once it has begun.
 * Ranks start with different peers, so that they do not all send to the same one at once. */
static slv_operation add_direct(slv_rounds *rounds, const slv_collective_desc *desc)
{
    const int ranks = rounds->rt->ranks;
    const int me = rounds->rt->rank;
    const size_t bytes = desc->bytes;
    const slv_block_counts mine = slv_blocks_of(desc, me, ranks);
    slv_add_round(rounds);
    for (int step = 1; step < ranks && mine.received; step++) {
        const int peer = (me - step + ranks) % ranks;
        if (slv_blocks_of(desc, peer, ranks).sent)
            slv_add_receive(rounds, block_for(desc->receive, mine.received, peer, bytes), bytes,
                            peer);
    }
    for (int step = 1; step < ranks && mine.sent; step++) {
        const int peer = (me + step) % ranks;
        if (slv_blocks_of(desc, peer, ranks).received)
            slv_add_send(rounds, block_for(desc->send, mine.sent, peer, bytes), bytes, peer);
    }
    if (!mine.sent || !mine.received)
        return (slv_operation){0};
    return (slv_operation){block_for(desc->receive, mine.received, me, bytes),
                           block_for(desc->send, mine.sent, me, bytes), .bytes = bytes};
}

typedef struct range {
    size_t offset;
    size_t bytes;
} range;

typedef struct reducer {
    slv_rounds *rounds;
    const slv_collective_desc *desc;
    const char *mine; /* the send buffer until the first merge, and then the other */
    char *scratch;
} reducer;

/* Only one rank merges each element, so all get the same bits whichever side is which. */
static void merge_from(reducer *it, int partner, range kept)
{
    char *result = (char *)it->desc->receive + kept.offset;
    const bool in_place = it->mine == it->desc->receive;
    if (in_place && !it->scratch) /* the first range is the longest */
        it->scratch = slv_take_scratch(it->rounds, kept.bytes);
    slv_add_receive(it->rounds, in_place ? it->scratch : result, kept.bytes, partner);
    slv_append_merge(it->rounds->arena, slv_after_round(it->rounds), result,
                     in_place ? it->scratch : it->mine + kept.offset, kept.bytes);
    it->mine = it->desc->receive;
}

/* Partners each reduce one half of what they hold, with ever farther partners, and then swap the
 * halves back. The order of merging is that of runtime/comm/tree.h. */
static void halve_and_double(reducer *it, slv_pairing pairing, int distance, range whole)
{
    if (distance == pairing.power)
        return;
    slv_rounds *rounds = it->rounds;
    const int pair = slv_pair_of(pairing, rounds->rt->rank);
    const int partner = slv_first_in(pairing, pair ^ distance);
    const size_t size = slv_type_size(it->desc->type);
    const size_t half = whole.bytes / size / 2 * size;
    const range halves[] = {{whole.offset, half}, {whole.offset + half, whole.bytes - half}};
    const range kept = halves[(pair & distance) != 0];
    const range given = halves[(pair & distance) == 0];
    const char *before = it->mine;
    slv_add_round(rounds);
    merge_from(it, partner, kept);
    slv_add_send(rounds, before + given.offset, given.bytes, partner);

    halve_and_double(it, pairing, 2 * distance, kept);

    char *result = it->desc->receive;
    slv_add_round(rounds);
    slv_add_receive(rounds, result + given.offset, given.bytes, partner);
    slv_add_send(rounds, result + kept.offset, kept.bytes, partner);
}

static slv_operation add_all_reduce(slv_rounds *rounds, const slv_collective_desc *desc)
{
    const int me = rounds->rt->rank;
    const slv_pairing pairing = slv_pairing_of(rounds->rt->ranks);
    const int pair = slv_pair_of(pairing, me);
    const range whole = {0, desc->bytes};
    if (me != slv_first_in(pairing, pair)) {
        slv_add_round(rounds);
        slv_add_send(rounds, desc->send, desc->bytes, me - 1);
        slv_add_round(rounds);
        slv_add_receive(rounds, desc->receive, desc->bytes, me - 1);
        return (slv_operation){0};
    }
    reducer it = {rounds, desc, .mine = desc->send};
    if (pair < pairing.extra) {
        slv_add_round(rounds);
        merge_from(&it, me + 1, whole);
    }
    halve_and_double(&it, pairing, 1, whole);
    if (pair < pairing.extra) {
        slv_add_round(rounds);
        slv_add_send(rounds, desc->receive, desc->bytes, me + 1);
    }
    return (slv_operation){desc->receive, it.mine, .bytes = desc->bytes};
}

slv_operation slv_add_pattern(slv_rounds *rounds, const slv_collective_desc *desc)
{
    slv_operation own = desc->kind == SLV_COLLECTIVE_BROADCAST    ? add_broadcast(rounds, desc)
                        : desc->kind == SLV_COLLECTIVE_ALL_REDUCE ? add_all_reduce(rounds, desc)
                                                                  : add_direct(rounds, desc);
    own.bytes = own.into == own.from ? 0 : own.bytes;
    return own;
}

/* A rank's own block is one more message of the last round, which saves a launch. */
void slv_plan_on_links(slv_runtime *rt, slv_arena *arena, slv_rounds *rounds,
                       const slv_collective_desc *desc)
{
    *rounds =
        (slv_rounds){rt, arena, .by_links = true, .type = desc->type, .reduction = desc->reduction};
    slv_add_round(rounds);
    const slv_operation own = slv_add_pattern(rounds, desc);
    slv_add_send(rounds, own.from, own.bytes, rt->rank);
    slv_add_receive(rounds, own.into, own.bytes, rt->rank);
}
