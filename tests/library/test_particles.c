/* Particles are born, move, meet the grid and die as plain integer arithmetic says they must. */
#include "datawarehouse/mesh/shares.h"
#include "datawarehouse/particles/set.h"
#include "support/allocations.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/random.h"
#include "support/spy.h"
#include "support/walk.h"

#include <stdlib.h>

static const slv_grid_desc ring = {
    .cells = {9, 7, 5}, .patch = {2, 3, 2}, .periodic = {true, true, true}};
static const walk_offset no_offset;

static slv_use offset_of(const walk_offset *offset)
{
    return slv_constant(offset, sizeof *offset);
}

static void add_sample(slv_graph *graph, slv_use source, slv_var *seen, slv_scalar *total)
{
    ADD(graph, .kernel = &walk_sample,
        .uses = {source, offset_of(&no_offset), slv_computes(seen), slv_reduces(total)});
}

static void assert_each_is_with_its_owner(const walk *of)
{
    const slv_grid *grid = of->grid;
    const slv_box own = slv_cells_of(grid, slv_share_of(grid, here.ranks, here.rank));
    assert_true(slv_particles_bring(of->walkers, SLV_HOST));
    for (int64_t n = 0; n < of->walkers->all.end; n++) {
        const double *at = (const double *)slv_value_at(of->position, SLV_HOST, n);
        for (int axis = 0; axis < grid->info.dimensions; axis++) {
            const int steps = (int)((at[axis] - WALK_LOWER) / WALK_STEP);
            const int cell = slv_min(steps / WALK_STEPS_PER_CELL, grid->info.cells[axis] - 1);
            assert_true(cell >= own.lo[axis] && cell < own.hi[axis]);
        }
    }
}

static void random_walks_end_where_they_must(void)
{
    static const int counts[] = {0, 1, 70, SLV_CHUNK, 5 * SLV_CHUNK + 3};
    static const int reaches[] = {3, 40, 2000};
    static const char *const flags[] = {"", "--threads 3", "--max-message-bytes 1000", "--check"};
    for (int n = 0; n < setting("PARTICLE_CASES", SLV_LENGTH(counts)); n++) {
        dice d = {here.seed = (uint64_t)n * 100 + (uint64_t)here.ranks * 10 + here.device};
        slv_grid_desc grid = {0};
        for (int axis = roll(&d, 0, 2); axis >= 0; axis--) {
            grid.cells[axis] = roll(&d, 1, 12);
            grid.patch[axis] = roll(&d, 1, 5);
            grid.periodic[axis] = !one_in(&d, 3);
        }
        const walk_rule rule = {.reach = reaches[roll(&d, 0, 2)], .death_odds = roll(&d, 0, 5)};
        slv_runtime *rt = start(flags[roll(&d, 0, 3)]);
        const walk w = make_walk(rt, grid, rule, counts[n % SLV_LENGTH(counts)], true);
        RUN(w.step, .init = w.birth, .max_steps = 3);
        assert_walk_is_right(&w, 3);
        assert_each_is_with_its_owner(&w);
        finish(rt);
    }
}

static void a_loop_goes_on_until_none_is_left(void)
{
    slv_runtime *rt = start("--threads 2");
    const walk w = make_walk(rt, ring, (walk_rule){.reach = 300, .death_odds = 2}, 500, false);
    REPEAT(w.birth, w.step, .until = w.left);
    slv_run_once(w.birth);
    const int passes = (int)slv_graph_passes(w.step);
    assert_walk_is_right(&w, passes);
    assert_int_equal(slv_particles_describe(w.walkers).count, 0);
    int survivors = 0;
    for (int number = 0; number < 500; number++)
        survivors += !walker_after(&w, number, passes - 1).died;
    assert_true(survivors > 0);
    finish(rt);
}

static double number_near(const walk *w, int number, int steps, const walk_offset *offset)
{
    const walker it = walker_after(w, number, steps);
    double found = 0;
    for (int axis = 2; axis >= 0; axis--)
        found = NUMBER_BASE * found +
                (it.at[axis] / WALK_STEPS_PER_CELL + offset->by[axis] + ring.cells[axis]) %
                    ring.cells[axis];
    return found;
}

static void particles_read_the_grid_around_them(void)
{
    static const walk_offset corner = {{-2, 1, 2}};
    slv_runtime *rt = start("--threads 2");
    const walk w = make_walk(rt, ring, (walk_rule){.reach = 100}, 3000, false);
    slv_var *field = VARIABLE(w.grid, "field", .temporary = true);
    ADD(w.step, .kernel = &walk_sample,
        .uses = {slv_reads_new(field, 2), offset_of(&corner), slv_computes(w.seen),
                 slv_reduces(SCALAR(rt, "total", SLV_REDUCE_SUM))});
    ADD(w.step, .kernel = &number_points, .uses = {slv_computes(field)});
    RUN(w.step, .init = w.birth, .max_steps = 3);
    assert_walk_is_right(&w, 3);
    double *numbers = read_particles(w.number);
    double *seen = read_particles(w.seen);
    for (int n = 0; n < 3000; n++)
        assert_exactly(seen[n], number_near(&w, (int)numbers[n], 3, &corner));
    free(seen);
    free(numbers);
    finish(rt);
}

static void check_deposits(const char *flags, slv_centering centering)
{
    static const walk_offset corner = {{1, -1, 1}};
    slv_runtime *rt = start(flags);
    const walk w = make_walk(rt, ring, (walk_rule){.reach = 100}, 2000, false);
    slv_var *density = VARIABLE(w.grid, "density", centering);
    ADD(w.step, .kernel = &walk_deposit,
        .uses = {slv_reads_old(w.number, 0), offset_of(&corner),
                 slv_from_zero(slv_scatters(density, 2))});
    RUN(w.step, .init = w.birth, .max_steps = 2);
    double found[5][7][9];
    slv_var_read(density, slv_var_box(density), found);
    assert_fine(rt);
    for (int number = 0; number < 2000; number++) {
        const int at = (int)number_near(&w, number, 2, &corner);
        found[at / NUMBER_BASE / NUMBER_BASE][at / NUMBER_BASE % NUMBER_BASE][at % NUMBER_BASE] -=
            number;
    }
    SLV_FOR_BOX (slv_var_box(density), i, j, k)
        assert_exactly(found[k][j][i], 0);
    finish(rt);
}

static void particles_scatter_into_the_grid(void)
{
    check_deposits("--threads 2", SLV_NODE);
    check_deposits("--threads 2 --scatter transaction", SLV_CELL);
    check_deposits("--check", SLV_CELL);
}

static int births_in_cell(int i, int j, int k)
{
    return i == 4 && j == 4 && k == 4 ? 3 * SLV_CHUNK : (i + 2 * j + k) % 3;
}

static slv_status set_births(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(int, patch->views[0], i, j, k) = births_in_cell(i, j, k);
    return SLV_OK;
}

static void cells_give_birth(void)
{
    slv_runtime *rt = start("--threads 2");
    const walk w = make_walk(rt, ring, (walk_rule){0}, 0, false);
    slv_var *births = VARIABLE(w.grid, "births", .type = SLV_INT, .temporary = true);
    slv_var *field = VARIABLE(w.grid, "field");
    give_numbers(field);
    slv_graph *graph = slv_graph_create(rt, "source");
    ADD(graph, .kernel = &walk_sample, .births = slv_reads_new(births, 0),
        .uses = {slv_reads_old(field, 0), offset_of(&no_offset), slv_computes(w.seen),
                 slv_reduces(w.left)});
    ADD(graph, .function = set_births, .uses = {slv_computes(births)});
    RUN(graph, .max_steps = 2);
    assert_fine(rt);

    const int64_t count = slv_particles_describe(w.walkers).count;
    double *numbers = read_particles(w.number);
    double *positions = read_particles(w.position);
    double *seen = read_particles(w.seen);
    double odd_numbers[5][7][9] = {0};
    for (int64_t n = 0; n < count; n++) {
        int at[3];
        for (int axis = 0; axis < 3; axis++) {
            const double cells = (positions[axis * count + n] - WALK_LOWER) * 4;
            at[axis] = (int)cells;
            assert_exactly(cells, at[axis] + 0.5);
        }
        assert_exactly(seen[n], at[0] + NUMBER_BASE * (at[1] + NUMBER_BASE * at[2]));
        odd_numbers[at[2]][at[1]][at[0]] += 2 * numbers[n] + 1;
    }
    SLV_FOR_BOX (slv_var_box(field), i, j, k)
        assert_exactly(odd_numbers[k][j][i], 2 * pow(births_in_cell(i, j, k), 2));
    free(seen);
    free(positions);
    free(numbers);
    finish(rt);
}

static void children_inherit_what_they_have_in_common(void)
{
    slv_runtime *rt = start("--threads 2");
    const walk w = make_walk(rt, ring, (walk_rule){.reach = 50, .death_odds = 4}, 5000, false);
    slv_particles *young = slv_particles_create(w.grid, &(slv_particles_desc){.name = "young"});
    slv_var *tag = slv_particles_add_var(
        young, &(slv_var_desc){.name = "tag", .type = SLV_FLOAT, .components = 2});
    slv_var *age = slv_particles_add_var(young, &(slv_var_desc){.name = "age"});
    slv_var *turn = slv_particles_add_var(young, &(slv_var_desc){.name = "turn"});
    RUN(w.step, .init = w.birth, .max_steps = 2);
    slv_graph *graph = slv_graph_create(rt, "twins");
    ADD(graph, .kernel = &walk_sample, .births = slv_reads_old(w.age, 0),
        .uses = {slv_reads_new(slv_particles_number(young), 0), offset_of(&no_offset),
                 slv_computes(turn), slv_reduces(w.left)});
    slv_run_once(graph);
    assert_walk_is_right(&w, 2);

    const int64_t parents = slv_particles_describe(w.walkers).count;
    assert_int_equal(slv_particles_describe(young).born, 2 * parents);
    assert_exactly(measure(turn).sum, (double)parents);
    assert_exactly(measure(age).max, 0);
    assert_int_equal(measure(tag).checksum, 2 * measure(w.tag).checksum);
    assert_int_equal(measure(slv_particles_position(young)).checksum,
                     2 * measure(w.position).checksum);

    ADD(graph, .kernel = &walk_sample, .births = slv_reads_old(w.age, 0),
        .uses = {slv_reads_new(w.number, 0), offset_of(&no_offset), slv_computes(w.seen),
                 slv_reduces(w.left)});
    const uint64_t tags = measure(w.tag).checksum;
    slv_run_once(graph);
    assert_int_equal(measure(w.tag).checksum, 3 * tags);
    assert_exactly(measure(w.seen).sum, (double)parents);
    assert_exactly(measure(w.age).min, 2);
    finish(rt);
}

/* The tasks are added in the reverse of the order that they need, and one stays on the CPU. */
static void tasks_run_in_the_order_that_they_declare(void)
{
    slv_runtime *rt = start("--threads 2");
    const walk w = make_walk(rt, ring, (walk_rule){0}, 1000, false);
    slv_run_once(w.birth);
    slv_var *older = slv_particles_add_var(w.walkers, &(slv_var_desc){.name = "older"});
    slv_var *newer = slv_particles_add_var(w.walkers, &(slv_var_desc){.name = "newer"});
    slv_graph *graph = slv_graph_create(rt, "copies");
    add_sample(graph, slv_reads_new(w.seen, 0), newer, w.left);
    ADD(graph, .kernel = &walk_sample, .cpu_only = true,
        .uses = {slv_reads_old(w.number, 0), offset_of(&no_offset), slv_computes(w.seen),
                 slv_reduces(w.left)});
    add_sample(graph, slv_reads_old(w.seen, 0), older, w.left);
    slv_run_once(graph);
    assert_exactly(measure(older).max, 0);
    assert_exactly(measure(newer).sum, 499500);
    assert_true(fabs(slv_scalar_get(w.left) - 333000) < 1e-6);
    slv_run_once(graph);
    assert_exactly(measure(older).sum, 499500);
    finish(rt);
}

static double sum_after_walking(const char *flags, slv_grid_desc grid)
{
    slv_runtime *rt = start(flags);
    const walk w = make_walk(rt, grid, (walk_rule){.reach = 100, .death_odds = 5}, 9000, false);
    slv_scalar *total = SCALAR(rt, "total", SLV_REDUCE_SUM);
    add_sample(w.step, slv_reads_new(w.number, 0), w.seen, total);
    RUN(w.step, .init = w.birth, .max_steps = 2);
    const double sum = slv_scalar_get(total);
    finish(rt);
    return sum;
}

static void reproducible_sums_have_the_same_bits(void)
{
    const double sum = sum_after_walking("--reproducible --threads 3", ring);
    slv_grid_desc one_patch = ring;
    memcpy(one_patch.patch, ring.cells, sizeof ring.cells);
    assert_exactly(sum_after_walking("--reproducible --device cpu", one_patch), sum);
    assert_true(fabs(sum_after_walking("", ring) / sum - 1) < 1e-12);
}

static void on_one_rank_they_stay_where_they_are(void)
{
    slv_runtime *rt = start("");
    const walk w = make_walk(rt, ring, (walk_rule){.reach = 500, .death_odds = 9}, 20000, false);
    RUN(w.step, .init = w.birth, .max_steps = 3);
    int64_t allocations = count_allocations();
    RUN(w.step, .max_steps = 1);
    const int64_t of_a_run = count_allocations() - allocations;
    allocations = count_allocations();
    RUN(w.step, .max_steps = 5);
    assert_int_equal(count_allocations() - allocations, of_a_run);
    assert_true(here.device == CPU || spy.counts.transferred_bytes < 10000);
    assert_walk_is_right(&w, 9);
    finish(rt);
}

SUITE(particles) = {
    TEST(random_walks_end_where_they_must, 1, BOTH),
    TEST(random_walks_end_where_they_must, 4, CPU | DIRECT | HYBRID),
    TEST(a_loop_goes_on_until_none_is_left, 3, BOTH),
    TEST(particles_read_the_grid_around_them, 3, BOTH | HYBRID),
    TEST(particles_scatter_into_the_grid, 3, BOTH),
    TEST(cells_give_birth, 3, BOTH),
    TEST(children_inherit_what_they_have_in_common, 2, BOTH),
    TEST(tasks_run_in_the_order_that_they_declare, 2, BOTH),
    TEST(reproducible_sums_have_the_same_bits, 3, BOTH),
    TEST(on_one_rank_they_stay_where_they_are, 1, BOTH),
    {0},
};
