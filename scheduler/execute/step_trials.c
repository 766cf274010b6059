#include "scheduler/execute/step_trials.h"

#include "runtime/runtime.h"
#include "scheduler/execute/program.h"

#define WINDOW_SECONDS 0.005

/* Trials wait until they would cost only this part of the time run so far. */
#define TRIAL_BUDGET 0.04
#define TRIAL_SECONDS 0.002
#define TRIAL_SECONDS_PER_BYTE 1e-9

/* Less than this is noise, and not worth a change. */
#define LEAST_GAIN 0.03

enum {
    WARM_UP_STEPS = 4
};

int64_t slv_trial_steps_left(const slv_graph *graph)
{
    const slv_step_trials *trials = &graph->trials;
    if (!trials->under_way)
        return INT64_MAX;
    return (trials->windows ? trials->window_length : WARM_UP_STEPS) - trials->window_steps;
}

int slv_fastest_trial(const slv_step_trials *trials)
{
    int best = 0;
    for (int n = 1; n < trials->ended; n++)
        if (trials->step_seconds[n] < (1 - LEAST_GAIN) * trials->step_seconds[best])
            best = n;
    return best;
}

bool slv_review_trial(slv_graph *graph, int64_t steps, double seconds, double price)
{
    slv_step_trials *trials = &graph->trials;
    trials->window_steps += steps;
    trials->window_seconds += seconds;
    if (slv_trial_steps_left(graph) > 0)
        return false;

    /* Every rank must come to the same decision. */
    double slowest[] = {trials->window_seconds,
                        price + TRIAL_SECONDS +
                            TRIAL_SECONDS_PER_BYTE * slv_array_bytes_of(graph->program)};
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, slowest, SLV_LENGTH(slowest), MPI_DOUBLE, MPI_MAX,
                          graph->rt->comm));
    const double step = slowest[0] / (double)trials->window_steps;
    double *least = &trials->step_seconds[trials->ended];
    *least = trials->windows++ ? fmin(*least, step) : step;
    trials->total_seconds += slowest[0];
    /* Each window ends with a wait for the GPU, so there are few until the next trial is due. */
    const double until_due = slowest[1] / TRIAL_BUDGET - trials->total_seconds;
    const double window = fmax(WINDOW_SECONDS, trials->ended == 0 ? until_due : 0);
    trials->window_length = 2 + (int64_t)fmin(window / *least, 1e6);
    trials->window_steps = 0;
    trials->window_seconds = 0;
    if (trials->windows < 2 || (trials->ended == 0 && until_due > 0))
        return false;
    trials->ended++;
    trials->windows = 0;
    return true;
}
