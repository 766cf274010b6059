/* Grids that were made from one another by coarsening and refining. */
#ifndef SLV_DATAWAREHOUSE_MESH_FAMILY_H
#define SLV_DATAWAREHOUSE_MESH_FAMILY_H

#include "datawarehouse/mesh/grid.h"

/* As a power of two. */
enum {
    SLV_MOST_FINER = 2
};

/* Where a border between cells lies on a grid that is 2^finer times finer. On a coarser one, a cell
 * goes with the first of the cells under it. */
static inline int slv_scale_border(int border, int finer)
{
    return finer >= 0 ? border << finer : (border + (1 << -finer) - 1) >> -finer;
}

/* How many times `grid` is finer than `than` along an axis, as a power of two. */
static inline int slv_finer_by(const slv_grid *grid, const slv_grid *than, int axis)
{
    return grid->fineness[axis] - than->fineness[axis];
}

const slv_grid *slv_root_of(const slv_grid *grid);

/* The grid's cells that go with some cells of its root. */
slv_box slv_cells_from_root(const slv_grid *grid, slv_box cells);

/* The root's cells that overlap some of the grid's. */
slv_box slv_root_cells_over(const slv_grid *grid, slv_box cells);

/* The cells of `to` that overlap some of `from`. Both boxes may jut out of the domain. */
static inline slv_box slv_cells_over(const slv_grid *to, const slv_grid *from, slv_box cells)
{
    for (int axis = 0; axis < 3; axis++) {
        const int finer = slv_finer_by(to, from, axis);
        const int ratio = 1 << slv_max(finer, 0);
        const int coarser = slv_max(-finer, 0);
        cells.lo[axis] = cells.lo[axis] * ratio >> coarser;
        cells.hi[axis] = (cells.hi[axis] * ratio + (1 << coarser) - 1) >> coarser;
    }
    return cells;
}

/* Why tasks on one of these cannot read the other, or NULL if they can. */
const char *slv_why_unrelated(const slv_grid *a, const slv_grid *b);

/* How many points of `grid` a block of `reader` may jut out over its counterpart there. */
int slv_overhang(const slv_grid *reader, const slv_grid *grid, int axis);

#endif
