#include "datawarehouse/mesh/deal.h"

#include <math.h>
#include <stdlib.h>

static int compare_in_memory(const void *one, const void *other)
{
    const int *a = ((const slv_dealt_patch *)one)->at;
    const int *b = ((const slv_dealt_patch *)other)->at;
    const int axis = a[2] != b[2] ? 2 : a[1] != b[1];
    return (a[axis] > b[axis]) - (a[axis] < b[axis]);
}

void slv_sort_dealt(slv_dealt_patches patches)
{
    if (patches.count > 1)
        qsort(patches.items, (size_t)patches.count, sizeof *patches.items, compare_in_memory);
}

slv_dealt_patch *slv_find_dealt(slv_dealt_patches patches, int i, int j, int k)
{
    return patches.count == 0
               ? NULL
               : bsearch(&(slv_dealt_patch){.at = {i, j, k}}, patches.items, (size_t)patches.count,
                         sizeof *patches.items, compare_in_memory);
}

static inline void add_run(slv_deal *deal, slv_patch_run run)
{
    deal->patches.items[deal->patches.count] = run;
    deal->patches.count += run.hi > run.lo;
}

static void measure(slv_deal *deal)
{
    const slv_patch_set runs = deal->patches;
    if (runs.count == 0)
        return;
    slv_box bounds = slv_box_of_run(runs.items[0]);
    bounds.hi[2] = runs.items[runs.count - 1].k + 1;
    int count = 0;
    for (const slv_patch_run *run = runs.items; run < runs.items + runs.count; run++) {
        bounds.lo[0] = slv_min(bounds.lo[0], run->lo);
        bounds.hi[0] = slv_max(bounds.hi[0], run->hi);
        bounds.lo[1] = slv_min(bounds.lo[1], run->j);
        bounds.hi[1] = slv_max(bounds.hi[1], run->j + 1);
        count += run->hi - run->lo;
    }
    deal->bounds = bounds;
    deal->count = count;
}

static const double *sum_costs(slv_arena *arena, const slv_deal *all, slv_dealt_patches costs)
{
    double mean = 0;
    SLV_FOR_EACH (known, costs)
        mean += known->cost / costs.count;
    double *before = SLV_NEW(arena, double, all->count + 1);
    SLV_FOR_EACH (run, all->patches) {
        for (int i = run->lo, n = run->holder; i < run->hi; i++, n++) {
            const slv_dealt_patch *known = slv_find_dealt(costs, i, run->j, run->k);
            before[n + 1] = before[n] + (known ? known->cost : mean);
        }
    }
    return before;
}

slv_deal slv_deal_of(slv_arena *arena, slv_patch_set tidy, slv_dealt_patches costs, int ranks)
{
    slv_deal all = {{SLV_NEW_UNSET(arena, slv_patch_run, tidy.count), 0}, .ranks = ranks};
    int number = 0;
    SLV_FOR_EACH (run, tidy) {
        add_run(&all, (slv_patch_run){run->lo, run->hi, run->j, run->k, number});
        number += run->hi - run->lo;
    }
    measure(&all);
    all.costs_before = costs.count > 0 ? sum_costs(arena, &all, costs) : NULL;
    return all;
}

/* Of so many patches, from the one with a number on. */
static double cost_of(const slv_deal *deal, int number, int count)
{
    const double *before = deal->costs_before;
    return before ? before[number + count] - before[number] : count;
}

/* How many of a run's patches lie before a plane. */
static int count_before(const slv_patch_run *run, int axis, int plane)
{
    if (axis == 0)
        return slv_clamp(plane, run->lo, run->hi) - run->lo;
    return (axis == 1 ? run->j : run->k) < plane ? run->hi - run->lo : 0;
}

static double cost_before(const slv_deal *deal, int axis, int plane)
{
    double cost = 0;
    SLV_FOR_EACH (run, deal->patches)
        cost += cost_of(deal, run->holder, count_before(run, axis, plane));
    return cost;
}

static double total_cost(const slv_deal *deal)
{
    return deal->costs_before ? cost_before(deal, 0, INT_MAX) : deal->count;
}

/* A cut across the rows shortens them, so x must be twice as long as the others to be cut. */
static int axis_to_cut(slv_box bounds)
{
    const int axis = slv_box_length(bounds, 1) > slv_box_length(bounds, 2) ? 1 : 2;
    return slv_box_length(bounds, 0) > 2 * slv_box_length(bounds, axis) ? 0 : axis;
}

/* The last one that has at most `*cost` before it, which is taken off that. A level is often about
 * as thick everywhere, so the planes where it would then be are tried first. */
static int plane_to_cut(const slv_deal *deal, int axis, double total, double *cost)
{
    int plane = deal->bounds.lo[axis];
    int beyond = deal->bounds.hi[axis];
    const int guess = plane + (int)(*cost / total * (beyond - plane));
    double before = 0;
    for (int tries = 0; beyond - plane > 1; tries++) {
        const int tried = tries < 2 ? slv_clamp(guess + tries, plane + 1, beyond - 1)
                                    : plane + (beyond - plane) / 2;
        const double there = cost_before(deal, axis, tried);
        *(there <= *cost ? &plane : &beyond) = tried;
        before = there <= *cost ? there : before;
    }
    *cost -= before;
    return plane;
}

/* The low half gets whole planes, and then of one more the first patches in memory, while that
 * brings it nearer to its part. Patches that all cost nothing are counted instead. */
void slv_halve(slv_arena *arena, const slv_deal *deal, slv_deal halves[2])
{
    slv_deal priced = *deal;
    priced.costs_before = total_cost(deal) > 0 ? deal->costs_before : NULL;
    const int low_ranks = deal->ranks / 2;
    const int axis = axis_to_cut(deal->bounds);
    const double total = total_cost(&priced);
    double left = total * low_ranks / deal->ranks;
    const int plane = plane_to_cut(&priced, axis, total, &left);
    for (int high = 0; high < 2; high++)
        halves[high] = (slv_deal){{SLV_NEW_UNSET(arena, slv_patch_run, deal->patches.count), 0},
                                  deal->costs_before,
                                  .first_rank = deal->first_rank + high * low_ranks,
                                  .ranks = high ? deal->ranks - low_ranks : low_ranks};
    bool is_full = false;
    SLV_FOR_EACH (run, deal->patches) {
        int low = count_before(run, axis, plane);
        while (!is_full && low < count_before(run, axis, plane + 1)) {
            const double cost = cost_of(&priced, run->holder + low, 1);
            is_full = cost > 2 * left;
            left -= cost;
            low += !is_full;
        }
        add_run(&halves[0], (slv_patch_run){run->lo, run->lo + low, run->j, run->k, run->holder});
        add_run(&halves[1],
                (slv_patch_run){run->lo + low, run->hi, run->j, run->k, run->holder + low});
    }
    measure(&halves[0]);
    measure(&halves[1]);
    halves[0].earlier = deal->earlier;
    halves[1].earlier = deal->earlier + halves[0].count;
}

double slv_dearest_share(slv_arena *arena, const slv_deal *deal)
{
    if (slv_is_one_share(deal))
        return total_cost(deal);
    slv_deal halves[2];
    slv_halve(arena, deal, halves);
    const double low = slv_dearest_share(arena, &halves[0]);
    return fmax(low, slv_dearest_share(arena, &halves[1]));
}
