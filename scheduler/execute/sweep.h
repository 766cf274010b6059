/* The node that runs a kernel over some boxes, on either device. */
#ifndef SLV_SCHEDULER_EXECUTE_SWEEP_H
#define SLV_SCHEDULER_EXECUTE_SWEEP_H

#include "scheduler/execute/body.h"
#include "scheduler/execute/sampler.h"

typedef struct slv_sweep_node {
    slv_body body;
    const slv_kernel *kernel;
    slv_sweep sweep;
    slv_sampler sampler;
    bool may_stream;
    bool skips_far_points; /* from the particles of `member` */
    int member;
} slv_sweep_node;

extern const slv_node_kind slv_sweep_node_kind;

#endif
