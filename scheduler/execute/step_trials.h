/* Times a few ways of running a graph against each other. The trials are real steps, since all the
 * ways give the same bits. Each waits until it costs only a small part of the time run so far. */
#ifndef SLV_SCHEDULER_EXECUTE_STEP_TRIALS_H
#define SLV_SCHEDULER_EXECUTE_STEP_TRIALS_H

#include "scheduler/graph/graph.h"

/* How many steps may run before slv_review_trial is due. */
int64_t slv_trial_steps_left(const slv_graph *graph);

/* Takes note of steps that have run. True if the present trial has ended, and the next is worth its
 * price: that of new arrays, and so many seconds more. Collective. */
bool slv_review_trial(slv_graph *graph, int64_t steps, double seconds, double price);

/* Of those that have ended. */
int slv_fastest_trial(const slv_step_trials *trials);

#endif
