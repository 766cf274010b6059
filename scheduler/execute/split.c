#include "scheduler/execute/split.h"

#include "datawarehouse/field.h"
#include "scheduler/execute/step_trials.h"

/* A smaller share of the work is not worth a second device. */
#define LEAST_PART 0.06

static bool is_hybrid(const slv_runtime *rt)
{
    return rt->device && rt->options.device == SLV_DEVICE_HYBRID;
}

static void give_cpu_part(const slv_task *task, void *part)
{
    task->grid->wishes.cpu_part = *(const double *)part;
    task->grid->rt->declarations++;
}

static double cpu_part_in(const slv_step_trials *trials, int trial)
{
    const double *seconds = trials->step_seconds;
    return trial == SLV_TRYING_BOTH
               ? seconds[SLV_TRYING_GPU] / (seconds[SLV_TRYING_GPU] + seconds[SLV_TRYING_CPU])
               : trial == SLV_TRYING_CPU;
}

static void set_cpu_part(const slv_graph *graph, int trial)
{
    double part = cpu_part_in(&graph->trials, trial);
    slv_visit_tasks(graph, give_cpu_part, &part);
}

static void keep_fastest(slv_graph *graph)
{
    graph->trials.under_way = false;
    set_cpu_part(graph, slv_fastest_trial(&graph->trials));
}

static void note_cpu_part(const slv_task *task, void *is_split)
{
    *(int *)is_split |= task->grid->wishes.cpu_part > 0;
}

void slv_split_find(slv_graph *graph)
{
    if (!is_hybrid(graph->rt))
        return;
    int is_split = false;
    slv_visit_tasks(graph, note_cpu_part, &is_split);
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &is_split, 1, MPI_INT, MPI_LOR, graph->rt->comm));
    graph->is_split = is_split;
}

void slv_split_take_over(slv_graph *graph)
{
    if (!is_hybrid(graph->rt))
        return;
    for (slv_graph *other = graph->rt->graphs; other; other = other->next)
        if (other != graph && other->trials.under_way && other->trials.ended > 0)
            keep_fastest(other);
    if (graph->trials.ended > 0)
        return;
    /* Another graph may have split the grid. Two choices would move the data at every change. */
    slv_split_find(graph);
    graph->trials.under_way = !graph->is_split;
}

void slv_split_review(slv_graph *graph, int64_t steps, double seconds)
{
    const slv_step_trials *trials = &graph->trials;
    if (!is_hybrid(graph->rt) || !trials->under_way || !slv_review_trial(graph, steps, seconds, 0))
        return;
    const double part =
        trials->ended == SLV_TRYING_BOTH ? cpu_part_in(trials, SLV_TRYING_BOTH) : 0.5;
    if (trials->ended > SLV_TRYING_BOTH || fmin(part, 1 - part) < LEAST_PART)
        keep_fastest(graph);
    else
        set_cpu_part(graph, trials->ended);
}
