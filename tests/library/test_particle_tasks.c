/* What a material point method asks of particles: old values beside new ones, patch functions, and
 * shape functions that reach past a wall. */
#include "particle_kernels.h"
#include "runtime/base/box.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/walk.h"

#include <stdlib.h>

enum {
    WALKERS = 2000,
    CELLS = 12
};

/* The finer level covers cells 4 to 7 along each axis. */
static walk make_plane_walk(const char *flags, int levels, int death_odds)
{
    static const slv_refined_region middle = {1, {0, 0}, {1, 1}};
    const slv_grid_desc grid = {{CELLS, CELLS}, .patch = {3, 3}, .periodic = {true, true}};
    const walk_rule rule = {.reach = 60, .death_odds = death_odds};
    const walk w = make_walk(start(flags), grid, rule, WALKERS, false);
    ADAPT(w.grid, .levels = levels, .patch = 4, .regions = &middle, .region_count = 1,
          .lock_step = true);
    return w;
}

static slv_var *numbered(const walk *w)
{
    slv_var *field = VARIABLE(w->grid, "field");
    give_numbers(field);
    return field;
}

/* The number of a walker's cell on the finest level over it, over that level's cells. */
static double number_under(const walker *it, int levels)
{
    const int i = it->at[0] / WALK_STEPS_PER_CELL;
    const int j = it->at[1] / WALK_STEPS_PER_CELL;
    const int ratio = levels > 1 && i / 4 == 1 && j / 4 == 1 ? 2 : 1;
    const int steps = WALK_STEPS_PER_CELL / ratio;
    const int number = it->at[0] / steps + NUMBER_BASE * (it->at[1] / steps);
    return number / (double)(ratio * CELLS);
}

static void the_old_position_is_read_beside_new_values(void)
{
    for (int levels = 1; levels <= 2; levels++) {
        const walk w = make_plane_walk("--threads 2", levels, 5);
        slv_var *seen =
            slv_particles_add_var(w.walkers, &(slv_var_desc){.name = "two", .components = 2});
        ADD(w.step, .kernel = &look_back,
            .uses = {slv_reads_old(w.position, 0), slv_reads_new(w.position, 0),
                     slv_reads_new(w.age, 0), slv_reads_old(numbered(&w), 0), slv_computes(seen)});
        RUN(w.step, .init = w.birth, .max_steps = 3);
        assert_walk_is_right(&w, 3);
        const int64_t count = slv_particles_describe(w.walkers).count;
        double *numbers = read_particles(w.number);
        double *found = read_particles(seen);
        for (int64_t n = 0; n < count; n++) {
            const walker before = walker_after(&w, (int)numbers[n], 2);
            assert_exactly(found[n], number_under(&before, levels));
            assert_exactly(found[count + n],
                           3000 + WALK_STEP * walk_jump(&w.rule, numbers[n], 3, 0));
        }
        free(found);
        free(numbers);
        finish(w.rt);
    }
}

static void old_values_move_with_their_particles(void)
{
    const walk w = make_plane_walk("", 2, 5);
    slv_var *field = numbered(&w);
    ADD(w.step, .kernel = &add_to_age,
        .uses = {slv_reads_old(w.age, 0), slv_reads_new(w.position, 0), slv_reads_old(field, 0),
                 slv_computes(w.seen)});
    RUN(w.step, .init = w.birth, .max_steps = 3);
    assert_walk_is_right(&w, 3);
    assert_exactly(measure(w.seen).min, 2);
    assert_exactly(measure(w.seen).max, 2);

    slv_var *seen =
        slv_particles_add_var(w.walkers, &(slv_var_desc){.name = "two", .components = 2});
    ADD(w.step, .kernel = &look_back,
        .uses = {slv_reads_old(w.position, 0), slv_reads_new(w.position, 0),
                 slv_reads_new(w.age, 0), slv_reads_old(field, 0), slv_computes(seen)});
    slv_run_once(w.step);
    assert_failure(w.rt, SLV_BAD_INPUT, "\"look_back\" reads the old position", "\"add_to_age");
    finish(w.rt);
}

/* Its uses are the number, a field, `seen`, a scatter of counts and a sum. */
static slv_status note_and_count(const slv_patch *patch)
{
    const slv_view *views = patch->views;
    for (int n = 0; n < patch->particle_count; n++) {
        const int *cell = patch->particle_cells[n];
        const double *number = SLV_PARTICLE(double, views[0], patch->particles[n]);
        if (!slv_box_contains(patch->cells, slv_box_at(cell[0], cell[1], cell[2])) ||
            (patch->user && *number == 7))
            return slv_patch_fail(patch, "number %g is unwelcome", *number);
        *SLV_PARTICLE(double, views[2], patch->particles[n]) =
            SLV_ELEMENT(double, views[1], cell[0], cell[1], cell[2]) / patch->geometry->cells[0];
        slv_add(slv_target_of(views[3]), cell[0] + 1, cell[1] - 1, 0,
                patch->geometry->cells[0] * patch->geometry->cells[1]);
        slv_patch_reduce(patch, 4, number, 1);
    }
    return SLV_OK;
}

static void a_patch_function_runs_over_particles(void)
{
    static const char *const flags[] = {"--threads 2", "--threads 3 --reproducible", "--check"};
    for (int n = 0; n < SLV_LENGTH(flags); n++) {
        const int levels = n == 0 ? 1 : 2;
        const walk w = make_plane_walk(flags[n], levels, 0);
        slv_var *density = VARIABLE(w.grid, "density");
        slv_scalar *total = SCALAR(w.rt, "total", SLV_REDUCE_SUM);
        slv_task_desc task = {
            .function = note_and_count,
            .uses = {slv_reads_old(w.number, 0), slv_reads_old(numbered(&w), 0),
                     slv_computes(w.seen),
                     slv_with_resolution(slv_from_zero(slv_scatters(density, 1)), 1),
                     slv_reduces(total)}};
        slv_graph_add(w.step, &task);
        RUN(w.step, .init = w.birth, .max_steps = 2);
        assert_walk_is_right(&w, 2);
        assert_exactly(slv_scalar_get(total), WALKERS * (WALKERS - 1) / 2.0);
        assert_exactly(measure(density).sum, WALKERS * CELLS * CELLS);
        double *numbers = read_particles(w.number);
        double *seen = read_particles(w.seen);
        for (int row = 0; row < WALKERS; row++) {
            const walker it = walker_after(&w, (int)numbers[row], 2);
            assert_exactly(seen[row], number_under(&it, levels));
        }
        free(seen);
        free(numbers);

        slv_graph *failing = slv_graph_create(w.rt, "failing");
        task.user = &task;
        slv_graph_add(failing, &task);
        slv_run_once(failing);
        assert_failure(w.rt, SLV_TASK_FAILED, "number 7 is unwelcome");
        finish(w.rt);
    }
}

/* One particle lies in each of the two cells, whose images alternate between the walls. */
static void a_symmetry_wall_turns_the_normal_component_round(void)
{
    static const struct {
        int offset;
        double first[2], second[2];
    } cases[] = {
        {-1, {3, 0}, {0, 0}}, {1, {0, 3}, {0, 4}}, {-2, {2, 1}, {-2, -2}}, {4, {1, 2}, {-2, -2}}};
    static const double positions[2][3] = {{0.25, 0.5}, {0.75, 0.5}};
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, {2, 2}, .patch = {1, 2});
    slv_particles *set = slv_particles_create(grid, &(slv_particles_desc){.name = "pair"});
    slv_particles_add(set, here.rank ? 0 : 2,
                      (slv_particle_values[]){{slv_particles_position(set), positions}, {0}});
    slv_var *target = VARIABLE(grid, "target", .components = 3);
    WALL(target, SLV_X_LOW, SLV_SYMMETRY, .directions = "-xy");
    for (int n = 0; n < SLV_LENGTH(cases); n++) {
        slv_graph *graph = slv_graph_create(rt, "throw");
        ADD(graph, .kernel = &throw_about,
            .uses = {slv_reads_old(slv_particles_number(set), 0),
                     slv_constant(&cases[n].offset, sizeof(int)),
                     slv_from_zero(slv_scatters(target, 4))});
        slv_run_once(graph);
        double found[3][2];
        slv_var_read(target, (slv_box){{0, 1, 0}, {2, 2, 1}}, found);
        assert_fine(rt);
        assert_memory_equal(found[0], cases[n].first, sizeof found[0]);
        assert_memory_equal(found[1], cases[n].second, sizeof found[1]);
        assert_exactly(found[2][0] + found[2][1], 8);
    }
    finish(rt);
}

static void extra_cells_lie_beyond_the_particles_walls(void)
{
    static const double positions[4][3] = {{0}, {1}, {-0.01}, {1.05}};
    static const int offset = -1;
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, {14}, .patch = {4}, .lower = {-0.2}, .upper = {1.2});
    slv_particles *set =
        slv_particles_create(grid, &(slv_particles_desc){"solid", true, .extra_cells = {2}});
    slv_particles_add(set, here.rank ? 0 : 4,
                      (slv_particle_values[]){{slv_particles_position(set), positions}, {0}});
    assert_int_equal(slv_particles_describe(set).count, 2);
    assert_int_equal(slv_particles_describe(set).escaped, 2);
    slv_var *target = VARIABLE(grid, "target", .components = 3);
    slv_graph *graph = slv_graph_create(rt, "throw");
    ADD(graph, .kernel = &throw_about,
        .uses = {slv_reads_old(slv_particles_number(set), 0), slv_constant(&offset, sizeof offset),
                 slv_from_zero(slv_scatters(target, 1))});
    slv_run_once(graph);
    double found[3][2];
    slv_var_read(target, slv_span(0, 2), found);
    assert_exactly(found[0][0] + found[0][1], 1);
    assert_null(slv_particles_create(grid, &(slv_particles_desc){"thin", .extra_cells = {7}}));
    assert_failure(rt, SLV_BAD_INPUT, "7 extra cells along x");
    finish(rt);
}

enum {
    EDGE = 6,
    IN_A_CELL = 5,
    SPREADERS = EDGE * EDGE * EDGE * IN_A_CELL
};

static int cell_of_spreader(int number, int axis)
{
    return number / IN_A_CELL / (axis == 0 ? 1 : axis == 1 ? EDGE : EDGE * EDGE) % EDGE;
}

/* The x axis is periodic, and the walls of the others are mirrors. */
static void spread_serially(int number, double sums[3][EDGE][EDGE][EDGE])
{
    const slv_axis_weights x = odd_weights(number, 0, cell_of_spreader(number, 0), 3);
    const slv_axis_weights y = odd_weights(number, 1, cell_of_spreader(number, 1), 3);
    const slv_axis_weights z = odd_weights(number, 2, cell_of_spreader(number, 2), 3);
    SLV_FOR_BOX (((slv_box){{0}, {x.count, y.count, z.count}}), a, b, c) {
        const int i = (x.first + a + EDGE) % EDGE;
        const int j = slv_clamp(y.first + b, 0, EDGE - 1);
        const int k = slv_clamp(z.first + c, 0, EDGE - 1);
        sums[0][k][j][i] += x.value[a] * y.value[b] * z.value[c];
        sums[1][k][j][i] += number * x.value[a] * y.value[b] * z.value[c];
        sums[2][k][j][i] += 2 * x.slope[a] * y.value[b] * z.value[c] -
                            3 * x.value[a] * y.slope[b] * z.value[c] +
                            number * x.value[a] * y.value[b] * z.slope[c];
    }
}

static void spread(const char *flags, double resolution, int widest)
{
    static double positions[SPREADERS][3];
    double expected[2][3][EDGE][EDGE][EDGE] = {0};
    int members[SPREADERS];
    for (int n = 0; n < SPREADERS; n++) {
        for (int axis = 0; axis < 3; axis++)
            positions[n][axis] = cell_of_spreader(n, axis) + 0.5;
        members[n] = n % 50 < 7;
        spread_serially(n, expected[members[n]]);
    }
    slv_runtime *rt = start(flags);
    slv_grid *grid = GRID(rt, {EDGE, EDGE, EDGE}, .patch = {3, 3, 3}, .upper = {EDGE, EDGE, EDGE},
                          .periodic = {true});
    slv_particles *set = slv_particles_create(grid, &(slv_particles_desc){"dust", .members = 2});
    slv_particles_add(set, here.rank ? 0 : SPREADERS,
                      (slv_particle_values[]){{slv_particles_position(set), positions},
                                              {slv_particles_member(set), members},
                                              {0}});
    slv_var *target = VARIABLE(grid, "target", .components = 6);
    const slv_use scatter = slv_each(slv_from_zero(slv_scatters(target, 1)));
    slv_graph *graph = slv_graph_create(rt, "spread");
    ADD(graph, .kernel = &spread_about,
        .uses = {slv_reads_old(slv_particles_number(set), 0), slv_constant(&widest, sizeof widest),
                 resolution != 0 ? slv_with_resolution(scatter, resolution) : scatter});
    RUN(graph, .max_steps = 2);
    if (widest > 3) {
        assert_failure(rt, SLV_TASK_FAILED, "each count of its weights must be 1, 2 or 3");
    } else {
        double found[sizeof expected / sizeof(double)];
        assert_int_equal(slv_var_read(target, slv_var_box(target), found), SLV_OK);
        assert_memory_equal(found, expected, sizeof found);
    }
    finish(rt);
}

static void a_deposit_reaches_all_its_points(void)
{
    spread("--threads 2 --scatter private", 0, 3);
    spread("--threads 2 --scatter transaction", 0, 3);
    spread("--protect partial --inject-faults 10", 0, 3);
    spread("--reproducible", 0.25, 3);
    spread("", 0, 4);
}

SUITE(particle_tasks) = {
    TEST(the_old_position_is_read_beside_new_values, 3, BOTH),
    TEST(old_values_move_with_their_particles, 3, BOTH),
    TEST(a_patch_function_runs_over_particles, 3, BOTH),
    TEST(a_symmetry_wall_turns_the_normal_component_round, 2, BOTH),
    TEST(extra_cells_lie_beyond_the_particles_walls, 2, BOTH),
    TEST(a_deposit_reaches_all_its_points, 2, BOTH),
    {0},
};
