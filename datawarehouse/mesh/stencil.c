#include "datawarehouse/mesh/stencil.h"

#include <string.h>

int slv_width_of_stencils(slv_stencils stencils, int axis)
{
    int width = 0;
    SLV_FOR_EACH (stencil, stencils)
        width = slv_max(width, slv_stencil_width(stencil, axis));
    return width;
}

bool slv_reaches_border(slv_stencils stencils, unsigned stagger)
{
    SLV_FOR_EACH (stencil, stencils)
        for (int axis = 0; axis < 3; axis++)
            if (stencil->far.below[axis] > 0 ||
                slv_staggered(stencil->stagger, axis) + stencil->far.above[axis] >
                    slv_staggered(stagger, axis))
                return true;
    return false;
}

bool slv_has_stencil(slv_stencils stencils, const slv_stencil *stencil)
{
    SLV_FOR_EACH (known, stencils)
        if (memcmp(known, stencil, sizeof *stencil) == 0)
            return true;
    return false;
}

/* slv_anchor, also for an index beyond a periodic wall, which may be negative. */
static int anchor_of(int index, int finer)
{
    return finer > 0 ? index * (1 << finer) : index >> -finer;
}

static slv_box reach_from(const slv_stencil *stencil, const slv_reach *reach, slv_box box)
{
    if (slv_box_empty(box))
        return (slv_box){0};
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] = anchor_of(box.lo[axis], stencil->finer[axis]) - reach->below[axis];
        box.hi[axis] = anchor_of(box.hi[axis] - 1, stencil->finer[axis]) + 1 + reach->above[axis];
    }
    return box;
}

slv_box slv_reach_from(const slv_stencil *stencil, slv_box points)
{
    return reach_from(stencil, &stencil->far, points);
}

/* On a refined level, any point just above the cells may be an orphan that reads. */
static slv_box readers_in(const slv_grid *grid, const slv_stencil *stencil, slv_box cells)
{
    slv_box points = grid->depth > 0 ? slv_points_around(stencil->stagger, cells)
                                     : slv_points_of(grid, stencil->stagger, cells);
    for (int axis = 0; axis < 3 && !slv_box_empty(cells); axis++) {
        points.lo[axis] -= stencil->margin.below[axis];
        points.hi[axis] += stencil->margin.above[axis];
    }
    return grid->depth > 0 ? points : slv_box_intersect(points, stencil->region);
}

slv_box slv_stencil_bounds(const slv_grid *grid, const slv_stencil *stencil, slv_box cells)
{
    return slv_reach_from(stencil, readers_in(grid, stencil, cells));
}

slv_box slv_stencil_arm(const slv_grid *grid, const slv_stencil *stencil, int axis, slv_box cells)
{
    slv_reach arm = stencil->near;
    arm.below[axis] = stencil->far.below[axis];
    arm.above[axis] = stencil->far.above[axis];
    return reach_from(stencil, &arm, readers_in(grid, stencil, cells));
}

slv_boxes slv_ghosts_of(slv_arena *arena, const slv_grid *grid, unsigned stagger,
                        slv_stencils stencils, slv_box cells)
{
    slv_boxes ghosts = {0};
    const slv_box own = slv_points_of(grid, stagger, cells);
    SLV_FOR_EACH (stencil, stencils) {
        for (int axis = 0; axis < grid->info.dimensions; axis++) {
            slv_box outside[6];
            const int count =
                slv_box_subtract(slv_stencil_arm(grid, stencil, axis, cells), own, outside);
            for (int n = 0; n < count; n++)
                slv_boxes_add(arena, &ghosts, outside[n]);
        }
    }
    return ghosts;
}

slv_box slv_window_of(const slv_grid *grid, unsigned stagger, const slv_grid *reader,
                      slv_stencils stencils, slv_box cells)
{
    slv_box box = {0};
    SLV_FOR_EACH (stencil, stencils)
        box = slv_box_around(box, slv_stencil_bounds(reader, stencil, cells));
    const slv_box all = slv_all_points(grid, stagger);
    for (int axis = 0; axis < 3 && !slv_box_empty(box); axis++) {
        if (!slv_has_walls(grid, axis))
            continue;
        const int on_wall = slv_staggered(stagger, axis);
        const int end = all.hi[axis];
        const int below = -box.lo[axis];
        const int above = box.hi[axis] - end;
        if (below > 0)
            box.hi[axis] = slv_max(box.hi[axis], slv_min(below + on_wall, end));
        if (above > 0)
            box.lo[axis] = slv_min(box.lo[axis], slv_max(end - above - on_wall, 0));
    }
    return box;
}
