/* A field on faces that changes by the curl of one on edges, as in constrained transport. */
#include "refinement/random_flags.h"
#include "refinement/transfer_kernels.h"
#include "runtime/base/box.h"
#include "support/folder.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct trial {
    slv_grid_desc grid;
    slv_adapt_desc levels;
    bool cylindrical;
    const char *flags;
    int steps; /* 5 by default */
} trial;

typedef struct field {
    slv_runtime *rt;
    slv_grid *grid;
    int dimensions;
    bool cylindrical;
    slv_var *cells; /* leads a task that writes nothing */
    slv_var *faces[3];
    slv_var *potential[3];
    slv_scalar *divergence, *size;
    double worst; /* of their ratio */
} field;

static slv_var *declare(const field *it, const char *what, int axis, slv_var_desc desc)
{
    char name[32];
    snprintf(name, sizeof name, "%s %c", what, "xyz"[axis]);
    desc.name = name;
    desc.centering += axis;
    slv_var *var = slv_var_create(it->grid, &desc);
    WALL(var, SLV_EVERY_WALL, SLV_NEUMANN);
    return var;
}

static field declare_field(slv_runtime *rt, const slv_grid_desc *desc, bool cylindrical)
{
    field it = {rt, slv_grid_create(rt, desc), .cylindrical = cylindrical,
                .divergence = SCALAR(rt, "divergence", SLV_REDUCE_MAX),
                .size = SCALAR(rt, "size", SLV_REDUCE_MAX)};
    it.dimensions = slv_grid_describe(it.grid).dimensions;
    it.cells = VARIABLE(it.grid, "cells", .temporary = false);
    for (int axis = 0; axis < it.dimensions; axis++)
        it.faces[axis] = declare(&it, "faces", axis, (slv_var_desc){.centering = SLV_FACE_X});
    if (cylindrical)
        slv_grid_set_metric(it.grid, slv_cylindrical, NULL);
    return it;
}

/* In 2-D the edges along z stand in for the others, whose differences along z are 0. */
static void add_curl(slv_graph *graph, const field *it, slv_var *const edges[3], int axis,
                     slv_var *curl)
{
    const setting_on_axis rule = {axis, .cylindrical = it->cylindrical};
    ADD(graph, .kernel = &curl_of_edges,
        .uses = {slv_reads_new(edges[it->dimensions == 2 ? 2 : (axis + 1) % 3], 0),
                 slv_reads_new(edges[it->dimensions == 2 ? 2 : (axis + 2) % 3], 0),
                 slv_constant(&rule, sizeof rule), slv_computes(curl)});
}

static slv_graph *first_curl(field *it)
{
    slv_graph *init = slv_graph_create(it->rt, "init");
    slv_var **potential = it->potential;
    for (setting_on_axis rule = {it->dimensions == 2 ? 2 : 0, .cylindrical = it->cylindrical};
         rule.axis < 3; rule.axis++) {
        potential[rule.axis] =
            declare(it, "potential", rule.axis, (slv_var_desc){.centering = SLV_EDGE_X});
        ADD(init, .kernel = &set_potential,
            .uses = {slv_constant(&rule, sizeof rule), slv_computes(potential[rule.axis])});
    }
    for (int axis = 0; axis < it->dimensions; axis++)
        add_curl(init, it, potential, axis, it->faces[axis]);
    return init;
}

/* Of the midpoint rule. `stage` is empty for the first, which fills it. */
static void add_stage(slv_graph *step, const field *it, slv_var *stage[3])
{
    const bool last = stage[0] != NULL;
    const double part = last ? 1 : 0.5;
    slv_curl_desc law = {{it->faces[0], it->faces[1], it->faces[2]}, .weight = last};
    for (setting_on_axis rule = {it->dimensions == 2 ? 2 : 0, .cylindrical = it->cylindrical};
         rule.axis < 3; rule.axis++) {
        const int next = (rule.axis + 1) % 3;
        law.edges[rule.axis] = declare(it, last ? "edges" : "early edges", rule.axis,
                                       (slv_var_desc){.centering = SLV_EDGE_X, .temporary = true});
        ADD(step, .kernel = &stir_edges,
            .uses = {last ? slv_reads_new(stage[next], 0) : slv_reads_old(it->faces[next], 0),
                     slv_reads_scalar(slv_time(it->rt)), slv_constant(&rule, sizeof rule),
                     slv_computes(law.edges[rule.axis])});
    }
    for (int axis = 0; axis < it->dimensions; axis++) {
        slv_var *curl = declare(it, last ? "curl" : "early curl", axis,
                                (slv_var_desc){.centering = SLV_FACE_X, .temporary = true});
        add_curl(step, it, law.edges, axis, curl);
        if (!last)
            stage[axis] = declare(it, "stage", axis,
                                  (slv_var_desc){.centering = SLV_FACE_X,
                                                 .temporary = true,
                                                 .stage_of = it->faces[axis],
                                                 .stage_time = 0.5});
        ADD(step, .kernel = &take_curl,
            .uses = {slv_reads_old(it->faces[axis], 0), slv_reads_new(curl, 0),
                     slv_reads_scalar(slv_dt(it->rt)), slv_constant(&part, sizeof part),
                     slv_computes(last ? it->faces[axis] : stage[axis])});
    }
    slv_graph_conserve_curl(step, &law);
}

static slv_status note_divergence(const slv_run_result *result, void *user)
{
    field *it = user;
    (void)result;
    it->worst = fmax(it->worst, slv_scalar_get(it->divergence) / slv_scalar_get(it->size));
    return SLV_OK;
}

static uint64_t run_trial(slv_runtime *rt, trial in)
{
    field it = declare_field(rt, &in.grid, in.cylindrical);
    slv_graph *init = first_curl(&it);
    ADD(init, .kernel = &set_potential,
        .uses = {slv_constant(&(setting_on_axis){0}, sizeof(setting_on_axis)),
                 slv_computes(it.cells)});
    slv_run_once(init);
    slv_graph *step = slv_graph_create(rt, "step");
    slv_var *stage[3] = {0};
    add_stage(step, &it, stage);
    add_stage(step, &it, stage);
    const setting_on_axis rule = {.cylindrical = in.cylindrical};
    ADD(step, .kernel = &measure_outflow,
        .uses = {slv_reads_old(it.cells, 0), slv_reads_new(it.faces[0], 0),
                 slv_reads_new(it.faces[1], 0), slv_reads_new(it.faces[it.dimensions - 1], 0),
                 slv_constant(&rule, sizeof rule), slv_reduces(it.divergence),
                 slv_reduces(it.size)});
    in.levels.regions =
        &(slv_refined_region){in.levels.levels - 1, {0.4, 0.4, 0.4}, {0.45, 0.45, 0.45}};
    in.levels.region_count = 1;
    in.levels.every = 2;
    in.levels.buffer = SLV_NO_BUFFER;
    adapt_at_random(rt, it.grid, in.levels, 3, 10);
    RUN(step, .max_steps = in.steps ? in.steps : 5, .dt.value = 0.01, .callback = note_divergence,
        .callback_every = 1, .user = &it);
    assert_fine(rt);
    if (!(it.worst > 0 && it.worst < 1e-12))
        fail_msg("on %d x %d x %d cells the divergence reaches %g", in.grid.cells[0],
                 in.grid.cells[1], in.grid.cells[2], it.worst);
    uint64_t checksum = 0;
    for (int n = 0; n < 6; n++) {
        slv_var *var = n < 3 ? it.faces[n] : it.potential[n - 3];
        checksum = 3 * checksum + (var ? measure(var).checksum : 0);
    }
    finish(rt);
    return checksum;
}

static void the_divergence_stays_zero_through_substeps_and_regrids(void)
{
    static const trial trials[] = {
        {{{16, 12}, {8, 4}, .periodic = {true, true}}, {3, .patch = 4}, .flags = ""},
        {{{12, 13}, .patch = {4, 4}}, {3, {4, 2}, .patch = 4}, .flags = "--threads 2"},
        {{{13, 12}, {4, 4}, .periodic = {true}},
         {3, .patch = 2, .lock_step = true},
         .flags = "--check"},
        {{{6, 7, 8}, {4, 4, 4}, .periodic = {true, false, true}}, {3, .patch = 4}, .flags = ""},
        {{{6, 5, 4}, {4, 4, 4}, .periodic = {false, true}}, {2, {4}, .patch = 4}, .flags = ""},
        {{{8, 6, 6}, {4, 4, 4}, .periodic = {true}}, {2, .patch = 4}, .flags = "--fuse wide"},
        {{{12, 12}, {4, 4}, .periodic = {false, true}}, {3, .patch = 4}, true, .flags = ""},
        {{{6, 5, 6}, {4, 4, 4}, .periodic = {false, false, true}},
         {2, .patch = 2},
         true,
         .flags = ""},
        {{{8, 5, 6}, {4, 4, 4}, .periodic = {true}},
         {3, .patch = 4, .axis_ratios = {{1, 2, 4}, {2, 1, 1}}},
         .flags = ""},
    };
    for (int n = 0; n < SLV_LENGTH(trials); n++)
        assert_int_equal(run_trial(start(trials[n].flags), trials[n]),
                         run_trial(start_alone(), trials[n]));
}

static void edges_go_through_output_and_restart(void)
{
    const char *folder = make_folder("edges");
    trial in = {{{6, 5, 7}, {4, 4, 4}, .periodic = {true}}, .levels = {2, .patch = 4}};
    const uint64_t straight = run_trial(start_alone(), in);
    in.steps = 3;
    run_trial(start_formatted("--output %s/run --checkpoint-every 3", folder), in);
    in.steps = 5;
    assert_int_equal(run_trial(start_formatted("--restart %s/run", folder), in), straight);

    slv_runtime *rt = start("");
    field it = declare_field(rt, &in.grid, false);
    slv_run_once(first_curl(&it));
    char path[512];
    snprintf(path, sizeof path, "%s/plain", folder);
    slv_graph *step = slv_graph_create(rt, "step");
    slv_var *stage[3] = {0};
    add_stage(step, &it, stage);
    add_stage(step, &it, stage);
    RUN(step, .max_steps = 1, .dt.value = 0.01, .files.folder = path);
    snprintf(path, sizeof path, "%s/plain/step_000001.vtkhdf", folder);
    slv_var *loaded = VARIABLE(it.grid, "loaded", SLV_EDGE_Y);
    slv_var_load(loaded, path, "potential y");
    assert_int_equal(measure(loaded).checksum, measure(it.potential[1]).checksum);
    slv_var_load(loaded, path, "potential z");
    assert_failure(rt, SLV_BAD_INPUT, "\"loaded\"");
    finish(rt);
    remove_folder(folder);
}

static void refine_all(slv_grid *grid, int ratio)
{
    ADAPT(grid, 2, {ratio}, .patch = 4, .regions = &(slv_refined_region){1, {0}, {1, 1, 1}},
          .region_count = 1);
    assert_int_equal(slv_grid_regrid(grid), SLV_OK);
}

/* The variable has the values that set_smooth_field gives it on level 1. */
static void assert_is_smooth(slv_var *var, int axis, const bool between_cells[3])
{
    const slv_grid_info fine = slv_grid_describe_level(slv_var_describe(var).grid, 1).grid;
    slv_box all = {0};
    for (int along = 0; along < 3; along++)
        all.hi[along] = fine.cells[along] + between_cells[along];
    double *values = calloc((size_t)slv_box_volume(all) + 1, sizeof *values);
    assert_int_equal(slv_var_read_level(var, 1, all, values), SLV_OK);
    const double *value = values;
    SLV_FOR_BOX (all, i, j, k) {
        const int index[3] = {i, j, k};
        double expected = 2;
        for (int along = 0; along < 3; along++)
            expected += (1 + (along == axis) * axis) * fine.spacing[along] *
                        (index[along] + (between_cells[along] ? 0 : 0.5));
        assert_true(fabs(*value++ - expected) < 1e-14);
    }
    free(values);
}

static void linear_fields_are_interpolated_exactly(void)
{
    for (int ratio = 2; ratio <= 4; ratio += 2) {
        slv_runtime *rt = start("");
        const field it = declare_field(rt, &(slv_grid_desc){{4, 5, 6}, .patch = {2, 2, 2}}, false);
        slv_faces_keep_divergence(it.faces);
        slv_graph *init = slv_graph_create(rt, "init");
        slv_var *edges[3];
        for (setting_on_axis rule = {0}; rule.axis < 3; rule.axis++) {
            edges[rule.axis] =
                declare(&it, "edges", rule.axis, (slv_var_desc){.centering = SLV_EDGE_X});
            for (int n = 0; n < 2; n++)
                ADD(init, .kernel = &set_smooth_field,
                    .uses = {slv_constant(&rule, sizeof rule),
                             slv_computes(n ? edges[rule.axis] : it.faces[rule.axis])});
        }
        slv_run_once(init);
        refine_all(it.grid, ratio);
        for (int axis = 0; axis < 3; axis++) {
            assert_is_smooth(it.faces[axis], axis, (bool[3]){axis == 0, axis == 1, axis == 2});
            assert_is_smooth(edges[axis], axis, (bool[3]){axis != 0, axis != 1, axis != 2});
        }
        finish(rt);
    }
}

static void wrong_fields_are_refused(void)
{
    slv_runtime *rt = start("");
    const field it = declare_field(rt, &(slv_grid_desc){.cells = {8, 8}}, false);
    slv_var *x = it.faces[0];
    slv_var *y = it.faces[1];
    slv_var *edges = VARIABLE(it.grid, "edges", SLV_EDGE_Z);
    slv_graph *step = slv_graph_create(rt, "step");
    slv_faces_keep_divergence((slv_var *[3]){x});
    assert_failure(rt, SLV_BAD_INPUT, "one variable for each");
    slv_faces_keep_divergence((slv_var *[3]){y, x});
    assert_failure(rt, SLV_BAD_INPUT, "on the faces of its axis");
    slv_graph_conserve_curl(step, &(slv_curl_desc){{x, y}, .edges = {edges}});
    assert_failure(rt, SLV_BAD_INPUT, "along z alone");
    slv_graph_conserve_curl(step, &(slv_curl_desc){{x, y}, .edges = {[2] = it.cells}});
    assert_failure(rt, SLV_BAD_INPUT, "along its axis");
    for (int n = 0; n < 2; n++)
        slv_graph_conserve_curl(step, &(slv_curl_desc){{x, y}, .edges = {[2] = edges}});
    assert_failure(rt, SLV_BAD_INPUT, "each stage needs its own");
    slv_faces_keep_divergence((slv_var *[3]){x, VARIABLE(it.grid, "other", SLV_FACE_Y)});
    assert_failure(rt, SLV_BAD_INPUT, "another field");
    finish(rt);
}

SUITE(refined_edges) = {
    TEST(the_divergence_stays_zero_through_substeps_and_regrids, 3, BOTH),
    TEST(edges_go_through_output_and_restart, 2, CPU),
    TEST(linear_fields_are_interpolated_exactly, 2, BOTH),
    TEST(wrong_fields_are_refused, 1, CPU),
    {0},
};
