#include "runtime/comm/relay.h"

#include "runtime/runtime.h"

static char *new_buffer(slv_rounds *rounds, int parts, size_t bytes)
{
    return slv_arena_take(rounds->arena, (size_t)parts * bytes, _Alignof(max_align_t));
}

/* Returns the parts of the junction above `mine`. */
static char *collect_siblings(slv_rounds *rounds, const slv_junction *mine, char *parts,
                              size_t bytes)
{
    const slv_junction *junction = mine->parent;
    char **inputs = SLV_NEW(rounds->arena, char *, junction->children.count);
    slv_add_round(rounds);
    for (int n = 0; n < junction->children.count; n++) {
        const slv_junction *child = junction->children.items[n];
        inputs[n] = child == mine ? parts : new_buffer(rounds, child->parts.count, bytes);
        if (child == mine)
            continue;
        slv_add_receive(rounds, inputs[n], (size_t)child->parts.count * bytes, child->owner);
        if (!junction->parent)
            slv_add_send(rounds, parts, (size_t)mine->parts.count * bytes, child->owner);
    }
    char *merged = new_buffer(rounds, junction->room, bytes);
    slv_add_junction(rounds->arena, slv_after_round(rounds), junction, inputs, merged, bytes);
    return merged;
}

char *slv_relay_by_tree(slv_rounds *rounds, const slv_junction *machine, char *parts, size_t bytes)
{
    const slv_junction *highest = machine;
    for (; highest->parent->parent && highest->parent->owner == machine->owner;
         highest = highest->parent)
        parts = collect_siblings(rounds, highest, parts, bytes);

    char *result = NULL;
    if (highest->parent->parent) {
        result = new_buffer(rounds, 1, bytes);
        slv_add_round(rounds);
        slv_add_receive(rounds, result, bytes, highest->parent->owner);
        slv_add_send(rounds, parts, (size_t)highest->parts.count * bytes, highest->parent->owner);
    } else {
        result = collect_siblings(rounds, highest, parts, bytes);
    }

    /* The largest branches have the farthest to go, so they are told first. */
    slv_add_round(rounds);
    for (; highest != machine; highest = highest->children.items[0])
        for (int n = 1; n < highest->children.count; n++)
            slv_add_send(rounds, result, bytes, highest->children.items[n]->owner);
    return result;
}

/* Adds the receipt of a partner's value to the round, and returns where the two are merged. */
static char *merge_with(slv_rounds *rounds, int partner, char *value, size_t bytes)
{
    char *incoming = new_buffer(rounds, 1, bytes);
    slv_add_receive(rounds, incoming, bytes, partner);
    char *left = partner < rounds->rt->rank ? incoming : value;
    slv_append_merge(rounds->arena, slv_after_round(rounds), left, left == value ? incoming : value,
                     bytes);
    return left;
}

char *slv_relay_by_doubling(slv_rounds *rounds, char *value, size_t bytes)
{
    const int me = rounds->rt->rank;
    const slv_pairing pairing = slv_pairing_of(rounds->rt->ranks);
    const int pair = slv_pair_of(pairing, me);
    if (me != slv_first_in(pairing, pair)) {
        char *result = new_buffer(rounds, 1, bytes);
        slv_add_round(rounds);
        slv_add_receive(rounds, result, bytes, me - 1);
        slv_add_send(rounds, value, bytes, me - 1);
        return result;
    }
    if (pair < pairing.extra) {
        slv_add_round(rounds);
        value = merge_with(rounds, me + 1, value, bytes);
    }
    for (int distance = 1; distance < pairing.power; distance *= 2) {
        const int partner = slv_first_in(pairing, pair ^ distance);
        slv_add_round(rounds);
        char *merged = merge_with(rounds, partner, value, bytes);
        slv_add_send(rounds, value, bytes, partner);
        value = merged;
    }
    if (pair < pairing.extra) {
        slv_add_round(rounds);
        slv_add_send(rounds, value, bytes, me + 1);
    }
    return value;
}
