/* The node that calls a patch function, on either device. */
#ifndef SLV_SCHEDULER_EXECUTE_CALLS_H
#define SLV_SCHEDULER_EXECUTE_CALLS_H

#include "datawarehouse/mesh/stencil.h"
#include "scheduler/execute/body.h"

/* What the view of a reduction points to on the host. */
typedef struct slv_call_term {
    double value;
    slv_binned binned; /* of slv_patch_reduce, for a reproducible sum */
} slv_call_term;

typedef struct slv_call {
    const slv_task *task;
    slv_box units; /* patches, one call each; or cells for a task that takes any box */
    slv_box region;
    slv_geometry geometry;
    slv_view *views;
    const slv_stencils *stencils; /* by use; NULL without --check */

    /* The cells that the calls are for, and the indices at which they take the points beyond too.
     */
    slv_box within;
    int ends[3];
    unsigned orphans; /* unless it is 0, the calls have only the points of this stagger */
} slv_call;

typedef struct slv_call_node {
    slv_body body;
    slv_call call;
} slv_call_node;

extern const slv_node_kind slv_call_node_kind;

/* In a sweep node, it takes the place of the kernel of a patch function over particles. */
extern const slv_kernel slv_calls_over_particles;

static inline int64_t slv_count_calls(const slv_call *call)
{
    return call->task->desc.any_box ? 1 : slv_box_volume(call->units);
}

/* Any other node counts as one. */
static inline int64_t slv_calls_in(const slv_node *node)
{
    const slv_call_node *calls = SLV_NODE_AS(slv_call_node, node);
    return calls ? slv_count_calls(&calls->call) : 1;
}

static inline int64_t slv_calls_in_all(slv_nodes nodes)
{
    int64_t calls = 0;
    SLV_FOR_EACH (node, nodes)
        calls += slv_calls_in(*node);
    return calls;
}

/* The points of one stagger that go with the call for these cells. */
slv_box slv_points_of_call(const slv_call *call, unsigned stagger, slv_box cells);

#endif
