/* What a read reaches, from the points that make it. */
#ifndef SLV_DATAWAREHOUSE_MESH_STENCIL_H
#define SLV_DATAWAREHOUSE_MESH_STENCIL_H

#include "datawarehouse/mesh/grid.h"

#include <selvedge/detail/sweep.h>

typedef struct slv_reach {
    int below[3];
    int above[3];
} slv_reach;

/* It has no padding, so that two can be compared as bytes. */
typedef struct slv_stencil {
    slv_box region;   /* the points that read, on the whole grid; a refined level ignores it */
    unsigned stagger; /* theirs */
    slv_reach far;    /* along one axis at a time */
    slv_reach near;   /* along the other axes meanwhile */
    int finer[3];     /* the variable's grid than theirs, as a power of two; see slv_anchor */
    slv_reach margin; /* of a fused task: how far beyond some cells the points that read lie */
} slv_stencil;

typedef SLV_LIST(slv_stencil) slv_stencils;

/* The farther of its two reaches along an axis. */
static inline int slv_stencil_width(const slv_stencil *stencil, int axis)
{
    return slv_max(stencil->far.below[axis] + stencil->margin.below[axis],
                   stencil->far.above[axis] + stencil->margin.above[axis]);
}

/* The farthest of any. */
int slv_width_of_stencils(slv_stencils stencils, int axis);

/* Whether they reach, in a variable of this stagger, beyond the points around a block's cells. */
bool slv_reaches_border(slv_stencils stencils, unsigned stagger);

bool slv_has_stencil(slv_stencils stencils, const slv_stencil *stencil);

/* A box around all that is read for these points. */
slv_box slv_reach_from(const slv_stencil *stencil, slv_box points);

/* The same for the points of these cells of the reader's grid. */
slv_box slv_stencil_bounds(const slv_grid *grid, const slv_stencil *stencil, slv_box cells);

/* What is read for these cells by reaching along one axis. */
slv_box slv_stencil_arm(const slv_grid *grid, const slv_stencil *stencil, int axis, slv_box cells);

/* Exactly the points of a stagger that are read for these cells and are not theirs. */
slv_boxes slv_ghosts_of(slv_arena *arena, const slv_grid *grid, unsigned stagger,
                        slv_stencils stencils, slv_box cells);

/* One box with all that these cells of `reader` read on another grid, and the mirror images of what
 * lies beyond a wall. */
slv_box slv_window_of(const slv_grid *grid, unsigned stagger, const slv_grid *reader,
                      slv_stencils stencils, slv_box cells);

#endif
