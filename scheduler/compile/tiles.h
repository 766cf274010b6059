/* Cuts a block's work into tiles for the CPU workers. */
#ifndef SLV_SCHEDULER_COMPILE_TILES_H
#define SLV_SCHEDULER_COMPILE_TILES_H

#include "datawarehouse/store.h"
#include "scheduler/compile/compiler.h"

/* Each worker is at home in one slab of a block, whatever the task, so that data stays in its
 * cache from one task to the next. The outer slabs extend into the ghosts. */
slv_box slv_slab_of(const slv_compiler *c, const slv_block *block, int worker);
int slv_home_of(const slv_compiler *c, const slv_block *block, slv_box cells);

/* Tiles of cells. A sweep keeps `live_bytes` per point of a plane in use. */
slv_boxes slv_tile_cells(slv_compiler *c, const slv_block *block, slv_box cells, size_t live_bytes);

/* Tiles of whole patches. */
slv_boxes slv_tile_patches(slv_compiler *c, const slv_block *block, slv_box patches);

#endif
