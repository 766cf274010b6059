#include "datawarehouse/mesh/directory.h"

#include <pthread.h>

typedef struct branch {
    slv_deal deal;
    atomic_bool is_open; /* it has its halves, or else its blocks */
    struct branch *halves;

    /* Of one share. */
    slv_blocks blocks;
    slv_row_index rows; /* each run's holder is its block */
    int between;        /* a mask: along y and z, no block starts where any of these bits is set */
} branch;

struct slv_directory {
    slv_layout *layout;
    pthread_mutex_t lock; /* for opening a branch, and so for the layout's arena */
    branch root;
    slv_all_blocks all; /* once they have been asked for */
};

static void cut(slv_layout *layout, branch *it)
{
    slv_deal deals[2];
    slv_halve(&layout->arena, &it->deal, deals);
    it->halves = SLV_NEW(&layout->arena, branch, 2);
    for (int n = 0; n < 2; n++)
        it->halves[n].deal = deals[n];
}

static void merge(slv_layout *layout, branch *it)
{
    const slv_grid *grid = layout->grid;
    const slv_merged merged = slv_merge_patches(&layout->arena, it->deal.patches);
    const slv_boxes boxes = merged.boxes;
    it->blocks = (slv_blocks){SLV_NEW_UNSET(&layout->arena, slv_block, boxes.count), boxes.count};
    for (int n = 0; n < boxes.count; n++)
        it->blocks.items[n] = (slv_block){layout,
                                          boxes.items[n],
                                          slv_cells_of(grid, boxes.items[n]),
                                          it->deal.first_rank,
                                          .number = it->deal.earlier + n,
                                          .space = grid->rt->device ? SLV_GPU : SLV_HOST};
    it->rows = merged.rows;
    int starts = 1 << 30;
    SLV_FOR_EACH (box, boxes)
        starts |= box->lo[1] | box->lo[2];
    it->between = (starts & -starts) - 1;
}

/* Returns its halves, or else NULL, and then it has its blocks. */
static branch *open_branch(slv_layout *layout, branch *it)
{
    if (!atomic_load(&it->is_open)) {
        (slv_is_one_share(&it->deal) ? merge : cut)(layout, it);
        atomic_store(&it->is_open, true);
    }
    return it->halves;
}

void slv_begin_directory(slv_layout *layout, slv_dealt_patches costs)
{
    const slv_runtime *rt = layout->grid->rt;
    layout->directory = SLV_NEW(&layout->arena, slv_directory, 1);
    layout->directory->layout = layout;
    layout->directory->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    branch *it = &layout->directory->root;
    it->deal = slv_deal_of(&layout->arena, layout->patches, costs, rt->ranks);
    while (open_branch(layout, it))
        it = &it->halves[rt->rank >= it->halves[1].deal.first_rank];
    if (it->deal.first_rank == rt->rank)
        layout->own = it->blocks;
}

typedef struct search {
    slv_arena *arena;
    slv_layout *layout;
    const int *shift;
    slv_contacts *found;
} search;

typedef struct opening {
    slv_layout *layout;
    branch *branch;
} opening;

static void open_in_arena(void *context)
{
    const opening *it = context;
    open_branch(it->layout, it->branch);
}

static void open_under_lock(const search *it, branch *in)
{
    pthread_mutex_lock(&it->layout->directory->lock);
    const bool fits = slv_arena_try(&it->layout->arena, open_in_arena, &(opening){it->layout, in});
    pthread_mutex_unlock(&it->layout->directory->lock);
    if (!fits)
        longjmp(*it->arena->escape, 1);
}

static void search_row(const search *it, const branch *share, const slv_box *patches, int j, int k)
{
    const slv_patch_set row = *slv_row_in(share->rows, j, k);
    for (int n = slv_first_run_from(row, patches->lo[0]);
         n < row.count && row.items[n].lo < patches->hi[0]; n++) {
        const slv_block *block = &share->blocks.items[row.items[n].holder];
        /* Each counts in the first row that it is met in. */
        if (j == slv_max(block->patches.lo[1], patches->lo[1]) &&
            k == slv_max(block->patches.lo[2], patches->lo[2]))
            SLV_APPEND(it->arena, *it->found,
                       (slv_contact){block, {it->shift[0], it->shift[1], it->shift[2]}});
    }
}

static void search_branch(const search *it, branch *in, const slv_box *patches)
{
    const slv_box common = slv_box_intersect(*patches, in->deal.bounds);
    if (slv_box_empty(common))
        return;
    if (!atomic_load(&in->is_open))
        open_under_lock(it, in);
    if (in->halves) {
        search_branch(it, &in->halves[0], patches);
        search_branch(it, &in->halves[1], patches);
        return;
    }
    for (int k = common.lo[2]; k < common.hi[2]; k = (k | in->between) + 1)
        for (int j = common.lo[1]; j < common.hi[1]; j = (j | in->between) + 1)
            search_row(it, in, patches, j, k);
}

void slv_search_directory(slv_arena *arena, const slv_layout *layout, slv_box patches,
                          const int shift[3], slv_contacts *found)
{
    slv_directory *directory = layout->directory;
    search_branch(&(search){arena, directory->layout, shift, found}, &directory->root, &patches);
}

static void add_blocks(slv_layout *layout, branch *in, slv_block_list *blocks)
{
    for (int n = 0; n < 2 && open_branch(layout, in); n++)
        add_blocks(layout, &in->halves[n], blocks);
    SLV_FOR_EACH (block, in->blocks)
        SLV_APPEND(&layout->arena, *blocks, block);
}

static void list_all(void *context)
{
    slv_directory *directory = context;
    slv_all_blocks all = {0};
    add_blocks(directory->layout, &directory->root, &all.blocks);
    all.cells = SLV_NEW(&directory->layout->arena, slv_box, all.blocks.count);
    for (int n = 0; n < all.blocks.count; n++)
        all.cells[n] = all.blocks.items[n]->cells;
    directory->all = all;
}

slv_all_blocks slv_all_blocks_of(const slv_layout *layout)
{
    slv_directory *directory = layout->directory;
    if (!directory->all.cells)
        slv_work_in(layout->grid->rt, &directory->layout->arena, list_all, directory,
                    "for the blocks of level %d", layout->grid->depth);
    return directory->all;
}
