/* The finite volumes along one axis of one level. Lengths are in cells of the finest grid.
 *
 * Each unknown has a volume, and face i lies between unknowns i - 1 and i. A coarser level joins
 * volumes 2i and 2i + 1. So all the volumes of a level are alike but the first and the last.
 */
#ifndef SLV_SOLVERS_AXIS_H
#define SLV_SOLVERS_AXIS_H

#include "solvers/choose.h"

/* What an axis is on the finest grid. One that the grid lacks is a periodic axis of one cell. */
typedef struct slv_extent {
    int cells;
    bool nodes;
    bool periodic;
    bool dirichlet[2]; /* at the low and the high wall; otherwise Neumann */
    double robin[2];   /* the coefficient of such a wall, which to the geometry is Neumann */
    double spacing;
} slv_extent;

/* A quantity at the first of some indices, at those between, and at the last. */
typedef struct slv_ends {
    double first, inner, last;
} slv_ends;

typedef struct slv_axis {
    int first, last; /* the unknowns */
    slv_ends width;

    /* One over the distance across a face, or 0 if nothing flows through it. */
    double low_wall, high_wall;
    slv_ends between; /* for faces first + 1 to last */
} slv_axis;

typedef struct slv_axes {
    slv_axis x, y, z;
} slv_axes;

/* The level whose volumes are `step` cells wide. */
slv_axis slv_axis_at(const slv_extent *extent, int64_t step);

/* Takes values and not a pointer, so that the choice stays in registers and vectorises. */
SLV_FUNCTION double slv_within(slv_ends ends, int first, int last, int i)
{
    return slv_choose(i == first, ends.first, slv_choose(i == last, ends.last, ends.inner));
}

/* The same, and 0 at any other index. */
SLV_FUNCTION double slv_at_index(slv_ends ends, int first, int last, int i)
{
    return slv_choose((i >= first) & (i <= last), slv_within(ends, first, last, i), 0);
}

SLV_FUNCTION double slv_width(slv_axis axis, int i)
{
    return slv_at_index(axis.width, axis.first, axis.last, i);
}

SLV_FUNCTION double slv_coupling(slv_axis axis, int face)
{
    const double inside = slv_at_index(axis.between, axis.first + 1, axis.last, face);
    return slv_choose(face == axis.first, axis.low_wall,
                      slv_choose(face == axis.last + 1, axis.high_wall, inside));
}

#endif
