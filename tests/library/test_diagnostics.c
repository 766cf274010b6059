/* Bins, probes, slices and coarsened fields, against plain loops over the whole arrays. */
#include "datawarehouse/variable.h"
#include "support/folder.h"
#include "support/mixed_fields.h"

#include <stdio.h>
#include <stdlib.h>

#define BINS(grid, ...) slv_bins_create(grid, &(slv_bins_desc){__VA_ARGS__})
#define PROBE(grid, ...) slv_probes_create(grid, &(slv_probes_desc){__VA_ARGS__})
#define SLICE(grid, ...) slv_grid_output_slice(grid, &(slv_slice_desc){__VA_ARGS__})
#define COARSEN(grid, ...) slv_grid_output_coarsened(grid, &(slv_coarsened_desc){__VA_ARGS__})

enum {
    MOST_ROWS = 400
};

static double place_of_cell(const slv_bins_desc *desc, const slv_grid_info *level,
                            const int cell[3])
{
    double squares = 0;
    for (int axis = 0; axis < slv_min(level->dimensions, 3); axis++) {
        const double position = level->lower[axis] + (cell[axis] + 0.5) * level->spacing[axis];
        if ((int)desc->by == SLV_BY_X + axis)
            return position;
        double distance = fabs(position - desc->center[axis]);
        if (level->periodic[axis])
            distance = fmin(distance, level->upper[axis] - level->lower[axis] - distance);
        squares += (int)desc->by == SLV_BY_RADIUS_FROM_X + axis ? 0 : distance * distance;
    }
    return sqrt(squares);
}

static int row_for(const slv_bins_result *bins, double key)
{
    for (int bin = 0; bin < bins->count; bin++)
        if (key >= bins->edges[bin] && key < bins->edges[bin + 1])
            return bin;
    return key == bins->edges[bins->count] ? bins->count - 1 : bins->count + (key > bins->edges[0]);
}

typedef struct tally {
    long double weights[MOST_ROWS];
    long double sums[MOST_ROWS];
} tally;

static void tally_level(tally *all, const mixed *it, const slv_bins_desc *desc,
                        const slv_bins_result *bins, slv_var *var, int component, int level)
{
    const level_values values = read_level(var, level);
    const level_values keys = read_level(desc->key ? desc->key : var, level);
    const level_values weights = read_level(desc->weight ? desc->weight : var, level);
    const slv_level_info finer = slv_grid_describe_level(it->grid, level + 1);
    const slv_grid_info *info = &values.level.grid;
    const slv_box corners = {
        .hi = {1 + values.stagger[0], 1 + values.stagger[1], 1 + values.stagger[2]}};
    const slv_box cells = {.hi = {info->cells[0], info->cells[1], info->cells[2]}};
    SLV_FOR_BOX (cells, i, j, k) {
        const int cell[3] = {i, j, k};
        if (!level_has_cell(&values.level, cell) ||
            level_has_cell(&finer, (int[3]){2 * i, 2 * j, 2 * k}))
            continue;
        SLV_FOR_BOX (corners, x, y, z) {
            const int at[3] = {i + x, j + y, k + z};
            const int row = row_for(bins, desc->key ? value_in(&keys, at, desc->key_component)
                                                    : place_of_cell(desc, info, cell));
            const long double weight =
                volume_of_cell(it, info, cell) / (double)slv_box_volume(corners) *
                (desc->weight ? value_in(&weights, at, desc->weight_component) : 1);
            all->weights[row] += weight;
            all->sums[row] += weight * value_in(&values, at, component);
        }
    }
    free(values.values);
    free(keys.values);
    free(weights.values);
}

static void check_bins(const mixed *it, const slv_bins_desc *desc, const slv_bins_result *bins)
{
    assert_in_range(bins->weight_count, 4, MOST_ROWS);
    int column = 0;
    for (slv_var *const *var = desc->fields; *var; var++) {
        for (int c = 0; c < (*var)->components; c++, column++) {
            tally all = {0};
            for (int level = 0; level < it->info.levels; level++)
                tally_level(&all, it, desc, bins, *var, c, level);
            for (int row = 0; row < bins->weight_count; row++) {
                assert_near(bins->weights[row], (double)all.weights[row], 1e-14);
                assert_near(bins->means[row * bins->columns + column],
                            (double)(all.sums[row] / all.weights[row]), 1e-14);
            }
        }
    }
    assert_int_equal(column, bins->columns);
}

static uint64_t bin_in_many_ways(const mixed *it)
{
    slv_var *const *v = it->vars;
    const int last = it->info.dimensions - 1;
    const slv_bins_desc descs[] = {
        {.by = SLV_BY_X + last, .fields = {v[0], v[1], v[2], v[3], v[4], v[5]}},
        {.by = SLV_BY_RADIUS,
         .center = {0.6, 0.93, 0.21},
         .fields = {v[MIXED_PAIR], v[MIXED_INT]},
         .weight = v[MIXED_FLOAT]},
        {.by = last ? SLV_BY_RADIUS_FROM_X + last : SLV_BY_RADIUS,
         .center = {1.1, 0.03, 0.5},
         .count = 5,
         .lower = 0.1,
         .upper = 0.9,
         .logarithmic = true,
         .fields = {v[MIXED_NODES]}},
        {.key = v[MIXED_FACES],
         .key_component = 1,
         .count = 7,
         .lower = 1,
         .upper = 6.5,
         .fields = {v[MIXED_FACES]},
         .weight = v[MIXED_FACES]},
        {.key = v[MIXED_INT],
         .edges = (double[]){1, 2, 5, 6},
         .edge_count = 4,
         .fields = {v[MIXED_FLOAT]},
         .weight = v[MIXED_PAIR],
         .weight_component = 1},
    };
    slv_bins_result results[SLV_LENGTH(descs)];
    uint64_t hash = 0;
    /* Reading a variable brings it to the host, so that comes last. */
    for (int n = 0; n < SLV_LENGTH(descs); n++) {
        results[n] = slv_bins_measure(slv_bins_create(it->grid, &descs[n]));
        assert_fine(it->rt);
        hash = hash_doubles(hash, results[n].weights, results[n].weight_count);
        hash = hash_doubles(hash, results[n].means, results[n].mean_count);
    }
    assert_int_equal(results[0].count, it->info.cells[last]);
    assert_exactly(results[1].weights[results[1].count + 1], 0); /* they take in the domain */
    assert_near(results[2].edges[1], 0.1 * pow(9, 0.2), 1e-15);
    /* Whatever the ranks found must have these bits. */
    for (int n = 0; n < SLV_LENGTH(descs) && it->rt->ranks == 1; n++)
        check_bins(it, &descs[n], &results[n]);
    return hash;
}

static void bins_agree_with_plain_loops(void)
{
    check_every_shape(bin_in_many_ways);
}

static const double odd_values[] = {-INFINITY, -1e300, 0,      1,        2,   1e-310,
                                    3,         1e300,  -1e300, INFINITY, NAN, 1.5};

static slv_status fill_with_odd_values(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k) {
        SLV_ELEMENT(double, patch->views[0], i, j, k) = odd_values[i];
        SLV_ELEMENT(double, patch->views[1], i, j, k) = isfinite(odd_values[i]);
    }
    return SLV_OK;
}

static void nothing_is_lost_beyond_the_edges(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, {12}, .patch = {2}, .upper = {12});
    slv_var *u = VARIABLE(grid, "u");
    slv_var *mask = VARIABLE(grid, "mask");
    slv_graph *fill = slv_graph_create(rt, "fill");
    ADD(fill, .function = fill_with_odd_values, .uses = {slv_computes(u), slv_computes(mask)});
    ADD(fill, .kernel = &add_scalar, .uses = {slv_modifies(u), slv_reads_scalar(SCALAR(rt, "0"))});
    slv_run_once(fill);

    slv_bins_result bins =
        slv_bins_measure(BINS(grid, .key = u, .count = 2, .upper = 2, .fields = {u}));
    assert_fine(rt);
    const double weights[] = {2, 3, 3, 3, 1};
    const double means[] = {1e-310 / 2, 1.5, -INFINITY, INFINITY, NAN};
    assert_memory_equal(bins.weights, weights, sizeof weights);
    assert_memory_equal(bins.means, means, sizeof means);

    bins = slv_bins_measure(
        BINS(grid, .key = u, .edges = (double[]){-INFINITY, 0, INFINITY}, .edge_count = 3));
    assert_memory_equal(bins.weights, ((double[]){3, 8, 0, 0, 1}), sizeof weights);

    bins = slv_bins_measure(BINS(grid, .by = SLV_BY_X, .count = 2, .fields = {u}, .weight = mask));
    assert_memory_equal(bins.weights, ((double[]){5, 4, 0, 0, 0}), sizeof weights);
    assert_exactly(bins.means[0], -1e300 / 5);
    assert_true(isfinite(bins.means[1]) && isnan(bins.means[2]));
    finish(rt);
}

/* NaN if the level lacks a point that it needs. */
static double interpolate_on(const level_values *all, const double at[3], int c, bool nearest)
{
    const slv_grid_info *info = &all->level.grid;
    const slv_box corners = {.hi = {2, 1 + (info->dimensions > 1), 1 + (info->dimensions > 2)}};
    double sum = 0;
    SLV_FOR_BOX (corners, x, y, z) {
        int index[3] = {x, y, z};
        int cell[3] = {0};
        double weight = 1;
        for (int axis = 0; axis < slv_min(info->dimensions, 3); axis++) {
            double place =
                (at[axis] - info->lower[axis]) / info->spacing[axis] - 0.5 * !all->stagger[axis];
            place = info->periodic[axis] ? place : fmin(fmax(place, 0), all->points.hi[axis] - 1);
            place = nearest ? floor(place + 0.5) : place;
            index[axis] += (int)floor(place);
            weight *= 1 - fabs(place - index[axis]);
            const int cells = info->cells[axis];
            cell[axis] = info->periodic[axis] ? (index[axis] + cells) % cells
                                              : slv_min(index[axis], cells - 1);
        }
        if (weight > 0)
            sum +=
                level_has_cell(&all->level, cell) ? weight * value_in(all, index, c) : (double)NAN;
    }
    return sum;
}

static void check_probe(const mixed *it, const slv_probes_desc *desc, const double *found)
{
    for (slv_var *const *var = desc->fields; *var; var++) {
        level_values levels[SLV_MAX_LEVELS] = {0};
        for (int level = 0; level < it->info.levels; level++)
            levels[level] = read_level(*var, level);
        for (int n = 0; n < (*var)->components * desc->points; n++) {
            double at[3];
            for (int axis = 0; axis < 3; axis++)
                at[axis] = desc->at[axis] + (desc->to[axis] - desc->at[axis]) * (n % desc->points) /
                                                (desc->points - 1);
            double expected = NAN;
            for (int level = it->info.levels - 1; level >= 0 && isnan(expected); level--)
                expected = interpolate_on(&levels[level], at, n / desc->points, desc->nearest);
            assert_near(*found++, expected, 1e-11);
        }
        for (int level = 0; level < it->info.levels; level++)
            free(levels[level].values);
    }
}

static uint64_t probe_along_lines(const mixed *it)
{
    enum {
        POINTS = 62,
        VALUES = 8 * POINTS
    };
    slv_probes_desc descs[] = {{{0.5, -1, 0}, {2.5, 1, 1}, .points = POINTS},
                               {{1.71, -0.99, 0.07}, {0.51, -0.6, 0.07}, .points = POINTS},
                               {{0.52, -0.97, 0.01}, {2.43, 0.2, 0.4}, POINTS, .nearest = true}};
    double found[SLV_LENGTH(descs)][VALUES];
    for (int n = 0; n < SLV_LENGTH(descs); n++) {
        memcpy((void *)descs[n].fields, (const void *)it->vars, sizeof it->vars);
        assert_int_equal(
            slv_probes_measure(slv_probes_create(it->grid, &descs[n]), found[n], VALUES), VALUES);
    }
    uint64_t hash = 0;
    for (int n = 0; n < SLV_LENGTH(descs); n++) {
        check_probe(it, &descs[n], found[n]);
        hash = hash_doubles(hash, found[n], VALUES);
    }
    return hash;
}

static void probes_interpolate_on_the_finest_level(void)
{
    check_every_shape(probe_along_lines);
}

static const char *folder;

/* Loading refuses a file whose domain, cells or centering differ. */
static level_values load_extract(const mixed *it, slv_grid *grid, const char *label, int n)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%d.%d/step_000001.%s.vtkhdf", folder, it->rt->ranks,
             it->info.cells[0] + it->info.dimensions, label);
    const slv_var_desc desc = slv_var_describe(it->vars[n]).desc;
    slv_var *var = slv_var_create(grid, &desc);
    slv_var_load(var, path, NULL);
    assert_fine(it->rt);
    return read_level(var, 0);
}

static slv_grid_desc domain_of(const slv_grid_info *info)
{
    slv_grid_desc desc = {0};
    for (int axis = 0; axis < slv_min(info->dimensions, 3); axis++) {
        desc.cells[axis] = info->cells[axis];
        desc.periodic[axis] = info->periodic[axis];
        desc.lower[axis] = info->lower[axis];
        desc.upper[axis] = info->upper[axis];
    }
    return desc;
}

static uint64_t check_slice(const mixed *it, const slv_slice_desc *slice, uint64_t hash)
{
    const int level = (slice->levels ? slice->levels : it->info.levels) - 1;
    const slv_grid_info info = slv_grid_describe_level(it->grid, level).grid;
    const int axis = slice->axis;
    const int layer = slv_min((int)((slice->position - info.lower[axis]) / info.spacing[axis]),
                              info.cells[axis] - 1);
    slv_grid_desc desc = domain_of(&info);
    desc.cells[axis] = 1;
    desc.periodic[axis] = false;
    desc.lower[axis] += layer * info.spacing[axis];
    desc.upper[axis] = desc.lower[axis] + info.spacing[axis];
    slv_grid *grid = slv_grid_create(it->rt, &desc);
    char label[64];
    snprintf(label, sizeof label, "slice.%c=%g", "xyz"[axis], slice -> position);
    for (int n = 0; n < MIXED_VARS; n++) {
        const level_values found = load_extract(it, grid, label, n);
        const level_values whole = read_level(it->vars[n], level);
        for (int c = 0; c < it->vars[n]->components; c++) {
            SLV_FOR_BOX (found.points, i, j, k) {
                int index[3] = {i, j, k};
                const double value = value_in(&found, index, c);
                index[axis] += layer;
                assert_exactly(value, value_in(&whole, index, c));
                hash = hash_doubles(hash, &value, 1);
            }
        }
        free(found.values);
        free(whole.values);
    }
    return hash;
}

/* Of the fine points at a coarse one. An int is not averaged. */
static double mean_under(const mixed *it, const level_values *fine, const slv_var *var,
                         const int ratio[3], const int coarse[3], int c)
{
    slv_box under;
    for (int axis = 0; axis < 3; axis++) {
        under.lo[axis] = coarse[axis] * ratio[axis];
        under.hi[axis] =
            under.lo[axis] + (fine->stagger[axis] || var->type == SLV_INT ? 1 : ratio[axis]);
    }
    long double sum = 0;
    long double total = 0;
    SLV_FOR_BOX (under, i, j, k) {
        const int index[3] = {i, j, k};
        const double weight = var->centering == SLV_CELL ? volume_of_cell(it, &it->info, index) : 1;
        sum += weight * value_in(fine, index, c);
        total += weight;
    }
    return (double)(sum / total);
}

static uint64_t check_coarsened(const mixed *it, const slv_coarsened_desc *coarsened, uint64_t hash)
{
    slv_grid_desc desc = domain_of(&it->info);
    int ratio[3] = {1, 1, 1};
    for (int axis = 0; axis < slv_min(it->info.dimensions, 3); axis++)
        desc.cells[axis] /= ratio[axis] = coarsened->ratio[axis];
    slv_grid *grid = slv_grid_create(it->rt, &desc);
    char label[64];
    snprintf(label, sizeof label, "coarse.%s", coarsened->name ? coarsened->name : "2");
    for (int n = 0; n < MIXED_VARS; n++) {
        const slv_var *var = it->vars[n];
        const level_values found = load_extract(it, grid, label, n);
        const level_values whole = read_level(it->vars[n], 0);
        for (int c = 0; c < var->components; c++) {
            SLV_FOR_BOX (found.points, i, j, k) {
                const int index[3] = {i, j, k};
                const double value = value_in(&found, index, c);
                assert_near(value, mean_under(it, &whole, var, ratio, index, c),
                            var->type == SLV_FLOAT ? 1e-6 : 1e-14);
                hash = hash_doubles(hash, &value, 1);
            }
        }
        free(found.values);
        free(whole.values);
    }
    return hash;
}

static uint64_t write_extracts(const mixed *it)
{
    const int last = it->info.dimensions - 1;
    const slv_slice_desc slices[] = {{.axis = 0, .position = 1.11},
                                     {.axis = last, .position = it->info.upper[last]},
                                     {.axis = last,
                                      .position = it->info.lower[last] + 0.07,
                                      .levels = 1 + (it->info.levels > 2)}};
    const slv_coarsened_desc coarsened[] = {{.ratio = {2, 2, 2}}, {"uneven", .ratio = {8, 4, 1}}};
    for (int n = 0; n < SLV_LENGTH(slices); n++)
        slv_grid_output_slice(it->grid, &slices[n]);
    for (int n = 0; n < SLV_LENGTH(coarsened); n++)
        slv_grid_output_coarsened(it->grid, &coarsened[n]);
    char path[128];
    snprintf(path, sizeof path, "%s/%d.%d", folder, it->rt->ranks,
             it->info.cells[0] + it->info.dimensions);
    RUN(it->fill, .max_steps = 1, .files = {.folder = path, .no_fields = true});
    assert_fine(it->rt);
    uint64_t hash = 0;
    for (int n = 0; n < SLV_LENGTH(slices); n++)
        hash = check_slice(it, &slices[n], hash);
    for (int n = 0; n < SLV_LENGTH(coarsened); n++)
        hash = check_coarsened(it, &coarsened[n], hash);
    return hash;
}

static void slices_and_coarsened_fields_agree_with_the_whole(void)
{
    folder = make_folder("extracts");
    check_every_shape(write_extracts);
    remove_folder(folder);
}

static void bad_declarations_are_refused(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, .cells = {12, 8});
    slv_var *u = VARIABLE(grid, "u");
    slv_var *nodes = VARIABLE(grid, "nodes", .centering = SLV_NODE);
    slv_var *foreign = VARIABLE(GRID(rt, .cells = {4}), "foreign");
    const struct {
        slv_bins_desc desc;
        const char *phrase;
    } bins[] = {
        {{.fields = {u}}, "needs a key"},
        {{.by = SLV_BY_X}, "needs a field"},
        {{.by = SLV_BY_Z, .fields = {u}}, "lacks the axis"},
        {{.key = u}, "upper above lower"},
        {{.key = u, .upper = INFINITY}, "must be finite"},
        {{.key = u, .lower = NAN, .upper = 1}, "must be finite"},
        {{.key = u, .upper = 1, .logarithmic = true}, "above 0"},
        {{.key = u, .lower = 1, .upper = 1 + 1e-15}, "must rise"},
        {{.key = u, .upper = 1, .count = -1}, "-1 bins"},
        {{.key = u, .upper = 1, .count = SLV_MAX_BINS + 1}, "65537 bins"},
        {{.key = u, .edges = (double[]){0, NAN, 1}, .edge_count = 3}, "must rise"},
        {{.key = u, .edges = (double[]){0, 1}, .edge_count = 2, .count = 1}, "either"},
        {{.key = u, .edge_count = 2}, "two edges"},
        {{.key = u, .key_component = 1, .upper = 1}, "no such component"},
        {{.key = u, .upper = 1, .fields = {nodes}}, "one centering"},
        {{.by = SLV_BY_RADIUS, .center = {NAN}, .fields = {u}}, "center"},
        {{.by = SLV_BY_X, .fields = {foreign}}, "\"foreign\" is not on"},
        {{.by = SLV_BY_X, .fields = {u, u}}, "twice"},
        {{.by = SLV_BY_X, .fields = {u}, .every.steps = 1}, "need a name"},
        {{"a", SLV_BY_X, .fields = {u}, .every.time = -1}, "interval"},
        {{"../a", SLV_BY_X, .fields = {u}}, "letters"},
    };
    for (int n = 0; n < SLV_LENGTH(bins); n++) {
        assert_null(slv_bins_create(grid, &bins[n].desc));
        assert_failure(rt, SLV_BAD_INPUT, "slv_bins_create", bins[n].phrase);
    }
    assert_null(slv_bins_measure(BINS(grid, .by = SLV_BY_X, .fields = {u})).edges);
    assert_failure(rt, SLV_BAD_INPUT, "\"u\" has no value");

    PROBE(grid, {0.5, 1.01}, .fields = {u});
    assert_failure(rt, SLV_BAD_INPUT, "y = 1.01 is outside");
    PROBE(grid, .to = {NAN}, .points = 2, .fields = {u});
    assert_failure(rt, SLV_BAD_INPUT, "x = nan is outside");
    PROBE(grid, .to = {1, 1}, .fields = {u});
    assert_failure(rt, SLV_BAD_INPUT, "at least 2 points");
    PROBE(grid, .points = 1);
    assert_failure(rt, SLV_BAD_INPUT, "0 components");
    PROBE(grid, .points = INT_MAX, .fields = {u});
    assert_failure(rt, SLV_BAD_INPUT, "16384 values");

    SLICE(grid, .axis = 2);
    assert_failure(rt, SLV_BAD_INPUT, "lacks that axis");
    SLICE(grid, .position = -0.1);
    assert_failure(rt, SLV_BAD_INPUT, "outside");
    SLICE(grid, .position = 0.5);
    SLICE(grid, .position = 0.5);
    assert_failure(rt, SLV_BAD_INPUT, "slice.x=0.5 already");
    COARSEN(grid, .ratio = {8, 8});
    assert_failure(rt, SLV_BAD_INPUT, "along x is 8", "12 cells");
    COARSEN(grid, .ratio = {3, 1});
    assert_failure(rt, SLV_BAD_INPUT, "along x is 3");
    COARSEN(grid, .ratio = {1, 1, 2});
    assert_failure(rt, SLV_BAD_INPUT, "no ratio is above 1");
    finish(rt);
}

SUITE(diagnostics) = {
    TEST(bins_agree_with_plain_loops, 3, BOTH | HYBRID),
    TEST(nothing_is_lost_beyond_the_edges, 2, BOTH),
    TEST(probes_interpolate_on_the_finest_level, 3, BOTH | HYBRID),
    TEST(slices_and_coarsened_fields_agree_with_the_whole, 3, EVERY_DEVICE | NCCL),
    TEST(bad_declarations_are_refused, 1, CPU),
    {0},
};
