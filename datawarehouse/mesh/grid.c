#include "datawarehouse/mesh/grid.h"

#include "datawarehouse/mesh/family.h"
#include "runtime/runtime.h"

#include <math.h>
#include <selvedge/detail/sweep.h>

/* Leaves room to count points, ghosts and bytes in 64 bits. */
#define MAX_CELLS 1e15

static slv_status resolve_patches(slv_grid *grid, const slv_grid_desc *desc, int axis)
{
    static const int default_patch[] = {4096, 64, 16};
    const int cells = grid->info.cells[axis];
    const int size = desc->patch[axis];
    const int count = desc->patches[axis];
    if (size < 0 || count < 0 || (size && count))
        return slv_fail(grid->rt, SLV_BAD_INPUT,
                        "grid: along %c, give one positive number of cells per patch or of "
                        "patches, not %d and %d",
                        "xyz"[axis], size, count);
    if (count > cells)
        return slv_fail(grid->rt, SLV_BAD_INPUT, "grid: %d patches along %c, but only %d cells",
                        count, "xyz"[axis], cells);
    if (!count)
        grid->patch_cells[axis] = size ? size : default_patch[grid->info.dimensions - 1];
    else if (cells % count == 0)
        grid->patch_cells[axis] = cells / count;
    grid->narrowest_patch[axis] = count ? cells / count : grid->patch_cells[axis];
    grid->info.patches[axis] = count ? count : (cells - 1) / grid->patch_cells[axis] + 1;
    return SLV_OK;
}

static slv_status resolve_extent(slv_grid *grid, const slv_grid_desc *desc, int axis)
{
    slv_grid_info *info = &grid->info;
    bool given = false;
    for (int other = 0; other < 3; other++)
        given = given || desc->lower[other] != 0 || desc->upper[other] != 0;
    const bool unit =
        !given || (axis >= info->dimensions && desc->upper[axis] == desc->lower[axis]);
    info->lower[axis] = desc->lower[axis];
    info->upper[axis] = unit ? desc->lower[axis] + 1 : desc->upper[axis];
    info->spacing[axis] = (info->upper[axis] - info->lower[axis]) / info->cells[axis];
    if (!isfinite(info->spacing[axis]) || info->spacing[axis] <= 0)
        return slv_fail(grid->rt, SLV_BAD_INPUT, "grid: along %c, upper %g must be above lower %g",
                        "xyz"[axis], info -> upper[axis], info -> lower[axis]);
    return SLV_OK;
}

static slv_status resolve(slv_grid *grid, const slv_grid_desc *desc)
{
    slv_grid_info *info = &grid->info;
    const int *cells = desc->cells;
    info->dimensions = cells[2] ? 3 : cells[1] ? 2 : 1;
    double total = 1;
    for (int axis = 0; axis < 3; axis++) {
        info->cells[axis] = axis < info->dimensions ? cells[axis] : 1;
        info->periodic[axis] = axis < info->dimensions && desc->periodic[axis];
        if (info->cells[axis] < 1 || info->cells[axis] > SLV_MAX_CELLS_PER_AXIS)
            return slv_fail(grid->rt, SLV_BAD_INPUT, "grid: %d cells along %c; it takes 1 to %d",
                            cells[axis], "xyz"[axis], SLV_MAX_CELLS_PER_AXIS);
        if (resolve_patches(grid, desc, axis) || resolve_extent(grid, desc, axis))
            return SLV_BAD_INPUT;
        total *= info->cells[axis];
    }
    if (total > MAX_CELLS)
        return slv_fail(grid->rt, SLV_NO_MEMORY,
                        "grid: %d x %d x %d cells need %s of memory for each variable",
                        info->cells[0], info->cells[1], info->cells[2],
                        slv_bytes_text(total * sizeof(double)).text);
    grid->all_cells = slv_all_points(grid, 0);
    info->levels = 1;
    info->cell_count = slv_box_volume(grid->all_cells);
    info->patch_count = slv_box_volume(slv_all_patches(grid));
    return SLV_OK;
}

slv_grid *slv_grid_create(slv_runtime *rt, const slv_grid_desc *desc)
{
    if (slv_failure(rt) || !slv_given(rt, desc, "slv_grid_create", "descriptor"))
        return NULL;
    slv_grid *grid = slv_adopt(rt, sizeof *grid, NULL);
    if (!grid)
        return NULL;
    grid->rt = rt;
    grid->next = rt->grids;
    rt->grids = grid;
    return resolve(grid, desc) ? NULL : grid;
}

slv_grid_info slv_grid_describe(const slv_grid *grid)
{
    return grid ? grid->info : (slv_grid_info){0};
}

slv_grid_desc slv_desc_like(const slv_grid *grid)
{
    slv_grid_desc desc = {0};
    for (int axis = 0; axis < 3; axis++) {
        desc.cells[axis] = axis < grid->info.dimensions ? grid->info.cells[axis] : 0;
        desc.periodic[axis] = grid->info.periodic[axis];
        desc.lower[axis] = grid->info.lower[axis];
        desc.upper[axis] = grid->info.upper[axis];
    }
    return desc;
}

slv_box slv_all_patches(const slv_grid *grid)
{
    const int *patches = grid->info.patches;
    return (slv_box){{0, 0, 0}, {patches[0], patches[1], patches[2]}};
}

slv_box slv_all_points(const slv_grid *grid, unsigned stagger)
{
    const int *cells = grid->info.cells;
    return slv_points_of(grid, stagger, (slv_box){{0, 0, 0}, {cells[0], cells[1], cells[2]}});
}

slv_box slv_cells_of(const slv_grid *grid, slv_box patches)
{
    for (int axis = 0; axis < 3; axis++) {
        patches.lo[axis] = slv_patch_start(grid, axis, patches.lo[axis]);
        patches.hi[axis] = slv_patch_start(grid, axis, patches.hi[axis]);
    }
    return patches;
}

slv_box slv_cells_under(const slv_grid *grid, slv_box points)
{
    if (slv_box_empty(points))
        return (slv_box){0};
    for (int axis = 0; axis < 3; axis++) {
        points.lo[axis] = slv_min(points.lo[axis], grid->info.cells[axis] - 1);
        points.hi[axis] = slv_min(points.hi[axis], grid->info.cells[axis]);
    }
    return points;
}

int slv_uneven_patch_start(const slv_grid *grid, int axis, int patch)
{
    if (grid->parent)
        return slv_scale_border(slv_patch_start(grid->parent, axis, patch),
                                slv_finer_by(grid, grid->parent, axis));
    return (int)((int64_t)grid->info.cells[axis] * patch / grid->info.patches[axis]);
}

int slv_uneven_patch_holding(const slv_grid *grid, int axis, int cell)
{
    if (grid->parent)
        return slv_patch_holding(grid->parent, axis,
                                 slv_anchor(cell, slv_finer_by(grid->parent, grid, axis)));
    return (int)((((int64_t)cell + 1) * grid->info.patches[axis] - 1) / grid->info.cells[axis]);
}

slv_box slv_patches_under(const slv_grid *grid, slv_box cells)
{
    if (slv_box_empty(cells))
        return (slv_box){0};
    for (int axis = 0; axis < 3; axis++) {
        cells.lo[axis] = slv_patch_holding(grid, axis, cells.lo[axis]);
        cells.hi[axis] = slv_patch_holding(grid, axis, cells.hi[axis] - 1) + 1;
    }
    return cells;
}

unsigned slv_stagger_of(const slv_grid *grid, slv_centering centering)
{
    static const unsigned staggers[SLV_PER_PATCH + 1] = {
        [SLV_NODE] = 7,   [SLV_FACE_X] = 1, [SLV_FACE_Y] = 2, [SLV_FACE_Z] = 4,
        [SLV_EDGE_X] = 6, [SLV_EDGE_Y] = 5, [SLV_EDGE_Z] = 3};
    return staggers[centering] & ((1U << grid->info.dimensions) - 1);
}

slv_geometry slv_geometry_of(const slv_grid *grid, unsigned stagger)
{
    slv_geometry geometry;
    for (int axis = 0; axis < 3; axis++) {
        geometry.lower[axis] = grid->info.lower[axis];
        geometry.spacing[axis] = grid->info.spacing[axis];
        geometry.shift[axis] = slv_staggered(stagger, axis) ? 0 : 0.5;
        geometry.per_spacing[axis] = 1 / grid->info.spacing[axis];
        geometry.cells[axis] = grid->info.cells[axis];
    }
    return geometry;
}

slv_box slv_region_points(const slv_grid *grid, unsigned stagger, slv_region region)
{
    const slv_box all = slv_all_points(grid, stagger);
    slv_box box = all;
    for (int axis = 0; axis < grid->info.dimensions; axis++) {
        const int layers = slv_min(region.layers[axis], all.hi[axis]);
        if (region.kind == SLV_INTERIOR && slv_has_walls(grid, axis)) {
            box.lo[axis] += layers;
            box.hi[axis] -= layers;
        } else if (region.kind == SLV_AT_WALL && (int)region.side / 2 == axis) {
            box.lo[axis] = region.side % 2 ? all.hi[axis] - layers : 0;
            box.hi[axis] = box.lo[axis] + layers;
        } else if (region.kind == SLV_IN_BOX) {
            box.lo[axis] = region.box.lo[axis];
            box.hi[axis] = region.box.hi[axis];
        }
    }
    box = slv_box_intersect(box, all);
    return slv_box_empty(box) ? (slv_box){0} : box;
}

const char *slv_side_name(slv_side side)
{
    static const char *const names[] = {"x-", "x+", "y-", "y+", "z-", "z+"};
    return (unsigned)side < SLV_EVERY_WALL ? names[side] : "all";
}

slv_region slv_interior(int layers)
{
    return (slv_region){.kind = SLV_INTERIOR, .layers = {layers, layers, layers}};
}

slv_region slv_at_wall(slv_side side, int layers)
{
    return (slv_region){.kind = SLV_AT_WALL, .layers = {layers, layers, layers}, .side = side};
}

slv_region slv_in_box(slv_box box)
{
    return (slv_region){.kind = SLV_IN_BOX, .box = box};
}
