/* A step in which a quarter of the patches cost ten times the rest. The variants are:
 *
 *     fixed     the shares stay as they are
 *     given     they are balanced by a variable of costs
 *     measured  they are balanced by timing the tiles
 *
 * The answer is the time that the busiest rank spends in its patches, over the mean, and the tuning
 * is the number of moves.
 */
#include "drivers/driver.h"

enum {
    COSTLY = 10,
    SETTLING_STEPS = 60,
    TIMED_STEPS = 100
};

/* A ball off the centre, which no cut halves by symmetry. */
static int cost_of(const slv_patch *patch)
{
    static const double centre[] = {0.4, 0.45, 0.39};
    double squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int middle = (patch->cells.lo[axis] + patch->cells.hi[axis]) / 2;
        const double offset = middle * patch->geometry->spacing[axis] - centre[axis];
        squared += offset * offset;
    }
    return squared < 0.1527 ? COSTLY : 1;
}

static slv_status set_up(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(double, patch->views[0], i, j, k) = i + j + k;
    SLV_ELEMENT(int, patch->views[1], patch->index[0], patch->index[1], patch->index[2]) =
        cost_of(patch);
    return SLV_OK;
}

/* One chain of divisions, whose time depends little on what else shares the core. */
static slv_status react(const slv_patch *patch)
{
    const double start = bench_now();
    const slv_view old = patch->views[0];
    double value = 1;
    for (int times = cost_of(patch); times > 0; times--) {
        SLV_FOR_BOX (patch->box, i, j, k) {
            const double around =
                SLV_ELEMENT(double, old, i, j, k - 1) + SLV_ELEMENT(double, old, i, j, k + 1);
            value = SLV_ELEMENT(double, patch->views[1], i, j, k) = around / (1 + value);
        }
    }
    *(double *)patch->user += bench_now() - start;
    return SLV_OK;
}

static void run(const bench_case *given)
{
    const bool is_given = bench_is(given, "given");
    if (!is_given && !bench_is(given, "measured") && !bench_is(given, "fixed"))
        bench_die("the variants are fixed, given and measured, not \"%s\"", given->variant);
    slv_runtime *rt = driver_start(given);
    const slv_runtime_info team = slv_runtime_describe(rt);
    if (team.threads != 1)
        bench_die("this driver times one thread on each rank");
    slv_grid *grid = driver_cube(rt, given);
    slv_var *u = slv_var_create(grid, &(slv_var_desc){.name = "u"});
    slv_var *costs = slv_var_create(
        grid, &(slv_var_desc){.name = "cost", .centering = SLV_PER_PATCH, .type = SLV_INT});
    slv_var_set_wall(u, SLV_EVERY_WALL, &(slv_wall_desc){.kind = SLV_NEUMANN});
    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph_add(
        init, &(slv_task_desc){.function = set_up, .uses = {slv_computes(u), slv_computes(costs)}});
    double busy = 0;
    slv_graph *step = slv_graph_create(rt, "step");
    slv_graph_add(step, &(slv_task_desc){.function = react,
                                         .user = &busy,
                                         .uses = {slv_reads_old(u, 1), slv_computes(u)}});

    const slv_balance_desc balance = {bench_is(given, "fixed") ? 0 : 10, is_given ? costs : NULL};
    slv_run_result ran = {0};
    slv_run(step, &(slv_run_desc){.init = init, .max_steps = SETTLING_STEPS, .balance = balance},
            &ran);
    const int moves = (int)ran.moves;
    busy = 0;
    slv_run(step, &(slv_run_desc){.max_steps = TIMED_STEPS}, &ran);
    const bench_result result = {.seconds_per_step = ranks_max(ran.seconds) / TIMED_STEPS,
                                 .steps = SETTLING_STEPS + TIMED_STEPS,
                                 .tuning = moves,
                                 .answer = ranks_max(busy) * team.ranks / ranks_sum(busy)};
    driver_finish(rt, &result);
}

int main(int argc, char **argv)
{
    ranks_each_case(argc, argv, run);
    return 0;
}
