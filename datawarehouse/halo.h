/* Which ghosts a read needs, and whose points they are. Sender and receiver both work this out from
 * the declarations, and get the same lists in the same order. */
#ifndef SLV_DATAWAREHOUSE_HALO_H
#define SLV_DATAWAREHOUSE_HALO_H

#include "datawarehouse/variable.h"
#include "runtime/geometry/layout.h"

#include <selvedge/detail/sweep.h>

/* How far below and above its own index a point reads, along each axis. */
typedef struct slv_reach {
    int below[3];
    int above[3];
} slv_reach;

/* It has no padding, so that two can be compared as bytes. */
typedef struct slv_stencil {
    slv_box region;   /* the points that read, on the whole grid */
    unsigned stagger; /* theirs */
    slv_reach far;    /* along one axis at a time */
    slv_reach near;   /* along the other axes meanwhile */
    int finer[3];     /* the variable's grid than theirs, as a power of two; see slv_anchor */
} slv_stencil;

typedef SLV_LIST(slv_stencil) slv_stencils;

/* Ghosts, in the reader's indices, whose values are at ghosts + to_source. */
typedef struct slv_halo_part {
    slv_box ghosts;
    int to_source[3];
} slv_halo_part;

typedef SLV_LIST(slv_halo_part) slv_halo_parts;

/* For the points of a region of `grid`, which may be a relative of the variable's. */
slv_stencil slv_stencil_of(const slv_use *read, const slv_grid *grid, unsigned stagger,
                           slv_region region);

/* Has the variable's grid make room for a read, when its store is next refitted. */
void slv_ask_for_ghosts(const slv_use *read, const slv_grid *grid, unsigned stagger);

/* The farther of its two reaches along an axis. */
int slv_stencil_width(const slv_stencil *stencil, int axis);

/* A box around all that is read for these cells of the reader's grid. */
slv_box slv_stencil_bounds(const slv_grid *grid, const slv_stencil *stencil, slv_box cells);

/* What is read for these cells by reaching along one axis. */
slv_box slv_stencil_arm(const slv_grid *grid, const slv_stencil *stencil, int axis, slv_box cells);

/* Exactly the points that are read for these cells and are not theirs. */
slv_boxes slv_ghosts_of(slv_arena *arena, const slv_var *var, slv_stencils stencils, slv_box cells);

/* One box with all that is read for these cells of another grid, and the mirror images of what lies
 * beyond a wall. */
slv_box slv_window_of(const slv_var *var, const slv_grid *reader, slv_stencils stencils,
                      slv_box cells);

/* The ghosts whose values belong to `source_cells`, also across periodic walls. */
slv_halo_parts slv_halo_parts_of(slv_arena *arena, const slv_var *var, slv_boxes ghosts,
                                 slv_box source_cells);

typedef SLV_LIST(int) slv_ranks;

/* Adds the other ranks that this one may trade with, if tasks on `reader` read `width` points
 * around their anchors on `grid`. */
void slv_add_neighbours(slv_arena *arena, slv_ranks *ranks, const slv_grid *reader,
                        const slv_grid *grid, const int width[3]);

#endif
