/* Plans the transfers that fill the ghosts of a level's blocks, or their windows on another grid.
 */
#ifndef SLV_DATAWAREHOUSE_MESH_HALO_H
#define SLV_DATAWAREHOUSE_MESH_HALO_H

#include "datawarehouse/mesh/stencil.h"
#include "datawarehouse/mesh/transfer.h"

/* All the ghosts of a site, of which some lie beyond a wall. */
typedef struct slv_ghosts_at_wall {
    slv_site site;
    slv_boxes ghosts;
} slv_ghosts_at_wall;

typedef struct slv_halo {
    slv_transfer *from_owners;
    SLV_LIST(slv_ghosts_at_wall) at_walls;

    /* The ghosts that a refined level lacks are its border. The coarser level interpolates those
     * into a buffer ahead of time. */
    slv_transfer *to_border;
    slv_transfer *from_border;
    int64_t border_points;
} slv_halo;

typedef struct slv_halo_desc {
    const slv_layout *layout;
    unsigned stagger;
    slv_stencils stencils;
    slv_boxes unwanted;        /* ghosts that need no filling after all */
    const slv_layout *coarser; /* without it, the border is left out */
} slv_halo_desc;

slv_halo slv_halo_of(slv_arena *arena, const slv_halo_desc *desc);

/* For the blocks of `reader`, which is on a relative of the grid. `windows` has a site for each of
 * this rank's. */
slv_halo slv_halo_of_windows(slv_arena *arena, const slv_halo_desc *desc, const slv_layout *reader,
                             const slv_site *windows);

#endif
