/* The trees that values climb, and the one order in which they are merged.
 *
 * The order is that of a complete binary tree over the members, numbered as a heap is: parts 2n and
 * 2n + 1 merge into part n, and part 1 is the result. A junction merges the parts whose sibling it
 * has, and passes the others on. So the result's bits depend on the number of members alone, and
 * not on the tree's shape.
 */
#ifndef SLV_RUNTIME_COMM_TREE_H
#define SLV_RUNTIME_COMM_TREE_H

#include "runtime/comm/merge.h"

#include <hwloc.h>

enum {
    SLV_PLACE_DEPTH = 16
};

/* The objects of the machine that hold a member, from the top down, and then -1. */
typedef struct slv_place_path {
    int objects[SLV_PLACE_DEPTH];
} slv_place_path;

slv_place_path slv_path_to(hwloc_topology_t topology, hwloc_const_cpuset_t processors);

typedef struct slv_junction slv_junction;
typedef SLV_LIST(slv_junction *) slv_junctions;

/* A part of a child goes on a stack, whose top two are then merged this many times. */
typedef struct slv_term {
    unsigned part;
    int child;
    int position; /* among the child's parts */
    int merges;
} slv_term;

struct slv_junction {
    slv_junction *parent;
    slv_junctions children;
    int owner; /* the member at its first leaf */
    const slv_place_path *path;

    SLV_LIST(unsigned) parts; /* what it passes on, from left to right */
    SLV_LIST(slv_term) terms;
    int room; /* the most parts that are on the stack at once */

    int first_unit; /* see slv_count_units */
};

/* `path` may be NULL. */
slv_junction *slv_leaf(slv_arena *arena, int member, int members, const slv_place_path *path);

/* Makes a leaf stand for one more member, of a higher number than those that it has. */
void slv_add_member(slv_arena *arena, slv_junction *leaf, int member, int members);

slv_junction *slv_join(slv_arena *arena, slv_junctions children);

/* Joins up to `radix` at a time, and those that share more of the machine first. Returns the top,
 * which is never one of the leaves. */
slv_junction *slv_grow_tree(slv_arena *arena, slv_junctions leaves, int radix);

/* Lays a tree out in memory from unit `first`, and returns the unit after it. Each junction has a
 * unit for its counter, and then `room` units for each of two slots. */
int slv_count_units(slv_junction *top, int first);

/* Adds what turns the children's parts, at `inputs`, into the junction's at `stack`. */
void slv_add_junction(slv_arena *arena, slv_operations *list, const slv_junction *junction,
                      char *const *inputs, char *stack, size_t bytes);

/* The lowest level of the order. It pairs the first 2 * `extra` members, and leaves `power` parts.
 */
typedef struct slv_pairing {
    int power;
    int extra;
} slv_pairing;

slv_pairing slv_pairing_of(int members);

/* Which of those parts holds a member, and the first member in one. */
static inline int slv_pair_of(slv_pairing pairing, int member)
{
    return member < 2 * pairing.extra ? member / 2 : member - pairing.extra;
}

static inline int slv_first_in(slv_pairing pairing, int pair)
{
    return pair < pairing.extra ? 2 * pair : pair + pairing.extra;
}

#endif
