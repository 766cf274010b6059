/* The nodes that move values: box by box between arrays, or a whole array between the devices. */
#ifndef SLV_SCHEDULER_EXECUTE_COPIES_H
#define SLV_SCHEDULER_EXECUTE_COPIES_H

#include "scheduler/execute/node.h"

typedef struct slv_copy_node {
    slv_node node;
    slv_copy *copies;
    int count;
    const int *halted; /* as in slv_sweep */
} slv_copy_node;

typedef struct slv_upload_node { /* or a download */
    slv_node node;
    void *to;
    const void *from;
    size_t bytes;
} slv_upload_node;

extern const slv_node_kind slv_copy_node_kind, slv_upload_node_kind;

#endif
