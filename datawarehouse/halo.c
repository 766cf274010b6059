#include "datawarehouse/halo.h"

#include "runtime/runtime.h"

slv_stencil slv_stencil_of(const slv_use *read, unsigned stagger, slv_region region)
{
    const slv_grid *grid = read->var->grid;
    slv_stencil stencil = {.region = slv_region_points(grid, stagger, region), .stagger = stagger};
    for (int axis = 0; axis < grid->info.dimensions; axis++) {
        /* A face lies between cells -1 and 0, and a cell between faces 0 and 1. */
        const int lean = slv_staggered(stagger, axis) - slv_staggered(read->var->stagger, axis);
        const int further = lean ? slv_max(read->ghosts[axis] - 1, 0) : read->ghosts[axis];
        stencil.near.below[axis] = lean > 0;
        stencil.near.above[axis] = lean < 0;
        stencil.far.below[axis] = stencil.near.below[axis] + further;
        stencil.far.above[axis] = stencil.near.above[axis] + further;
    }
    if (read->corners)
        stencil.near = stencil.far;
    return stencil;
}

int slv_stencil_width(const slv_stencil *stencil, int axis)
{
    return slv_max(stencil->far.below[axis], stencil->far.above[axis]);
}

static slv_box read_for(const slv_grid *grid, const slv_stencil *stencil, const slv_reach *reach,
                        slv_box cells)
{
    slv_box box = slv_box_intersect(slv_points_of(grid, stencil->stagger, cells), stencil->region);
    if (slv_box_empty(box))
        return (slv_box){0};
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] -= reach->below[axis];
        box.hi[axis] += reach->above[axis];
    }
    return box;
}

slv_box slv_stencil_bounds(const slv_grid *grid, const slv_stencil *stencil, slv_box cells)
{
    return read_for(grid, stencil, &stencil->far, cells);
}

slv_box slv_stencil_arm(const slv_grid *grid, const slv_stencil *stencil, int axis, slv_box cells)
{
    slv_reach arm = stencil->near;
    arm.below[axis] = stencil->far.below[axis];
    arm.above[axis] = stencil->far.above[axis];
    return read_for(grid, stencil, &arm, cells);
}

slv_boxes slv_ghosts_of(slv_arena *arena, const slv_var *var, slv_stencils stencils, slv_box cells)
{
    slv_boxes ghosts = {0};
    const slv_box own = slv_points_of(var->grid, var->stagger, cells);
    SLV_FOR_EACH (stencil, stencils) {
        for (int axis = 0; axis < var->grid->info.dimensions; axis++) {
            slv_box outside[6];
            const int count =
                slv_box_subtract(slv_stencil_arm(var->grid, stencil, axis, cells), own, outside);
            for (int n = 0; n < count; n++)
                slv_boxes_add(arena, &ghosts, outside[n]);
        }
    }
    return ghosts;
}

static int divide_down(int dividend, int divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

/* Which repetitions of the domain a box touches; (0, 0, 0) is the domain itself. */
static slv_box images_under(const slv_grid *grid, slv_box box)
{
    slv_box images = {{0, 0, 0}, {1, 1, 1}};
    for (int axis = 0; axis < 3; axis++) {
        if (grid->info.periodic[axis]) {
            images.lo[axis] = divide_down(box.lo[axis], grid->info.cells[axis]);
            images.hi[axis] = divide_down(box.hi[axis] - 1, grid->info.cells[axis]) + 1;
        }
    }
    return images;
}

slv_halo_parts slv_halo_parts_of(slv_arena *arena, const slv_var *var, slv_boxes ghosts,
                                 slv_box source_cells)
{
    slv_halo_parts parts = {0};
    const int *period = var->grid->info.cells;
    const slv_box source = slv_points_of(var->grid, var->stagger, source_cells);
    SLV_FOR_EACH (box, ghosts) {
        const slv_box images = images_under(var->grid, *box);
        SLV_FOR_BOX (images, x, y, z) {
            const int out[3] = {x * period[0], y * period[1], z * period[2]};
            const slv_halo_part part = {slv_box_intersect(*box, slv_box_shift(source, out)),
                                        {-out[0], -out[1], -out[2]}};
            if (!slv_box_empty(part.ghosts))
                SLV_APPEND(arena, parts, part);
        }
    }
    return parts;
}

static bool has_rank(slv_shares shares, int rank)
{
    SLV_FOR_EACH (share, shares)
        if (share->rank == rank)
            return true;
    return false;
}

slv_shares slv_neighbours_of(slv_arena *arena, const slv_store *store, const int width[3])
{
    slv_shares neighbours = {0};
    const slv_grid *grid = store->grid;
    if (slv_box_empty(store->share) || grid->rt->ranks == 1)
        return neighbours;
    slv_box around = slv_cells_of(grid, store->share);
    for (int axis = 0; axis < 3; axis++) {
        around.lo[axis] -= width[axis];
        around.hi[axis] += width[axis];
    }
    const int *period = grid->info.cells;
    const slv_box images = images_under(grid, around);
    SLV_FOR_BOX (images, x, y, z) {
        const int back[3] = {-x * period[0], -y * period[1], -z * period[2]};
        const slv_box cells =
            slv_box_intersect(slv_box_shift(around, back), slv_all_points(grid, 0));
        const slv_shares found =
            slv_shares_holding(arena, grid, grid->rt->ranks, slv_patches_under(grid, cells));
        SLV_FOR_EACH (share, found)
            if (share->rank != grid->rt->rank && !has_rank(neighbours, share->rank))
                SLV_APPEND(arena, neighbours, *share);
    }
    return neighbours;
}
