/* This rank's part of a grid. Its patches are merged into blocks, and a variable is one array per
 * block: a patch is only a window on that, and needs no halo against its neighbours in the block.
 */
#ifndef SLV_DATAWAREHOUSE_STORE_H
#define SLV_DATAWAREHOUSE_STORE_H

#include "datawarehouse/array.h"
#include "runtime/geometry/grid.h"

/* One for the GPU and one for the CPU. */
enum {
    SLV_MAX_BLOCKS = 2
};

/* A cache line of doubles on the GPU. */
enum {
    SLV_LONGEST_LINE = 16
};

typedef struct slv_block {
    slv_box patches;
    slv_box cells;
    slv_space space; /* where tasks run that can run anywhere */
} slv_block;

typedef struct slv_store {
    slv_grid *grid;
    slv_var *vars;
    slv_box share; /* this rank's patches */

    slv_block blocks[SLV_MAX_BLOCKS];
    int block_count;
    int ghosts[3];
    int64_t elements; /* of a refined level, whose one block stands for all of a mosaic's bricks */

    /* What slv_store_refit is to arrange. */
    int wanted_ghosts[3]; /* by the declarations, so alike on all ranks */
    int skewing_ghosts[3];
    double wanted_cpu_part; /* with a GPU: the part of the share that the CPU takes */
    bool undivided;         /* one device takes all: its particles may be anywhere in the share */
} slv_store;

typedef struct slv_field {
    slv_array arrays[SLV_MAX_BLOCKS];
} slv_field;

/* NULL is a recorded failure. */
slv_store *slv_store_of(slv_grid *grid);

/* What the store would be with other patches. */
slv_store slv_store_with_share(const slv_store *store, slv_box share);

/* Moves the variables to the blocks and ghost depth now wanted, if those differ. */
void slv_store_refit(slv_store *store);

/* Moves a variable to new arrays, whose ghosts are all 0. */
void slv_forget_ghosts(slv_var *var);

/* An array of doubles for some cells, as any variable on them would be laid out. */
slv_array slv_shape_around(const slv_grid *grid, slv_box cells, const int ghosts[3]);

/* The arrays, without memory, that hold a variable on the present blocks. */
slv_field slv_field_for(const slv_var *var);
slv_field slv_field_in(const slv_store *store, const slv_var *var); /* or on another store's */
void slv_field_free(slv_runtime *rt, slv_field *field);

/* The variable's points that a block owns. */
slv_box slv_own_points(const slv_var *var, const slv_block *block);
slv_box slv_points_in_patches(const slv_var *var, slv_box patches);

#endif
