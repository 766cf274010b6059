/* Graphs and tasks as the user declared them. */
#ifndef SLV_SCHEDULER_GRAPH_GRAPH_H
#define SLV_SCHEDULER_GRAPH_GRAPH_H

#include "runtime/settings/options.h"
#include "scheduler/graph/task.h"

#include <selvedge/adapt.h>

enum {
    SLV_MAX_TASKS = 10000
};

/* A variable on faces has fluxes on edges: along each axis, on those that bound its faces there. */
typedef struct slv_conservation {
    struct slv_conservation *next;
    slv_flux_desc desc;
} slv_conservation;

/* What skewing and fusion need to know of the runs that a graph has had, the present one included.
 */
typedef struct slv_outlook {
    bool repeats;          /* it makes more than a few passes */
    bool takes_many_steps; /* one may make several steps in a row */
    const slv_scalar *until;
    const slv_scalar *dt_from;
} slv_outlook;

enum {
    SLV_MOST_TRIALS = 3
};

/* How far the timing of some ways to run it has got: see step_trials.h. */
typedef struct slv_step_trials {
    bool under_way;
    int ended;
    double step_seconds[SLV_MOST_TRIALS];
    double total_seconds;

    /* Steps are timed in windows. A trial's first one moves the data, and does not count. */
    int windows;
    int64_t window_length;
    int64_t window_steps;
    double window_seconds;
} slv_step_trials;

/* How it is to be fused: see fusion_choice.h. */
typedef struct slv_fusion {
    slv_fusion_kind kind;
    slv_fusion_kind candidates[SLV_MOST_TRIALS];
    const char *why_off;  /* NULL if it is on */
    bool stands;          /* it has had groups, so the choice outlasts the program */
    bool is_timed;        /* timing may decide, so nothing may change a sum's bits */
    uint64_t kernels;     /* the runtime's count when it was chosen */
    uint64_t fingerprint; /* of the program that the estimate gave */
    int links;            /* programs that needed new kernels linked */
} slv_fusion;

struct slv_graph {
    slv_runtime *rt;
    slv_graph *next;
    const char *name;
    slv_task *first;
    slv_task *last;
    int task_count;
    const struct slv_declared_stage *open_stage; /* that is adding tasks now */
    slv_conservation *conservations;

    /* Temporaries whose values are to outlast a pass, for the output. */
    SLV_LIST(slv_var *) saved;

    int64_t passes;
    int64_t rejections;
    int64_t reviews;          /* of --protect and --skew-steps: one for each run */
    uint64_t kernels_checked; /* the runtime's count of kernels at its last pass */
    double *history;          /* NULL unless a loop over it keeps one */
    int history_count;
    bool running;
    bool timed; /* its present or last run has a time step */
    slv_step_trials trials;
    slv_fusion fusion;
    slv_outlook outlook;
    struct slv_program *program; /* NULL until it is run */
    bool has_been_compiled;
    bool is_split; /* under --device hybrid, the CPU has a part of one of its grids */
    char *drawing;
};

/* Adds a copy of a task that has been checked. */
slv_status slv_graph_append(slv_graph *graph, const slv_task *declared);

/* Visits every task but the loops, and those within the loops. */
void slv_visit_tasks(const slv_graph *graph, void (*visit)(const slv_task *task, void *context),
                     void *context);

/* The one with the most cells that a task runs on, or NULL. */
const slv_grid *slv_largest_grid(const slv_graph *graph);

/* Whether one of the graph's own tasks contributes to the scalar. */
bool slv_graph_reduces(const slv_graph *graph, const slv_scalar *scalar);

bool slv_graph_conserves(const slv_graph *graph, const slv_var *var);

/* These take a variable of any level. */
bool slv_law_has_flux(const slv_conservation *law, const slv_var *var);
bool slv_is_flux(const slv_graph *graph, const slv_var *var);

/* That of an adapted grid which the graph uses, or NULL. */
struct slv_hierarchy *slv_hierarchy_of(const slv_graph *graph);

/* Puts a task that the runtime owns at the end of the graph's list. */
static inline void slv_link_task(slv_graph *graph, slv_task *task)
{
    task->next = NULL;
    *(graph->last ? &graph->last->next : &graph->first) = task;
    graph->last = task;
}

#endif
