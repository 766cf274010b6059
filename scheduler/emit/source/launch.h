/* Cuts the cells of a fused group into the thread blocks of its launch. */
#ifndef SLV_SCHEDULER_EMIT_SOURCE_LAUNCH_H
#define SLV_SCHEDULER_EMIT_SOURCE_LAUNCH_H

#include "scheduler/emit/source/branches.h"
#include "scheduler/execute/group_node.h"

enum {
    SLV_SHARED_DOUBLES = 5800 /* what a thread block may have without asking, less the folds' */
};

typedef struct slv_launch_plan {
    int threads, blocks;
    int blocks_per_processor; /* that the registers must allow */
    int blocks_at_once;
    int along;         /* the axis of a march, or -1 */
    unsigned staggers; /* of the members that have results of their own */
    slv_launch_part *parts;
    int *part_of_block; /* NULL on a whole grid */

    /* Of a group with a ring. The consumers are a thread block's first threads. */
    int consumers;
    slv_branch_ends consumer_branches;
    bool is_long; /* the march, so that the planes after the first few set its time */
    int ring_area, ring_planes;
    size_t ring_bytes;
} slv_launch_plan;

/* The group's views have been laid out. The lists last as long as the program. */
slv_launch_plan slv_plan_launch(slv_compiler *c, const slv_group *group, slv_group_parts parts);

#endif
