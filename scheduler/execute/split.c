#include "scheduler/execute/split.h"

#include "datawarehouse/field.h"
#include "runtime/runtime.h"
#include "scheduler/execute/program.h"

#define WINDOW_SECONDS 0.005

/* Trials wait until they would cost only this part of the time run so far. */
#define TRIAL_BUDGET 0.04
#define TRIAL_SECONDS 0.002
#define TRIAL_SECONDS_PER_BYTE 1e-9

/* Less than this is noise, and not worth a move. */
#define LEAST_GAIN 0.03

enum {
    WARM_UP_STEPS = 4
};

static bool is_searching(const slv_graph *graph)
{
    return graph->rt->device && graph->rt->options.device == SLV_DEVICE_HYBRID &&
           graph->split.trial != SLV_TRIALS_OVER;
}

int64_t slv_split_steps_left(const slv_graph *graph)
{
    const slv_split *split = &graph->split;
    if (!is_searching(graph))
        return INT64_MAX;
    return (split->windows ? split->window_length : WARM_UP_STEPS) - split->window_steps;
}

static void give_cpu_part(const slv_task *task, void *part)
{
    task->grid->wishes.cpu_part = *(const double *)part;
    task->grid->rt->declarations++;
}

static void set_cpu_part(const slv_graph *graph, double part)
{
    slv_visit_tasks(graph, give_cpu_part, &part);
}

static slv_split_trial fastest(const slv_split *split, slv_split_trial last)
{
    slv_split_trial best = SLV_TRYING_GPU;
    for (slv_split_trial trial = SLV_TRYING_CPU; trial <= last; trial++)
        if (split->step_seconds[trial] < (1 - LEAST_GAIN) * split->step_seconds[best])
            best = trial;
    return best;
}

static void begin_next_trial(slv_graph *graph)
{
    slv_split *split = &graph->split;
    const slv_split_trial ended = split->trial++;
    split->windows = 0;
    if (split->trial == SLV_TRYING_CPU)
        split->cpu_part[SLV_TRYING_CPU] = 1;
    if (split->trial == SLV_TRYING_BOTH) {
        const double *seconds = split->step_seconds;
        const double part =
            seconds[SLV_TRYING_GPU] / (seconds[SLV_TRYING_GPU] + seconds[SLV_TRYING_CPU]);
        split->cpu_part[SLV_TRYING_BOTH] = part;
        if (fmin(part, 1 - part) < 2 * LEAST_GAIN)
            split->trial = SLV_TRIALS_OVER;
    }
    set_cpu_part(
        graph,
        split->cpu_part[split->trial == SLV_TRIALS_OVER ? fastest(split, ended) : split->trial]);
}

void slv_split_take_over(const slv_graph *graph)
{
    for (slv_graph *other = graph->rt->graphs; other; other = other->next) {
        slv_split *split = &other->split;
        if (other == graph || !is_searching(other) || split->trial == SLV_TRYING_GPU)
            continue;
        set_cpu_part(other, split->cpu_part[fastest(split, split->trial - 1)]);
        split->trial = SLV_TRIALS_OVER;
    }
}

static void note_cpu_part(const slv_task *task, void *largest)
{
    *(double *)largest = fmax(*(double *)largest, task->grid->wishes.cpu_part);
}

static double largest_cpu_part(const slv_graph *graph)
{
    double largest = 0;
    slv_visit_tasks(graph, note_cpu_part, &largest);
    return largest;
}

void slv_split_review(slv_graph *graph, int64_t steps, double seconds)
{
    slv_split *split = &graph->split;
    if (!is_searching(graph))
        return;
    split->window_steps += steps;
    split->window_seconds += seconds;
    if (slv_split_steps_left(graph) > 0)
        return;

    /* Every rank must come to the same decision. */
    double slowest[] = {split->window_seconds,
                        TRIAL_SECONDS + TRIAL_SECONDS_PER_BYTE * slv_array_bytes_of(graph->program),
                        largest_cpu_part(graph)};
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, slowest, SLV_LENGTH(slowest), MPI_DOUBLE, MPI_MAX,
                          graph->rt->comm));
    /* Another graph has split this grid. Two choices would move the data at every change of graph.
     */
    if (split->trial == SLV_TRYING_GPU && slowest[2] > 0) {
        split->trial = SLV_TRIALS_OVER;
        return;
    }
    const double step = slowest[0] / (double)split->window_steps;
    double *least = &split->step_seconds[split->trial];
    *least = split->windows++ ? fmin(*least, step) : step;
    split->total_seconds += slowest[0];
    /* Each window ends with a wait for the GPU, so they grow while the next trial is far off. */
    const double window = split->trial == SLV_TRYING_GPU
                              ? fmax(WINDOW_SECONDS, split->total_seconds / 2)
                              : WINDOW_SECONDS;
    split->window_length = 2 + (int64_t)fmin(window / *least, 1e6);
    split->window_steps = 0;
    split->window_seconds = 0;
    if (split->windows > 1 && TRIAL_BUDGET * split->total_seconds >= slowest[1])
        begin_next_trial(graph);
}
