/* montecarlo against what is known of a slab, and against itself on other layouts and devices. */
#include <math.h>
#include <stdlib.h>

#include "support/launch.h"

#define PARTICLES 200000
#define BEAM "montecarlo --particles 200000 "

/* Four standard deviations. */
static void assert_part(const char *path, double expected)
{
    assert_summary_near(path, PARTICLES * expected,
                        4 * sqrt((1 - expected) / expected / PARTICLES));
}

static void assert_none_is_lost(void)
{
    assert_true(summary_number("particles.born") == PARTICLES);
    assert_true(summary_number("particles.left") == 0);
    assert_true(summary_number("particles.absorbed") + summary_number("particles.escaped") ==
                PARTICLES);
}

static void a_pure_absorber_lets_an_exponential_through(void **state)
{
    (void)state;
    run_app(2, BEAM "--absorption 2.5 --scattering 0 --cells 50,3,2 --patch 10,3,2");
    assert_none_is_lost();
    assert_part("particles.escaped", exp(-2.5));

    /* Kolmogorov's bounds: a sound sample is outside them once in a thousand. */
    const double error = summary_number("error_max") * sqrt(PARTICLES);
    assert_true(error > 0.3 && error < 2);
}

/* The exponential integral E2, by the midpoint rule over directions. */
static double e2(double depth)
{
    double sum = 0;
    for (int n = 0; n < 1000; n++)
        sum += exp(-depth * 1000 / (n + 0.5)) / 1000;
    return sum;
}

/* Collisions per particle, from the slab's integral equation, one generation after another. */
static double collisions_in_slab(double thickness, double albedo)
{
    enum {
        LAYERS = 200
    };
    const double width = thickness / LAYERS;
    double reaches[LAYERS];
    double now[LAYERS];
    for (int n = 0; n < LAYERS; n++) {
        reaches[n] = n ? (e2((n - 0.5) * width) - e2((n + 0.5) * width)) / 2 : 1 - e2(width / 2);
        now[n] = exp(-n * width) - exp(-(n + 1) * width);
    }
    double total = 0;
    for (int generation = 0; generation < 60; generation++) {
        double next[LAYERS] = {0};
        for (int from = 0; from < LAYERS; from++) {
            total += now[from];
            for (int to = 0; to < LAYERS; to++)
                next[to] += albedo * now[from] * reaches[abs(to - from)];
        }
        for (int n = 0; n < LAYERS; n++)
            now[n] = next[n];
    }
    return total;
}

static void protection_leaves_the_tallies_of_a_clean_run(void **state)
{
    (void)state;
    run_app(1, "montecarlo --particles 20000 --cells 8 --steps 5");
    const uint64_t clean = summary_checksum("collisions");
    const double escaped = summary_number("particles.escaped");
    run_app(
        2,
        "montecarlo --particles 20000 --cells 8 --steps 5 --protect partial --inject-faults 100");
    assert_true(summary_number("faults.recovered") > 50);
    assert_true(summary_checksum("collisions") == clean);
    assert_true(summary_number("particles.escaped") == escaped);
}

static void scattering_gives_one_right_answer_anywhere(void **state)
{
    (void)state;
    run_app(1, BEAM "--device cpu --threads 1");
    assert_none_is_lost();
    assert_part("particles.absorbed", collisions_in_slab(4, 0.75) / 4);
    const double escaped = summary_number("particles.escaped");
    const uint64_t checksum = summary_checksum("collisions");

    allow_files();
    assert_int_equal(launch(3, BEAM "--patch 5,32,9 --output cut --max-wall-time 1e-9"), 75);
    run_app(2, BEAM "--restart cut --threads 2 --scatter lock --reproducible");
    assert_none_is_lost();
    assert_true(summary_number("particles.escaped") == escaped);
    assert_int_equal(summary_checksum("collisions"), checksum);
}

static void too_many_particles_are_refused(void **state)
{
    (void)state;
    assert_refused(1, "montecarlo --particles 1000000000000000", "--particles: room for");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pure_absorber_lets_an_exponential_through),
        cmocka_unit_test(too_many_particles_are_refused),
        cmocka_unit_test(protection_leaves_the_tallies_of_a_clean_run),
        cmocka_unit_test(scattering_gives_one_right_answer_anywhere),
    };
    if (!choose_device(argc, argv))
        return EXIT_SKIPPED;
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
