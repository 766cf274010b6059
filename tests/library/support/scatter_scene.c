#include "support/scatter_scene.h"

#include "datawarehouse/variable.h"
#include "support/balancing.h"
#include "support/fake_memory.h"
#include "support/fake_queues.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

enum {
    TARGETS = 3
};

static bool spray_on_fake(void *argument)
{
    spray_call *call = argument;
    for (int n = 0; n < SLV_LENGTH(call->views); n++) {
        call->views[n].data = fake_reach(call->views[n].data, false);
        if (n < TARGETS)
            call->views[n].scatter = fake_reach(call->views[n].scatter, false);
    }
    spray_box(call);
    return true;
}

static slv_status spray_patch(const slv_patch *patch)
{
    spray_call call = {.box = patch->box};
    memcpy(call.views, patch->views, sizeof call.views);
    if (!patch->stream)
        spray_box(&call);
    else if (!here.real_gpu)
        fake_enqueue(patch->stream, spray_on_fake, &call, sizeof call);
#ifdef TESTS_HAVE_CUDA
    else
        cuda_enqueue_spray(patch->stream, &call);
#endif
    return SLV_OK;
}

static bool is_between_cells(slv_centering centering, int axis)
{
    return centering == SLV_NODE || centering == (slv_centering)(SLV_FACE_X + axis);
}

static void aim(scene *s)
{
    for (int axis = 0; axis < 3; axis++) {
        const bool present = s->grid.cells[axis] > 0;
        const bool source = present && is_between_cells(s->source, axis);
        const bool target = present && is_between_cells(s->target, axis);
        const int ghosts = present ? s->ghosts[axis] : 0;
        const int further = source == target ? ghosts : slv_max(ghosts - 1, 0);
        s->how.cells[axis] = present ? s->grid.cells[axis] : 1;
        s->how.patch[axis] = present ? s->grid.patch[axis] : 1;
        s->how.below[axis] = further + (source && !target);
        s->how.above[axis] = further + (target && !source);
        s->how.last_too[axis] = source && !s->grid.periodic[axis];
    }
}

scene random_scene(uint64_t seed)
{
    dice d = {seed};
    scene s = {.how = {seed, roll(&d, 1, 3), .unit = 0.25}, .steps = roll(&d, 1, 7)};
    const int dimensions = roll(&d, 1, 3);
    for (int axis = 0; axis < dimensions; axis++) {
        s.grid.cells[axis] = roll(&d, 1, roll(&d, 0, 2) ? 60 / dimensions : 3);
        s.grid.patch[axis] = roll(&d, 1, s.grid.cells[axis] / 2 + 1);
        s.grid.periodic[axis] = roll(&d, 0, 1);
        s.ghosts[axis] = roll(&d, 0, 3);
    }
    s.source = (slv_centering)roll(&d, 0, 1 + dimensions);
    s.target = (slv_centering)roll(&d, 0, 1 + dimensions);
    s.region = roll(&d, 0, 3) ? (slv_region){0} : slv_interior(1);
    s.from_zero = roll(&d, 0, 1);
    s.by_function = roll(&d, 0, 2) == 0;
    s.any_box = s.by_function && roll(&d, 0, 1);
    if (roll(&d, 0, 1)) {
        s.how.unit = 0.1;
        s.resolution = 0x1p-8;
    }
    s.moves = here.ranks > 1 && roll(&d, 0, 3) == 0;
    return s;
}

/* Wraps or mirrors an index, one image at a time. */
static int home_of(const scene *s, int axis, int index)
{
    const int cells = s->how.cells[axis];
    const bool on_walls = s->grid.cells[axis] && is_between_cells(s->target, axis);
    while (s->grid.periodic[axis] && (index < 0 || index >= cells))
        index += index < 0 ? cells : -cells;
    while (index < 0 || index >= cells + on_walls)
        index = (index < 0 ? 0 : 2 * cells) - !on_walls - index;
    return index;
}

static double rounded(const scene *s, double value)
{
    return s->resolution != 0 ? rint(value / s->resolution) * s->resolution : value;
}

/* Two components of doubles, then the floats and the counts. */
static double *sums_of_one_step(const scene *s, slv_box sources, slv_box box)
{
    const int64_t count = slv_box_volume(box);
    double *sums = calloc(4 * (size_t)count + 1, sizeof *sums);
    assert_non_null(sums);
    SLV_FOR_BOX (sources, i, j, k) {
        for (int n = 0; n < s->how.count; n++) {
            const droplet d = droplet_of(&s->how, i, j, k, n);
            int64_t at = 0;
            for (int axis = 2; axis >= 0; axis--)
                at = at * box.hi[axis] + home_of(s, axis, d.at[axis]);
            sums[d.component * count + at] += rounded(s, d.units * s->how.unit);
            sums[2 * count + at] += rounded(s, d.units * s->how.unit);
            sums[3 * count + at] += d.units;
        }
    }
    return sums;
}

static void compare(const scene *s, slv_var *var, const double *sums)
{
    const int64_t count = slv_box_volume(slv_var_box(var)) * var->components;
    void *values = malloc(((size_t)count + 1) * sizeof(double));
    assert_int_equal(slv_var_read(var, slv_var_box(var), values), SLV_OK);
    const double first = var->type == SLV_INT ? 0 : rounded(s, s->how.unit);
    for (int64_t n = 0; n < count; n++) {
        const double expected = s->from_zero ? sums[n] : first + s->steps * sums[n];
        if (slv_load(var->type, values, n) != expected)
            fail_msg("seed %d: element %d of %s is %g, not %g", (int)s->how.seed, (int)n, var->name,
                     slv_load(var->type, values, n), expected);
    }
    free(values);
}

static slv_status set_first_values(const slv_patch *patch)
{
    const double unit = SLV_VALUE(double, patch->views[TARGETS + 1]);
    SLV_FOR_BOX (slv_patch_box(patch, 0), i, j, k) {
        SLV_ELEMENT(double, patch->views[0], i, j, k) = unit;
        SLV_COMPONENT(double, patch->views[0], i, j, k, 1) = unit;
        SLV_ELEMENT(float, patch->views[1], i, j, k) = (float)unit;
        SLV_ELEMENT(int, patch->views[2], i, j, k) = 0;
    }
    SLV_FOR_BOX (slv_patch_box(patch, TARGETS), i, j, k)
        SLV_ELEMENT(double, patch->views[TARGETS], i, j, k) = 0;
    return SLV_OK;
}

static slv_use use_of(const scene *s, slv_var *var)
{
    slv_use use = slv_with_ghosts(slv_scatters(var, 0), s->ghosts[0], s->ghosts[1], s->ghosts[2]);
    if (s->resolution != 0 && var->type != SLV_INT)
        use = slv_with_resolution(use, s->resolution);
    return s->from_zero ? slv_from_zero(use) : use;
}

slv_graph *play(slv_runtime *rt, scene it)
{
    const scene *s = &it;
    aim(&it);
    slv_grid *grid = slv_grid_create(rt, &s->grid);
    slv_var *pairs = VARIABLE(grid, "pairs", s->target, SLV_DOUBLE, 2);
    slv_var *floats = VARIABLE(grid, "floats", s->target, SLV_FLOAT);
    slv_var *counts = VARIABLE(grid, "counts", s->target, SLV_INT);
    slv_var *visits = VARIABLE(grid, "visits", s->source);
    char name[32];
    snprintf(name, sizeof name, "sources %d", rt->subjects);
    slv_scalar *counted = SCALAR(rt, name, SLV_REDUCE_SUM);
    assert_fine(rt);
    if (here.device == HYBRID)
        grid->wishes.cpu_part = 0.5;
    slv_graph *init = slv_graph_create(rt, "init");
    ADD(init, .function = set_first_values,
        .uses = {slv_computes(pairs), slv_computes(floats), slv_computes(counts),
                 slv_computes(visits), slv_constant(&s->how.unit, sizeof(double))});
    slv_graph *step = slv_graph_create(rt, "step");
    slv_patch_function *function = s->by_function ? spray_patch : NULL;
    ADD(step, "spray", function ? NULL : &spray_points, function, function, .region = s->region,
        .any_box = s->any_box, .replayable = s->any_box,
        .uses = {use_of(s, pairs), use_of(s, floats), use_of(s, counts), slv_modifies(visits),
                 slv_constant(&s->how, sizeof s->how),
                 function ? (slv_use){0} : slv_reduces(counted)});
    RUN(step, init, .max_steps = s->steps, .callback = s->moves ? shuffle_after_step : NULL,
        .user = grid);
    if (slv_failure(rt))
        fail_msg("seed %d: %s", (int)s->how.seed, slv_failure_message(rt));

    const slv_box sources = slv_region_points(grid, visits->stagger, s->region);
    const int64_t count = slv_box_volume(slv_var_box(pairs));
    double *sums = sums_of_one_step(s, sources, slv_var_box(pairs));
    compare(s, pairs, sums);
    compare(s, floats, sums + 2 * count);
    compare(s, counts, sums + 3 * count);
    free(sums);
    if (!function) {
        assert_exactly(measure(visits).sum, (double)(s->steps * slv_box_volume(sources)));
        assert_exactly(slv_scalar_get(counted), (double)slv_box_volume(sources));
    }
    return step;
}

slv_runtime *start_with(slv_strategy strategy, const char *flags)
{
    return start_formatted("--scatter %s %s", slv_strategy_name(strategy), flags);
}
