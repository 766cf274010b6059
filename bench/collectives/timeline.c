#include "collectives/timeline.h"

#include <math.h>
#include <stdlib.h>

enum {
    WARM_UPS = 2,
    FEWEST_RUNS = 8,
    MOST_RUNS = 2000
};

/* Reading the clock takes a good part of what a small collective does, so that is taken off. */
typedef struct stopwatch {
    double last;
    double cost;
} stopwatch;

static double lap(stopwatch *watch)
{
    const double before = watch->last;
    watch->last = bench_now();
    return watch->last - before - watch->cost;
}

static double clock_cost(void)
{
    double least = HUGE_VAL;
    for (int again = 0; again < 8; again++) {
        const double start = bench_now();
        for (int reading = 1; reading < 64; reading++)
            bench_now();
        least = fmin(least, (bench_now() - start) / 64);
    }
    return least;
}

/* `between` is NULL for the collective alone. */
static timeline run_once(subject *it, work *between, double cost)
{
    timeline times = {0};
    stopwatch watch = {.cost = cost};
    CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
    if (between)
        work_begin_copy(between);
    lap(&watch);
    subject_start(it);
    times.start = lap(&watch);
    if (between) {
        work_begin(between);
        work_slice(between);
        for (int slice = 1; slice < between->slices; slice++) {
            times.compute += lap(&watch);
            subject_test(it);
            times.test += lap(&watch);
            work_slice(between);
        }
        work_end(between);
        times.compute += lap(&watch);
    }
    subject_wait(it);
    times.wait = lap(&watch);
    if (between)
        work_end_copy(between);
    times.overall = times.start + times.compute + times.test + times.wait;
    return times;
}

static int compare_overall(const void *a, const void *b)
{
    return bench_compare_doubles(&((const timeline *)a)->overall, &((const timeline *)b)->overall);
}

/* The mean of the middle half: it passes over interruptions, and its parts still add up. */
static timeline typical(timeline *runs, int count)
{
    qsort(runs, (size_t)count, sizeof *runs, compare_overall);
    const int kept = count / 2;
    timeline mean = {0};
    for (const timeline *run = runs + count / 4; run < runs + count / 4 + kept; run++) {
        mean.overall += run->overall / kept;
        mean.compute += run->compute / kept;
        mean.start += run->start / kept;
        mean.test += run->test / kept;
        mean.wait += run->wait / kept;
    }
    return mean;
}

/* The two kinds of run alternate. Timed one after the other, they would show warming caches or a
 * drifting machine as overlap. */
timeline time_overlap(subject *it, work *between, double seconds)
{
    static timeline alone[MOST_RUNS];
    static timeline together[MOST_RUNS];
    const double cost = clock_cost();
    double length = 0;
    int count = FEWEST_RUNS;
    subject_refill(it);
    for (int warm_up = 0; warm_up < WARM_UPS; warm_up++) {
        for (int run = 0; run < count; run++)
            alone[run] = run_once(it, NULL, cost);
        length = fmax(cost, ranks_max(typical(alone, count).overall));
        count = (int)fmax(FEWEST_RUNS, fmin(MOST_RUNS, seconds / (4 * length)));
    }
    subject_verify(it);

    work_fit(between, length);
    for (int run = 0; run < count; run++) {
        alone[run] = run_once(it, NULL, cost);
        together[run] = run_once(it, between, cost);
    }
    subject_refill(it);
    run_once(it, between, cost);
    subject_verify(it);
    timeline times = typical(together, count);
    times.pure = ranks_max(typical(alone, count).overall);

    struct {
        double exposed;
        int rank;
    } worst = {times.overall - times.compute, ranks_mine()};
    CHECK_MPI(MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD));
    CHECK_MPI(MPI_Bcast(&times, sizeof times, MPI_BYTE, worst.rank, MPI_COMM_WORLD));
    return times;
}

double overlap_of(timeline times)
{
    return fmin(1, fmax(0, 1 - (times.overall - times.compute) / times.pure));
}
