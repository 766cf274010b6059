/* --device hybrid moves the grid between the devices while it runs. */
#include "datawarehouse/field.h"
#include "scheduler/graph/graph.h"
#include "support/harness.h"
#include "support/models.h"

static void run_through_the_trials(double first_cpu_part)
{
    const heat h = make_heat(start(""), &(slv_grid_desc){{8, 8, 8}, .patch = {2, 2, 2}}, 1);
    h.grid->wishes.cpu_part = first_cpu_part;
    h.rt->declarations++;
    do
        RUN(h.step, .max_steps = 101);
    while (h.step->trials.under_way && !slv_failure(h.rt));
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

static void trials_of_the_split_leave_the_bits_alone(void)
{
    run_through_the_trials(0);
}

/* They must come to the same decision about the trials all the same. */
static void ranks_may_begin_with_different_splits(void)
{
    run_through_the_trials(here.rank);
}

static void another_graph_ends_a_trial_that_was_left_unfinished(void)
{
    const heat h = make_heat(start(""), &(slv_grid_desc){{8, 8, 8}, .patch = {2, 2, 2}}, 1);
    slv_graph *other = slv_graph_create(h.rt, "other");
    ADD(other, .function = do_nothing, .uses = {slv_reads_old(h.u, 0)});
    while (h.step->trials.ended == 0 && !slv_failure(h.rt))
        RUN(h.step, .max_steps = 3);
    assert_exactly(h.grid->wishes.cpu_part, 1);
    RUN(other, .max_steps = 1);
    assert_exactly(h.grid->wishes.cpu_part, 0);
    finish(h.rt);
}

SUITE(split) = {
    TEST(trials_of_the_split_leave_the_bits_alone, 1, HYBRID),
    TEST(ranks_may_begin_with_different_splits, 2, HYBRID),
    TEST(another_graph_ends_a_trial_that_was_left_unfinished, 1, HYBRID),
    {0},
};
