/* Plans the transfers between two levels, and from a level's old layout to its new one. */
#ifndef SLV_DATAWAREHOUSE_MESH_COARSE_FINE_H
#define SLV_DATAWAREHOUSE_MESH_COARSE_FINE_H

#include "datawarehouse/mesh/transfer.h"

/* To the coarse points under the fine ones. */
slv_transfer *slv_restriction(slv_arena *arena, const slv_layout *fine, const slv_layout *coarse,
                              unsigned stagger);

/* Where a level ends along one axis, the fluxes of a variable: faces for one on cells, and edges
 * for one on faces. The fine blocks keep a flux register for them, at the coarse resolution. */
typedef struct slv_interface {
    slv_transfer *from_fine;
    slv_transfer *from_coarse;
    slv_transfer *to_outside[2]; /* the coarse points beyond the level's low and high sides */
    int64_t points;

    /* On cells, for limiting the correction. */
    slv_transfer *from_outside; /* to the register's places */
    slv_transfer *to_inside[2]; /* a pair's scale is the number of such faces of its coarse cells */
} slv_interface;

/* `stagger` is the variable's. The inside is so many fine cells deep, within one coarse cell. */
slv_interface slv_interface_of(slv_arena *arena, const slv_layout *fine, const slv_layout *coarse,
                               unsigned stagger, int axis, int depth);

/* From the faces at which a level ends on one side, to the cells beside them: its own, or else
 * those of the coarser level. */
slv_transfer *slv_faces_to_cells(slv_arena *arena, const slv_layout *fine, const slv_layout *target,
                                 slv_side side);

/* Fills a new layout from the old one, and the rest from the coarser level. Either may be NULL. */
typedef struct slv_refill {
    slv_transfer *from_old;
    slv_transfer *from_coarser;
} slv_refill;

slv_refill slv_refill_of(slv_arena *arena, const slv_layout *layout, const slv_layout *old,
                         const slv_layout *coarser, unsigned stagger);

/* The same for values of patches. A new patch copies the coarser one under its first cell. */
slv_refill slv_refill_of_patches(slv_arena *arena, const slv_layout *layout, const slv_layout *old,
                                 const slv_layout *coarser);

#endif
