#include "datawarehouse/metric.h"

#include "datawarehouse/mesh/family.h"
#include "datawarehouse/refinement/hierarchy.h"
#include "runtime/runtime.h"

enum {
    ELEMENTS = SLV_EDGE_Z + 1,
    MARGIN = SLV_MAX_GHOSTS + 8 /* of a table, beyond the domain on each side */
};

typedef struct slv_metric {
    slv_metric_function *function;
    void *user;
    double *measures[SLV_MAX_LEVELS];
    bool have_edges[SLV_MAX_LEVELS];
} slv_metric;

static bool spans(slv_centering element, int axis)
{
    return element >= SLV_EDGE_X ? (int)element == SLV_EDGE_X + axis
                                 : (int)element != SLV_FACE_X + axis;
}

/* r to a power of up to 2, or its integral without cancellation. */
static double radial_factor(slv_centering element, int power, double a, double b)
{
    const double mean = power == 0 ? 1 : power == 1 ? (a + b) / 2 : (a * a + a * b + b * b) / 3;
    return spans(element, 0) ? mean * (b - a) : mean;
}

double slv_cylindrical(slv_centering element, int axis, double lower, double upper, void *user)
{
    (void)user;
    if (axis == 0)
        return radial_factor(element, spans(element, 2), lower, upper);
    return spans(element, axis) ? upper - lower : 1;
}

double slv_spherical(slv_centering element, int axis, double lower, double upper, void *user)
{
    (void)user;
    if (axis == 0)
        return radial_factor(element, spans(element, 1) + spans(element, 2), lower, upper);
    if (axis == 1 && spans(element, 2))
        return fabs(sin((lower + upper) / 2)) *
               (spans(element, 1) ? 2 * sin((upper - lower) / 2) : 1);
    return spans(element, axis) ? upper - lower : 1;
}

slv_status slv_grid_set_metric(slv_grid *grid, slv_metric_function *metric, void *user)
{
    if (!grid)
        return SLV_BAD_INPUT;
    slv_runtime *rt = grid->rt;
    if (slv_failure(rt))
        return slv_failure(rt);
    if (!metric || grid->metric)
        return slv_fail(rt, SLV_BAD_INPUT, "slv_grid_set_metric: %s",
                        metric ? "the grid has one already" : "the function is NULL");
    grid->metric = slv_adopt(rt, sizeof *grid->metric, NULL);
    if (!grid->metric)
        return SLV_NO_MEMORY;
    *grid->metric = (slv_metric){metric, .user = user};
    rt->declarations++;
    return SLV_OK;
}

void slv_share_metric(slv_grid *grid, const slv_grid *like)
{
    if (like->metric && !grid->metric)
        slv_grid_set_metric(grid, like->metric->function, like->metric->user);
}

/* Of the element that starts at a point, and has so many cells if it has any extent. */
static double factor_at(const slv_metric *metric, const slv_grid *level, slv_centering element,
                        int axis, int index, int cells)
{
    const double lower = level->info.lower[axis];
    const double spacing = level->info.spacing[axis];
    return metric->function(element, axis, lower + spacing * index,
                            lower + spacing * (index + (spans(element, axis) ? cells : 0)),
                            metric->user);
}

double slv_moment_of_metric(const slv_grid *grid)
{
    double moment = 0;
    for (int axis = 0; axis < grid->info.dimensions; axis++)
        for (slv_centering element = 0; (int)element < SLV_FACE_X + grid->info.dimensions;
             element++)
            for (int n = 0; element != SLV_NODE && n < grid->info.cells[axis]; n++)
                moment += (n + 1.0) * (1 + axis + 3 * (int)element) *
                          factor_at(grid->metric, grid, element, axis, n, 1);
    return moment;
}

static void fail_at(const slv_grid *level, slv_centering element, int axis, int index, double value,
                    const char *why)
{
    slv_fail(level->rt, SLV_BAD_INPUT,
             "the grid's metric gives %g along %c for the %s at index %d of level %d, but %s",
             value, "xyz"[axis], slv_centering_name(element), index, level -> depth, why);
}

/* Otherwise averaging down would change the total. */
static void check_sums(const slv_metric *metric, const slv_grid *level, slv_centering element,
                       int axis, const double *table)
{
    const slv_grid_info *info = &level->info;
    const int ratio = 1 << slv_finer_by(level, slv_coarser_level(level), axis);
    double total = 0;
    for (int n = 0; n < info->cells[axis]; n++)
        total += table[n];
    const double slack =
        1e-13 * total * (1 + fabs(info->lower[axis]) / (info->upper[axis] - info->lower[axis]));
    for (int first = 0; first < info->cells[axis] && !slv_failure(level->rt); first += ratio) {
        double rest = factor_at(metric, level, element, axis, first, ratio);
        for (int n = first; n < first + ratio; n++)
            rest -= table[n];
        if (!(fabs(rest) <= slack))
            fail_at(level, element, axis, first, table[first],
                    "the parts of a coarser one do not add up to it; give the exact integral");
    }
}

/* Beyond the domain it wraps around, or else repeats its last entry. */
static void fill_table(const slv_metric *metric, const slv_grid *level, slv_centering element,
                       int axis, double *table)
{
    const int cells = level->info.cells[axis];
    const bool periodic = level->info.periodic[axis];
    const int count = cells + (!periodic && !spans(element, axis));
    for (int n = 0; n < count && !slv_failure(level->rt); n++) {
        table[n] = factor_at(metric, level, element, axis, n, 1);
        const bool on_wall = count > cells && (n == 0 || n == cells);
        if (!isfinite(table[n]) || table[n] < 0 || (table[n] == 0 && !on_wall))
            fail_at(level, element, axis, n, table[n],
                    "that must be finite and positive, or 0 on a wall");
    }
    for (int n = -MARGIN; n < cells + MARGIN; n++)
        table[n] =
            table[periodic ? n - slv_divide_down(n, cells) * cells : slv_clamp(n, 0, count - 1)];
    if (level->depth > 0 && spans(element, axis))
        check_sums(metric, level, element, axis, table);
}

static bool is_measured(const slv_grid *level, slv_centering element, int axis, bool with_edges)
{
    const int dimensions = level->info.dimensions;
    if (axis >= dimensions || element == SLV_NODE)
        return false;
    return element >= SLV_EDGE_X ? with_edges : (int)element < SLV_FACE_X + dimensions;
}

/* The tables that are not measured are one table of ones. */
static double *tabulate(const slv_metric *metric, const slv_grid *level, bool with_edges)
{
    const int *cells = level->info.cells;
    const int64_t ones = slv_place_of_table(ELEMENTS, 0);
    const int64_t first = ones + slv_max(cells[0], slv_max(cells[1], cells[2])) + MARGIN + MARGIN;
    int64_t places[ELEMENTS][3];
    int64_t count = first;
    for (slv_centering element = 0; (int)element < ELEMENTS; element++) {
        for (int axis = 0; axis < 3; axis++) {
            const bool measured = is_measured(level, element, axis, with_edges);
            places[element][axis] = MARGIN + (measured ? count : ones);
            count += measured ? cells[axis] + 2 * MARGIN : 0;
        }
    }
    double *measures = slv_adopt(level->rt, (size_t)count * sizeof *measures, NULL);
    if (!measures)
        return NULL;
    measures[0] = (double)count;
    for (int64_t n = ones; n < first; n++)
        measures[n] = 1;
    for (slv_centering element = 0; (int)element < ELEMENTS; element++) {
        for (int axis = 0; axis < 3; axis++) {
            measures[slv_place_of_table((int)element, axis)] = (double)places[element][axis];
            if (is_measured(level, element, axis, with_edges))
                fill_table(metric, level, element, axis, measures + places[element][axis]);
        }
    }
    return slv_failure(level->rt) ? NULL : measures;
}

const double *slv_measures_of(const slv_grid *level)
{
    const slv_grid *base = level->hierarchy ? level->hierarchy->grids[0] : level;
    slv_metric *metric = base->metric;
    if (!metric)
        return NULL;
    bool with_edges = false;
    for (const slv_var *var = base->vars; var; var = var->next)
        with_edges = with_edges || slv_is_on_edges(var);
    if (!metric->measures[level->depth] || metric->have_edges[level->depth] != with_edges)
        metric->measures[level->depth] = tabulate(metric, level, with_edges);
    metric->have_edges[level->depth] = with_edges;
    return metric->measures[level->depth];
}
