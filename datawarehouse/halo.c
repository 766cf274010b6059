#include "datawarehouse/halo.h"

#include "runtime/geometry/family.h"
#include "runtime/runtime.h"

slv_stencil slv_stencil_of(const slv_use *read, const slv_grid *grid, unsigned stagger,
                           slv_region region)
{
    slv_stencil stencil = {.region = slv_region_points(grid, stagger, region), .stagger = stagger};
    for (int axis = 0; axis < grid->info.dimensions; axis++) {
        /* A face lies between cells -1 and 0, and a cell between faces 0 and 1. */
        const int lean = slv_staggered(stagger, axis) - slv_staggered(read->var->stagger, axis);
        const int further = lean ? slv_max(read->ghosts[axis] - 1, 0) : read->ghosts[axis];
        stencil.near.below[axis] = lean > 0;
        stencil.near.above[axis] = lean < 0;
        stencil.finer[axis] = slv_finer_by(read->var->grid, grid, axis);
        if (stencil.finer[axis] > 0 && !slv_staggered(stagger, axis))
            stencil.near.above[axis] += (1 << stencil.finer[axis]) - 1;
        stencil.far.below[axis] = stencil.near.below[axis] + further;
        stencil.far.above[axis] = stencil.near.above[axis] + further;
    }
    if (read->corners)
        stencil.near = stencil.far;
    return stencil;
}

void slv_ask_for_ghosts(const slv_use *read, const slv_grid *grid, unsigned stagger)
{
    const slv_var *var = read->var;
    int *wanted = var->grid->store->wanted_ghosts;
    for (int axis = 0; axis < grid->info.dimensions; axis++) {
        const int reach = slv_max(read->ghosts[axis], slv_staggered(var->stagger | stagger, axis));
        wanted[axis] = slv_max(wanted[axis], reach + slv_overhang(grid, var->grid, axis));
    }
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
        box.lo[axis] = slv_anchor(box.lo[axis], stencil->finer[axis]) - reach->below[axis];
        box.hi[axis] = slv_anchor(box.hi[axis] - 1, stencil->finer[axis]) + 1 + reach->above[axis];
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

slv_box slv_window_of(const slv_var *var, const slv_grid *reader, slv_stencils stencils,
                      slv_box cells)
{
    slv_box box = {0};
    SLV_FOR_EACH (stencil, stencils)
        box = slv_box_around(box, slv_stencil_bounds(reader, stencil, cells));
    const slv_box all = slv_var_box(var);
    for (int axis = 0; axis < 3 && !slv_box_empty(box); axis++) {
        if (!slv_has_walls(var->grid, axis))
            continue;
        const int on_wall = slv_staggered(var->stagger, axis);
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

slv_halo_parts slv_halo_parts_of(slv_arena *arena, const slv_var *var, slv_boxes ghosts,
                                 slv_box source_cells)
{
    slv_halo_parts parts = {0};
    const int *period = var->grid->info.cells;
    const slv_box source = slv_points_of(var->grid, var->stagger, source_cells);
    SLV_FOR_EACH (box, ghosts) {
        const slv_box images = slv_images_under(var->grid, *box);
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

static void add_holders(slv_arena *arena, slv_ranks *ranks, const slv_grid *grid, slv_box cells)
{
    const slv_box patches =
        slv_patches_under(grid, slv_box_intersect(cells, slv_all_points(grid, 0)));
    const slv_shares found = slv_shares_holding(arena, grid, grid->rt->ranks, patches);
    SLV_FOR_EACH (share, found) {
        bool known = share->rank == grid->rt->rank;
        SLV_FOR_EACH (rank, *ranks)
            known = known || *rank == share->rank;
        if (!known)
            SLV_APPEND(arena, *ranks, share->rank);
    }
}

void slv_add_neighbours(slv_arena *arena, slv_ranks *ranks, const slv_grid *reader,
                        const slv_grid *grid, const int width[3])
{
    if (grid->rt->ranks == 1)
        return;
    const int *period = grid->info.cells;
    /* Mirror images, and the points on a high wall, lie up to a coarse cell further out. */
    int reach[3];
    for (int axis = 0; axis < 3; axis++)
        reach[axis] =
            width[axis] + (reader != grid) * (1 << slv_max(slv_finer_by(grid, reader, axis), 0));

    const slv_box reading = slv_cells_of(reader, reader->store->share);
    if (!slv_box_empty(reading)) {
        const slv_box read = slv_box_grow(slv_cells_over(grid, reader, reading), reach);
        const slv_box images = slv_images_under(grid, read);
        SLV_FOR_BOX (images, x, y, z)
            add_holders(
                arena, ranks, grid,
                slv_box_shift(read, (int[3]){-x * period[0], -y * period[1], -z * period[2]}));
    }
    /* On one grid, those who read from this rank are those that it reads from. */
    const slv_box held = slv_cells_of(grid, grid->store->share);
    if (reader == grid || slv_box_empty(held))
        return;
    const slv_box images = slv_images_under(
        grid, slv_box_grow(slv_cells_over(grid, reader, slv_all_points(reader, 0)), reach));
    SLV_FOR_BOX (images, x, y, z) {
        const slv_box image =
            slv_box_shift(held, (int[3]){x * period[0], y * period[1], z * period[2]});
        add_holders(arena, ranks, reader, slv_cells_over(reader, grid, slv_box_grow(image, reach)));
    }
}
