/* A node is one unit of a plan. Each kind of node is a struct that starts with an slv_node, and a
 * table of the functions that run it. */
#ifndef SLV_SCHEDULER_EXECUTE_NODE_H
#define SLV_SCHEDULER_EXECUTE_NODE_H

#include "runtime/profile/ledger.h"
#include "runtime/runtime.h"

#include <stdatomic.h>
#include <string.h>

/* The home of nodes that call MPI or the device, which only the main thread may do. */
#define SLV_MAIN_THREAD (-1)

typedef struct slv_node slv_node;
typedef struct slv_plan slv_plan;
typedef struct slv_program slv_program;
typedef SLV_LIST(slv_node *) slv_nodes;

/* What the nodes of one op are called together. */
typedef struct slv_label {
    const char *name;
    slv_activity activity;
    int id;
    slv_account *account; /* NULL without a ledger */
    const char *remark;   /* as in slv_account */
} slv_label;

/* Old and new arrays trade memory after each pass, so pointers are found just before they are used:
 * *target = *base + offset. */
typedef struct slv_relocation {
    void *target;
    void *const *base;
    size_t offset;
} slv_relocation;

typedef SLV_LIST(slv_relocation) slv_relocations;

/* One that stays the same is not written, so that other cores keep it in their caches. */
static inline void slv_resolve(slv_relocations relocations)
{
    for (int n = 0; n < relocations.count; n++) {
        const slv_relocation *it = &relocations.items[n];
        const char *address = (const char *)*it->base + it->offset;
        if (memcmp(it->target, (const void *)&address, sizeof address) != 0)
            memcpy(it->target, (const void *)&address, sizeof address);
    }
}

/* A node's run on a worker. */
typedef struct slv_job {
    slv_plan *plan;
    int worker;
    bool as_twin; /* it only signs its tiles, for the real run to compare with */
} slv_job;

/* A node's place on the device. */
typedef struct slv_queues {
    slv_runtime *rt;
    int first;
    int count;   /* that its wave is spread over */
    bool checks; /* a kernel is checked this time */
} slv_queues;

/* A kind has the functions for the places where its nodes can run. The others are NULL. */
typedef struct slv_node_kind {
    size_t size;
    bool is_body; /* it starts with an slv_body */

    /* On a worker. */
    void (*run)(slv_node *node, slv_job job);

    /* On the main thread, which polls `test` until it is true. */
    void (*start)(slv_node *node, slv_plan *plan);
    bool (*test)(slv_node *node, slv_plan *plan);

    /* On the device. */
    void (*enqueue)(slv_node *node, slv_queues at);
    bool stamps_itself; /* it takes the device's time_next */
    bool uses_links;    /* other ranks' devices wait for it, so a failed rank enqueues it too */

    /* These get what it needs beyond the program's arrays, and give that back. `close` is called
     * even if `open` was not. */
    void (*open)(slv_node *node, slv_program *program);
    void (*close)(slv_node *node, slv_runtime *rt);
} slv_node_kind;

/* It starts a cache line, which holds all that the executor needs. */
struct slv_node {
    atomic_int pending;
    int dependencies;
    slv_ticket ticket;
    slv_nodes successors;
    slv_relocations relocations;
    const slv_node_kind *kind;
    const slv_label *label;

    slv_space space;
    int wave; /* in a segment, the nodes of one wave do not depend on each other */

    /* For the profile and the balancer. */
    slv_nodes predecessors; /* only with a ledger */
    double bytes_used;      /* for each particle, in a sweep over them */
    double path_seconds;
    double seconds; /* of the rank, all of whose workers run at once */

    /* For the emitter. */
    float position; /* how far through a refined level it lies */
    bool unrecordable;
    slv_node *launch;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
/* The node as its own struct, or NULL if it is of another kind. */
#define SLV_NODE_AS(type, node) ((node)->kind == &type##_kind ? (type *)(node) : NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
