#include "solvers/operator.h"

static const int64_t finest[3] = {1, 1, 1};

static double inverse_square(double value)
{
    return 1 / (value * value);
}

slv_metric slv_metric_at(const slv_system *system, int level, const int64_t steps[3])
{
    const slv_extent extents[3] = {slv_extent_on(system, level, 0), slv_extent_on(system, level, 1),
                                   slv_extent_on(system, level, 2)};
    return (slv_metric){{slv_axis_at(&extents[0], steps[0]), slv_axis_at(&extents[1], steps[1]),
                         slv_axis_at(&extents[2], steps[2])},
                        inverse_square(extents[0].spacing),
                        inverse_square(extents[1].spacing),
                        inverse_square(extents[2].spacing)};
}

slv_region slv_unknowns_of(slv_axes axes)
{
    return slv_in_box((slv_box){{axes.x.first, axes.y.first, axes.z.first},
                                {axes.x.last + 1, axes.y.last + 1, axes.z.last + 1}});
}

double slv_count_unknowns(slv_axes axes)
{
    return (double)(axes.x.last + 1 - axes.x.first) * (axes.y.last + 1 - axes.y.first) *
           (axes.z.last + 1 - axes.z.first);
}

slv_var *slv_coefficients_var(const slv_system *system, slv_grid *grid, const char *name,
                              slv_type type)
{
    return slv_system_var(
        system, grid,
        (slv_var_desc){
            .name = name, .centering = SLV_NODE, .type = type, .components = SLV_COEFFICIENTS});
}

slv_var *slv_operand_var(const slv_system *system, const char *name)
{
    slv_var *var = slv_system_var(
        system, system->grid,
        (slv_var_desc){.name = name, .centering = system->centering, .type = SLV_FLOAT});
    for (slv_side side = SLV_X_LOW; side < SLV_EVERY_WALL && !system->varying; side++) {
        const slv_extent *extent = &system->extents[side / 2];
        const bool dirichlet = extent->dirichlet[side % 2];
        /* The kernels keep the nodes on a Dirichlet wall at 0 by themselves. */
        if (!extent->periodic && !(dirichlet && extent->nodes))
            slv_var_set_wall(var, side,
                             &(slv_wall_desc){.kind = dirichlet ? SLV_DIRICHLET : SLV_NEUMANN});
    }
    return var;
}

/* Reading the ghosts, in place of the walls' values, also follows kernels and later changes. */
static slv_wall_reading reading_of(const slv_extent *extent, int high)
{
    if (extent->periodic)
        return (slv_wall_reading){0};
    if (extent->dirichlet[high])
        return extent->nodes ? (slv_wall_reading){.beyond = 1, .closed = true}
                             : (slv_wall_reading){.beyond = 0.5, .at = 0.5, .closed = true};
    const double leak = extent->robin[high] * extent->spacing;
    return (slv_wall_reading){.beyond = extent->nodes ? 1 + leak : 1,
                              .at = extent->nodes ? 0 : (leak / 2 - 1) / (leak / 2 + 1),
                              .before = extent->nodes ? leak - 1 : 0,
                              .leak = inverse_square(extent->spacing) * leak *
                                      (extent->nodes ? 2 : 1 / (1 + leak / 2)),
                              .per_b = inverse_square(extent->spacing),
                              .extrapolation = extent->nodes || extent->cells < 3 ? 0 : 0.5,
                              .closed = true};
}

/* Adds a wall's part to the weights of the values beyond, at and before the unknown next to it. */
static void add_reading(const slv_extent *extent, int high, double *beyond, double *at,
                        double *before)
{
    const slv_wall_reading wall = reading_of(extent, high);
    const slv_axis axis = slv_axis_at(extent, 1);
    const double through =
        high ? axis.high_wall / axis.width.last : axis.low_wall / axis.width.first;
    const double weight = inverse_square(extent->spacing) * (extent->dirichlet[high] ? through : 1);
    *beyond += weight * wall.beyond;
    *at += weight * wall.at;
    *before += weight * wall.before;
}

static slv_line line_of(const slv_extent *extent)
{
    const slv_axis axis = slv_axis_at(extent, 1);
    slv_line line = {.first = axis.first,
                     .last = axis.last,
                     .width = axis.width,
                     .inverse_width = {1 / axis.width.first, 1, 1 / axis.width.last},
                     .weight = inverse_square(extent->spacing),
                     .low_wall = reading_of(extent, 0),
                     .high_wall = reading_of(extent, 1)};
    add_reading(extent, 0, &line.below.first, &line.at.first, &line.above.first);
    if (axis.last > axis.first)
        add_reading(extent, 1, &line.above.last, &line.at.last, &line.below.last);
    else
        add_reading(extent, 1, &line.above.first, &line.at.first, &line.below.first);
    return line;
}

slv_lines slv_lines_on(const slv_system *system, int level)
{
    slv_lines lines = {.volume = slv_volume_on(system, level), .refined = system->levels > 1};
    slv_line *const each[] = {&lines.x, &lines.y, &lines.z};
    for (int axis = 0; axis < 3; axis++) {
        const slv_extent extent = slv_extent_on(system, level, axis);
        *each[axis] = line_of(&extent);
    }
    const slv_ends width = lines.x.width;
    lines.x.width = (slv_ends){lines.volume * width.first, lines.volume * width.inner,
                               lines.volume * width.last};
    return lines;
}

static slv_level_line level_line_of(slv_axis axis, double weight)
{
    return (slv_level_line){axis.last, (float)axis.low_wall, (float)axis.high_wall, weight};
}

/* An axis with one unknown adds only what its walls do, however thin it is. */
static double diagonal_of(const slv_extent *extent)
{
    const slv_axis axis = slv_axis_at(extent, 1);
    return inverse_square(extent->spacing) *
           (axis.last > axis.first ? 2 : (axis.low_wall + axis.high_wall) / axis.width.first);
}

static slv_float_line float_line_of(const slv_extent *extent, double diagonal)
{
    const slv_axis axis = slv_axis_at(extent, 1);
    const int end = extent->nodes && !extent->periodic ? extent->cells : extent->cells - 1;
    const double weight = diagonal_of(extent) > 0 ? inverse_square(extent->spacing) / diagonal : 0;
    return (slv_float_line){end, (float)slv_width(axis, 0), (float)slv_width(axis, end),
                            (float)weight};
}

static float per_width(slv_axis axis, double weight, int face, int i)
{
    const double width = slv_width(axis, i);
    return width > 0 ? (float)(weight * slv_coupling(axis, face) / width) : 0;
}

static slv_coarse_line coarse_line_of(slv_axis axis, double weight)
{
    const int first = axis.first;
    const int last = axis.last;
    const float width = (float)axis.width.inner;
    const float inner = (float)(weight * axis.between.inner / axis.width.inner);
    return (slv_coarse_line){first,
                             last,
                             {(float)axis.width.first, width, width, (float)axis.width.last},
                             .low = {per_width(axis, weight, first, first),
                                     per_width(axis, weight, first + 1, first + 1), inner,
                                     per_width(axis, weight, last, last)},
                             .high = {per_width(axis, weight, first + 1, first),
                                      per_width(axis, weight, last, last - 1), inner,
                                      per_width(axis, weight, last + 1, last)}};
}

static slv_level_stencil stored_in(slv_var *coefficients, int depth, slv_region unknowns)
{
    return (slv_level_stencil){SLV_VARYING, depth, coefficients, .unknowns = unknowns};
}

slv_level_stencil slv_exact_stencil(const slv_system *system, const slv_operator *op, int depth)
{
    if (op->exact && !op->depth)
        return stored_in(op->exact, depth, op->unknowns);
    slv_level_stencil made = {SLV_UNIFORM, depth, .mass = op->a, .flux = op->b,
                              .unknowns = op->unknowns};
    if (op->depth) {
        const slv_metric it = slv_metric_at(system, depth, finest);
        made.kind = SLV_ON_LEVEL;
        made.var = op->depth;
        made.lines.on_level =
            (slv_level_lines){(float)depth + 1, level_line_of(it.axes.x, it.x),
                              level_line_of(it.axes.y, it.y), level_line_of(it.axes.z, it.z)};
        made.lines_size = sizeof made.lines.on_level;
    }
    return made;
}

slv_level_stencil slv_rounded_stencil(const slv_operator *op, int depth)
{
    if (op->rounded)
        return stored_in(op->rounded, depth, op->unknowns);
    return (slv_level_stencil){SLV_UNIFORM,
                               .lines.uniform = op->float_lines,
                               .lines_size = sizeof op->float_lines,
                               .mass = op->mass_share,
                               .flux = op->flux_share,
                               .unknowns = op->unknowns};
}

slv_level_stencil slv_coarse_stencil(const slv_operator *op, slv_axes axes, slv_var *coefficients)
{
    if (coefficients)
        return stored_in(coefficients, 0, slv_unknowns_of(axes));
    const slv_coarse_lines lines = {coarse_line_of(axes.x, op->float_lines.x.weight),
                                    coarse_line_of(axes.y, op->float_lines.y.weight),
                                    coarse_line_of(axes.z, op->float_lines.z.weight)};
    return (slv_level_stencil){SLV_COARSE,
                               .lines.coarse = lines,
                               .lines_size = sizeof lines,
                               .mass = op->mass_share,
                               .flux = op->flux_share,
                               .unknowns = slv_unknowns_of(axes)};
}

void slv_add_with_stencil(const slv_system *system, slv_graph *pass,
                          const slv_level_stencil *stencil, slv_task_desc task, slv_kernels of)
{
    const slv_kernel *const kernels[] = {of.uniform, of.coarse, of.varying, of.on_level};
    task.kernel = kernels[stencil->kind];
    slv_use *use = task.uses;
    while (use->access != SLV_UNUSED)
        use++;
    if (stencil->var)
        *use++ = slv_reads_old(stencil->var, 1);
    if (stencil->lines_size)
        *use++ = slv_constant(&stencil->lines, stencil->lines_size);
    if (stencil->mass) {
        use[0] = slv_reads_scalar(stencil->mass);
        use[1] = slv_reads_scalar(stencil->flux);
    }
    if (task.region.kind == SLV_EVERYWHERE)
        task.region = stencil->unknowns;
    slv_system_add_on(system, pass, stencil->depth, task);
}

typedef struct range {
    slv_scalar *least, *most;
} range;

static range range_named(const slv_system *system, const char *least, const char *most)
{
    if (!system->varying)
        return (range){system->one, system->one};
    return (range){
        slv_system_scalar(system, (slv_scalar_desc){.name = least, .reduction = SLV_REDUCE_MIN}),
        slv_system_max(system, most)};
}

/* A restart compares no other task of a solve, so this one names all the equation's variables. */
static void add_weighing(const slv_system *system, slv_operator *op, slv_factors factors, range a,
                         range b)
{
    const slv_solve_desc *desc = &system->desc;
    op->a = slv_system_max(system, "a");
    op->b = slv_system_max(system, "b");
    op->diagonal = slv_system_max(system, "diagonal");
    op->mass_share = slv_system_max(system, "mass share");
    op->flux_share = slv_system_max(system, "flux share");
    op->floating = slv_system_max(system, "floating");
    op->bad_a =
        slv_system_alarm(system, "bad a", "the coefficient a must be at least 0 everywhere");
    op->bad_b = slv_system_alarm(system, "bad b",
                                 "the coefficient b must be above 0 everywhere, unless its factor "
                                 "or scalar is 0 and a is above 0");
    slv_system_add(
        system, system->graph,
        (slv_task_desc){
            .name = "weigh",
            .kernel = &slv_weigh,
            .uses = {desc->rhs, SLV_CONSTANT_OF(factors),
                     slv_reads_scalar(desc->a.scalar ? desc->a.scalar : system->one),
                     slv_reads_scalar(desc->b.scalar ? desc->b.scalar : system->one),
                     slv_reads_scalar(a.least), slv_reads_scalar(a.most), slv_reads_scalar(b.least),
                     slv_reads_scalar(b.most), slv_reduces(op->a), slv_reduces(op->b),
                     slv_reduces(op->diagonal), slv_reduces(op->mass_share),
                     slv_reduces(op->flux_share), slv_reduces(op->floating), slv_reduces(op->bad_a),
                     slv_reduces(op->bad_b), factors.a_varies ? desc->a.field : desc->rhs,
                     factors.b_varies ? desc->b.field : desc->rhs,
                     slv_reads_new(desc->solution, 0)},
            .region = slv_one_point()});
}

/* Returns a's field. */
static slv_var *add_fields(const slv_system *system, slv_operator *op, slv_factors factors, range a,
                           range b)
{
    const slv_solve_desc *desc = &system->desc;
    slv_var *a_field = slv_system_var(system, system->grid,
                                      (slv_var_desc){.name = "a", .centering = system->centering});
    op->b_field = slv_system_var(system, system->grid,
                                 (slv_var_desc){.name = "b", .centering = system->centering});
    for (int level = 0; level < system->levels; level++)
        slv_system_add_on(system, system->graph, level,
                          (slv_task_desc){.name = "gather",
                                          .kernel = &slv_gather_fields,
                                          .uses = {factors.a_varies ? desc->a.field : desc->rhs,
                                                   factors.b_varies ? desc->b.field : desc->rhs,
                                                   SLV_CONSTANT_OF(factors), slv_computes(a_field),
                                                   slv_computes(op->b_field), slv_reduces(a.least),
                                                   slv_reduces(a.most), slv_reduces(b.least),
                                                   slv_reduces(b.most)}});
    if (factors.a_varies)
        slv_average_add(system, a_field);
    if (factors.b_varies)
        slv_average_add(system, op->b_field);
    return a_field;
}

static slv_var *add_leaks(const slv_system *system, const slv_operator *op)
{
    slv_var *leaks = slv_system_var(
        system, system->grid, (slv_var_desc){.name = "leaks", .centering = system->centering});
    for (int level = 0; level < system->levels; level++) {
        const slv_lines lines = slv_lines_on(system, level);
        slv_system_add_on(
            system, system->graph, level,
            (slv_task_desc){.name = "leaks",
                            .kernel = &slv_find_leaks,
                            .uses = {slv_read_across(level, slv_reads_new(op->b_field, 2)),
                                     SLV_CONSTANT_OF(lines), slv_computes(leaks)}});
    }
    return leaks;
}

static void add_faces(const slv_system *system, slv_operator *op, slv_var *a_field)
{
    slv_var *leaks = system->leaks ? add_leaks(system, op) : a_field;
    const double has_leaks = system->leaks;
    op->exact = slv_coefficients_var(system, system->grid, "coefficients", SLV_DOUBLE);
    op->rounded = slv_coefficients_var(system, system->grid, "coefficients 0", SLV_FLOAT);
    for (int level = 0; level < system->levels; level++) {
        const slv_metric metric = slv_metric_at(system, level, finest);
        slv_system_add_on(
            system, system->graph, level,
            (slv_task_desc){.name = "faces",
                            .kernel = &slv_find_faces,
                            .uses = {slv_reads_new(a_field, 0),
                                     slv_read_across(level, slv_reads_new(op->b_field, 1)),
                                     slv_reads_new(leaks, 0), SLV_CONSTANT_OF(has_leaks),
                                     SLV_CONSTANT_OF(metric), slv_reads_scalar(op->a),
                                     slv_reads_scalar(op->b), slv_reads_scalar(op->diagonal),
                                     slv_computes(op->exact), slv_computes(op->rounded)}});
    }
    if (system->levels == 1)
        return;
    slv_var *depth = slv_depth_add(system);
    op->conductances =
        slv_interfaces_add(system, depth, op->b_field, op->b, op->exact, op->rounded);
    op->depth =
        system->desc.a.field.var || system->desc.b.field.var || system->leaks ? NULL : depth;
}

slv_operator slv_operator_add(const slv_system *system)
{
    const slv_extent *extents = system->extents;
    const double diagonal =
        diagonal_of(&extents[0]) + diagonal_of(&extents[1]) + diagonal_of(&extents[2]);
    slv_operator op = {.float_lines = {float_line_of(&extents[0], diagonal),
                                       float_line_of(&extents[1], diagonal),
                                       float_line_of(&extents[2], diagonal)},
                       .axes = slv_metric_at(system, 0, finest).axes};
    op.unknowns = slv_unknowns_of(op.axes);

    const slv_factors factors = {.a = system->a,
                                 .b = system->b,
                                 .a_varies = system->desc.a.field.var != NULL,
                                 .b_varies = system->desc.b.field.var != NULL,
                                 .anchored = system->anchored,
                                 .diagonal = diagonal};
    const range a = range_named(system, "least a", "most a");
    const range b = range_named(system, "least b", "most b");
    add_weighing(system, &op, factors, a, b);
    if (system->varying)
        add_faces(system, &op, add_fields(system, &op, factors, a, b));
    return op;
}
