/* Some of a grid's patches, as runs along x. Its size follows theirs, and not the grid's. */
#ifndef SLV_DATAWAREHOUSE_MESH_PATCH_SET_H
#define SLV_DATAWAREHOUSE_MESH_PATCH_SET_H

#include "datawarehouse/mesh/grid.h"

typedef struct slv_patch_run {
    int lo, hi;
    int j, k;
    int holder; /* for whoever keeps the set */
} slv_patch_run;

typedef SLV_LIST(slv_patch_run) slv_patch_set;

static inline slv_box slv_box_of_run(slv_patch_run run)
{
    return (slv_box){{run.lo, run.j, run.k}, {run.hi, run.j + 1, run.k + 1}};
}

/* These leave the set out of order. The cells may jut out of the domain, or across periodic walls.
 */
void slv_add_patches(slv_arena *arena, slv_patch_set *set, slv_box patches);
void slv_add_patches_under(slv_arena *arena, slv_patch_set *set, const slv_grid *grid,
                           slv_box cells);

/* Sorts the runs by z, y and then x, and joins those that overlap or touch. Equal sets then have
 * equal runs. */
void slv_tidy_patches(slv_arena *arena, slv_patch_set *set);

int64_t slv_count_patches(slv_patch_set set);
bool slv_same_patches(slv_patch_set tidy, slv_patch_set other);

/* The runs of a sorted set that meet one row of patches. */
slv_patch_set slv_runs_in(slv_patch_set set, slv_patch_run row);

/* Drops the runs of a tidy set that end before this one does, and says whether the next holds it.
 */
bool slv_skip_to_run(slv_patch_set *set, const slv_patch_run *run);

/* Finds the rows of a sorted set at once, by hashing. */
typedef struct slv_row_index {
    slv_patch_set *rows;
    int bits; /* it has 2^bits places, of which half or more are empty */
    uint32_t factors[2];
} slv_row_index;

/* The place that has a row's runs, or else an empty one. */
static inline slv_patch_set *slv_row_in(slv_row_index index, int j, int k)
{
    const uint32_t mask = (UINT32_C(1) << index.bits) - 1;
    uint32_t at =
        ((uint32_t)j * index.factors[0] + (uint32_t)k * index.factors[1]) >> (32 - index.bits);
    while (index.rows[at].items && (index.rows[at].items->j != j || index.rows[at].items->k != k))
        at = (at + 1) & mask;
    return &index.rows[at];
}

/* The first of a row's runs that ends after a patch, or the row's count. */
static inline int slv_first_run_from(slv_patch_set row, int patch)
{
    int first = 0;
    for (int beyond = row.count; first < beyond;) {
        const int middle = first + (beyond - first) / 2;
        if (row.items[middle].hi <= patch)
            first = middle + 1;
        else
            beyond = middle;
    }
    return first;
}

/* Boxes that cover a tidy set exactly, and are as long as can be along x, then y, then z. */
typedef struct slv_merged {
    slv_boxes boxes;
    slv_row_index rows; /* each run's holder is the number of its box */
} slv_merged;

slv_merged slv_merge_patches(slv_arena *arena, slv_patch_set tidy);

#endif
