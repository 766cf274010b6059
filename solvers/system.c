#include "solvers/system.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_NAME = 100
};

static void refuse(const slv_system *system, const char *format, ...) SLV_PRINTF(2);

static void refuse(const slv_system *system, const char *format, ...)
{
    char why[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    slv_fail(system->rt, SLV_BAD_INPUT, "solve \"%s\": %s", system->desc.name, why);
}

static bool is_one_double(slv_var_info var)
{
    return var.desc.type == SLV_DOUBLE && var.desc.components == 1;
}

static void check_input(const slv_system *system, slv_use use, const char *what)
{
    if (!use.var || (use.access != SLV_READS_OLD && use.access != SLV_READS_NEW)) {
        refuse(system, "%s must be slv_reads_old or slv_reads_new of a variable", what);
        return;
    }
    const slv_var_info var = slv_var_describe(use.var);
    if (var.grid != system->grid || var.desc.centering != system->centering || !is_one_double(var))
        refuse(system, "%s, \"%s\", must have one double at each point of the solution", what,
               var.desc.name);
    if (use.var == system->desc.solution && use.access == SLV_READS_NEW)
        refuse(system, "%s is the solution itself, so it must be read with slv_reads_old", what);
}

/* Returns the number in the product. */
static double resolve_product(slv_system *system, slv_diffusivity parts, const char *what)
{
    const bool has_field = parts.field.access != SLV_UNUSED;
    const double number = parts.factor ? *parts.factor : 1;
    if (has_field)
        check_input(system, parts.field, what);
    if (!isfinite(number) || (number < 0 && !has_field && !parts.scalar))
        refuse(system, "%s is %g, but must be finite and not negative", what, number);
    system->varying = system->varying || has_field;
    return number;
}

static double resolve_a(slv_system *system)
{
    const slv_coefficient *a = &system->desc.a;
    const bool product = a->factor || a->scalar || a->field.access != SLV_UNUSED;
    if (product && a->value != 0)
        refuse(system, "a has a value beside other parts, where a value of 0 would count as left "
                       "out; give the number by its address, as .factor = &number");
    return resolve_product(
        system, (slv_diffusivity){product ? a->factor : &a->value, a->scalar, a->field}, "a");
}

static slv_wall_kind condition_at(const slv_system *system, slv_var_info solution, int side)
{
    slv_wall_kind kind = solution.walls[side];
    const char wall[] = {"xyz"[side / 2], "-+"[side % 2], '\0'};
    if (kind == SLV_WALL_KERNEL)
        kind = system->desc.kernel_walls[side];
    if (kind != SLV_DIRICHLET && kind != SLV_NEUMANN && kind != SLV_ROBIN)
        refuse(system,
               solution.walls[side] == SLV_WALL_KERNEL
                   ? "the wall %s of \"%s\" has a kernel, so kernel_walls must say whether that "
                     "is SLV_DIRICHLET, SLV_NEUMANN or SLV_ROBIN"
                   : "the wall %s of \"%s\" needs a Dirichlet, Neumann or Robin condition; set one "
                     "first, with slv_var_set_wall",
               wall, solution.desc.name);
    return kind;
}

static void find_extents(slv_system *system, slv_var_info solution)
{
    const slv_grid_info grid = slv_grid_describe(system->grid);
    system->dimensions = grid.dimensions;
    for (int axis = 0; axis < 3; axis++) {
        slv_extent *extent = &system->extents[axis];
        const bool absent = axis >= grid.dimensions;
        *extent = (slv_extent){.cells = grid.cells[axis],
                               .nodes = system->centering == SLV_NODE,
                               .periodic = absent || grid.periodic[axis],
                               .spacing = absent ? 1 : grid.spacing[axis]};
        for (int high = 0; high < 2 && !extent->periodic; high++) {
            const slv_wall_kind kind = condition_at(system, solution, 2 * axis + high);
            extent->dirichlet[high] = kind == SLV_DIRICHLET;
            extent->robin[high] =
                kind == SLV_ROBIN ? solution.wall_coefficients[2 * axis + high] : 0;
            system->leaks = system->leaks || extent->robin[high] > 0;
            system->anchored = system->anchored || extent->dirichlet[high] || system->leaks;
        }
        if (extent->nodes && extent->cells == 1 && extent->dirichlet[0] && extent->dirichlet[1])
            refuse(system, "no node lies between the two Dirichlet walls along %c", "xyz"[axis]);
    }
}

static void resolve_limits(slv_system *system)
{
    slv_solve_desc *desc = &system->desc;
    if (desc->tolerance == 0)
        desc->tolerance = SLV_DEFAULT_TOLERANCE;
    if (desc->max_iterations == 0)
        desc->max_iterations = SLV_DEFAULT_MAX_ITERATIONS;
    if (!isfinite(desc->tolerance) || desc->tolerance < SLV_LEAST_TOLERANCE)
        refuse(system, "the tolerance is %g, but must be finite and at least %g", desc->tolerance,
               SLV_LEAST_TOLERANCE);
    if (desc->max_iterations < 0 || desc->method > SLV_CG)
        refuse(system, "max_iterations is negative, or the method is unknown");
    if (strlen(desc->name) > LONGEST_NAME)
        refuse(system, "its name is longer than %d bytes", LONGEST_NAME);
}

bool slv_system_init(slv_system *system, slv_graph *graph, const slv_solve_desc *desc)
{
    slv_runtime *rt = slv_graph_runtime(graph);
    if (!rt || slv_failure(rt))
        return false;
    if (!desc || !desc->solution) {
        slv_fail(rt, SLV_BAD_INPUT, "slv_graph_solve needs a descriptor with a solution");
        return false;
    }
    const slv_var_info solution = slv_var_describe(desc->solution);
    *system = (slv_system){rt, graph, *desc, solution.grid, .centering = solution.desc.centering};
    if (!desc->name)
        system->desc.name = solution.desc.name;
    if (system->centering > SLV_NODE || !is_one_double(solution))
        refuse(system, "the solution must have one double at each cell or node");

    check_input(system, desc->rhs, "the right-hand side");
    system->a = resolve_a(system);
    system->b = resolve_product(system, desc->b, "b");
    resolve_limits(system);
    find_extents(system, solution);
    char *name = slv_failure(rt) ? NULL : slv_allocate(rt, LONGEST_NAME + 1);
    if (name)
        system->desc.name = memcpy(name, system->desc.name, strlen(system->desc.name) + 1);
    return name != NULL;
}

bool slv_system_open(slv_system *system)
{
    slv_runtime *rt = system->rt;
    system->levels = slv_grid_describe(system->grid).levels;
    system->varying = system->varying || system->leaks || system->levels > 1;
    if (system->levels > 1 && system->centering != SLV_CELL)
        refuse(system, "on a refined grid the solution must be on cells");
    if (slv_failure(rt))
        return false;
    system->zero = slv_system_scalar(system, (slv_scalar_desc){.name = "zero"});
    if (slv_failure(rt) == SLV_BAD_INPUT) {
        const slv_name why = slv_name_of("%s", slv_failure_message(rt));
        slv_failure_clear(rt);
        refuse(system, "%s; give each solve of one variable a name of its own", why.text);
    }
    system->one = slv_system_scalar(system, (slv_scalar_desc){.name = "one", .value = 1});
    return !slv_failure(rt);
}

slv_name slv_name_of(const char *format, ...)
{
    slv_name name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return name;
}

slv_name slv_system_name(const slv_system *system, const char *name)
{
    return slv_name_of("%s%s %s", system->desc.name, system->levels > 1 ? " composite" : "", name);
}

slv_var *slv_system_var(const slv_system *system, slv_grid *grid, slv_var_desc desc)
{
    const slv_name name = slv_system_name(system, desc.name);
    desc.name = name.text;
    desc.temporary = true;
    slv_var *var = slv_var_create(grid, &desc);
    slv_var_set_wall(var, SLV_EVERY_WALL, &(slv_wall_desc){.kind = SLV_ZERO_GHOSTS});
    return var;
}

slv_scalar *slv_system_scalar(const slv_system *system, slv_scalar_desc desc)
{
    const slv_name name = slv_system_name(system, desc.name);
    char failure[512];
    desc.name = name.text;
    desc.unlisted = true;
    desc.internal = true;
    if (desc.failure) {
        snprintf(failure, sizeof failure, "solve \"%s\": %s", system->desc.name, desc.failure);
        desc.failure = failure;
    }
    return slv_scalar_create(system->rt, &desc);
}

slv_scalar *slv_system_sum(const slv_system *system, const char *name)
{
    return slv_system_scalar(system, (slv_scalar_desc){.name = name, .reduction = SLV_REDUCE_SUM});
}

slv_scalar *slv_system_alarm(const slv_system *system, const char *name, const char *failure)
{
    return slv_system_scalar(
        system, (slv_scalar_desc){.name = name, .reduction = SLV_REDUCE_MAX, .failure = failure});
}

slv_scalar *slv_system_max(const slv_system *system, const char *name)
{
    return slv_system_scalar(system, (slv_scalar_desc){.name = name, .reduction = SLV_REDUCE_MAX});
}

void slv_system_add(const slv_system *system, slv_graph *graph, slv_task_desc task)
{
    const slv_name name = slv_name_of("%s %s", system->desc.name, task.name);
    task.name = name.text;
    task.internal = task.kernel != &slv_weigh; /* whose constant holds a and b */
    slv_graph_add(graph, &task);
}

void slv_system_add_on(const slv_system *system, slv_graph *graph, int level, slv_task_desc task)
{
    for (slv_use *use = task.uses; use->access != SLV_UNUSED && level > 0; use++)
        if (use->var && !use->own_border &&
            (use->access == SLV_READS_OLD || use->access == SLV_READS_NEW))
            *use = slv_with_border(*use, NULL);
    task.region = slv_on_level(level, task.region);
    slv_system_add(system, graph, task);
}

void slv_system_transfer(const slv_system *system, slv_graph *graph, slv_transfer_desc transfer)
{
    const slv_name name = slv_name_of("%s %s", system->desc.name, transfer.name);
    transfer.name = name.text;
    transfer.internal = true;
    slv_graph_transfer(graph, &transfer);
}

slv_extent slv_extent_on(const slv_system *system, int level, int axis)
{
    const slv_grid_info grid = slv_grid_describe_level(system->grid, level).grid;
    slv_extent extent = system->extents[axis];
    if (axis < system->dimensions) {
        extent.cells = grid.cells[axis];
        extent.spacing = grid.spacing[axis];
    }
    return extent;
}

int slv_ratio_of(const slv_system *system, int level, int axis)
{
    return level > 0 ? slv_extent_on(system, level, axis).cells /
                           slv_extent_on(system, level - 1, axis).cells
                     : 1;
}

double slv_volume_on(const slv_system *system, int level)
{
    double volume = 1;
    for (int axis = 0; axis < 3; axis++)
        volume *= (double)system->extents[axis].cells / slv_extent_on(system, level, axis).cells;
    return volume;
}

slv_region slv_one_point(void)
{
    return slv_in_box((slv_box){.hi = {1, 1, 1}});
}
