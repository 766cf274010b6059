/* Makes random grids, levels and variables. */
#include "property/generator.h"

/* Wide rows are aligned and have a core beside their rim; large grids get several tiles. */
typedef enum grid_size {
    SMALL,
    WIDE,
    LARGE,
    TO_REFINE
} grid_size;

static void generate_grid(generator *g, grid_size size, int multiple)
{
    static const int most_cells[][3][3] = {
        [SMALL] = {{40}, {14, 14}, {7, 7, 7}},
        [WIDE] = {{160}, {80, 6}, {70, 3, 3}},
        [LARGE] = {{9000}, {110, 70}, {44, 14, 14}},
        [TO_REFINE] = {{48}, {14, 12}, {7, 6, 5}},
    };
    scenario *s = g->s;
    dice *d = &g->dice;
    s->dimensions = roll(d, 1, 3);
    s->cells[0][1] = s->cells[0][2] = 1;
    for (int axis = 0; axis < s->dimensions; axis++) {
        const int most = most_cells[size][s->dimensions - 1][axis];
        const bool any = size == SMALL || (size == TO_REFINE && one_in(d, 8));
        const int cells = s->cells[0][axis] = s->grid.cells[axis] =
            (roll(d, any ? 1 : most / 2, most) + multiple - 1) / multiple * multiple;
        const int patches = roll(d, 1, smaller(cells, s->dimensions == 3 ? 4 : 8));
        if (one_in(d, 2))
            s->grid.patches[axis] = patches;
        else
            s->grid.patch[axis] = cells / patches + roll(d, 0, 1);
        s->grid.periodic[axis] = one_in(d, 3);
        s->grid.lower[axis] = roll(d, -2, 0);
        /* Flux corrections are exact only with a spacing that is a power of two. */
        s->grid.upper[axis] =
            g->conserves ? s->grid.lower[axis] + cells * STEP_LENGTH : roll(d, 1, 3);
    }
}

static void scale_mesh(scenario *s, int mesh, int from, int times, int over)
{
    for (int axis = 0; axis < 3; axis++)
        s->cells[mesh][axis] = axis < s->dimensions ? s->cells[from][axis] * times / over : 1;
}

static void generate_places(generator *g)
{
    const scenario *s = g->s;
    dice *d = &g->dice;
    refinement_plan *plan = &g->s->refinement;
    const int finest = plan->desc.levels - 1;
    plan->spot_count = one_in(d, 6) ? 0 : roll(d, 1, s->dimensions == 3 ? 1 : MOST_SPOTS);
    plan->desc.region_count = plan->spot_count == 0 || one_in(d, 5);
    plan->region.level = plan->spot_count == 0 ? finest : roll(d, 1, finest);
    for (int axis = 0; axis < s->dimensions; axis++) {
        const double tenth = (s->grid.upper[axis] - s->grid.lower[axis]) / 10;
        plan->region.lower[axis] = s->grid.lower[axis] + roll(d, 0, 9) * tenth;
        plan->region.upper[axis] = plan->region.lower[axis] + roll(d, 1, 3) * tenth;
    }
    for (spot_plan *spot = plan->spots; spot < plan->spots + plan->spot_count; spot++) {
        spot->depth = spot == plan->spots ? finest : roll(d, 1, finest);
        for (int axis = 0; axis < s->dimensions; axis++) {
            spot->start[axis] = roll(d, 0, 999) / 1000.0;
            spot->speed[axis] = roll(d, -3, 3) / (double)s->cells[0][axis];
        }
    }
}

/* No level is more than `most` times finer than the grid. */
static void generate_levels(generator *g, int most)
{
    scenario *s = g->s;
    dice *d = &g->dice;
    slv_adapt_desc *desc = &s->refinement.desc;
    const int wanted = roll(d, 2, MOST_LEVELS);
    desc->levels = 1;
    do {
        const int ratio = desc->ratios[desc->levels - 1] = most >= 4 && one_in(d, 4) ? 4 : 2;
        scale_mesh(s, desc->levels, desc->levels - 1, ratio, 1);
        /* The oracle tells the levels and their substeps by x, so that has the largest ratio. */
        for (int axis = 1; axis < s->dimensions && g->is_uneven; axis++) {
            const int own = one_in(d, 2) ? ratio >> roll(d, 1, ratio / 2) : ratio;
            desc->axis_ratios[desc->levels - 1][axis] = own;
            s->cells[desc->levels][axis] = s->cells[desc->levels - 1][axis] * own;
        }
        desc->patch = larger(desc->patch, ratio);
        most /= ratio;
    } while (++desc->levels < wanted && most > 1);
    desc->patch *= roll(d, 1, s->dimensions == 1 ? 3 : 2);
    desc->lock_step = !g->subcycles && one_in(d, 2);
    desc->buffer = roll(d, 1, s->dimensions == 1 ? 2 : 1);
    desc->every = roll(d, 1, 3);
    s->refinement.first_run = one_in(d, 4) ? 1 : 0;
    s->sums_over_substeps = one_in(d, 2);
    generate_places(g);
}

static void generate_walls(generator *g, int index)
{
    const scenario *s = g->s;
    dice *d = &g->dice;
    variable_plan *made = &g->s->variables[index];
    const bool *periodic = s->grid.periodic;
    const bool hinders = is_for_tiles(s) && (periodic[0] || periodic[1] || periodic[2]);
    /* New nodes between two walls' values would be off both until a task pins them. */
    const bool alike = s->kind == REFINED &&
                       (made->desc.centering == SLV_NODE || made->desc.centering >= SLV_EDGE_X);
    int value = roll(d, -40, 40);
    for (int side = 0; side < SLV_EVERY_WALL && !is_per_patch(s, index); side++) {
        wall_plan *wall = &made->walls[side];
        if (!has_walls(s, side / 2))
            continue;
        wall->kind = (slv_wall_kind)roll(d, SLV_DIRICHLET, SLV_NEVER_READ);
        if (wall->kind == SLV_WALL_KERNEL &&
            (!suits_kernels(s, index) || (hinders && !one_in(d, 30))))
            wall->kind = SLV_NEUMANN;
        value = alike ? value : roll(d, -40, 40);
        wall->value = value * (made->desc.type == SLV_INT ? 4 : 1);
        if (wall->kind == SLV_NEUMANN && wall->value % 2 != 0)
            wall->kind = SLV_ROBIN;
    }
}

/* Variable 1 can be conserved. Those after it are fluxes: one for each axis, and maybe more. */
static bool shape_for_conserving(generator *g, int index)
{
    const scenario *s = g->s;
    dice *d = &g->dice;
    slv_var_desc *desc = &g->s->variables[index].desc;
    if (!g->conserves || index == 0 || (index > 1 + s->dimensions && one_in(d, 2)))
        return false;
    desc->type = index > 1 ? s->variables[1].desc.type : one_in(d, 3) ? SLV_FLOAT : SLV_DOUBLE;
    desc->components = COMPONENTS_OF(desc->type);
    desc->centering = index == 1 ? SLV_CELL : SLV_FACE_X + (index - 2) % s->dimensions;
    desc->temporary = index > 1 && !one_in(d, 3);
    return true;
}

static void generate_shape(generator *g, int index)
{
    const scenario *s = g->s;
    dice *d = &g->dice;
    variable_plan *made = &g->s->variables[index];
    slv_var_desc *desc = &made->desc;
    const bool plain = index == 0 || g->kernels_only;
    desc->type = index == 0 || one_in(d, s->is_fusible ? 2 : 3)
                     ? SLV_DOUBLE
                     : (slv_type)roll(d, SLV_DOUBLE, SLV_INT);
    desc->components =
        !plain && one_in(d, 6) ? roll(d, 1, MOST_COMPONENTS) : COMPONENTS_OF(desc->type);
    desc->centering = (slv_centering)roll(d, SLV_CELL, SLV_NODE + s->dimensions);
    if (g->is_uneven && one_in(d, 3))
        desc->centering = (slv_centering)roll(d, SLV_EDGE_X, SLV_EDGE_Z);
    if (index > 0 && s->cells[RELATIVE][0] && one_in(d, 2))
        made->mesh = RELATIVE;
    else if (!plain && one_in(d, 6))
        desc->centering = SLV_PER_PATCH;
    desc->temporary = index > 0 && one_in(d, s->is_fusible ? 2 : 3);

    if (s->kind != REFINED || !desc->temporary || !one_in(d, 3))
        return;
    const variable_plan *whole = &s->variables[roll(d, 0, index - 1)];
    if (whole->desc.temporary || whole->desc.centering == SLV_PER_PATCH)
        return;
    *made = (variable_plan){whole->desc, .mesh = whole->mesh, .whole = whole->whole};
    desc->temporary = true;
    desc->stage_time = roll(d, 0, 4) / 4.0;
}

void generate_data(generator *g)
{
    static const char *const names[MOST_VARIABLES] = {"v0", "v1", "v2", "v3",
                                                      "v4", "v5", "v6", "v7"};
    static const int most_finer[] = {16, 8, 4};
    scenario *s = g->s;
    dice *d = &g->dice;
    const grid_size size = s->kind == REFINED ? TO_REFINE
                           : one_in(d, 8)     ? LARGE
                           : one_in(d, 3)     ? WIDE
                                              : SMALL;
    const bool has_relative = !is_for_tiles(s) && size != LARGE && !g->kernels_only && one_in(d, 3);
    const int halves = has_relative ? 1 << roll(d, 0, size == WIDE ? 1 : 2) : 0; /* of a cell */
    generate_grid(g, size, halves == 1 ? 2 : 1);
    if (has_relative)
        scale_mesh(s, RELATIVE, 0, halves, 2);
    if (s->kind == REFINED)
        generate_levels(g, smaller(most_finer[s->dimensions - 1], has_relative ? 2 * halves : 16));
    /* A refined case rolls dice of its own, so that the seeds of rare programs keep their meaning.
     */
    dice own = *d;
    s->has_particles = s->kind != SKEWABLE && !s->is_fusible && !g->subcycles &&
                       one_in(s->kind == REFINED ? &own : d, 5);

    s->variable_count =
        roll(d, g->conserves || s->is_fusible ? 2 + s->dimensions : 2, MOST_VARIABLES);
    for (int index = 0; index < s->variable_count; index++) {
        s->variables[index].whole = index;
        if (!shape_for_conserving(g, index))
            generate_shape(g, index);
        s->variables[index].desc.name = names[index];
        generate_walls(g, index);
    }
}
