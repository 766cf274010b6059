#include "datawarehouse/mesh/patch_set.h"

#include "runtime/base/sort.h"

#include <string.h>

enum {
    NOBODY = -1
};

void slv_add_patches(slv_arena *arena, slv_patch_set *set, slv_box patches)
{
    for (int k = patches.lo[2]; k < patches.hi[2] && !slv_box_empty(patches); k++)
        for (int j = patches.lo[1]; j < patches.hi[1]; j++)
            SLV_APPEND(arena, *set, (slv_patch_run){patches.lo[0], patches.hi[0], j, k, 0});
}

void slv_add_patches_under(slv_arena *arena, slv_patch_set *set, const slv_grid *grid,
                           slv_box cells)
{
    const slv_box images = slv_images_under(grid, cells);
    SLV_FOR_BOX (images, x, y, z)
        slv_add_patches(arena, set, slv_patches_in_image(grid, cells, x, y, z));
}

static int compare(int a, int b)
{
    return (a > b) - (a < b);
}

static int compare_rows(const slv_patch_run *a, const slv_patch_run *b)
{
    return a->k != b->k ? compare(a->k, b->k) : compare(a->j, b->j);
}

static int bits_in(int value)
{
    return 32 - __builtin_clz((unsigned)value | 1);
}

/* The runs' numbers, by z, y and then x. With qsort this would be a tenth of a regrid. */
static const uint32_t *order_of_runs(slv_arena *arena, slv_patch_set set)
{
    slv_patch_run any = {0};
    SLV_FOR_EACH (run, set)
        any = (slv_patch_run){any.lo | run->lo, .j = any.j | run->j, .k = any.k | run->k};
    const int j_at = bits_in(any.lo);
    const int k_at = j_at + bits_in(any.j); /* a grid has under 2^50 cells, so all three fit */
    uint64_t *keys = SLV_NEW_UNSET(arena, uint64_t, 2 * (size_t)set.count);
    uint32_t *order = SLV_NEW_UNSET(arena, uint32_t, 2 * (size_t)set.count);
    for (int n = 0; n < set.count; n++) {
        const slv_patch_run *run = &set.items[n];
        keys[n] = (uint64_t)run->k << k_at | (uint64_t)run->j << j_at | (uint64_t)run->lo;
        order[n] = (uint32_t)n;
    }
    return slv_radix_sort(keys, order, set.count, k_at + bits_in(any.k));
}

void slv_tidy_patches(slv_arena *arena, slv_patch_set *set)
{
    if (set->count == 0)
        return;
    const uint32_t *order = order_of_runs(arena, *set);
    const slv_patch_run *given = memcpy(SLV_NEW_UNSET(arena, slv_patch_run, set->count), set->items,
                                        (size_t)set->count * sizeof *set->items);
    int kept = 0;
    for (int n = 0; n < set->count; n++) {
        const slv_patch_run *run = &given[order[n]];
        slv_patch_run *last = &set->items[slv_max(kept - 1, 0)];
        if (kept > 0 && compare_rows(last, run) == 0 && run->lo <= last->hi)
            last->hi = slv_max(last->hi, run->hi);
        else
            set->items[kept++] = (slv_patch_run){run->lo, run->hi, run->j, run->k, 0};
    }
    set->count = kept;
}

int64_t slv_count_patches(slv_patch_set set)
{
    int64_t count = 0;
    SLV_FOR_EACH (run, set)
        count += run->hi - run->lo;
    return count;
}

bool slv_same_patches(slv_patch_set tidy, slv_patch_set other)
{
    return tidy.count == other.count &&
           (tidy.count == 0 ||
            memcmp(tidy.items, other.items, (size_t)tidy.count * sizeof *tidy.items) == 0);
}

slv_patch_set slv_runs_in(slv_patch_set set, slv_patch_run row)
{
    int first = 0;
    for (int beyond = set.count; first < beyond;) {
        const int middle = first + (beyond - first) / 2;
        const int order = compare_rows(&set.items[middle], &row);
        if (order < 0 || (order == 0 && set.items[middle].hi <= row.lo))
            first = middle + 1;
        else
            beyond = middle;
    }
    int end = first;
    while (end < set.count && compare_rows(&set.items[end], &row) == 0 &&
           set.items[end].lo < row.hi)
        end++;
    return (slv_patch_set){end > first ? set.items + first : NULL, end - first};
}

bool slv_skip_to_run(slv_patch_set *set, const slv_patch_run *run)
{
    for (; set->count > 0; set->items++, set->count--) {
        const int order = compare_rows(set->items, run);
        if (order > 0 || (order == 0 && set->items->hi >= run->hi))
            return order == 0 && set->items->lo <= run->lo;
    }
    return false;
}

/* The rows of a compact set get their places in order, so that none collide. */
static slv_row_index index_rows(slv_arena *arena, slv_patch_set set)
{
    slv_row_index index = {.bits = 1, .factors = {0x9E3779B1U, 0x7FEB352DU}};
    while (1 << (index.bits - 1) < 2 * set.count)
        index.bits++;
    slv_box bounds = {0};
    SLV_FOR_EACH (run, set)
        bounds = slv_box_around(bounds, slv_box_of_run(*run));
    const uint32_t width = (uint32_t)slv_box_length(bounds, 1) + 1;
    if ((int64_t)width * (slv_box_length(bounds, 2) + 1) <= 1 << index.bits) {
        index.factors[0] = UINT32_C(1) << (32 - index.bits);
        index.factors[1] = width * index.factors[0];
    }
    index.rows = SLV_NEW(arena, slv_patch_set, 1 << index.bits);
    SLV_FOR_EACH (run, set) {
        slv_patch_set *row = slv_row_in(index, run->j, run->k);
        if (row->count++ == 0)
            row->items = run;
    }
    return index;
}

/* Takes the runs of a row of boxes, if the set has each of them whole and nobody holds it. */
static bool take_rows(slv_row_index index, slv_box rows, int holder)
{
    for (int taking = 0; taking < 2; taking++) {
        for (int j = rows.lo[1]; j < rows.hi[1]; j++) {
            const slv_patch_set row = *slv_row_in(index, j, rows.lo[2]);
            const int n = slv_first_run_from(row, rows.lo[0]);
            if (n == row.count || row.items[n].lo != rows.lo[0] || row.items[n].hi != rows.hi[0] ||
                row.items[n].holder != NOBODY)
                return false;
            row.items[n].holder = taking ? holder : NOBODY;
        }
    }
    return true;
}

slv_merged slv_merge_patches(slv_arena *arena, slv_patch_set tidy)
{
    slv_patch_set set = {SLV_NEW_UNSET(arena, slv_patch_run, tidy.count), 0};
    SLV_FOR_EACH (run, tidy)
        set.items[set.count++] = (slv_patch_run){run->lo, run->hi, run->j, run->k, NOBODY};
    const slv_row_index index = index_rows(arena, set);
    slv_boxes merged = {0};
    SLV_FOR_EACH (run, set) {
        if (run->holder != NOBODY)
            continue;
        run->holder = merged.count;
        slv_box box = slv_box_of_run(*run);
        for (int axis = 1; axis < 3; axis++)
            while (take_rows(index, slv_box_beside(box, (slv_side)(2 * axis + 1)), merged.count))
                box.hi[axis]++;
        SLV_APPEND(arena, merged, box);
    }
    return (slv_merged){merged, index};
}
