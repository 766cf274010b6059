/* A plan: this rank's work for one section of a loop, as nodes and the edges between them. It is
 * built once and run many times, without allocating or looking anything up. */
#ifndef SLV_SCHEDULER_EXECUTE_PLAN_H
#define SLV_SCHEDULER_EXECUTE_PLAN_H

#include "datawarehouse/mesh/array.h"
#include "scheduler/execute/node.h"
#include "scheduler/execute/streaming.h"

/* Where an array must be valid before a plan, and where it is after; 0 if the plan leaves it. */
typedef struct slv_residence {
    slv_array *array;
    unsigned before;
    unsigned after;
    struct slv_buffer *buffer; /* the emitter's */
} slv_residence;

/* The nodes of one worker, or of the main thread, in program order. */
typedef struct slv_worklist {
    slv_nodes nodes;
    uint64_t *roots; /* a bit for each node without predecessors */
} slv_worklist;

struct slv_plan {
    slv_runtime *rt;
    slv_program *program;
    slv_nodes nodes;             /* on the host; the device's are in the segments */
    slv_node *closing;           /* follows all the others */
    slv_relocations relocations; /* that several nodes share */
    SLV_LIST(slv_residence) residences;
    SLV_LIST(struct slv_segment *) segments;
    SLV_LIST(struct slv_total *) reduced; /* those of the program's totals that it adds to */

    slv_worklist *worklists;
    int longest_worklist;
    slv_worklist chores; /* the main thread's */
    _Atomic uint64_t *ready_chores;
    uint64_t *started_chores;

    bool has_twins;
    bool may_stream;
    slv_streaming streaming;
};

#endif
