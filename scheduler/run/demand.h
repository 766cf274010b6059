/* What compiled graphs ask of a rank, counted from their plans. */
#ifndef SLV_SCHEDULER_RUN_DEMAND_H
#define SLV_SCHEDULER_RUN_DEMAND_H

#include "runtime/comm/message.h"
#include "scheduler/execute/program.h"

typedef struct slv_traffic {
    int64_t messages[2]; /* by slv_direction */
    double bytes[2];
    int all_reduces;
    int collectives;
} slv_traffic;

slv_traffic slv_traffic_of_plan(const slv_plan *plan);

/* Without that of its inner loops. */
slv_traffic slv_traffic_of_pass(const slv_loop *loop);

/* The ranks that the program's halos go to or come from, in order. They live in its arena. */
typedef SLV_LIST(int) slv_ranks;
slv_ranks slv_peers_of(slv_program *program);

/* In bytes. A graph keeps its memory after a run, so this is of all that have been compiled. */
typedef struct slv_memory_demand {
    double arrays[SLV_SPACES];
    double buffers[SLV_SPACES];
    double plans;
} slv_memory_demand;

slv_memory_demand slv_memory_demand_of(const slv_runtime *rt);

#endif
