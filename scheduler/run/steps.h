/* The time-step loop: steps, and in the pauses between them callbacks, files, balancing and
 * regrids. */
#ifndef SLV_SCHEDULER_RUN_STEPS_H
#define SLV_SCHEDULER_RUN_STEPS_H

#include "datawarehouse/refinement/hierarchy.h"
#include "scheduler/archive/archive.h"
#include "scheduler/run/balance.h"
#include "scheduler/run/progress.h"
#include "scheduler/run/rescue.h"

/* One call of slv_run or slv_run_once. */
typedef struct slv_run_state {
    slv_runtime *rt;
    slv_graph *graph;
    const slv_run_desc *desc;
    slv_run_result result;
    slv_program *program;
    slv_archive *archive;     /* NULL for slv_run_once, and within a callback */
    slv_hierarchy *hierarchy; /* NULL unless it is to regrid the levels of a grid */
    uint64_t runs;            /* the runtime's counts when the program was prepared */
    uint64_t declarations;
    slv_rescue rescue;
    slv_balancer balancer;
    slv_progress progress;
    bool shows_progress;
    bool outer_recycles; /* a run whose callback started this one */
    double began;
} slv_run_state;

/* From the step and the time in its result, to its end or to a failure. Collective. */
void slv_run_steps(slv_run_state *r);

#endif
