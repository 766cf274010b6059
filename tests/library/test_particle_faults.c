/* No particle is lost in silence, what has no meaning is refused, and the tools see particles. */
#include "support/capture.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/spy.h"
#include "support/walk.h"

#include <stdlib.h>

static const slv_grid_desc channel = {.cells = {8, 6}, .patch = {2, 2}, .periodic = {false, true}};
static const walk_offset no_offset;

#define NO_OFFSET slv_constant(&no_offset, sizeof no_offset)

static void check_loss(slv_grid_desc grid, double x, bool may_escape, slv_status status,
                       const char *words)
{
    slv_runtime *rt = start("");
    const walk w = make_walk(rt, grid, (walk_rule){.spoils = true, .spoilt = x}, 5000, may_escape);
    RUN(w.step, .init = w.birth, .max_steps = 2);
    assert_failure(rt, status, "after task \"walk_wander\", number 7 of particles \"walkers\"",
                   words);
    assert_int_equal(measure(w.number).count, 4999);
    finish(rt);
}

static void a_lost_particle_fails_the_run(void)
{
    check_loss(channel, 1.25, false, SLV_TASK_FAILED, "is at (1.25, ");
    check_loss(channel, NAN, true, SLV_NOT_FINITE, "not finite");
    check_loss((slv_grid_desc){.cells = {8}, .patch = {2}, .periodic = {true}}, -INFINITY, true,
               SLV_NOT_FINITE, "(-inf, ");
}

static void any_finite_position_comes_back_through_a_periodic_wall(void)
{
    const double places[] = {1, nextafter(-1, -2), -0x1p1000, 1e15 + 0.5};
    const double wrapped[] = {-1, 1 - 0x1p-52, -1, 0.5};
    for (int n = 0; n < SLV_LENGTH(places); n++) {
        slv_runtime *rt = start("");
        const walk w =
            make_walk(rt, (slv_grid_desc){.cells = {8}, .patch = {2}, .periodic = {true}},
                      (walk_rule){.spoils = true, .spoilt = places[n]}, 8, false);
        RUN(w.step, .init = w.birth, .max_steps = 1);
        assert_fine(rt);
        double *numbers = read_particles(w.number);
        double *positions = read_particles(w.position);
        int row = 0;
        while (row < 7 && numbers[row] != 7)
            row++;
        assert_exactly(numbers[row], 7);
        assert_exactly(positions[row], wrapped[n]);
        free(positions);
        free(numbers);
        finish(rt);
    }
}

static slv_status set_one_negative(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(int, patch->views[0], i, j, k) = i == 7 && j == 5 ? -1 : 1;
    return SLV_OK;
}

static void impossible_births_are_refused(void)
{
    slv_runtime *rt = start("");
    const walk w = make_walk(rt, channel, (walk_rule){0}, 0, false);
    const double counts[] = {-1, 2.5, NAN, 1e18};
    for (int n = 0; n < SLV_LENGTH(counts); n++) {
        slv_scalar_set(w.births, counts[n]);
        slv_run_once(w.birth);
        assert_failure(rt, SLV_BAD_INPUT, "\"walk_place\"", "\"births\"", "whole number");
    }
    slv_scalar_set(w.births, 1e15);
    slv_run_once(w.birth);
    assert_failure(rt, SLV_NO_MEMORY, "particles \"walkers\"", "PiB");
    if (here.device != CPU) {
        spy.byte_limit = here.rank == 1 ? spy.counts.bytes_held + 200000 : 0;
        spy.hides_limit = true;
        slv_scalar_set(w.births, 10000);
        slv_run_once(w.birth);
        assert_failure(rt, SLV_NO_MEMORY, "rank 1 cannot allocate");
        spy.byte_limit = 0;
    }

    slv_var *in_cells = VARIABLE(w.grid, "in cells", .type = SLV_INT);
    slv_graph *graph = slv_graph_create(rt, "source");
    ADD(graph, .function = set_one_negative, .uses = {slv_computes(in_cells)});
    ADD(graph, .kernel = &walk_sample, .births = slv_reads_new(in_cells, 0),
        .uses = {slv_reads_new(w.number, 0), NO_OFFSET, slv_computes(w.seen), slv_reduces(w.left)});
    slv_run_once(graph);
    assert_failure(rt, SLV_BAD_INPUT, "\"in cells\"", "negative for 1 cells");

    slv_scalar_set(w.births, 10000);
    slv_run_once(w.birth);
    assert_walk_is_right(&w, 0);
    finish(rt);
}

static void meaningless_sets_and_variables_are_refused(void)
{
    slv_runtime *rt = start("");
    const walk w = make_walk(rt, channel, (walk_rule){0}, 0, false);
    const char *const names[][2] = {
        {NULL, "need a name"}, {"../x", "letters"}, {"walkers", "already"}};
    for (int n = 0; n < SLV_LENGTH(names); n++) {
        assert_null(slv_particles_create(w.grid, &(slv_particles_desc){.name = names[n][0]}));
        assert_failure(rt, SLV_BAD_INPUT, names[n][1]);
    }
    const slv_var_desc vars[] = {{.name = NULL},
                                 {.name = "position"},
                                 {"v", .centering = SLV_NODE},
                                 {"v", .temporary = true},
                                 {"v", .components = -1}};
    for (int n = 0; n < SLV_LENGTH(vars); n++) {
        assert_null(slv_particles_add_var(w.walkers, &vars[n]));
        assert_failure(rt, SLV_BAD_INPUT, "of particles \"walkers\"");
    }
    char name[] = "v ";
    while (slv_particles_add_var(w.walkers, &(slv_var_desc){.name = name}))
        name[1]++;
    assert_int_equal(name[1] - ' ', SLV_MAX_PARTICLE_VARS - 6);
    assert_failure(rt, SLV_BAD_INPUT, "the limit");
    WALL(w.seen, SLV_EVERY_WALL, SLV_NEUMANN);
    assert_failure(rt, SLV_BAD_INPUT, "\"seen\"", "no walls");
    slv_var_load(w.seen, "any.h5", NULL);
    assert_failure(rt, SLV_BAD_INPUT, "\"seen\" has a value for each particle");
    assert_null(slv_particles_position(NULL));
    assert_null(slv_particles_add_var(NULL, vars));
    finish(rt);
}

static void meaningless_tasks_are_refused(void)
{
    slv_runtime *rt = start("");
    const walk w = make_walk(rt, channel, (walk_rule){0}, 0, false);
    slv_var *field = VARIABLE(w.grid, "field");
    slv_var *far_field = VARIABLE(GRID(rt, .cells = {4}), "far field");
    slv_var *other =
        slv_particles_number(slv_particles_create(w.grid, &(slv_particles_desc){.name = "others"}));
    const slv_use number = slv_reads_old(w.number, 0);
    const struct {
        slv_use source;
        slv_var *seen;
        slv_use births;
        const char *words;
    } samples[] = {
        {number, field, .words = "only read or scatter into"},
        {number, other, .words = "other particles"},
        {slv_reads_old(w.number, 1), w.seen, .words = "neither ghosts"},
        {slv_reads_old(far_field, 0), w.seen, .words = "another grid"},
        {number, w.seen, slv_reads_old(field, 0), "one int on cells"},
        {number, w.seen, slv_computes(w.age), "must read"},
        {number, w.seen, slv_reads_scalar(w.births), "must compute their position"},
    };
    for (int n = 0; n < SLV_LENGTH(samples); n++) {
        ADD(w.step, .kernel = &walk_sample, .births = samples[n].births,
            .uses = {samples[n].source, NO_OFFSET, slv_computes(samples[n].seen),
                     slv_reduces(w.left)});
        assert_failure(rt, SLV_BAD_INPUT, "task \"walk_sample\"", samples[n].words);
    }
    ADD(w.step, .kernel = &add_one, .uses = {number, slv_computes(w.seen)});
    assert_failure(rt, SLV_BAD_INPUT, "only an SLV_PARTICLE_KERNEL");
    ADD(w.step, .function = do_nothing, .births = number, .uses = {slv_computes(field)});
    assert_failure(rt, SLV_BAD_INPUT, "has births");
    ADD(w.step, .kernel = &walk_deposit,
        .uses = {slv_reads_old(field, 0), NO_OFFSET, slv_scatters(field, 0)});
    assert_failure(rt, SLV_BAD_INPUT, "no particle variable");
    ADD(w.step, .kernel = &walk_deposit, .region = slv_interior(1),
        .uses = {number, NO_OFFSET, slv_scatters(field, 0)});
    assert_failure(rt, SLV_BAD_INPUT, "no region");

    finish(rt);
}

static void check_finds_mistakes_of_particles(void)
{
    static const walk_offset far = {{0, 2, 0}};
    slv_runtime *rt = start("--check");
    const walk w = make_walk(rt, channel, (walk_rule){.spoils = true, .spoilt = NAN}, 50, false);
    slv_var *field = VARIABLE(w.grid, "field");
    give_numbers(field);
    slv_run_once(w.birth);
    const slv_use sources[] = {slv_with_ghosts(slv_reads_old(field, 0), 0, 1, 0),
                               slv_reads_old(w.number, 0)};
    for (int n = 0; n < SLV_LENGTH(sources); n++) {
        slv_graph *graph = slv_graph_create(rt, "sample");
        ADD(graph, .kernel = &walk_sample,
            .uses = {sources[n], slv_constant(&far, sizeof far), slv_computes(w.seen),
                     slv_reduces(w.left)});
        slv_run_once(graph);
        assert_failure(rt, SLV_TASK_FAILED, "\"walk_sample\"", "at offset (0, 2, 0)",
                       n ? "\"number\"" : "\"field\"");
    }
    slv_run_once(w.step);
    assert_failure(rt, SLV_TASK_FAILED, "makes component 0 of \"position\" NaN");
    finish(rt);
}

static void the_profile_and_the_drawing_show_particles(void)
{
    begin_capture(stdout);
    slv_runtime *rt = start("--profile --threads 2 --graph /dev/stdout");
    const walk w = make_walk(rt, channel, (walk_rule){.reach = 20}, 20000, true);
    RUN(w.step, .init = w.birth, .max_steps = 2);
    assert_true(here.rank > 0 || strstr(captured_so_far(), "label=\"move walkers\""));
    slv_profile profile;
    assert_true(slv_profile_get(rt, &profile));
    assert_int_equal(profile.task_count, 2);
    assert_true(profile.tasks[0].bytes_per_second > 0 && profile.parts[SLV_DOING_PACKING].min > 0);
    assert_int_equal(profile.messages, 6);
    finish(rt);
    end_capture();
}

SUITE(particle_faults) = {
    TEST(a_lost_particle_fails_the_run, 3, BOTH),
    TEST(any_finite_position_comes_back_through_a_periodic_wall, 2, BOTH),
    TEST(impossible_births_are_refused, 2, BOTH),
    TEST(meaningless_sets_and_variables_are_refused, 1, CPU),
    TEST(meaningless_tasks_are_refused, 1, CPU),
    TEST(check_finds_mistakes_of_particles, 2, CPU),
    TEST(the_profile_and_the_drawing_show_particles, 2, BOTH),
    {0},
};
