#include "datawarehouse/mesh/deal.h"

#include <math.h>
#include <stdlib.h>

/* Along one axis first, and then as rows lie in memory. */
static int compare_along(const void *one, const void *other, void *first_axis)
{
    const int *a = ((const slv_dealt_patch *)one)->at;
    const int *b = ((const slv_dealt_patch *)other)->at;
    int axis = *(const int *)first_axis;
    for (int next = 2; next >= 0 && a[axis] == b[axis]; next--)
        axis = next;
    return (a[axis] > b[axis]) - (a[axis] < b[axis]);
}

static void sort_along(slv_dealt_patches patches, int axis)
{
    if (patches.count > 1)
        qsort_r(patches.items, (size_t)patches.count, sizeof *patches.items, compare_along, &axis);
}

void slv_sort_dealt(slv_dealt_patches patches)
{
    sort_along(patches, 2);
}

static int compare_in_memory(const void *one, const void *other)
{
    return compare_along(one, other, &(int){2});
}

slv_dealt_patch *slv_find_dealt(slv_dealt_patches patches, int i, int j, int k)
{
    return patches.count == 0
               ? NULL
               : bsearch(&(slv_dealt_patch){.at = {i, j, k}}, patches.items, (size_t)patches.count,
                         sizeof *patches.items, compare_in_memory);
}

/* A cut across the rows shortens them, so x must be twice as long as the others to be cut. */
static int axis_to_cut(slv_dealt_patches patches)
{
    slv_box bounds = {0};
    SLV_FOR_EACH (patch, patches)
        bounds = slv_box_around(bounds, slv_box_at(patch->at[0], patch->at[1], patch->at[2]));
    const int axis = slv_box_length(bounds, 1) > slv_box_length(bounds, 2) ? 1 : 2;
    return slv_box_length(bounds, 0) > 2 * slv_box_length(bounds, axis) ? 0 : axis;
}

/* How many of the first patches come nearest to this part of the cost, or of their number if they
 * cost nothing. */
static int count_up_to(slv_dealt_patches patches, double part)
{
    double left = 0;
    SLV_FOR_EACH (patch, patches)
        left += part * patch->cost;
    if (left == 0)
        return (int)(part * patches.count);
    int count = 0;
    for (; count < patches.count && patches.items[count].cost <= 2 * left; count++)
        left -= patches.items[count].cost;
    return count;
}

static void deal_among(slv_dealt_patches patches, int first_rank, int ranks)
{
    if (ranks == 1 || patches.count <= 1) {
        SLV_FOR_EACH (patch, patches)
            patch->rank = first_rank;
        return;
    }
    sort_along(patches, axis_to_cut(patches));
    const int low_ranks = ranks / 2;
    const int low = count_up_to(patches, (double)low_ranks / ranks);
    deal_among((slv_dealt_patches){patches.items, low}, first_rank, low_ranks);
    deal_among((slv_dealt_patches){patches.items + low, patches.count - low},
               first_rank + low_ranks, ranks - low_ranks);
}

void slv_deal(slv_dealt_patches patches, int ranks)
{
    deal_among(patches, 0, ranks);
}
