/* A grid's patches and points. Nothing is stored per patch.
 *
 * A stagger has a bit for each axis on which points lie between cells. Point i belongs to the owner
 * of cell i, and the points on a high wall to the owner of the last cell.
 */
#ifndef SLV_DATAWAREHOUSE_MESH_GRID_H
#define SLV_DATAWAREHOUSE_MESH_GRID_H

#include "runtime/base/box.h"

#include <selvedge/grid.h>
#include <selvedge/task.h>
#include <selvedge/variable.h>

/* What the declarations so far ask of a whole grid's layout. */
typedef struct slv_wishes {
    int ghosts[3];
    int deep_ghosts[3]; /* for skewed and fused tiles; may differ between the ranks */
    double cpu_part;    /* of each share, for --device hybrid; alike on all ranks */
    bool undivided;     /* a share must be on one device */
} slv_wishes;

struct slv_grid {
    slv_runtime *rt;
    slv_grid *next;
    slv_grid_info info;
    slv_box all_cells;
    int patch_cells[3];     /* 0 where patches differ in size, the last aside */
    int narrowest_patch[3]; /* the last aside */

    slv_var *vars;             /* the newest first */
    void *names;               /* theirs, as a tree for tsearch */
    struct slv_layout *layout; /* NULL before the first variable */
    slv_wishes wishes;

    struct slv_known_cut *known_cuts; /* a cache of shares.c; only the main thread uses it */
    struct slv_cut *room_for_cuts;
    const struct slv_cut *cuts; /* of a root whose shares have been balanced: see shares.h */
    slv_grid *next_relative;    /* from the root, these lead through its family */

    /* While costs are measured, by slv_patch_number: the nanoseconds of calls on each patch. */
    _Atomic int64_t *patch_times;

    /* Of a grid that was made from another: see family.h. */
    const slv_grid *parent;
    int fineness[3];        /* it is 2^fineness times finer than its root */
    int64_t gathered_cells; /* ranks that have at most so many cells together leave them to one */

    /* Of each level of an adapted grid: see refinement/hierarchy.h. */
    struct slv_hierarchy *hierarchy;
    int depth; /* the level's number */

    struct slv_metric *metric; /* NULL if all cells are alike, and on a finer level */
};

int slv_uneven_patch_start(const slv_grid *grid, int axis, int patch);

static inline int slv_patch_start(const slv_grid *grid, int axis, int patch)
{
    if (patch == grid->info.patches[axis])
        return grid->info.cells[axis];
    if (grid->patch_cells[axis])
        return patch * grid->patch_cells[axis];
    return slv_uneven_patch_start(grid, axis, patch);
}

int slv_uneven_patch_holding(const slv_grid *grid, int axis, int cell);

static inline int slv_patch_holding(const slv_grid *grid, int axis, int cell)
{
    return grid->patch_cells[axis] ? cell / grid->patch_cells[axis]
                                   : slv_uneven_patch_holding(grid, axis, cell);
}

static inline int64_t slv_patch_number(const slv_grid *grid, int i, int j, int k)
{
    return i + grid->info.patches[0] * (j + (int64_t)grid->info.patches[1] * k);
}

static inline bool slv_has_walls(const slv_grid *grid, int axis)
{
    return axis < grid->info.dimensions && !grid->info.periodic[axis];
}

/* With these, a kernel that steps along an axis that the grid lacks stays where it is. */
static inline slv_strides slv_strides_on(const slv_grid *grid, slv_strides strides)
{
    strides.row *= grid->info.dimensions > 1;
    strides.plane *= grid->info.dimensions > 2;
    return strides;
}

static inline bool slv_staggered(unsigned stagger, int axis)
{
    return (stagger >> axis & 1) != 0;
}

/* Of a stagger on faces; -1 on cells. */
static inline int slv_face_axis(unsigned stagger)
{
    return stagger ? __builtin_ctz(stagger) : -1;
}

static inline slv_box slv_points_of(const slv_grid *grid, unsigned stagger, slv_box cells)
{
    for (int axis = 0; stagger && axis < 3; axis++)
        if (slv_staggered(stagger, axis) && !grid->info.periodic[axis] &&
            cells.hi[axis] == grid->info.cells[axis] && cells.lo[axis] < cells.hi[axis])
            cells.hi[axis]++;
    return cells;
}

/* With those on all their sides. */
static inline slv_box slv_points_around(unsigned stagger, slv_box cells)
{
    for (int axis = 0; axis < 3; axis++)
        cells.hi[axis] += slv_staggered(stagger, axis);
    return cells;
}

/* For another grid with the same domain and cells, and the default patches. */
slv_grid_desc slv_desc_like(const slv_grid *grid);

slv_box slv_all_patches(const slv_grid *grid);
slv_box slv_all_points(const slv_grid *grid, unsigned stagger);
slv_box slv_cells_of(const slv_grid *grid, slv_box patches);

/* The cells that own some points of the domain, and the patches that hold some cells. */
slv_box slv_cells_under(const slv_grid *grid, slv_box points);
slv_box slv_patches_under(const slv_grid *grid, slv_box cells);

/* The points that are not beyond a wall. */
static inline slv_box slv_inside_walls(const slv_grid *grid, unsigned stagger, slv_box points)
{
    for (int axis = 0; axis < 3; axis++) {
        if (!grid->info.periodic[axis]) {
            points.lo[axis] = slv_max(points.lo[axis], 0);
            points.hi[axis] =
                slv_min(points.hi[axis], grid->info.cells[axis] + slv_staggered(stagger, axis));
        }
    }
    return points;
}

static inline int slv_divide_down(int dividend, int divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

/* Which repetitions of the domain a box touches; (0, 0, 0) is the domain itself. */
static inline slv_box slv_images_under(const slv_grid *grid, slv_box box)
{
    slv_box images = {{0, 0, 0}, {1, 1, 1}};
    for (int axis = 0; axis < 3; axis++) {
        if (grid->info.periodic[axis]) {
            images.lo[axis] = slv_divide_down(box.lo[axis], grid->info.cells[axis]);
            images.hi[axis] = slv_divide_down(box.hi[axis] - 1, grid->info.cells[axis]) + 1;
        }
    }
    return images;
}

/* The patches that hold the cells which lie in one of those. */
static inline slv_box slv_patches_in_image(const slv_grid *grid, slv_box cells, int x, int y, int z)
{
    const int image[3] = {x, y, z};
    for (int axis = 0; axis < 3; axis++) {
        const int period = grid->info.cells[axis];
        const int lo = slv_max(cells.lo[axis] - image[axis] * period, 0);
        const int hi = slv_min(cells.hi[axis] - image[axis] * period, period);
        if (hi <= lo)
            return (slv_box){0};
        cells.lo[axis] = slv_patch_holding(grid, axis, lo);
        cells.hi[axis] = slv_patch_holding(grid, axis, hi - 1) + 1;
    }
    return cells;
}

unsigned slv_stagger_of(const slv_grid *grid, slv_centering centering);
slv_geometry slv_geometry_of(const slv_grid *grid, unsigned stagger);
slv_box slv_region_points(const slv_grid *grid, unsigned stagger, slv_region region);

#endif
