/* The names of components, and measuring components one by one. */
#include "datawarehouse/variable.h"
#include "support/capture.h"
#include "support/folder.h"
#include "support/harness.h"
#include "support/models.h"

#include <stdio.h>

#define NAMES(...) .component_names = ((const char *const[]){__VA_ARGS__, NULL})

static double value_of(int component, int i, int j)
{
    return (component + 1) * (i - 0.25 * j);
}

/* Its uses are a variable, and the numbers that its components stand for. */
static slv_status fill(const slv_patch *patch)
{
    const int first = (int)SLV_VALUE(slv_range, patch->views[1]).first;
    for (int c = first; c < SLV_VALUE(slv_range, patch->views[1]).end; c++) {
        SLV_FOR_BOX (patch->box, i, j, k)
            SLV_COMPONENT(double, patch->views[0], i, j, k, c - first) =
                c == 7 ? NAN : value_of(c, i, j);
    }
    return SLV_OK;
}

static slv_graph *filling(slv_var *var, int first)
{
    slv_graph *graph = slv_graph_create(var->grid->rt, "fill");
    const slv_range numbers = {first, first + slv_var_describe(var).desc.components};
    ADD(graph, .name = "fill", .function = fill,
        .uses = {slv_computes(var), slv_constant(&numbers, sizeof numbers)});
    return graph;
}

static slv_grid *make_grid(slv_runtime *rt, int levels)
{
    static const slv_refined_region corner = {1, {0, 0}, {0.5, 0.5}};
    slv_grid *grid = GRID(rt, {12, 8}, .patch = {4, 4});
    ADAPT(grid, .levels = levels, .patch = 4, .regions = &corner, .region_count = 1);
    return grid;
}

static void names_are_copied_and_checked(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, .cells = {4, 4});
    char word[] = "heat";
    const slv_var_desc found = slv_var_describe(VARIABLE(grid, "u", NAMES("mass", word))).desc;
    word[0] = 'm';
    assert_int_equal(found.components, 2);
    assert_string_equal(found.component_names[1], "heat");
    assert_null(found.component_names[2]);
    assert_null(slv_var_describe(VARIABLE(grid, "v", .components = 2)).desc.component_names);

    VARIABLE(grid, "w", .components = 3, NAMES("a", "b"));
    assert_failure(rt, SLV_BAD_INPUT, "\"w\" has 3 components, but names for 2");
    VARIABLE(grid, "w", NAMES("a", ""));
    assert_failure(rt, SLV_BAD_INPUT, "the name of component 1 is empty");
    VARIABLE(grid, "w", NAMES(NULL));
    assert_failure(rt, SLV_BAD_INPUT, "0 components");
    slv_particles *dust = slv_particles_create(grid, &(slv_particles_desc){.name = "dust"});
    slv_particles_add_var(dust, &(slv_var_desc){"w", NAMES("a", "b", "a")});
    assert_failure(rt, SLV_BAD_INPUT, "components 0 and 2 are both named \"a\"");
    finish(rt);
}

static void a_component_measures_as_a_variable_of_its_own(void)
{
    for (int levels = 1; levels <= 2; levels++) {
        slv_runtime *rt = start("");
        slv_grid *grid = make_grid(rt, levels);
        slv_var *u = VARIABLE(grid, "u", NAMES("a", "b", "c"));
        slv_var *alone = VARIABLE(grid, "alone");
        slv_run_once(filling(u, 0));
        slv_var_stats found = {0};
        double sum = 0;
        for (int c = 0; c < 3; c++) {
            slv_run_once(filling(alone, c));
            const slv_var_stats expected = measure(alone);
            slv_var_measure_component(u, c, &found);
            assert_memory_equal(&found, &expected, sizeof found);
            assert_exactly(found.max, value_of(c, 11, 0));
            sum += found.sum;
        }
        assert_exactly(measure(u).sum, sum);

        slv_var_measure_component(u, 3, &found);
        assert_failure(rt, SLV_BAD_INPUT, "component 3 of \"u\", whose components are 0 to 2");
        slv_run_once(filling(u, 5));
        assert_int_equal(slv_var_measure_component(u, 1, &found), SLV_OK);
        slv_var_measure_component(u, 2, &found);
        assert_failure(rt, SLV_NOT_FINITE, "\"u\" is NaN", "in component \"c\"");
        finish(rt);
    }
}

static void components_of_particles_are_measured(void)
{
    slv_runtime *rt = start("");
    slv_particles *dust =
        slv_particles_create(make_grid(rt, 1), &(slv_particles_desc){.name = "dust"});
    slv_var *position = slv_particles_position(dust);
    const double places[] = {0.125, 0.25, 0, 0.875, 0.5, 0};
    slv_particles_add(dust, 2, (slv_particle_values[]){{position, places}, {0}});
    slv_var_stats y = {0};
    slv_var_measure_component(position, 1, &y);
    assert_int_equal(y.count, 2 * here.ranks);
    assert_exactly(y.sum, 0.75 * here.ranks);
    assert_exactly(y.min, 0.25);
    assert_exactly(y.max, 0.5);
    finish(rt);
}

/* So many long names outgrow what HDF5 keeps in a dataset's own header. */
static void a_load_compares_the_names(void)
{
    enum {
        MANY = 1024
    };
    static char texts[MANY][100];
    const char *names[MANY + 1] = {0};
    for (int n = 0; n < MANY; n++) {
        snprintf(texts[n], sizeof texts[n], "é/%%%090d", n);
        names[n] = texts[n];
    }
    for (int levels = 1; levels <= 2; levels++) {
        const char *folder = make_folder("components");
        slv_runtime *rt = start_formatted("--output %s", folder);
        slv_grid *grid = make_grid(rt, levels);
        slv_var *u = VARIABLE(grid, "u", .component_names = names);
        slv_particles *dust = slv_particles_create(grid, &(slv_particles_desc){.name = "dust"});
        slv_var *spin = slv_particles_add_var(dust, &(slv_var_desc){"spin", NAMES("up", "down")});
        RUN(filling(u, 8), .max_steps = 1, .files.fields = {u, spin});
        char file[256];
        snprintf(file, sizeof file, "%s/step_000001.vtkhdf", folder);
        slv_var *same = VARIABLE(grid, "same", .component_names = names);
        slv_var_load(same, file, "u");
        assert_int_equal(measure(same).checksum, measure(u).checksum);
        assert_int_equal(slv_var_load(VARIABLE(grid, "bare", .components = MANY), file, "u"), 0);

        names[3] = "other";
        slv_var_load(VARIABLE(grid, "unlike", .component_names = names), file, "u");
        assert_failure(rt, SLV_BAD_INPUT, "component 3 of", "that of \"unlike\" is \"other\"");
        names[3] = texts[3];

        slv_particles *ash = slv_particles_create(grid, &(slv_particles_desc){.name = "ash"});
        slv_particles_add_var(ash, &(slv_var_desc){"spin", NAMES("down", "up")});
        snprintf(file, sizeof file, "%s/step_000001.particles.dust.vtkhdf", folder);
        slv_particles_load(ash, file, NULL);
        assert_failure(rt, SLV_BAD_INPUT, "is \"up\", but that of \"spin\" is \"down\"");
        finish(rt);
        remove_folder(folder);
    }
}

static void a_restart_compares_the_names(void)
{
    static const char *const names[][3] = {{"H2", "O2"}, {"O2", "H2"}};
    static const struct {
        const char *const *of_field, *const *of_particles;
        const char *refusal;
    } jobs[] = {{names[0], names[0], NULL},
                {names[1], names[0], "component 0 of variable \"y\" of grid 0 is \"H2\" there"},
                {names[0], names[1], "component 0 of \"y\" of particles \"dust\" is \"H2\" there"},
                {NULL, names[0], NULL}};
    const char *folder = make_folder("components");
    for (int n = 0; n < SLV_LENGTH(jobs); n++) {
        slv_runtime *rt = start_formatted(n ? "--restart %s" : "--output %s", folder);
        slv_grid *grid = make_grid(rt, 1);
        slv_var *y = VARIABLE(grid, "y", .components = 2, .component_names = jobs[n].of_field);
        slv_particles_add_var(slv_particles_create(grid, &(slv_particles_desc){.name = "dust"}),
                              &(slv_var_desc){"y", .component_names = jobs[n].of_particles});
        RUN(filling(y, 8), .max_steps = n + 1, .files.checkpoint.steps = 1);
        if (jobs[n].refusal)
            assert_contains(slv_failure_message(rt), jobs[n].refusal);
        finish_capturing(rt, stderr, jobs[n].refusal != NULL);
    }
    remove_folder(folder);
}

SUITE(components) = {
    TEST(a_restart_compares_the_names, 1, CPU),
    TEST(names_are_copied_and_checked, 1, CPU),
    TEST(a_component_measures_as_a_variable_of_its_own, 2, CPU),
    TEST(components_of_particles_are_measured, 2, BOTH),
    TEST(a_load_compares_the_names, 2, CPU),
    {0},
};
