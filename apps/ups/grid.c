#include "ups/grid.h"

#include <math.h>
#include <string.h>

#include "ups/values.h"

#define AXIS_NAMES "xyz"

/* How far from whole a count of cells may be, since a spacing such as 0.1 is not exact. */
#define SPACING_TOLERANCE 1e-6

static void read_extent(const ups_node *box, slv_grid_desc *grid)
{
    ups_reals(ups_required(box, "lower"), UPS_ANY_SIGN, grid->lower);
    const ups_node *upper = ups_required(box, "upper");
    ups_reals(upper, UPS_ANY_SIGN, grid->upper);
    for (int axis = 0; axis < 3; axis++) {
        const double length = grid->upper[axis] - grid->lower[axis];
        if (length <= 0 || !isfinite(length))
            ups_refuse_value(upper, "must exceed <lower> along %c, by a finite length",
                             AXIS_NAMES[axis]);
    }
}

static void count_cells(const ups_node *spacing, slv_grid_desc *grid, double widths[3])
{
    ups_reals(spacing, UPS_POSITIVE, widths);
    for (int axis = 0; axis < 3 && widths[axis] > 0; axis++) {
        const double cells = (grid->upper[axis] - grid->lower[axis]) / widths[axis];
        if (cells > SLV_MAX_CELLS_PER_AXIS)
            ups_refuse_value(spacing, "makes %g cells along %c, and the limit is %d", cells,
                             AXIS_NAMES[axis], SLV_MAX_CELLS_PER_AXIS);
        else if (round(cells) < 1 || fabs(cells - round(cells)) > SPACING_TOLERANCE)
            ups_refuse_value(spacing, "does not divide the box: it makes %.10g cells along %c",
                             cells, AXIS_NAMES[axis]);
        else
            grid->cells[axis] = (int)round(cells);
    }
}

static void read_cells(const ups_node *level, const ups_node *box, ups_problem *problem)
{
    const ups_node *resolution = ups_optional(box, "resolution");
    const ups_node *spacing = ups_optional(level, "spacing");
    ups_exclusive(resolution, spacing);
    if (resolution)
        ups_integers(resolution, 1, SLV_MAX_CELLS_PER_AXIS, problem->grid.cells);
    else if (spacing)
        count_cells(spacing, &problem->grid, problem->spacing);
    else
        ups_refuse(box, "has no resolution, and <Level> has no spacing");
    ups_place(resolution ? resolution : spacing, problem->grid_place);
}

static void read_patches(const ups_node *box, ups_problem *problem)
{
    slv_grid_desc *grid = &problem->grid;
    const ups_node *patches = ups_optional(box, "patches");
    const ups_node *automatic = ups_optional(box, "autoPatch");
    ups_exclusive(patches, automatic);
    problem->patches_per_rank = (int)ups_integer(automatic, 1, SLV_MAX_CELLS_PER_AXIS);
    ups_integers(patches, 1, SLV_MAX_CELLS_PER_AXIS, grid->patches);
    for (int axis = 0; axis < 3; axis++)
        if (grid->patches[axis] > grid->cells[axis])
            ups_refuse_value(patches, "has more patches along %c than the %d cells",
                             AXIS_NAMES[axis], grid->cells[axis]);
}

void ups_read_level(const ups_node *level, ups_problem *problem)
{
    const ups_node *box = ups_required(level, "Box");
    read_extent(box, &problem->grid);
    read_cells(level, box, problem);
    read_patches(box, problem);

    int periodic[3];
    ups_integers(ups_optional(level, "periodic"), 0, 1, periodic);
    for (int axis = 0; axis < 3; axis++)
        problem->grid.periodic[axis] = periodic[axis];

    int extra_cells[3]; /* checked only: the runtime finds the ghosts from the tasks */
    ups_integers(ups_optional(box, "extraCells"), 0, SLV_MAX_GHOSTS, extra_cells);
}

static double read_wall_value(const ups_node *face)
{
    const ups_node *condition = ups_required(face, "BCType");
    const ups_node *label = ups_required(condition, "label");
    if (label && strcmp(label->text, "Phi") != 0)
        ups_refuse_value(label, "must be \"Phi\"");
    const ups_node *kind = ups_required(condition, "var");
    if (kind && strcmp(kind->text, "Dirichlet") != 0)
        ups_refuse_value(kind, "is not supported; walls must be \"Dirichlet\"");
    return ups_real(ups_required(condition, "value"), UPS_ANY_SIGN);
}

/* SLV_EVERY_WALL if it is refused. */
static int read_side(const ups_node *face)
{
    const ups_node *name = ups_required(face, "side");
    for (int side = 0; name && side < SLV_EVERY_WALL; side++)
        if (strcmp(name->text, slv_side_name(side)) == 0)
            return side;
    ups_refuse_value(name, "must be x-, x+, y-, y+, z- or z+");
    return SLV_EVERY_WALL;
}

void ups_find_faces(const ups_node *conditions, const ups_node *faces[SLV_EVERY_WALL])
{
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        faces[side] = NULL;
    for (const ups_node *face = NULL; (face = ups_next(conditions, "Face", face));) {
        const int side = read_side(face);
        if (side == SLV_EVERY_WALL)
            return;
        if (faces[side])
            ups_refuse(face, "for the wall %s appears twice; the first is at %s:%ld",
                       slv_side_name(side), faces[side]->file, faces[side]->line);
        faces[side] = face;
    }
}

void ups_read_walls(const ups_node *grid, ups_problem *problem)
{
    const ups_node *conditions = ups_optional(grid, "BoundaryConditions");
    const ups_node *faces[SLV_EVERY_WALL];
    ups_find_faces(conditions, faces);
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        problem->wall_values[side] = read_wall_value(faces[side]);
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        if (!faces[side] && !problem->grid.periodic[side / 2])
            ups_refuse(conditions ? conditions : grid, "has no <Face> for the wall %s",
                       slv_side_name(side));
}
