#include "runtime/settings/trial.h"

#include "runtime/runtime.h"

#include <inttypes.h>
#include <stdio.h>

/* The first two marks take in the first values, compiling, and page faults. */
enum {
    WARM_MARKS = 2,
    FEWEST_MARKS = 4
};

void slv_trial_begin_passes(slv_runtime *rt)
{
    if (rt->trial.began == 0)
        rt->trial.began = slv_seconds();
}

static void print_marks(slv_runtime *rt)
{
    slv_trial *it = &rt->trial;
    it->printed = true;
    if (rt->rank != 0)
        return;
    const slv_mark last = it->marks[it->mark_count - 1];
    slv_mark first = {0};
    for (int n = 0; it->marks[n].passes <= last.passes / 2; n++)
        if (n < WARM_MARKS || it->marks[n].seconds <= last.seconds / 2)
            first = it->marks[n];
    printf("\ntrial: %.4g ms per pass, over passes %" PRId64 " to %" PRId64 "\n",
           1e3 * (last.seconds - first.seconds) / (double)(last.passes - first.passes),
           first.passes + 1, last.passes);
    printf("trial: ranks=%d threads=%d seconds_after_pass=", rt->ranks, rt->placement.threads);
    for (int n = 0; n < it->mark_count; n++)
        printf("%s%" PRId64 ":%.9f", n ? "," : "", it->marks[n].passes, it->marks[n].seconds);
    putchar('\n');
    fflush(stdout);
}

static int64_t passes_marked(const slv_trial *it)
{
    return it->mark_count ? it->marks[it->mark_count - 1].passes : 0;
}

bool slv_trial_end_passes(slv_runtime *rt, int64_t passes)
{
    slv_trial *it = &rt->trial;
    it->latest = (slv_mark){it->latest.passes + passes, slv_seconds() - it->began};
    if (it->printed || it->latest.passes <= passes_marked(it) + passes_marked(it) / 8)
        return true;
    SLV_MPI(MPI_Bcast(&it->latest.seconds, 1, MPI_DOUBLE, 0, rt->comm));
    it->marks[it->mark_count++] = it->latest;
    if (it->mark_count < FEWEST_MARKS ||
        (it->mark_count < SLV_MOST_MARKS &&
         it->latest.seconds - it->marks[WARM_MARKS - 1].seconds < rt->options.trial_seconds))
        return true;
    print_marks(rt);
    slv_fail(rt, SLV_ANSWERED, "--trial is over");
    return false;
}

void slv_trial_finish(slv_runtime *rt)
{
    slv_trial *it = &rt->trial;
    if (it->printed || it->latest.passes == 0 || slv_failure(rt))
        return;
    if (it->latest.passes > passes_marked(it))
        it->marks[it->mark_count++] = it->latest;
    print_marks(rt);
}
