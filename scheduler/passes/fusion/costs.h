/* Estimates of what a list of ops takes, in bytes of traffic to memory on one rank. */
#ifndef SLV_SCHEDULER_PASSES_FUSION_COSTS_H
#define SLV_SCHEDULER_PASSES_FUSION_COSTS_H

#include "scheduler/passes/fusion/rules.h"

/* A GPU moves so many in the time of a launch. */
#define SLV_LAUNCH_BYTES 3e6

double slv_bytes_on_a_rank(const slv_var *var);

double slv_traffic_of_ops(slv_ops ops);

/* Not traffic, but the most that is live at once, if these ops stood in for the list's. */
double slv_memory_of_ops(const slv_fusible *list, slv_ops ops);

/* About how many exchanges of ghosts the groups among them make needless, on several ranks. */
int slv_exchanges_saved_by(slv_ops ops);

#endif
