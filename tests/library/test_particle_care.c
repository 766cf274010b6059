/* What the runtime does for particles and scatters unasked or by a flag: it keeps them in the order
 * of their cells, and mends faults in them. */
#include "support/scatter_scene.h"
#include "support/walk.h"

#include <stdlib.h>

enum {
    CELLS = 12
};

/* Walkers in a periodic square, who leave their numbers in `trail`. */
static walk make_trail(const char *flags, walk_rule rule, int count, slv_var **trail)
{
    const slv_grid_desc grid = {{CELLS, CELLS}, .patch = {3, 3}, .periodic = {true, true}};
    const walk w = make_walk(start(flags), grid, rule, count, false);
    *trail = VARIABLE(w.grid, "trail");
    ADD(w.step, .kernel = &walk_deposit,
        .uses = {slv_reads_old(w.number, 0), slv_constant(&(walk_offset){{1}}, sizeof(walk_offset)),
                 slv_from_zero(slv_scatters(*trail, 1))});
    return w;
}

/* The part of the particles whose cells come before those of their predecessors. */
static double disorder_of(const walk *w)
{
    const int64_t count = slv_particles_describe(w->walkers).count;
    double *x = read_particles(w->position);
    int misplaced = 0;
    int before = 0;
    for (int64_t n = 0; n < count; n++) {
        const double per_length = 1 / (WALK_STEP * WALK_STEPS_PER_CELL);
        const int cell = (int)((x[n] - WALK_LOWER) * per_length) +
                         CELLS * (int)((x[count + n] - WALK_LOWER) * per_length);
        misplaced += cell < before;
        before = cell;
    }
    free(x);
    return misplaced / (double)count;
}

static void particles_that_meet_the_grid_get_sorted(void)
{
    slv_var *trail = NULL;
    const walk w = make_trail("--threads 2", (walk_rule){.reach = 1}, 9000 * here.ranks, &trail);
    RUN(w.step, w.birth, .max_steps = 64);
    assert_true(disorder_of(&w) > 0.4);
    RUN(w.step, .max_steps = 1);
    assert_walk_is_right(&w, 65);
    assert_true(disorder_of(&w) < 0.1);
    finish(w.rt);
}

typedef struct outcome {
    uint64_t checksum;
    double sum;
    slv_faults faults;
} outcome;

static outcome walk_under(const char *flags)
{
    slv_var *trail = NULL;
    const walk w = make_trail(flags, (walk_rule){.reach = 40, .death_odds = 9}, 10000, &trail);
    slv_scalar *thirds = SCALAR(w.rt, "thirds", SLV_REDUCE_SUM);
    ADD(w.step, .kernel = &walk_sample,
        .uses = {slv_reads_new(trail, 0), slv_constant(&(walk_offset){{0}}, sizeof(walk_offset)),
                 slv_computes(w.seen), slv_reduces(thirds)});
    RUN(w.step, w.birth, .max_steps = 4);
    const outcome found = {measure(trail).checksum + measure(w.position).checksum +
                               measure(w.seen).checksum,
                           slv_scalar_get(thirds), slv_faults_get(w.rt)};
    finish(w.rt);
    return found;
}

static void faults_in_particles_are_mended(void)
{
    static const char *const modes[] = {
        "--threads 2 --protect partial", "--threads 2 --protect partial --inject-faults 200",
        "--threads 2 --protect full --inject-faults 200 --fault-tries 3"};
    static const int injected[] = {0, 200, 3 * 200};
    const outcome clean = walk_under("--threads 2");
    for (int n = 0; n < SLV_LENGTH(modes); n++) {
        const outcome struck = walk_under(modes[n]);
        assert_true(struck.checksum == clean.checksum);
        assert_exactly(struck.sum, clean.sum);
        assert_int_equal(struck.faults.recovered, struck.faults.injected);
        assert_int_equal(struck.faults.injected, injected[n]);
    }
    assert_true(walk_under("--threads 2 --inject-faults 50 --fault-task walk_deposit").checksum !=
                clean.checksum);
}

static void a_particle_that_keeps_disagreeing_ends_the_run(void)
{
    slv_var *trail = NULL;
    const walk w =
        make_trail("--protect partial --inject-faults 1 --fault-tries 8 --fault-task walk_deposit",
                   (walk_rule){0}, 100, &trail);
    RUN(w.step, w.birth, .max_steps = 1);
    assert_failure(w.rt, SLV_DEVICE_FAILED, "\"walk_deposit\"", "8 tries");
    finish(w.rt);
}

/* The second scene has more updates to a point than a record holds. */
static void faults_in_scatters_are_mended(void)
{
    for (int n = 0; n < 6; n++) {
        slv_runtime *rt = start_formatted("--threads 2 --protect %s --inject-faults 40",
                                          n % 2 ? "full" : "partial");
        scene s = random_scene((uint64_t)n);
        s.by_function = s.any_box = s.moves = false;
        s.region = (slv_region){0};
        s.how.count = n == 1 ? 100 : 2;
        play(rt, s);
        const slv_faults faults = slv_faults_get(rt);
        assert_true(faults.injected > 0);
        assert_int_equal(faults.recovered, faults.injected);
        finish(rt);
    }
}

SUITE(particle_care) = {
    TEST(particles_that_meet_the_grid_get_sorted, 2, BOTH),
    TEST(faults_in_particles_are_mended, 3, BOTH),
    TEST(a_particle_that_keeps_disagreeing_ends_the_run, 2, BOTH),
    TEST(faults_in_scatters_are_mended, 2, BOTH),
    {0},
};
