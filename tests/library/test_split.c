/* --device hybrid moves the grid between the devices while it runs. */
#include "datawarehouse/store.h"
#include "scheduler/graph.h"
#include "suites.h"
#include "support/models.h"

static void run_through_the_trials(double first_cpu_part)
{
    const heat h = make_heat(start(""), &(slv_grid_desc){{8, 8, 8}, .patch = {2, 2, 2}}, 1);
    h.grid->store->wanted_cpu_part = first_cpu_part;
    h.rt->declarations++;
    while (h.step->split.trial != SLV_TRIALS_OVER && !slv_failure(h.rt))
        RUN(h.step, .max_steps = 101);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

static void trials_of_the_split_leave_the_bits_alone(void)
{
    run_through_the_trials(0);
}

/* A trial then changes nothing on one of them, which must still recompile with the others. */
static void ranks_may_begin_with_different_splits(void)
{
    run_through_the_trials(here.rank);
}

const test split_tests[] = {
    TEST(trials_of_the_split_leave_the_bits_alone, 1, HYBRID),
    TEST(ranks_may_begin_with_different_splits, 2, HYBRID),
    {0},
};
