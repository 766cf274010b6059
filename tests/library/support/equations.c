#include "support/equations.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <selvedge/detail/sweep.h>

#include "datawarehouse/mesh/grid.h"
#include "support/random.h"

double noise(const double x[3])
{
    dice d = {(uint64_t)llround(1e5 * x[0]) + ((uint64_t)llround(1e5 * x[1]) << 21) +
              ((uint64_t)llround(1e5 * x[2]) << 42)};
    return roll(&d, -1000000, 1000000) / 1e6;
}

static void locate(const slv_grid_info *info, slv_centering centering, const int at[3], double x[3])
{
    for (int axis = 0; axis < 3; axis++)
        x[axis] = axis < info->dimensions
                      ? info->spacing[axis] * (at[axis] + (centering == SLV_CELL ? 0.5 : 0))
                      : 0;
}

typedef struct filling {
    slv_grid_info info;
    slv_centering centering;
    formula *values;
} filling;

static slv_status fill_patch(const slv_patch *patch)
{
    const filling *how = patch->views[1].data;
    slv_grid_info level = how->info;
    memcpy(level.spacing, patch->geometry->spacing, sizeof level.spacing);
    SLV_FOR_BOX (patch->box, i, j, k) {
        double x[3];
        locate(&level, how->centering, (const int[]){i, j, k}, x);
        SLV_ELEMENT(double, patch->views[0], i, j, k) = how->values ? how->values(x) : 0;
    }
    return SLV_OK;
}

double diffusion_of(formula *u, formula *b, int dimensions, const double x[3])
{
    const double h = 1e-4;
    double sum = 0;
    for (int side = 0; side < 2 * dimensions; side++) {
        double face[3] = {x[0], x[1], x[2]};
        double next[3] = {x[0], x[1], x[2]};
        face[side / 2] += side % 2 ? h / 2 : -h / 2;
        next[side / 2] += side % 2 ? h : -h;
        sum += (b ? b(face) : 1) * (u(x) - u(next)) / (h * h);
    }
    return sum;
}

void fill(slv_var *var, formula *values)
{
    const slv_var_info info = slv_var_describe(var);
    const filling how = {slv_grid_describe(info.grid), info.desc.centering, values};
    slv_graph *graph = slv_graph_create(info.grid->rt, "fill");
    ADD(graph, .function = fill_patch, .any_box = true,
        .uses = {slv_computes(var), slv_constant(&how, sizeof how)});
    slv_run_once(graph);
}

static slv_var *filled(slv_grid *grid, const equation *it, const char *name, formula *values)
{
    slv_var *var = VARIABLE(grid, name, .centering = it->centering);
    fill(var, values);
    return var;
}

void pose(slv_runtime *rt, equation *it)
{
    slv_grid *grid = slv_grid_create(rt, &it->grid);
    if (it->levels.levels > 1)
        slv_grid_adapt(grid, &it->levels);
    for (int level = 1; level < it->levels.levels; level++)
        slv_grid_regrid(grid);
    assert_fine(rt);
    it->rt = rt;
    it->info = slv_grid_describe(grid);
    char name[32];
    snprintf(name, sizeof name, "u%d", rt->subjects);
    it->desc.solution = filled(grid, it, name, NULL);
    for (slv_side side = 0; (int)side < 2 * it->info.dimensions; side++) {
        if (it->walls[side].kind == SLV_NO_CONDITION)
            it->walls[side].kind = SLV_DIRICHLET;
        if (!it->info.periodic[side / 2])
            slv_var_set_wall(it->desc.solution, side, &it->walls[side]);
    }
    it->f_var = filled(grid, it, "f", it->f);
    it->desc.rhs = slv_reads_old(it->f_var, 0);
    if (it->a)
        it->desc.a.field = slv_reads_old(filled(grid, it, "a", it->a), 0);
    if (it->b)
        it->desc.b.field = slv_reads_old(filled(grid, it, "b", it->b), 0);
    it->graph = slv_graph_create(rt, "step");
    it->solver = slv_graph_solve(it->graph, &it->desc);
}

slv_solve_result solve(slv_runtime *rt, equation *it)
{
    pose(rt, it);
    slv_run_once(it->graph);
    assert_fine(rt);
    return slv_solver_result(it->solver);
}

typedef struct field {
    const equation *of;
    slv_box box;
    double *values; /* NULL stands for zeros */
} field;

static field read_solution(const equation *it)
{
    field u = {it, slv_var_box(it->desc.solution), NULL};
    u.values = calloc((size_t)slv_box_volume(u.box) + 1, sizeof *u.values);
    assert_int_equal(slv_var_read(it->desc.solution, u.box, u.values), SLV_OK);
    return u;
}

/* The wall that holds the point, or -1. */
static int wall_under(const field *u, const int at[3], slv_wall_kind kind, int from)
{
    const equation *it = u->of;
    for (int side = from; side >= 0 && it->centering == SLV_NODE; side--)
        if (side < 2 * it->info.dimensions && !it->info.periodic[side / 2] &&
            it->walls[side].kind == kind && at[side / 2] == side % 2 * it->info.cells[side / 2])
            return side;
    return -1;
}

static double value_at(const field *u, const int at[3])
{
    const int pinned = wall_under(u, at, SLV_DIRICHLET, SLV_Z_HIGH);
    if (pinned >= 0)
        return u->of->walls[pinned].value;
    return u->values ? u->values[at[0] + u->box.hi[0] * (at[1] + u->box.hi[1] * at[2])] : 0;
}

static double coefficient_at(const equation *it, const double *factor, formula *values,
                             const int at[3])
{
    double x[3];
    locate(&it->info, it->centering, at, x);
    return (factor ? *factor : 1) * (values ? values(x) : 1);
}

/* b (u - neighbour) / h^2 */
static double outflow(const field *u, const int at[3], int side)
{
    const equation *it = u->of;
    const int axis = side / 2;
    const int count = u->box.hi[axis];
    const double h = it->info.spacing[axis];
    const double b = coefficient_at(it, it->desc.b.factor, it->b, at);
    const slv_wall_desc wall = it->walls[side];
    int next[3] = {at[0], at[1], at[2]};
    next[axis] += side % 2 ? 1 : -1;
    double through_wall = 0;
    if (it->info.periodic[axis]) {
        next[axis] = (next[axis] + count) % count;
    } else if (next[axis] < 0 || next[axis] == count) {
        if (it->centering == SLV_CELL)
            return wall.kind == SLV_NEUMANN ? -b * wall.value / h
                                            : 2 * b * (value_at(u, at) - wall.value) / (h * h);
        next[axis] = 2 * at[axis] - next[axis];
        through_wall = -2 * b * wall.value / h;
    }
    const double on_face = 2 / (1 / b + 1 / coefficient_at(it, it->desc.b.factor, it->b, next));
    return through_wall + on_face * (value_at(u, at) - value_at(u, next)) / (h * h);
}

static double residual_at(const field *u, const int at[3])
{
    const equation *it = u->of;
    double x[3];
    locate(&it->info, it->centering, at, x);
    double r = it->f(x);
    const bool product = it->a || it->desc.a.factor;
    r -= (product ? coefficient_at(it, it->desc.a.factor, it->a, at) : it->desc.a.value) *
         value_at(u, at);
    for (int side = 0; side < 2 * it->info.dimensions; side++)
        r -= outflow(u, at, side);
    return r;
}

static double volume_at(const field *u, const int at[3])
{
    double volume = wall_under(u, at, SLV_DIRICHLET, SLV_Z_HIGH) < 0;
    for (int side = SLV_EVERY_WALL; (side = wall_under(u, at, SLV_NEUMANN, side - 1)) >= 0;)
        volume /= 2;
    return volume;
}

static double residual_norm(const field *u, bool without_mean)
{
    double total = 0;
    double volume = 0;
    SLV_FOR_BOX (u->box, i, j, k) {
        const int at[3] = {i, j, k};
        total += without_mean ? volume_at(u, at) * residual_at(u, at) : 0;
        volume += volume_at(u, at);
    }
    double squares = 0;
    SLV_FOR_BOX (u->box, i, j, k) {
        const int at[3] = {i, j, k};
        squares += volume_at(u, at) > 0 ? pow(residual_at(u, at) - total / volume, 2) : 0;
    }
    return sqrt(squares);
}

double residual_by_loops(const equation *it)
{
    const field u = read_solution(it);
    const double left = residual_norm(&u, it->desc.remove_mean);
    free(u.values);
    return left / residual_norm(&(field){it, u.box, NULL}, false);
}

static bool is_covered(const slv_level_info *finer, int ratio, int i, int j, int k)
{
    const slv_box first = slv_box_at(ratio * i, ratio * j, ratio * k);
    for (int n = 0; n < finer->block_count; n++)
        if (slv_box_contains(finer->blocks[n], first))
            return true;
    return false;
}

static double distance_in(const equation *it, formula *exact, int level, slv_box box)
{
    const slv_grid *grid = slv_var_describe(it->desc.solution).grid;
    const slv_grid_info info = slv_grid_describe_level(grid, level).grid;
    const slv_level_info finer = slv_grid_describe_level(grid, level + 1);
    double *values = calloc((size_t)slv_box_volume(box) + 1, sizeof *values);
    assert_int_equal(slv_var_read_level(it->desc.solution, level, box, values), SLV_OK);
    double distance = 0;
    const double *value = values;
    SLV_FOR_BOX (box, i, j, k) {
        double x[3];
        locate(&info, it->centering, (const int[]){i, j, k}, x);
        if (!is_covered(&finer, finer.grid.cells[0] / info.cells[0], i, j, k))
            distance = slv_merge(SLV_REDUCE_MAX, distance, fabs(*value - exact(x)));
        value++;
    }
    free(values);
    return distance;
}

double distance_from(const equation *it, formula *exact)
{
    double distance = distance_in(it, exact, 0, slv_var_box(it->desc.solution));
    for (int level = 1; level < it->levels.levels; level++) {
        const slv_level_info info =
            slv_grid_describe_level(slv_var_describe(it->desc.solution).grid, level);
        assert_true(info.block_count > 0);
        for (int n = 0; n < info.block_count; n++)
            distance =
                slv_merge(SLV_REDUCE_MAX, distance, distance_in(it, exact, level, info.blocks[n]));
    }
    return distance;
}
