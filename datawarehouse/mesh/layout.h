/* A level's blocks, their owners, and where this rank's blocks lie in its arrays.
 *
 * A block is a box of patches that is stored in one piece, with ghosts around it. A whole grid has
 * one block for each share and device, and those are computed when they are asked for. A refined
 * level finds them in a directory. A layout never changes; a level gets a new one. */
#ifndef SLV_DATAWAREHOUSE_MESH_LAYOUT_H
#define SLV_DATAWAREHOUSE_MESH_LAYOUT_H

#include "datawarehouse/mesh/array.h"
#include "datawarehouse/mesh/deal.h"
#include "datawarehouse/mesh/shares.h"
#include "runtime/runtime.h"

/* On a whole grid each block has an array, and on a refined level they all have one. */
enum {
    SLV_MAX_ARRAYS = 2
};

typedef struct slv_layout slv_layout;
typedef struct slv_directory slv_directory;

typedef struct slv_block {
    const slv_layout *layout;
    slv_box patches;
    slv_box cells;
    int rank;
    int number;      /* orders the level's blocks, alike on all ranks */
    slv_space space; /* where tasks run that can run anywhere */

    /* Only this rank's blocks have these. */
    int index; /* in layout->own */
    int array;
    slv_placing placing;
    slv_placing patch_placing; /* of a per-patch variable */
} slv_block;

typedef SLV_LIST(slv_block) slv_blocks;
typedef SLV_LIST(const slv_block *) slv_block_list;

struct slv_layout {
    slv_arena arena;
    const slv_grid *grid;
    int64_t cell_count; /* on all the ranks */
    int ghosts[3];
    int borrowers; /* each of which frees it too */

    slv_blocks own;
    int array_count;
    slv_blocks in_array[SLV_MAX_ARRAYS];
    int64_t elements[SLV_MAX_ARRAYS]; /* of one component */
    int64_t patch_elements[SLV_MAX_ARRAYS];

    /* Of a whole grid. */
    slv_division division;
    slv_box share;        /* this rank's patches */
    slv_box second_share; /* empty unless shares are paired */
    double cpu_part;      /* of each share, the rest being the GPU's */

    /* Of a refined level. */
    slv_patch_set patches; /* tidy */
    slv_directory *directory;
};

/* The layout that a whole grid's wishes call for, and that of some patches of a refined level.
 * `costs` is sorted, and a patch that it lacks costs the mean. NULL is a recorded failure. */
slv_layout *slv_layout_of_grid(const slv_grid *grid, slv_division division);
slv_layout *slv_layout_of_patches(const slv_grid *grid, const int ghosts[3], slv_patch_set patches,
                                  slv_dealt_patches costs);
void slv_layout_free(slv_layout *layout);

/* Whether a whole grid's layout is the one that its wishes call for. */
bool slv_layout_is_as_wished(const slv_layout *layout);

/* Whether this rank's arrays have one shape in both. */
bool slv_same_arrays(const slv_layout *one, const slv_layout *other);

/* The shape of one array of a variable, without memory. */
slv_array slv_array_for(const slv_layout *layout, int array, slv_type type, int components,
                        bool per_patch);

/* One block of such an array, as an array that owns nothing. */
slv_array slv_block_in(const slv_array *array, const slv_block *block, bool per_patch);

/* Places a box at the end of an array that has `*used` elements. */
slv_placing slv_pack_box(slv_box box, int64_t *used);

static inline bool slv_is_own(const slv_block *block)
{
    return block->rank == block->layout->grid->rt->rank;
}

/* A block, and the shift across periodic walls that brings some points to it. */
typedef struct slv_contact {
    const slv_block *block;
    int shift[3];
} slv_contact;

typedef SLV_LIST(slv_contact) slv_contacts;

/* The blocks that may own any of these points, in an order that is the same on every rank. */
slv_contacts slv_blocks_at(slv_arena *arena, const slv_layout *layout, unsigned stagger,
                           slv_box points);

/* Those that matter to this rank when `reader` needs the points. It leaves out others' blocks if
 * the reader is another rank's too, and they say nothing of who owns the rest. */
slv_contacts slv_blocks_for(slv_arena *arena, const slv_layout *layout, unsigned stagger,
                            slv_box points, const slv_block *reader);

/* A box of the block's, where the points see it. */
static inline slv_box slv_seen_through(const slv_contact *contact, slv_box box)
{
    const int *shift = contact->shift;
    return slv_box_shift(box, (int[3]){-shift[0], -shift[1], -shift[2]});
}

#endif
