/* Reviews the ranks' loads during a run, and moves patches when that is expected to pay. */
#ifndef SLV_SCHEDULER_RUN_BALANCE_H
#define SLV_SCHEDULER_RUN_BALANCE_H

#include "scheduler/execute/program.h"

#include <selvedge/run.h>

typedef struct slv_balancer {
    slv_grid *root;                  /* NULL if the run is not balanced */
    struct slv_hierarchy *hierarchy; /* NULL unless the grid has levels */
    const slv_run_desc *desc;
    int64_t every;
    int64_t due;    /* the step after which it next looks */
    int64_t since;  /* the step of the last search for better shares, or even load */
    int64_t *costs; /* as the last search had them, or NULL */
    double search_seconds;
    double move_seconds;
    double compile_seconds;

    /* The steps that are being watched. The first after a compilation is left out. */
    bool watching;
    slv_run_result at_start;
} slv_balancer;

/* Why a run cannot be balanced as it asks, or NULL. */
const char *slv_mistake_in_balance(const slv_graph *graph, const slv_run_desc *desc);

/* Whether anything that has been declared on a family rules out paired shares. */
bool slv_needs_one_box(const slv_grid *root);

/* The steps between reviews, or 0 if the run is not balanced. */
int64_t slv_balance_interval(const slv_graph *graph, const slv_balance_desc *desc);

slv_balancer slv_balance_begin(const slv_graph *graph, const slv_run_desc *desc, int64_t step);
void slv_balance_end(slv_balancer *balancer);

static inline int64_t slv_balance_steps_left(const slv_balancer *balancer, int64_t step)
{
    return balancer->root ? balancer->due - step : INT64_MAX;
}

/* Does nothing before it is due. True if the patches have moved. Failures are agreed. Collective.
 */
bool slv_balance_review(slv_balancer *balancer, const slv_program *program, slv_run_result *so_far);

/* What a move would win and lose. */
typedef struct slv_prospect {
    double step_seconds;
    double steps_passed; /* with this load, which may well last no longer again */
    double steps_left;
    double price; /* in seconds */
} slv_prospect;

/* Whether it pays to bring the highest cost of a rank down to this part of what it is. */
bool slv_move_pays(slv_prospect prospect, double part);

#endif
