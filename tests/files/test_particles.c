/* Particles in output and in checkpoints. test_readers.py has what VTK makes of them. */
#include "support/trial.h"
#include "support/walk.h"

#include <stdlib.h>
#include <string.h>

enum {
    WALKERS = 3000
};

static bool has_extra_variable;
static bool lists_age;

/* The sum of the numbers in the ranks' order, by place: it tells whether that order is the same. */
static double order_of(const walk *w)
{
    double *numbers = read_particles(w->number);
    double sum = 0;
    for (int row = 0; row < slv_var_box(w->number).hi[0]; row++)
        sum += numbers[row] * row;
    free(numbers);
    return sum;
}

void walk_in_place_of_the_model(model *problem, slv_run_result *result)
{
    const slv_grid_desc grid = {
        .cells = {13, 7, 5}, .patch = {7, 7, 3}, .periodic = {true, false, true}};
    const walk w =
        make_walk(problem->rt, grid, (walk_rule){.reach = 30, .death_odds = 9}, WALKERS, true);
    slv_particles_create(w.grid, &(slv_particles_desc){.name = "unborn"});
    if (has_extra_variable)
        slv_particles_add_var(w.walkers, &(slv_var_desc){.name = "extra"});
    slv_run_once(problem->run.init);
    slv_run_desc run = {.init = w.birth, .max_steps = problem->run.max_steps};
    run.files.fields[0] = lists_age ? w.age : NULL;
    if (slv_run(w.step, &run, result) != SLV_OK)
        return;
    assert_walk_is_right(&w, (int)result->steps);
    result->time = order_of(&w);
}

static trial walking(int ranks, int steps, const char *flags)
{
    return (trial){ranks, flags, steps, .program = walk_in_place_of_the_model};
}

static void particles_go_on_with_any_ranks(void **state)
{
    (void)state;
    const outcome unbroken = succeed(walking(3, 5, ""));
    succeed(walking(3, 2, "--output f --checkpoint-every 2"));
    static const int ranks[] = {1, 3, 5};
    for (size_t n = 0; n < COUNT(ranks); n++) {
        const outcome found = succeed(walking(ranks[n], 5, "--restart f --no-output"));
        assert_int_equal(found.result.first_step, 2);
        assert_true(ranks[n] != 3 || found.result.time == unbroken.result.time);
    }
    has_extra_variable = true;
    assert_fails(walking(1, 5, "--restart f"),
                 "variable \"extra\" of particles \"walkers\" is absent there");
    has_extra_variable = false;
}

static void damaged_particles_are_noticed(void **state)
{
    (void)state;
    succeed(walking(2, 2, "--output f --checkpoint-every 1"));
    size_t size = 0;
    char *bytes = read_bytes("f/checkpoints/step_000002.h5", &size);
    static const int ages[] = {2, 2, 2, 2, 2, 2, 2, 2};
    char *found = memmem(bytes, size, ages, sizeof ages);
    assert_non_null(found);
    ++*found;
    write_bytes("f/checkpoints/step_000002.h5", bytes, size);
    free(bytes);
    const outcome again = succeed(walking(3, 3, "--restart f"));
    assert_contains(again.errors, "the checksum of \"age\" of particles \"walkers\" is wrong");
    assert_int_equal(again.result.first_step, 1);
}

static void each_set_has_a_series_of_its_own(void **state)
{
    (void)state;
    succeed(walking(2, 2, "--output whole --output-every 1"));
    succeed(walking(2, 1, "--output f --output-every 1 --checkpoint-every 1"));
    succeed(walking(2, 2, "--restart f --output-every 1"));
    assert_same_file("whole/particles.walkers.vtkhdf.series", "f/particles.walkers.vtkhdf.series");
    assert_same_file("whole/step_000002.particles.walkers.vtkhdf",
                     "f/step_000002.particles.walkers.vtkhdf");

    write_bytes("whole/step_000002.particles.walkers.copy.vtkhdf", "", 0);
    lists_age = true;
    succeed(walking(1, 1, "--output whole --overwrite"));
    lists_age = false;
    assert_listing("whole", "history.csv particles.walkers.vtkhdf.series "
                            "step_000001.particles.walkers.vtkhdf "
                            "step_000002.particles.walkers.copy.vtkhdf used_settings.yaml");
}

int test_particles(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(particles_go_on_with_any_ranks),
        FILE_TEST(damaged_particles_are_noticed),
        FILE_TEST(each_set_has_a_series_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
