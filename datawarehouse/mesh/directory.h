/* Finds the blocks of a refined level, in the tree of cuts that deals it out to the ranks.
 *
 * A branch is cut, and a share is merged into blocks, only when it is first searched. So a rank
 * works out its own blocks and its neighbours', and not the job's. Threads may search side by side.
 * What is worked out goes into the layout's arena, but a lack of memory jumps as `arena` would. */
#ifndef SLV_DATAWAREHOUSE_MESH_DIRECTORY_H
#define SLV_DATAWAREHOUSE_MESH_DIRECTORY_H

#include "datawarehouse/mesh/layout.h"

/* Gives a layout the directory of its patches, and its own blocks. */
void slv_begin_directory(slv_layout *layout, slv_dealt_patches costs);

/* Adds a contact with this shift for each block that has any of the patches. */
void slv_search_directory(slv_arena *arena, const slv_layout *layout, slv_box patches,
                          const int shift[3], slv_contacts *found);

/* The blocks of all the ranks, in order, and their cells. */
typedef struct slv_all_blocks {
    slv_block_list blocks;
    slv_box *cells;
} slv_all_blocks;

/* None after a recorded failure. */
slv_all_blocks slv_all_blocks_of(const slv_layout *layout);

#endif
