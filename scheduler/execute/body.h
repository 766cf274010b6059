/* What the nodes that run a task's or a wall's body have in common. */
#ifndef SLV_SCHEDULER_EXECUTE_BODY_H
#define SLV_SCHEDULER_EXECUTE_BODY_H

#include "runtime/guard/turns.h"
#include "scheduler/execute/plan.h"
#include "scheduler/graph/graph.h"

#include <selvedge/detail/sweep.h>

/* Of a node whose tiles are verified, or get injected faults. */
typedef struct slv_guarded {
    slv_guard guard;
    const slv_program *program;
    slv_space space;
    int64_t points;
    const slv_sweep *of_particles;  /* or NULL. Its points are then counted before each step */
    uint64_t *signatures;           /* one for each tile, if the node has a twin */
    struct slv_guarded *second_run; /* in a region of --protect full */
} slv_guarded;

typedef struct slv_body {
    slv_node node;
    const slv_task *task;             /* NULL for a wall */
    slv_box cells;                    /* around those that it is for, on a whole grid */
    struct slv_scatter_tile *scatter; /* on the host, in a task that scatters */
    slv_guarded *guarded;             /* usually NULL */
} slv_body;

/* NULL for a node that runs none. */
static inline const slv_task *slv_task_of(const slv_node *node)
{
    return node->kind->is_body ? ((const slv_body *)node)->task : NULL;
}

/* `turns` is NULL unless the body is guarded. */
typedef void slv_body_function(slv_body *body, slv_job job, slv_turns *turns);

void slv_run_rare_body(slv_body *body, slv_job job, slv_body_function *function);

/* Calls the function with the body's scatter targets open, and its guard at work. */
static inline void slv_run_body(slv_body *body, slv_job job, slv_body_function *function)
{
    if (body->scatter || body->guarded)
        slv_run_rare_body(body, job, function);
    else
        function(body, job, NULL);
}

/* Signs the tiles of another body, on another thread. */
typedef struct slv_twin_node {
    slv_node node;
    slv_node *owner;
} slv_twin_node;

extern const slv_node_kind slv_twin_node_kind;

#endif
