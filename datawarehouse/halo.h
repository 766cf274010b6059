/* Which ghosts a read needs, and whose points they are. Sender and receiver both work this out from
 * the declarations, and get the same lists in the same order. */
#ifndef SLV_DATAWAREHOUSE_HALO_H
#define SLV_DATAWAREHOUSE_HALO_H

#include "datawarehouse/variable.h"
#include "runtime/geometry/layout.h"

#include <selvedge/detail/sweep.h>

/* It has no padding, so that two can be compared as bytes. */
typedef struct slv_stencil {
    slv_box region;   /* the points that read, on the whole grid */
    unsigned stagger; /* theirs */
    slv_reach far;    /* along one axis at a time */
    slv_reach near;   /* along the other axes meanwhile */
} slv_stencil;

typedef SLV_LIST(slv_stencil) slv_stencils;

/* Ghosts, in the reader's indices, whose values are at ghosts + to_source. */
typedef struct slv_halo_part {
    slv_box ghosts;
    int to_source[3];
} slv_halo_part;

typedef SLV_LIST(slv_halo_part) slv_halo_parts;

slv_stencil slv_stencil_of(const slv_use *read, unsigned stagger, slv_region region);

/* The farther of its two reaches along an axis. */
int slv_stencil_width(const slv_stencil *stencil, int axis);

/* A box around all that is read for these cells. */
slv_box slv_stencil_bounds(const slv_grid *grid, const slv_stencil *stencil, slv_box cells);

/* What is read for these cells by reaching along one axis. */
slv_box slv_stencil_arm(const slv_grid *grid, const slv_stencil *stencil, int axis, slv_box cells);

/* Exactly the points that are read for these cells and are not theirs. */
slv_boxes slv_ghosts_of(slv_arena *arena, const slv_var *var, slv_stencils stencils, slv_box cells);

/* The ghosts whose values belong to `source_cells`, also across periodic walls. */
slv_halo_parts slv_halo_parts_of(slv_arena *arena, const slv_var *var, slv_boxes ghosts,
                                 slv_box source_cells);

/* The other ranks whose shares lie within `width` points of this rank's. */
slv_shares slv_neighbours_of(slv_arena *arena, const slv_store *store, const int width[3]);

#endif
