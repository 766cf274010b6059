#include "runtime/comm/tree.h"

#include "runtime/base/box.h"

#include <stdlib.h>

slv_place_path slv_path_to(hwloc_topology_t topology, hwloc_const_cpuset_t processors)
{
    slv_place_path path;
    for (int depth = 0; depth < SLV_PLACE_DEPTH; depth++)
        path.objects[depth] = -1;
    for (hwloc_obj_t holder = hwloc_get_obj_covering_cpuset(topology, processors); holder;
         holder = holder->parent)
        if (holder->depth < SLV_PLACE_DEPTH)
            path.objects[holder->depth] = (int)holder->logical_index;
    return path;
}

slv_pairing slv_pairing_of(int members)
{
    int power = 1;
    while (power <= members / 2)
        power *= 2;
    return (slv_pairing){power, members - power};
}

/* A part's bits spell its way down from the top, so parts compare as their leading bits do. */
static int compare_terms(const void *a, const void *b)
{
    const unsigned parts[] = {((const slv_term *)a)->part, ((const slv_term *)b)->part};
    const unsigned left = parts[0] << __builtin_clz(parts[0]);
    const unsigned right = parts[1] << __builtin_clz(parts[1]);
    return (left > right) - (left < right);
}

static void push_term(slv_arena *arena, slv_junction *junction, slv_term *term)
{
    unsigned part = term->part;
    for (; part % 2 && junction->parts.count > 0 &&
           junction->parts.items[junction->parts.count - 1] == part - 1;
         part /= 2) {
        junction->parts.count--;
        term->merges++;
    }
    SLV_APPEND(arena, junction->parts, part);
    junction->room = slv_max(junction->room, junction->parts.count);
}

void slv_add_member(slv_arena *arena, slv_junction *leaf, int member, int members)
{
    const slv_pairing pairing = slv_pairing_of(members);
    const unsigned pair = (unsigned)(pairing.power + slv_pair_of(pairing, member));
    push_term(arena, leaf,
              &(slv_term){.part = member < 2 * pairing.extra ? 2 * pair + member % 2 : pair});
}

slv_junction *slv_leaf(slv_arena *arena, int member, int members, const slv_place_path *path)
{
    slv_junction *leaf = SLV_NEW(arena, slv_junction, 1);
    *leaf = (slv_junction){.owner = member, .path = path};
    slv_add_member(arena, leaf, member, members);
    return leaf;
}

slv_junction *slv_join(slv_arena *arena, slv_junctions children)
{
    slv_junction *junction = SLV_NEW(arena, slv_junction, 1);
    junction->owner = children.items[0]->owner;
    for (int n = 0; n < children.count; n++) {
        slv_junction *child = children.items[n];
        child->parent = junction;
        SLV_APPEND(arena, junction->children, child);
        for (int position = 0; position < child->parts.count; position++)
            SLV_APPEND(arena, junction->terms,
                       (slv_term){child->parts.items[position], n, position, 0});
    }
    if (junction->terms.count > 1)
        qsort(junction->terms.items, (size_t)junction->terms.count, sizeof(slv_term),
              compare_terms);
    SLV_FOR_EACH (term, junction->terms)
        push_term(arena, junction, term);
    return junction;
}

static slv_junction *join_by_radix(slv_arena *arena, slv_junctions row, int radix)
{
    while (row.count > 1) {
        slv_junctions above = {0};
        for (int first = 0; first < row.count; first += radix) {
            const slv_junctions group = {row.items + first, slv_min(radix, row.count - first)};
            slv_junction *joined = group.count == 1 ? group.items[0] : slv_join(arena, group);
            SLV_APPEND(arena, above, joined);
        }
        row = above;
    }
    return row.count ? row.items[0] : NULL;
}

/* The leaves share their objects above `depth`. */
static slv_junction *join_below(slv_arena *arena, slv_junctions leaves, int depth, int radix)
{
    if (leaves.count <= 1 || depth == SLV_PLACE_DEPTH || !leaves.items[0]->path)
        return join_by_radix(arena, leaves, radix);
    slv_junctions branches = {0};
    while (leaves.count > 0) {
        slv_junctions together = {0};
        slv_junctions others = {0};
        SLV_FOR_EACH (leaf, leaves) {
            const bool shares =
                (*leaf)->path->objects[depth] == leaves.items[0]->path->objects[depth];
            slv_junctions *list = shares ? &together : &others;
            SLV_APPEND(arena, *list, *leaf);
        }
        slv_junction *branch = join_below(arena, together, depth + 1, radix);
        SLV_APPEND(arena, branches, branch);
        leaves = others;
    }
    return join_by_radix(arena, branches, radix);
}

slv_junction *slv_grow_tree(slv_arena *arena, slv_junctions leaves, int radix)
{
    return leaves.count == 1 ? slv_join(arena, leaves) : join_below(arena, leaves, 0, radix);
}

int slv_count_units(slv_junction *top, int first)
{
    top->first_unit = first;
    first += 1 + 2 * top->room;
    SLV_FOR_EACH (child, top->children)
        first = slv_count_units(*child, first);
    return first;
}

void slv_add_junction(slv_arena *arena, slv_operations *list, const slv_junction *junction,
                      char *const *inputs, char *stack, size_t bytes)
{
    SLV_FOR_EACH (term, junction->terms) {
        const char *part = inputs[term->child] + (size_t)term->position * bytes;
        if (term->merges == 0) {
            slv_append_copy(arena, list, stack, part, bytes);
            stack += bytes;
            continue;
        }
        slv_append_merge(arena, list, stack - bytes, part, bytes);
        for (int merge = 1; merge < term->merges; merge++) {
            stack -= bytes;
            slv_append_merge(arena, list, stack - bytes, stack, bytes);
        }
    }
}
