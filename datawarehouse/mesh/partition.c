/* Halving costs and ranks together would leave the result to the unluckiest of many small teams. So
 * this asks how few boxes it takes if none may cost more than a limit, in which the teams' luck
 * averages out, and looks for the lowest limit that the ranks suffice for.
 *
 * With few patches to a rank, boxes of costly ones stay far below any limit. A lower limit then
 * takes more boxes than there are ranks, and those with the cheapest patches are cut up to fill the
 * others' gaps. */
#include "datawarehouse/mesh/partition.h"

#include <math.h>
#include <selvedge/patch.h>
#include <stdlib.h>
#include <string.h>

enum {
    SEARCHED_BOXES = 64, /* up to so many, several cuts are followed to their end */
    FOLLOWED = 4,
    FEW_BOXES = 8, /* up to so many, all the choices are */
    CUTS_PER_AXIS = 2,
    CHOICES = 3 * CUTS_PER_AXIS,
    MOST_PLANES = 128, /* that are tried along an axis */
    MEMO_BITS = 16
};

/* Of the limit. */
#define PRECISION 0.005

/* Boxes are seldom filled further than this. */
#define LIKELY_FILL 0.97

static int64_t corner(const slv_grid *grid, int i, int j, int k)
{
    const int *patches = grid->info.patches;
    return i + (patches[0] + 1) * (j + (int64_t)(patches[1] + 1) * k);
}

int64_t slv_cost_of(const slv_cost_table *table, slv_box patches)
{
    int64_t cost = 0;
    for (int n = 0; n < 8; n++) {
        const int64_t sum = table->sums[corner(table->grid, (n & 1 ? patches.lo : patches.hi)[0],
                                               (n & 2 ? patches.lo : patches.hi)[1],
                                               (n & 4 ? patches.lo : patches.hi)[2])];
        cost += (n ^ n >> 1 ^ n >> 2) & 1 ? -sum : sum;
    }
    return cost;
}

slv_cost_table slv_tabulate_costs(slv_arena *arena, const slv_grid *grid, const int64_t *costs)
{
    const slv_box all = slv_all_patches(grid);
    slv_cost_table table = {
        grid, SLV_NEW(arena, int64_t, corner(grid, all.hi[0], all.hi[1], all.hi[2]) + 1), 0};
    SLV_FOR_BOX (all, i, j, k) {
        const slv_box patch = slv_box_at(i, j, k);
        table.highest = *costs > table.highest ? *costs : table.highest;
        /* Seven of its corners are known, and the last is still 0. */
        table.sums[corner(grid, i + 1, j + 1, k + 1)] = *costs++ - slv_cost_of(&table, patch);
    }
    return table;
}

int64_t slv_highest_cost(slv_arena *arena, const slv_cost_table *table, slv_division division)
{
    const slv_shares shares =
        slv_shares_in(arena, table->grid, division, slv_all_patches(table->grid));
    int64_t *costs = SLV_NEW(arena, int64_t, division.ranks);
    int64_t highest = 0;
    SLV_FOR_EACH (share, shares) {
        const int64_t cost = costs[share->rank] += slv_cost_of(table, share->patches);
        highest = cost > highest ? cost : highest;
    }
    return highest;
}

/* Cuts in different orders lead to the same boxes. */
typedef struct note {
    slv_box box;
    double limit;
    int boxes;
} note;

typedef struct search {
    const slv_cost_table *table;
    double limit; /* a patch that costs more is a box by itself */
    note *memo;
} search;

typedef struct choice {
    slv_cut cut;
    int fewest; /* boxes that its halves need, by their costs alone */
    double flaw;
} choice;

static slv_box half_of(slv_box box, slv_cut cut, bool high)
{
    (high ? box.lo : box.hi)[cut.axis] = cut.at;
    return box;
}

static int boxes_for(const search *s, int64_t cost)
{
    return slv_max(1, (int)ceil((double)cost / s->limit));
}

static int likely_boxes_for(const search *s, int64_t cost)
{
    return (double)cost <= s->limit ? 1 : (int)ceil((double)cost / (s->limit * LIKELY_FILL));
}

/* The area of a cut, as a multiple of the least. One across the rows counts for more. */
static double area_of_cut(const slv_grid *grid, slv_box patches, int axis)
{
    static const double weights[] = {1.3, 1.05, 1};
    const slv_box cells = slv_cells_of(grid, patches);
    double areas[3];
    for (int each = 0; each < 3; each++)
        areas[each] = slv_box_length(patches, each) < 2
                          ? HUGE_VAL
                          : weights[each] / slv_box_length(cells, each);
    return areas[axis] / fmin(areas[0], fmin(areas[1], areas[2]));
}

static void keep_best(choice *best, int room, choice added)
{
    for (int n = 0; n < room; n++) {
        if (added.flaw < best[n].flaw) {
            const choice pushed = best[n];
            best[n] = added;
            added = pushed;
        }
    }
}

/* The first plane to try: on a long axis, only those around the one that halves the boxes are. */
static int first_plane(const search *s, slv_box box, int64_t cost, int axis)
{
    const int boxes = slv_max(boxes_for(s, cost), 2);
    const int low_boxes = boxes / 2;
    int below = box.lo[axis];
    for (int above = box.hi[axis]; slv_box_length(box, axis) > MOST_PLANES && above - below > 1;) {
        const slv_cut middle = {axis, .at = below + (above - below) / 2};
        const double low = (double)slv_cost_of(s->table, half_of(box, middle, false));
        *(low * boxes < (double)cost * low_boxes ? &below : &above) = middle.at;
    }
    return slv_max(box.lo[axis] + 1, below - MOST_PLANES / 2);
}

/* The best first. Those that are missing have an infinite flaw. */
static void list_choices(const search *s, slv_box box, int64_t cost, choice choices[CHOICES])
{
    const int fewest = boxes_for(s, cost);
    for (int n = 0; n < CHOICES; n++)
        choices[n] = (choice){.flaw = HUGE_VAL};
    for (int axis = 0; axis < 3; axis++) {
        const double area = area_of_cut(s->table->grid, box, axis);
        choice best[CUTS_PER_AXIS];
        for (int n = 0; n < CUTS_PER_AXIS; n++)
            best[n] = (choice){.flaw = HUGE_VAL};
        const int first = first_plane(s, box, cost, axis);
        const int end = slv_min(box.hi[axis], first + MOST_PLANES);
        for (slv_cut cut = {axis, .at = first}; cut.at < end; cut.at++) {
            const int64_t low = slv_cost_of(s->table, half_of(box, cut, false));
            const int needed = boxes_for(s, low) + boxes_for(s, cost - low);
            const double lopsided = fabs(2 * (double)low / (double)cost - 1);
            const double waste =
                (double)(likely_boxes_for(s, low) + likely_boxes_for(s, cost - low)) / fewest;
            keep_best(best, CUTS_PER_AXIS, (choice){cut, needed, 10 * waste + lopsided + 2 * area});
        }
        for (int n = 0; n < CUTS_PER_AXIS; n++)
            keep_best(choices, CHOICES, best[n]);
    }
}

static int carve(const search *s, slv_box box, slv_cut *cuts);

/* Also gives the boxes that it leads to, or 0 if it was not followed to the end. */
static slv_cut choose_cut(const search *s, slv_box box, int64_t cost, int *boxes)
{
    choice choices[CHOICES];
    list_choices(s, box, cost, choices);
    slv_cut chosen = choices[0].cut;
    *boxes = 0;
    const int fewest = boxes_for(s, cost);
    const int followed = fewest <= FEW_BOXES ? CHOICES : fewest <= SEARCHED_BOXES ? FOLLOWED : 0;
    for (int n = 0; n < followed && choices[n].flaw < HUGE_VAL; n++) {
        const slv_cut cut = choices[n].cut;
        if (*boxes && choices[n].fewest >= *boxes)
            continue;
        const int count =
            carve(s, half_of(box, cut, false), NULL) + carve(s, half_of(box, cut, true), NULL);
        if (!*boxes || count < *boxes) {
            *boxes = count;
            chosen = cut;
        }
    }
    return chosen;
}

static note *note_on(const search *s, slv_box box)
{
    uint64_t hash = 0;
    for (int axis = 0; axis < 3; axis++)
        hash =
            (hash + ((uint64_t)box.lo[axis] << 24) + (uint64_t)box.hi[axis]) * 0x9E3779B97F4A7C15U;
    return &s->memo[hash >> (64 - MEMO_BITS)];
}

/* Cuts a box into ones within the limit, and returns how many. `cuts` may be NULL. */
static int carve(const search *s, slv_box box, slv_cut *cuts)
{
    const int64_t cost = slv_cost_of(s->table, box);
    if ((double)cost <= s->limit || slv_box_volume(box) == 1)
        return 1;
    note *known = note_on(s, box);
    if (!cuts && known->limit == s->limit && memcmp(&known->box, &box, sizeof box) == 0)
        return known->boxes;
    int boxes = 0;
    slv_cut cut = choose_cut(s, box, cost, &boxes);
    if (boxes && !cuts) {
        *known = (note){box, s->limit, boxes};
        return boxes;
    }
    cut.low_ranks = carve(s, half_of(box, cut, false), cuts ? cuts + 1 : NULL);
    if (cuts)
        *cuts = cut;
    return cut.low_ranks + carve(s, half_of(box, cut, true), cuts ? cuts + cut.low_ranks : NULL);
}

/* Copies the cuts for `boxes` boxes, and adds more for the ranks that are left over. */
static void spread(const slv_cost_table *table, slv_box box, const slv_cut *found, int boxes,
                   slv_cut *cuts, int ranks)
{
    const int64_t cost = slv_cost_of(table, box);
    if (ranks == 1)
        return;
    if (boxes == 1 && (slv_box_volume(box) == 1 || cost == 0)) {
        cuts->axis = SLV_NO_AXIS;
        return;
    }
    slv_cut cut;
    if (boxes == 1) {
        choice choices[CHOICES];
        list_choices(&(search){table, (double)cost, NULL}, box, cost, choices);
        cut = (slv_cut){choices[0].cut.axis, choices[0].cut.at, .low_ranks = 1};
    } else {
        cut = *found;
    }
    const int low_boxes = cut.low_ranks;
    const int high_boxes = slv_max(boxes - low_boxes, 1);
    const double low_part = (double)slv_cost_of(table, half_of(box, cut, false)) / (double)cost;
    cut.low_ranks = slv_clamp((int)lround(low_part * ranks), low_boxes, ranks - high_boxes);
    *cuts = cut;
    spread(table, half_of(box, cut, false), found + (boxes > 1), low_boxes, cuts + 1,
           cut.low_ranks);
    spread(table, half_of(box, cut, true), found + (boxes > 1 ? low_boxes : 0), high_boxes,
           cuts + cut.low_ranks, ranks - cut.low_ranks);
}

slv_division slv_partition(slv_arena *arena, const slv_cost_table *table, int ranks)
{
    const slv_box all = slv_all_patches(table->grid);
    const double least = fmax((double)slv_cost_of(table, all) / ranks, (double)table->highest);
    note *memo = SLV_NEW(arena, note, 1 << MEMO_BITS);
    double too_low = 1;
    double enough = 1 + 8 * PRECISION;
    while (carve(&(search){table, enough * least, memo}, all, NULL) > ranks) {
        too_low = enough;
        enough = 2 * enough - 1;
    }
    while (enough > too_low * (1 + 1.5 * PRECISION)) {
        const double middle = (too_low + enough) / 2;
        *(carve(&(search){table, middle * least, memo}, all, NULL) > ranks ? &too_low : &enough) =
            middle;
    }
    slv_cut *found = SLV_NEW(arena, slv_cut, ranks);
    slv_cut *cuts = SLV_NEW(arena, slv_cut, ranks);
    spread(table, all, found, carve(&(search){table, enough * least, memo}, all, found), cuts,
           ranks);
    return (slv_division){ranks, cuts};
}

typedef struct leaf {
    slv_box box;
    int64_t cost;
    int64_t highest; /* of its patches */
    int number;
} leaf;

/* What a rank can still take. */
typedef struct gap {
    double size;
    int rank;
    int next; /* itself while it is open, and then towards the next that is */
} gap;

typedef struct pairing {
    search search;
    int ranks;
    slv_cut *found; /* within the limit */
    leaf *leaves;
    int *owners; /* by leaf; -1 for one that is cut up */
    int count;   /* of the leaves that have been met */
    gap *gaps;   /* by size */
    int widest;  /* that is open, or -1 */
} pairing;

static void list_leaves(pairing *it, slv_box box, const slv_cut *cut, int boxes)
{
    if (boxes > 1) {
        list_leaves(it, half_of(box, *cut, false), cut + 1, cut->low_ranks);
        list_leaves(it, half_of(box, *cut, true), cut + cut->low_ranks, boxes - cut->low_ranks);
        return;
    }
    leaf *made = &it->leaves[it->count];
    *made = (leaf){box, slv_cost_of(it->search.table, box), .number = it->count++};
    SLV_FOR_BOX (box, i, j, k) {
        const int64_t cost = slv_cost_of(it->search.table, slv_box_at(i, j, k));
        made->highest = cost > made->highest ? cost : made->highest;
    }
}

/* A box is as hard to place in the gaps as its costliest patch and its whole cost make it. */
static int compare_leaves(const void *one, const void *other)
{
    const leaf *a = one;
    const leaf *b = other;
    const int64_t excess = (4 * a->highest + a->cost) - (4 * b->highest + b->cost);
    return excess ? (excess > 0) - (excess < 0) : a->number - b->number;
}

static int compare_gaps(const void *one, const void *other)
{
    const gap *a = one;
    const gap *b = other;
    return a->size != b->size ? (a->size > b->size) - (a->size < b->size) : a->rank - b->rank;
}

/* The ranks take the leaves that stay whole in their order, so neighbours stay near each other. */
static void open_gaps(pairing *it, int boxes)
{
    qsort(it->leaves, (size_t)boxes, sizeof *it->leaves, compare_leaves);
    for (int n = 0; n < boxes; n++)
        it->owners[it->leaves[n].number] = n < boxes - it->ranks ? -1 : 0;
    for (int n = 0, rank = 0; n < boxes; n++)
        it->owners[n] = it->owners[n] < 0 ? -1 : rank++;
    for (int n = 0; n < it->ranks; n++) {
        const leaf *kept = &it->leaves[boxes - it->ranks + n];
        it->gaps[n] =
            (gap){it->search.limit - (double)kept->cost, .rank = it->owners[kept->number]};
    }
    qsort(it->gaps, (size_t)it->ranks, sizeof *it->gaps, compare_gaps);
    for (int n = 0; n < it->ranks; n++)
        it->gaps[n].next = n;
    it->widest = it->ranks - 1;
}

/* The narrowest open one that a cost fits, which the widest does. Returns its rank. */
static int take_gap(pairing *it, int64_t cost)
{
    gap *gaps = it->gaps;
    int n = 0;
    for (int end = it->widest; n < end;) {
        const int middle = n + (end - n) / 2;
        if (gaps[middle].size < (double)cost)
            n = middle + 1;
        else
            end = middle;
    }
    for (; gaps[n].next != n; n = gaps[n].next)
        gaps[n].next = slv_min(gaps[gaps[n].next].next, it->widest);
    gaps[n].next = n + 1;
    while (it->widest >= 0 && gaps[it->widest].next != it->widest)
        it->widest--;
    return gaps[n].rank;
}

/* Follows the cuts that were found for `boxes` boxes, or with none cuts a box up. Returns the
 * leaves that it has made, or 0 if the gaps do not suffice. */
static int deal(pairing *it, slv_box box, const slv_cut *found, int boxes, slv_cut *cuts, int room,
                int *owner)
{
    if (room == 0)
        return 0;
    if (boxes == 1 && (*owner = it->owners[it->count++]) >= 0)
        return 1;
    slv_cut cut = boxes > 1 ? *found : (slv_cut){0};
    if (boxes <= 1) {
        const int64_t cost = slv_cost_of(it->search.table, box);
        const search within = {it->search.table, it->widest < 0 ? -1 : it->gaps[it->widest].size,
                               it->search.memo};
        if ((double)cost <= within.limit) {
            *owner = take_gap(it, cost);
            return 1;
        }
        if (slv_box_volume(box) == 1 || within.limit * it->ranks < (double)cost || cost == 0)
            return 0;
        int unused = 0;
        cut = choose_cut(&within, box, cost, &unused);
    }
    const int low_boxes = boxes > 1 ? cut.low_ranks : 0;
    const int high_boxes = boxes > 1 ? boxes - low_boxes : 0;
    const int low = deal(it, half_of(box, cut, false), found + (boxes > 1), low_boxes, cuts + 1,
                         room - 1, &cut.owners[0]);
    const int high = low ? deal(it, half_of(box, cut, true), found + low_boxes, high_boxes,
                                cuts + low, room - low, &cut.owners[1])
                         : 0;
    if (!high)
        return 0;
    cut.low_ranks = low;
    cut.leaves = low + high;
    *cuts = cut;
    *owner = cut.owners[0];
    return cut.leaves;
}

static bool try_pairs(pairing *it, double limit, slv_cut *cuts)
{
    const slv_box all = slv_all_patches(it->search.table->grid);
    it->search.limit = limit;
    const int boxes = carve(&it->search, all, NULL);
    if (boxes <= it->ranks || boxes > 2 * it->ranks)
        return false;
    carve(&it->search, all, it->found);
    it->count = 0;
    list_leaves(it, all, it->found, boxes);
    open_gaps(it, boxes);
    it->count = 0;
    return deal(it, all, it->found, boxes, cuts, 2 * it->ranks, &(int){0}) > 0;
}

/* Success is not monotonic in the limit, so limits are tried from below, in growing steps. */
slv_division slv_partition_in_pairs(slv_arena *arena, const slv_cost_table *table, int ranks,
                                    int64_t to_beat)
{
    const double mean = (double)slv_cost_of(table, slv_all_patches(table->grid)) / ranks;
    const double least = fmax(mean, (double)table->highest);
    pairing it = {{table, .memo = SLV_NEW(arena, note, 1 << MEMO_BITS)},
                  ranks,
                  SLV_NEW(arena, slv_cut, 2 * ranks),
                  SLV_NEW(arena, leaf, 2 * ranks),
                  SLV_NEW(arena, int, 2 * ranks),
                  .gaps = SLV_NEW(arena, gap, ranks)};
    slv_cut *cuts = SLV_NEW(arena, slv_cut, 2 * ranks);
    double excess = 6 * PRECISION;
    while ((1 + excess) * least < (double)to_beat) {
        if (try_pairs(&it, (1 + excess) * least, cuts))
            return (slv_division){ranks, cuts};
        excess += fmax(4 * PRECISION, excess / 4);
    }
    return (slv_division){ranks, NULL};
}
