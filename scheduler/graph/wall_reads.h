/* A task that reads beyond a wall also needs what that wall's kernel reads. Those reads are added
 * to its uses, after the ones that its body gets, so that every pass treats them as any other. */
#ifndef SLV_SCHEDULER_GRAPH_WALL_READS_H
#define SLV_SCHEDULER_GRAPH_WALL_READS_H

#include "scheduler/graph/graph.h"

/* Replaces those of an earlier call, since walls may have changed. May record a failure. */
void slv_add_wall_reads(slv_graph *graph);

/* The use that serves a wall's read of `input`, for the ghosts of a use with this access; or -1. */
int slv_wall_read_for(const slv_task *task, const slv_var *input, slv_access access);

#endif
