/* A plan: this rank's work for one stretch of a graph, as nodes and the edges between them. It is
 * built once and run many times, without allocating or looking anything up. */
#ifndef SLV_SCHEDULER_PLAN_H
#define SLV_SCHEDULER_PLAN_H

#include "datawarehouse/halo.h"
#include "runtime/comm/allreduce.h"
#include "runtime/device.h"
#include "runtime/profile/ledger.h"
#include "runtime/workers.h"
#include "scheduler/graph.h"
#include "scheduler/sampler.h"
#include "scheduler/shipment.h"
#include "scheduler/streaming.h"

#include <stdatomic.h>
#include <string.h>

/* The home of chores: nodes that call MPI or the device, which only the main thread may do. */
#define SLV_MAIN_THREAD (-1)

typedef struct slv_node slv_node;
typedef SLV_LIST(slv_node *) slv_nodes;

/* What the nodes of one task, or of one generated step, are called together. */
typedef struct slv_label {
    const char *name;
    slv_activity activity;
    int id;
    slv_account *account; /* NULL without a ledger */
} slv_label;

/* Old and new arrays trade memory after each pass, so a node finds its pointers as it starts:
 * *target = *base + offset. */
typedef struct slv_relocation {
    void *target;
    void *const *base;
    size_t offset;
} slv_relocation;

typedef enum slv_node_kind {
    SLV_NODE_SWEEP,
    SLV_NODE_CALLS,
    SLV_NODE_TWIN, /* signs the tiles of either, on another thread */
    SLV_NODE_COPIES,
    SLV_NODE_REMAP,
    SLV_NODE_SKEWED,
    SLV_NODE_TRANSFER,
    SLV_NODE_FOLDS,
    SLV_NODE_LOOP,
    SLV_NODE_MESSAGE,
    SLV_NODE_REDUCE,
    SLV_NODE_COLLECTIVE,
    SLV_NODE_LAUNCH, /* hands a segment to the device */
    SLV_NODE_ARRIVAL /* waits for the device to finish it */
} slv_node_kind;

/* Of a node whose tiles are verified or struck by faults. */
typedef struct slv_guarded {
    slv_guard guard;
    const struct slv_program *program;
    slv_space space;
    int64_t points;
    uint64_t *signatures;           /* one for each tile, if the node has a twin */
    struct slv_guarded *second_run; /* in a region of --protect full */
} slv_guarded;

/* Calls of a patch function. */
typedef struct slv_call {
    const slv_task *task;
    slv_boxes boxes; /* of patches, one call each; or of cells for a task that takes any box */
    int64_t count;
    slv_box region;
    slv_geometry geometry;
    slv_view *views;
    const slv_stencils *stencils; /* by use; NULL without --check */

    /* The cells that the calls are for, and the indices at which they take the points beyond too.
     */
    slv_box within;
    int ends[3];
} slv_call;

typedef struct slv_post {
    slv_direction direction;
    int peer;
    int tag;
    slv_space space;
    size_t bytes;
    void *buffer;
    slv_message message;
} slv_post;

/* The flags that travel with the last reduction of a plan. */
enum {
    SLV_FLAG_FAILED,
    SLV_FLAG_STOP,
    SLV_FLAGS
};

typedef struct slv_reduce {
    slv_fold *folds;
    int count;
    bool with_flags;
    int tag;
    slv_allreduce all;
} slv_reduce;

enum {
    SLV_TAKES = 24,
    SLV_MOST_LAPS = 64
};

/* A recording holds addresses, so there is one for each arrangement of the arrays. */
typedef struct slv_take {
    void **addresses;
    int laps; /* 0 if unused */
    bool folds_last;
    slv_recording *recording;
} slv_take;

/* Device nodes that need nothing from the host once the first has started. */
typedef struct slv_segment {
    slv_nodes nodes; /* by wave */
    bool replayable;
    slv_event *event; /* NULL if no host node waits for it */
    SLV_LIST(void *const *) bases;
    slv_take takes[SLV_TAKES]; /* the first is for a run with checks, and is never used again */
    int next_take;
    slv_countdown laps_to_check;

    /* Of a resident loop. */
    int after_loop; /* the wave after that of its last inner loop, or 0 */
    int most_laps;  /* in one recording */
    int last_folds; /* this many nodes at the end fold results that no task reads */

    /* With a ledger: the start and end of each node in each lap, on the device and on the host. */
    uint64_t *stamps;
    uint64_t *log;
    int logged_laps;
} slv_segment;

struct slv_node {
    _Alignas(SLV_CACHE_LINE) atomic_int pending;
    int dependencies;
    slv_ticket ticket;
    slv_nodes successors;

    slv_node_kind kind;
    slv_space space;
    int wave; /* in a segment, the nodes of one wave do not depend on each other */
    const slv_label *label;
    SLV_LIST(slv_relocation) relocations;
    struct slv_scatter_job *scatter; /* on the host, in a task that scatters */
    slv_guarded *guarded;            /* usually NULL */
    union {
        struct {
            const slv_kernel *kernel;
            slv_sweep sweep;
            bool may_stream;
            slv_sampler sampler;
        };
        slv_call call;
        slv_node *owner;
        struct {
            slv_copy *copies;
            int copy_count;
            const int *halted;
        };
        struct {
            void *to;
            const void *from;
            size_t bytes;
        };
        struct {
            slv_segment *body;
            slv_clocks clocks;
        };
        slv_remap *remap;
        struct slv_skewed_tile *tile;
        slv_folds *folds;
        slv_post *post;
        slv_reduce reduce;
        slv_shipment *shipment;
        slv_segment *segment;
    };

    /* For the profile. */
    double bytes_used; /* for each particle, in a sweep over them */
    double path_seconds;
    slv_nodes predecessors;

    /* For the balancer. */
    const slv_task *task; /* NULL unless it runs a task's body */
    slv_box cells;
    double seconds;

    /* For the compiler. */
    slv_node *launch;
    slv_node *arrival;
    float position; /* on a refined level: see wavefront.h */
};

static inline void slv_resolve(const slv_node *node)
{
    SLV_FOR_EACH (relocation, node->relocations) {
        const char *address = (const char *)*relocation->base + relocation->offset;
        memcpy(relocation->target, &address, sizeof address);
    }
}

static inline int64_t slv_calls_in(const slv_node *node)
{
    return node->kind == SLV_NODE_CALLS ? node->call.count : 1;
}

static inline int64_t slv_calls_in_all(slv_nodes nodes)
{
    int64_t calls = 0;
    SLV_FOR_EACH (node, nodes)
        calls += slv_calls_in(*node);
    return calls;
}

/* Takes the first wave off a segment's nodes. */
static inline slv_nodes slv_take_wave(slv_nodes *nodes)
{
    slv_nodes wave = {nodes->items, 1};
    while (wave.count < nodes->count && wave.items[wave.count]->wave == wave.items[0]->wave)
        wave.count++;
    nodes->items += wave.count;
    nodes->count -= wave.count;
    return wave;
}

/* Where an array must be valid before a plan, and where it is after; 0 if the plan leaves it. */
typedef struct slv_residence {
    slv_array *array;
    unsigned before;
    unsigned after;
} slv_residence;

/* The nodes of one worker, or the chores, in program order. */
typedef struct slv_lane {
    slv_nodes nodes;
    uint64_t *roots; /* a bit for each node without predecessors */
} slv_lane;

typedef struct slv_plan {
    slv_runtime *rt;
    slv_nodes nodes;
    slv_node *closing; /* follows all the others */
    SLV_LIST(slv_residence) residences;
    SLV_LIST(slv_segment *) segments;

    slv_lane *lanes;
    int longest_lane;
    slv_lane chores;
    _Atomic uint64_t *ready_chores;
    uint64_t *started_chores;

    bool has_twins;
    bool may_stream;
    slv_streaming streaming;
} slv_plan;

#endif
