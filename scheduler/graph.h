/* Graphs and tasks as the user declared them. */
#ifndef SLV_SCHEDULER_GRAPH_H
#define SLV_SCHEDULER_GRAPH_H

#include "scheduler/split.h"

#include <selvedge/adapt.h>
#include <selvedge/collective.h>
#include <selvedge/graph.h>
#include <stdatomic.h>

enum {
    SLV_MAX_TASKS = 10000
};

typedef struct slv_task {
    struct slv_task *next;
    slv_task_desc desc;
    int use_count;
    slv_grid *grid;
    unsigned stagger;                      /* of the task's points */
    const slv_collective_desc *collective; /* in place of a body; its two uses may differ in grid */
    const struct slv_particle_task *particles; /* NULL unless it runs over them */
    bool told_unprotected;
    atomic_bool told_own_sum;

    /* A loop is a task with only these and a name. */
    slv_graph *inner;
    slv_repeat_desc repeat;
} slv_task;

typedef struct slv_conservation {
    struct slv_conservation *next;
    slv_flux_desc desc;
} slv_conservation;

/* What skewing needs to know of the runs that a graph has had, the present one included. */
typedef struct slv_outlook {
    bool leaps; /* one may make several steps in a row */
    const slv_scalar *until;
    const slv_scalar *dt_from;
} slv_outlook;

struct slv_graph {
    slv_runtime *rt;
    slv_graph *next;
    const char *name;
    slv_task *first;
    slv_task *last;
    int task_count;
    slv_conservation *conservations;

    int64_t passes;
    int64_t rejections;
    int64_t reviews;          /* of --protect and --skew-steps: one for each run */
    uint64_t kernels_checked; /* the runtime's count of kernels at its last pass */
    double *history;          /* NULL unless a loop over it keeps one */
    int history_count;
    bool running;
    bool timed; /* its present or last run has a time step */
    slv_split split;
    slv_outlook outlook;
    struct slv_program *program; /* NULL until it is run */
    char *drawing;
};

bool slv_task_scatters(const slv_task *task);
bool slv_task_reduces(const slv_task *task, const slv_scalar *scalar);

/* Adds a copy of a task that has been checked. */
slv_status slv_graph_append(slv_graph *graph, const slv_task *declared);

/* Visits every task but the loops, and those within the loops. */
void slv_visit_tasks(const slv_graph *graph, void (*visit)(const slv_task *task, void *context),
                     void *context);

/* The one with the most cells that a task runs on, or NULL. */
const slv_grid *slv_largest_grid(const slv_graph *graph);

/* A bit for each slv_access with which the graph's own tasks use the variable. */
unsigned slv_accesses_to(const slv_graph *graph, const slv_var *var);

enum {
    SLV_WRITING = 1U << SLV_COMPUTES | 1U << SLV_MODIFIES
};

/* Whether one of the graph's own tasks contributes to the scalar. */
bool slv_graph_reduces(const slv_graph *graph, const slv_scalar *scalar);

#endif
