/* A segment is device nodes that need nothing from the host once the first has started. These are
 * its parts, and the nodes that launch it, wait for it or repeat it. */
#ifndef SLV_SCHEDULER_EXECUTE_SEGMENT_H
#define SLV_SCHEDULER_EXECUTE_SEGMENT_H

#include "scheduler/execute/node.h"
#include "scheduler/execute/sampler.h"

enum {
    SLV_INSTANCES = 24,
    SLV_MOST_ITERATIONS = 64
};

/* A recording holds addresses, so there is an instance for each arrangement of the arrays. */
typedef struct slv_instance {
    void **addresses;
    int iterations; /* 0 if unused */
    bool folds_last;
    slv_recording *recording;
} slv_instance;

typedef struct slv_segment {
    slv_nodes nodes; /* by wave */
    bool replayable;
    bool in_substeps; /* so it will run again, and is recorded while its first run goes on */
    slv_event *event; /* NULL if no host node waits for it */
    SLV_LIST(void *const *) bases;
    slv_instance instances[SLV_INSTANCES]; /* the first is for a run with checks, used only once */
    int next_instance;
    slv_countdown iterations_to_check;

    /* Of a resident loop. */
    bool is_agreed;      /* the ranks have made the last two and `logged_iterations` alike */
    int after_loop;      /* the wave after that of its last inner loop, or 0 */
    int most_iterations; /* in one recording */
    int last_folds;      /* this many nodes at the end fold results that no task reads */

    /* If it is timed: each node's start and end in each iteration, on the device and on the host.
     */
    uint64_t *stamps;
    uint64_t *log;
    int logged_iterations;

    /* The emitter's. */
    slv_node *arrival;
    int first_wave, end_wave; /* the first that a new node may join, and one past the last */
} slv_segment;

/* Hands a segment to the device. */
typedef struct slv_launch_node {
    slv_node node;
    slv_segment *segment;
} slv_launch_node;

/* Waits for the device to finish it. */
typedef slv_launch_node slv_arrival_node;

/* An inner loop that the device repeats without the host. */
typedef struct slv_loop_node {
    slv_node node;
    slv_segment *body;
    slv_clocks clocks;
} slv_loop_node;

extern const slv_node_kind slv_launch_node_kind, slv_arrival_node_kind, slv_loop_node_kind;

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

#endif
