/* --device hybrid: finds by trial how much of the grid the CPU should take from the GPU.
 *
 * Trials are real steps, since fields have the same bits on any split. First the GPU works alone,
 * then the CPU, then both in proportion to their speeds; the fastest of the three is kept. */
#ifndef SLV_SCHEDULER_SPLIT_H
#define SLV_SCHEDULER_SPLIT_H

#include <selvedge/core.h>

typedef enum slv_trial {
    SLV_TRYING_GPU,
    SLV_TRYING_CPU,
    SLV_TRYING_BOTH,
    SLV_TRIALS_OVER
} slv_trial;

typedef struct slv_split {
    slv_trial trial;
    double cpu_part[SLV_TRIALS_OVER];
    double step_seconds[SLV_TRIALS_OVER];
    double total_seconds;

    /* Steps are timed in windows. A trial's first one moves the data, and does not count. */
    int windows;
    int64_t window_length;
    int64_t window_steps;
    double window_seconds;
} slv_split;

/* Ends the trial of any other graph that stopped in the middle of one. */
void slv_split_take_over(const slv_graph *graph);

/* How many steps may run before slv_split_review is due. */
int64_t slv_split_steps_left(const slv_graph *graph);

/* Takes note of steps that have run. It may outdate the graph's program. Collective. */
void slv_split_review(slv_graph *graph, int64_t steps, double seconds);

#endif
