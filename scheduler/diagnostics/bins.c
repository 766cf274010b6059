#include "scheduler/diagnostics/bins.h"

#include "datawarehouse/files/series.h"
#include "runtime/device/bin_job.h"
#include "scheduler/diagnostics/bin_sums.h"

#include <stdlib.h>

#define TITLE "slv_bins_create"

enum {
    USUAL_BINS = 64,
    MOST_SUMS = 1 << 20,
    LEADING_COLUMNS = 4 /* the time, two edges and the weight */
};

static bool lacks_component(const slv_var *var, int component)
{
    return component < 0 || component >= (var ? var->components : 1);
}

static const char *mistake_in_edges(const slv_bins_desc *desc)
{
    const bool ranged = desc->lower != 0 || desc->upper != 0;
    if (desc->edges || desc->edge_count)
        return !desc->edges || desc->edge_count < 2 ? "it needs at least two edges"
               : ranged || desc->count || desc->logarithmic
                   ? "give either the edges, or a count and a range"
                   : NULL;
    if (desc->logarithmic && !(desc->lower > 0))
        return "logarithmic bins need a lower end above 0";
    if ((ranged || desc->key) &&
        !(desc->upper > desc->lower && isfinite(desc->upper - desc->lower)))
        return "lower and upper must be finite, and upper above lower";
    return NULL;
}

static const char *find_mistake(const slv_grid *grid, const slv_bins_desc *desc, slv_vars fields)
{
    const slv_var *leader = desc->key ? desc->key : desc->weight;
    if (desc->by > SLV_BY_RADIUS_FROM_Z)
        return "the rule in `by` is unknown";
    if ((desc->by == SLV_BY_VALUE) != (desc->key != NULL))
        return "SLV_BY_VALUE needs a key, and the other rules take none";
    if (slv_axis_of_rule(desc->by) >= grid->info.dimensions ||
        (desc->by == SLV_BY_RADIUS_FROM_X && grid->info.dimensions == 1))
        return "the grid lacks the axis that the bins go by";
    if (lacks_component(desc->key, desc->key_component) ||
        lacks_component(desc->weight, desc->weight_component))
        return "the key or the weight has no such component";
    if (!leader && fields.count == 0)
        return "it needs a field, a key or a weight";
    bool mixed = desc->key && desc->weight && desc->key->stagger != desc->weight->stagger;
    SLV_FOR_EACH (var, fields)
        mixed = mixed || (leader && (*var)->stagger != leader->stagger);
    if (mixed)
        return "with a key or a weight, all the variables need one centering";
    if (!(isfinite(desc->center[0]) && isfinite(desc->center[1]) && isfinite(desc->center[2])))
        return "the center is not finite";
    return mistake_in_edges(desc);
}

/* Gives a profile the domain's range, and bins as wide as the narrowest side of a cell. */
static void resolve_range(const slv_grid_info *info, slv_bins_desc *desc)
{
    const int along = slv_axis_of_rule(desc->by);
    double width = along >= 0 ? info->spacing[along] : HUGE_VAL;
    double farthest = 0;
    for (int axis = 0; axis < info->dimensions; axis++) {
        if (!slv_is_radial(desc->by, axis))
            continue;
        const double center = desc->center[axis];
        width = fmin(width, info->spacing[axis]);
        farthest =
            hypot(farthest, info->periodic[axis]
                                ? (info->upper[axis] - info->lower[axis]) / 2
                                : fmax(center - info->lower[axis], info->upper[axis] - center));
    }
    if (desc->lower == 0 && desc->upper == 0) {
        desc->lower = along >= 0 ? info->lower[along] : 0;
        desc->upper = along >= 0    ? info->upper[along]
                      : desc->count ? farthest
                                    : width * ceil(farthest / width);
    }
    if (!desc->count)
        desc->count = desc->key || desc->logarithmic
                          ? USUAL_BINS
                          : (int)fmin(fmax(rint((desc->upper - desc->lower) / width), 1), INT_MAX);
}

/* As NumPy's linspace, so that a value on an edge falls into the same bin there. */
static double edge_at(const slv_bins_desc *desc, int n)
{
    if (desc->edges)
        return desc->edges[n];
    if (n == 0 || n == desc->count)
        return n ? desc->upper : desc->lower;
    const double lower = desc->logarithmic ? log10(desc->lower) : desc->lower;
    const double upper = desc->logarithmic ? log10(desc->upper) : desc->upper;
    const double edge = lower + n * ((upper - lower) / desc->count);
    return desc->logarithmic ? pow(10, edge) : edge;
}

/* NULL is a recorded failure. */
static const double *make_edges(slv_runtime *rt, const slv_bins_desc *desc, int columns)
{
    if (desc->count < 1 || desc->count > SLV_MAX_BINS ||
        (int64_t)desc->count * columns > MOST_SUMS) {
        slv_fail(rt, SLV_BAD_INPUT,
                 TITLE ": %d bins of %d components; it takes 1 to %d bins, and %d means in all",
                 desc->count, columns, SLV_MAX_BINS, MOST_SUMS);
        return NULL;
    }
    double *edges = slv_adopt(rt, ((size_t)desc->count + 1) * sizeof *edges, NULL);
    for (int n = 0; edges && n <= desc->count; n++) {
        edges[n] = edge_at(desc, n);
        if (n > 0 && !(edges[n] > edges[n - 1]))
            slv_fail(rt, SLV_BAD_INPUT,
                     TITLE ": the edges must rise, but %.17g is followed by %.17g", edges[n - 1],
                     edges[n]);
    }
    return slv_failure(rt) ? NULL : edges;
}

static void release(void *object)
{
    slv_csv_close(&((slv_bins *)object)->file);
}

slv_bins *slv_bins_create(slv_grid *grid, const slv_bins_desc *given)
{
    if (!slv_may_declare(grid, given, TITLE, given && given->name) || !given)
        return NULL;
    slv_runtime *rt = grid->rt;
    const slv_vars fields = slv_listed_fields(rt, given->fields, TITLE);
    const char *mistake = !given->name && (given->every.steps || given->every.time != 0)
                              ? "bins that are written at an interval need a name"
                              : find_mistake(grid, given, fields);
    if (mistake) {
        slv_fail(rt, SLV_BAD_INPUT, TITLE ": %s", mistake);
        return NULL;
    }
    slv_bins_desc desc = *given;
    if (desc.edges)
        desc.count = desc.edge_count - 1;
    else
        resolve_range(&grid->info, &desc);
    int columns = 0;
    SLV_FOR_EACH (var, fields)
        columns += (*var)->components;
    desc.edges = make_edges(rt, &desc, columns);
    if (!desc.edges)
        return NULL;
    const size_t rows = (size_t)desc.count + SLV_EXTRA_BINS;
    double *weights = slv_adopt(rt, rows * sizeof(double), NULL);
    double *means = slv_adopt(rt, (rows * (size_t)columns + 1) * sizeof(double), NULL);
    double *row = slv_adopt(rt, (LEADING_COLUMNS + (size_t)columns) * sizeof(double), NULL);
    slv_bins *bins = slv_declare_diagnostic(grid,
                                            &(slv_diagnostic_desc){SLV_BINS_KIND,
                                                                   TITLE,
                                                                   SLV_BINS_LABEL,
                                                                   desc.name,
                                                                   fields,
                                                                   {desc.key, desc.weight},
                                                                   desc.every},
                                            sizeof *bins, release);
    if (bins)
        *bins = (slv_bins){bins->base, desc, columns, weights, means, .row = row};
    return bins;
}

slv_bins_result slv_bins_measure(slv_bins *bins)
{
    if (!bins || slv_require_inputs(&bins->base, __func__))
        return (slv_bins_result){0};
    const int count = bins->desc.count;
    const int rows = count + SLV_EXTRA_BINS;
    slv_binned *sums = slv_sum_bins(&bins->base, &bins->desc, bins->columns);
    if (!sums)
        return (slv_bins_result){0};
    for (int bin = 0; bin < rows; bin++) {
        const double weight = bins->weights[bin] = slv_binned_value(sums[bin]);
        for (int column = 0; column < bins->columns; column++) {
            const double mean = slv_binned_value(sums[(column + 1) * rows + bin]) / weight;
            /* The sign of a NaN would depend on the machine. */
            bins->means[bin * bins->columns + column] = isnan(mean) ? (double)NAN : mean;
        }
    }
    free(sums);
    return (slv_bins_result){count,         bins->columns, bins->desc.edges, count + 1,
                             bins->weights, rows,          bins->means,      rows * bins->columns};
}

void slv_bins_open_file(slv_bins *bins, const char *folder, int64_t last_step)
{
    slv_runtime *rt = bins->base.grid->rt;
    static const char *const leading[LEADING_COLUMNS] = {"time", "lower", "upper", "weight"};
    slv_csv_header header = {0};
    for (int n = 0; n < LEADING_COLUMNS; n++)
        slv_csv_add_column(rt, &header, leading[n], "");
    SLV_FOR_EACH (var, bins->base.fields) {
        bool clashes = strcmp((*var)->name, "step") == 0;
        for (int n = 0; n < LEADING_COLUMNS; n++)
            clashes = clashes || strcmp((*var)->name, leading[n]) == 0;
        for (int c = 0; c < (*var)->components; c++)
            slv_csv_add_column(rt, &header, slv_component_label(*var, c).text,
                               clashes ? " (mean)" : "");
    }
    slv_csv_open(rt, &bins->file,
                 slv_path_of(rt, "%s/%s" SLV_CSV_ENDING, folder, bins->base.label).text, &header,
                 last_step);
}

void slv_bins_write(slv_bins *bins, int64_t step, double time)
{
    const slv_bins_result all = slv_bins_measure(bins);
    if (!all.edges || !bins->file.file)
        return;
    const double extra[SLV_EXTRA_BINS][2] = {[SLV_BELOW_BINS] = {-HUGE_VAL, all.edges[0]},
                                             [SLV_ABOVE_BINS] = {all.edges[all.count], HUGE_VAL},
                                             [SLV_IN_NO_BIN] = {NAN, NAN}};
    for (int bin = 0; bin < all.weight_count; bin++) {
        const double *ends = bin < all.count ? &all.edges[bin] : extra[bin - all.count];
        memcpy(bins->row, (double[LEADING_COLUMNS]){time, ends[0], ends[1], all.weights[bin]},
               sizeof(double[LEADING_COLUMNS]));
        memcpy(bins->row + LEADING_COLUMNS, all.means + (ptrdiff_t)bin * all.columns,
               (size_t)all.columns * sizeof(double));
        slv_csv_add(&bins->file, step, bins->row);
    }
    slv_csv_write(&bins->file);
}
