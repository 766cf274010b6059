#include "datawarehouse/mesh/family.h"

#include "runtime/runtime.h"

#include <selvedge/detail/sweep.h>
#include <stdlib.h>

/* Sweeping this many cells takes about as long as an exchange between two ranks. */
enum {
    GATHERED_ON_CPU = 1 << 13,
    GATHERED_ON_GPU = 1 << 19
};

const slv_grid *slv_root_of(const slv_grid *grid)
{
    while (grid->parent)
        grid = grid->parent;
    return grid;
}

slv_box slv_cells_from_root(const slv_grid *grid, slv_box cells)
{
    if (!grid->parent)
        return cells;
    cells = slv_cells_from_root(grid->parent, cells);
    for (int axis = 0; axis < 3; axis++) {
        const int finer = slv_finer_by(grid, grid->parent, axis);
        cells.lo[axis] = slv_scale_border(cells.lo[axis], finer);
        cells.hi[axis] = slv_scale_border(cells.hi[axis], finer);
    }
    return cells;
}

slv_box slv_root_cells_over(const slv_grid *grid, slv_box cells)
{
    for (; grid->parent; grid = grid->parent) {
        for (int axis = 0; axis < 3; axis++) {
            const int finer = slv_finer_by(grid->parent, grid, axis);
            cells.lo[axis] = slv_anchor(cells.lo[axis], finer);
            cells.hi[axis] =
                slv_min(slv_scale_border(cells.hi[axis], finer), grid->parent->info.cells[axis]);
        }
    }
    return cells;
}

const char *slv_why_unrelated(const slv_grid *a, const slv_grid *b)
{
    if (slv_root_of(a) != slv_root_of(b))
        return "they are not related through slv_grid_create_coarser and slv_grid_create_finer";
    for (int axis = 0; axis < 3; axis++) {
        const int finer = slv_finer_by(b, a, axis);
        if (abs(finer) > SLV_MOST_FINER)
            return "their ratio is above 4";
        const int fine = (finer > 0 ? b : a)->info.cells[axis];
        if (slv_scale_border(fine, -abs(finer)) != (finer > 0 ? a : b)->info.cells[axis])
            return "their numbers of cells do not match their ratio";
    }
    return NULL;
}

int slv_overhang(const slv_grid *reader, const slv_grid *grid, int axis)
{
    const int finer = slv_finer_by(grid, reader, axis);
    const slv_grid *fine = finer > 0 ? grid : reader;
    const int ratio = 1 << abs(finer);
    const bool one_block = fine->rt->ranks == 1 && fine->rt->options.device != SLV_DEVICE_HYBRID;
    const bool cuts_line_up = one_block || fine->info.patches[axis] == 1 ||
                              (fine->patch_cells[axis] && fine->patch_cells[axis] % ratio == 0);
    if (finer > 0)
        return cuts_line_up && fine->info.cells[axis] % ratio == 0 ? 0 : ratio - 1;
    return finer < 0 && !cuts_line_up;
}

/* Patches keep their borders, so that shares can. Where some would vanish, each cell is a patch. */
static void inherit_patches(slv_grid *grid, int axis)
{
    const slv_grid *parent = grid->parent;
    const int finer = slv_finer_by(grid, parent, axis);
    const int count = parent->info.patches[axis];
    const int cells = grid->info.cells[axis];
    const int narrowest = parent->narrowest_patch[axis];
    if (count == 1 || (finer < 0 && narrowest >> -finer == 0)) {
        grid->narrowest_patch[axis] = grid->patch_cells[axis] = count == 1 ? cells : 1;
        grid->info.patches[axis] = count == 1 ? 1 : cells;
        return;
    }
    const int scaled = finer < 0 ? narrowest >> -finer : narrowest << finer;
    const bool even = parent->patch_cells[axis] && scaled == slv_scale_border(narrowest, finer);
    const int last_start = slv_scale_border(slv_patch_start(parent, axis, count - 1), finer);
    grid->narrowest_patch[axis] = scaled;
    grid->patch_cells[axis] = even ? scaled : 0;
    grid->info.patches[axis] = count - (last_start == cells);
}

static slv_grid *derive(slv_grid *parent, const int ratio[3], int sign, const char *function)
{
    if (!parent || slv_failure(parent->rt) || !slv_given(parent->rt, ratio, function, "ratio"))
        return NULL;
    slv_runtime *rt = parent->rt;
    slv_grid_desc desc = slv_desc_like(parent);
    int finer[3] = {0};
    for (int axis = 0; axis < parent->info.dimensions; axis++) {
        const int cells = parent->info.cells[axis];
        if (ratio[axis] < 0 || ratio[axis] == 3 || ratio[axis] > 4)
            slv_fail(rt, SLV_BAD_INPUT, "%s: the ratio along %c is %d; it takes 1, 2 or 4",
                     function, "xyz"[axis], ratio[axis]);
        else if (sign > 0 && (int64_t)cells * ratio[axis] > SLV_MAX_CELLS_PER_AXIS)
            slv_fail(rt, SLV_BAD_INPUT, "%s: %d times %d cells along %c are more than %d", function,
                     ratio[axis], cells, "xyz"[axis], SLV_MAX_CELLS_PER_AXIS);
        if (slv_failure(rt))
            return NULL;
        finer[axis] = sign * (ratio[axis] / 2);
        desc.cells[axis] = slv_scale_border(cells, finer[axis]);
    }
    slv_grid *grid = slv_grid_create(rt, &desc);
    if (!grid)
        return NULL;
    grid->parent = parent;
    grid->next_relative = parent->next_relative;
    parent->next_relative = grid;
    grid->gathered_cells = sign > 0     ? parent->gathered_cells
                           : rt->device ? GATHERED_ON_GPU
                                        : GATHERED_ON_CPU;
    for (int axis = 0; axis < 3; axis++) {
        grid->fineness[axis] = parent->fineness[axis] + finer[axis];
        inherit_patches(grid, axis);
    }
    grid->info.patch_count = slv_box_volume(slv_all_patches(grid));
    return grid;
}

slv_grid *slv_grid_create_coarser(slv_grid *grid, const int ratio[3])
{
    return derive(grid, ratio, -1, "slv_grid_create_coarser");
}

slv_grid *slv_grid_create_finer(slv_grid *grid, const int ratio[3])
{
    return derive(grid, ratio, 1, "slv_grid_create_finer");
}
