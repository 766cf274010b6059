/* The node that runs a fused group: on the CPU some of its tiles, and on the GPU all of a block, in
 * one launch of a kernel that was linked for it. */
#ifndef SLV_SCHEDULER_EXECUTE_GROUP_NODE_H
#define SLV_SCHEDULER_EXECUTE_GROUP_NODE_H

#include "runtime/device/modules.h"
#include "scheduler/execute/body.h"
#include "scheduler/execute/group.h"

/* The linked kernel's one argument. */
typedef struct slv_group_arguments {
    int first_cell[4];
    const int *halted;
    void *pointers[];
} slv_group_arguments;

typedef struct slv_group_launch {
    slv_source source;
    slv_launch_shape shape;
    SLV_LIST(void *const *) pointers; /* where the values of the arguments' are found */
    slv_group_arguments *arguments;
    slv_module *module;
    char *scratch; /* for the checks */
} slv_group_launch;

typedef struct slv_group_node {
    slv_body body;
    const slv_group *group;
    int first_spots; /* as in slv_sampler */
    slv_countdown tiles_to_check;
    double **partials;        /* on the CPU, by the group's scalars */
    slv_group_launch *launch; /* on the GPU */
} slv_group_node;

extern const slv_node_kind slv_group_node_kind;

#endif
