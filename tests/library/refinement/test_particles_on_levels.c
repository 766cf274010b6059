/* Particles belong to the finest level over them, whatever becomes of the levels. */
#include "datawarehouse/particles/set.h"
#include "datawarehouse/refinement/hierarchy.h"
#include "refinement/deposit_kernels.h"
#include "scheduler/run/costs.h"
#include "support/balancing.h"
#include "support/folder.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/walk.h"

#include <stdlib.h>

enum {
    WALKERS = 1500,
    STEPS = 4
};

static const slv_grid_desc plane = {{20, 12}, .patch = {4, 4}, .periodic = {true, true}};

/* The levels follow the first three walkers. */
static void follow_walkers(const walk *w, int ratio)
{
    slv_var *flags = VARIABLE(w->grid, "flags", .type = SLV_INT);
    slv_graph *flagging = slv_graph_create(w->rt, "flag");
    ADD(flagging, .kernel = &count_in_cells,
        .uses = {slv_reads_old(w->number, 0), slv_from_zero(slv_scatters(flags, 0))});
    ADAPT(w->grid, .levels = 3, .ratios = {2, ratio}, .patch = 4, .flagging = flagging,
          .flags = flags, .every = 1, .buffer = SLV_NO_BUFFER, .lock_step = true);
}

static void add_noting(const walk *w, slv_graph *graph, slv_use births)
{
    slv_var *field = VARIABLE(w->grid, "field", .temporary = true);
    ADD(graph, .kernel = &number_points, .uses = {slv_computes(field)});
    ADD(graph, .kernel = &note_cell, .births = births,
        .uses = {slv_reads_new(field, 0), slv_computes(w->seen)});
}

/* What note_cell must find at a position. Returns the level too. */
static double cell_at(const walk *w, const double *position, int64_t stride, int *level)
{
    for (*level = 2;; --*level) {
        const slv_level_info info = slv_grid_describe_level(w->grid, *level);
        int at[3] = {0};
        for (int axis = 0; axis < info.grid.dimensions; axis++)
            at[axis] =
                slv_min((int)((position[axis * stride] - WALK_LOWER) / info.grid.spacing[axis]),
                        info.grid.cells[axis] - 1);
        for (int n = 0; n < info.block_count; n++)
            if (slv_box_overlaps(info.blocks[n], slv_box_at(at[0], at[1], at[2])))
                return at[0] + NUMBER_BASE * (at[1] + NUMBER_BASE * at[2]) +
                       1.0 / info.grid.cells[0];
    }
}

static void assert_each_saw_the_finest_level(const walk *w)
{
    const int64_t count = slv_particles_describe(w->walkers).count;
    double *positions = read_particles(w->position);
    double *seen = read_particles(w->seen);
    unsigned levels = 0;
    for (int64_t n = 0; n < count; n++) {
        int level = 0;
        assert_exactly(seen[n], cell_at(w, positions + n, count, &level));
        levels |= 1U << level;
    }
    assert_int_equal(levels, 7);
    free(seen);
    free(positions);
}

static void check_walk(const char *flags, slv_grid_desc grid, int ratio)
{
    const walk w = make_walk(start(flags), grid, (walk_rule){.reach = 12}, WALKERS, true);
    follow_walkers(&w, ratio);
    add_noting(&w, w.step, (slv_use){0});
    RUN(w.step, .init = w.birth, .max_steps = STEPS, .dt.value = 1,
        .callback = here.ranks > 1 ? shuffle_after_step : NULL, .callback_every = STEPS - 1,
        .user = w.grid);
    assert_walk_is_right(&w, STEPS);
    assert_each_saw_the_finest_level(&w);
    finish(w.rt);
}

static void particles_move_through_regrids_and_balancing(void)
{
    check_walk("--threads 2", plane, 4);
    check_walk("--check", (slv_grid_desc){{100}, .patch = {8}}, 2);
    check_walk("", (slv_grid_desc){{12, 10, 8}, .patch = {4, 5, 4}, .periodic = {true}}, 2);
}

static void flags_see_the_particles_of_the_last_level(void)
{
    const walk w = make_walk(start(""), plane, (walk_rule){0}, 3, false);
    follow_walkers(&w, 2);
    RUN(w.step, .init = w.birth, .max_steps = 1);
    for (int regrids = 0; regrids < 3; regrids++) {
        double *positions = read_particles(w.position);
        for (int n = 0, level = 0; n < 3; n++) {
            cell_at(&w, positions + n, 3, &level);
            assert_int_equal(level, 2);
        }
        free(positions);
        slv_grid_regrid(w.grid);
    }
    ADD(w.grid->hierarchy->desc.flagging, .kernel = &note_cell,
        .uses = {slv_reads_old(w.number, 0), slv_computes(w.seen)});
    slv_grid_regrid(w.grid);
    assert_failure(w.rt, SLV_BAD_INPUT, "flagging graph", "changes particles \"walkers\"");
    finish(w.rt);
}

static void particles_from_before_init_outlast_its_rounds(void)
{
    const walk w = make_walk(start(""), plane, (walk_rule){.reach = 12}, 3, false);
    follow_walkers(&w, 2);
    slv_run_once(w.birth);
    slv_graph *init = slv_graph_create(w.rt, "init");
    ADD(init, .kernel = &number_points, .uses = {slv_computes(VARIABLE(w.grid, "field"))});
    RUN(w.step, .init = init, .max_steps = 2);
    assert_walk_is_right(&w, 2);
    finish(w.rt);
}

/* Returns the checksum of the density. */
static uint64_t deposit(slv_runtime *rt, slv_centering centering, int steps)
{
    slv_grid_desc grid = plane;
    grid.periodic[1] = false;
    const cloud_rule rule = {2, {centering == SLV_NODE, centering != SLV_CELL}};
    const walk w = make_walk(rt, grid, (walk_rule){.reach = 12}, WALKERS, true);
    follow_walkers(&w, 2);
    slv_var *density = VARIABLE(w.grid, "density", centering, .components = 2);
    slv_scalar *mass = SCALAR(rt, "mass", SLV_REDUCE_SUM);
    slv_scalar *numbers = SCALAR(rt, "numbers", SLV_REDUCE_SUM);
    const slv_use target = slv_from_zero(slv_scatters(density, 1));
    ADD(w.step, .kernel = &deposit_cloud,
        .uses = {slv_reads_new(w.position, 0), slv_reads_new(w.number, 0),
                 slv_constant(&rule, sizeof rule),
                 rt->options.reproducible ? slv_with_resolution(target, 0x1p-20) : target});
    ADD(w.step, .kernel = &integrate_two,
        .uses = {slv_reads_new(density, 0), slv_reduces(mass), slv_reduces(numbers)});
    RUN(w.step, .init = w.birth, .max_steps = steps, .dt.value = 1);
    assert_walk_is_right(&w, steps);
    const slv_var_stats carried = measure(w.number);
    assert_true(fabs(slv_scalar_get(mass) / (double)carried.count - 1) < 1e-13);
    assert_true(fabs(slv_scalar_get(numbers) / carried.sum - 1) < 1e-13);
    assert_true(measure(density).min >= 0);
    const uint64_t checksum = measure(density).checksum;
    finish(rt);
    return checksum;
}

static void deposits_keep_their_mass_and_their_bits(void)
{
    deposit(start("--threads 3 --scatter private"), SLV_CELL, 2);
    deposit(start("--threads 2 --scatter transaction --profile"), SLV_FACE_Y, 2);
    deposit(start("--check"), SLV_NODE, 2);
    slv_runtime *alone = start_alone();
    alone->options.reproducible = true;
    assert_int_equal(deposit(start("--reproducible --threads 2"), SLV_CELL, STEPS),
                     deposit(alone, SLV_CELL, STEPS));
}

/* Level 1 covers cells 4 to 11 of 16, in patches of 4. */
static slv_particles *particles_on_a_line(slv_runtime *rt, int count, double first, double step)
{
    static const slv_refined_region middle = {1, {0.25}, {0.75}};
    slv_grid *grid = GRID(rt, {16}, .patch = {4}, .periodic = {true});
    ADAPT(grid, .levels = 2, .patch = 4, .regions = &middle, .region_count = 1);
    slv_particles *set = slv_particles_create(grid, &(slv_particles_desc){.name = "line"});
    double positions[64][3] = {0};
    for (int n = 0; n < count; n++)
        positions[n][0] = first + n * step;
    slv_particles_add(set, here.rank ? 0 : count,
                      (slv_particle_values[]){{slv_particles_position(set), positions}, {0}});
    return set;
}

static slv_graph *graph_depositing(slv_particles *set, slv_var *density)
{
    const cloud_rule rule = {1, .staggered = {density->centering == SLV_NODE}};
    slv_graph *graph = slv_graph_create(set->grid->rt, "deposit");
    ADD(graph, .kernel = &deposit_cloud,
        .uses = {slv_reads_old(slv_particles_position(set), 0),
                 slv_reads_old(slv_particles_number(set), 0), slv_constant(&rule, sizeof rule),
                 slv_from_zero(slv_scatters(density, 1))});
    return graph;
}

/* The figures are those of docs/guides/scatter.md. */
static void uniform_particles_leave_the_documented_mark(void)
{
    static const double expected[][6] = {{1, 1, 15.0 / 16, 15.0 / 16, 1, 9.0 / 8},
                                         {1, 1, 1, 1, 1, 1.5}};
    for (slv_centering centering = SLV_CELL; centering <= SLV_NODE; centering++) {
        slv_runtime *rt = start("");
        slv_particles *set = particles_on_a_line(rt, 64, 1.0 / 128, 1.0 / 64);
        slv_var *density = VARIABLE(set->grid, "density", centering, .components = 2);
        slv_run_once(graph_depositing(set, density));
        double found[2][8];
        slv_var_read_level(density, 1, slv_span(4, 8), found);
        assert_fine(rt);
        for (int n = 0; n < 8; n++)
            assert_exactly(found[0][n] / 64, n < 6 ? expected[centering][n] : 1);
        finish(rt);
    }
}

static void a_patch_costs_what_its_particles_do(void)
{
    slv_runtime *rt = start("");
    slv_particles *set = particles_on_a_line(rt, 60, 0.51, 0.001);
    slv_graph *graph = graph_depositing(set, VARIABLE(set->grid, "density", .components = 2));
    RUN(graph, .max_steps = 1, .balance.every = 100);
    assert_fine(rt);
    const slv_hierarchy *hierarchy = set->grid->hierarchy;
    slv_reprice_level(graph->program, hierarchy->grids[1], NULL);
    assert_int_equal(hierarchy->costs[1].count, 4);
    SLV_FOR_EACH (patch, hierarchy->costs[1])
        assert_int_equal(patch->cost > 0, patch == slv_find_dealt(hierarchy->costs[1], 4, 0, 0));
    finish(rt);
}

static void a_restart_on_other_ranks_gives_the_same_bits(void)
{
    const char *folder = make_folder("particles_on_levels");
    const uint64_t whole = deposit(
        start_formatted("--reproducible --output %s --output-every 2 --checkpoint-every 3", folder),
        SLV_NODE, STEPS + 1);
    const test_place place = here;
    for (int ranks = place.ranks; ranks > 1; ranks--) {
        MPI_Comm_split(place.comm, place.rank < ranks ? 0 : MPI_UNDEFINED, place.rank, &here.comm);
        here.ranks = ranks;
        if (here.comm != MPI_COMM_NULL) {
            assert_int_equal(
                deposit(start_formatted("--reproducible --restart %s/checkpoints/step_000003.h5 "
                                        "--output %s/on_%d",
                                        folder, folder, ranks),
                        SLV_NODE, STEPS + 1),
                whole);
            MPI_Comm_free(&here.comm);
        }
        here = place;
    }
    remove_folder(folder);
}

static slv_status one_everywhere(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(int, patch->views[0], i, j, k) = 1;
    return SLV_OK;
}

/* `init` runs once for each round of refinement, and must leave only the last round's particles. */
static void cells_and_parents_give_birth_on_the_finest_level(void)
{
    const walk w = make_walk(start("--threads 2"), plane, (walk_rule){0}, 3, false);
    follow_walkers(&w, 2);
    walk young = w;
    young.walkers = slv_particles_create(w.grid, &(slv_particles_desc){.name = "young"});
    young.position = slv_particles_position(young.walkers);
    young.seen = slv_particles_add_var(young.walkers, &(slv_var_desc){.name = "seen"});
    slv_var *births = VARIABLE(w.grid, "births", .type = SLV_INT, .temporary = true);
    ADD(w.birth, .function = one_everywhere, .uses = {slv_computes(births)});
    add_noting(&young, w.birth, slv_reads_new(births, 0));
    RUN(w.step, .init = w.birth, .max_steps = 1);
    assert_walk_is_right(&w, 1);
    int64_t cells = slv_grid_describe(w.grid).cell_count;
    for (int level = 1; level < 3; level++)
        cells += slv_grid_describe_level(w.grid, level).cell_count * 3 / 4;
    assert_int_equal(slv_particles_describe(young.walkers).born, cells);
    assert_each_saw_the_finest_level(&young);

    slv_var *field = VARIABLE(w.grid, "numbers");
    give_numbers(field);
    slv_graph *split = slv_graph_create(w.rt, "split");
    ADD(split, .kernel = &note_cell, .births = slv_reads_old(slv_particles_alive(young.walkers), 0),
        .uses = {slv_reads_old(field, 0), slv_computes(w.seen)});
    slv_run_once(split);
    assert_int_equal(slv_particles_describe(w.walkers).count, 3 + cells);
    assert_true(measure(w.seen).sum > measure(young.seen).sum / 2);
    finish(w.rt);
}

SUITE(refined_particles) = {
    TEST(particles_move_through_regrids_and_balancing, 1, BOTH),
    TEST(particles_move_through_regrids_and_balancing, 3, CPU | DIRECT),
    TEST(flags_see_the_particles_of_the_last_level, 2, BOTH),
    TEST(particles_from_before_init_outlast_its_rounds, 2, BOTH),
    TEST(deposits_keep_their_mass_and_their_bits, 3, BOTH),
    TEST(uniform_particles_leave_the_documented_mark, 2, CPU),
    TEST(a_patch_costs_what_its_particles_do, 2, CPU),
    TEST(a_restart_on_other_ranks_gives_the_same_bits, 3, BOTH),
    TEST(cells_and_parents_give_birth_on_the_finest_level, 3, BOTH),
    {0},
};
