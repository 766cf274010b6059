/* One rank's part in a collective: rounds of persistent messages, each followed by copies and
 * merges. Each collective has a tag of its own, so ranks may start them in any order.
 * The same rounds can go over the links instead, and the GPU then does the merging. */
#ifndef SLV_RUNTIME_COMM_ROUNDS_H
#define SLV_RUNTIME_COMM_ROUNDS_H

#include "runtime/comm/merge.h"
#include "runtime/comm/message.h"
#include "runtime/device/device.h"

typedef struct slv_round {
    SLV_LIST(slv_message) messages;
    SLV_LIST(slv_device_message) on_links;
    slv_operations afterwards;
} slv_round;

typedef struct slv_rounds {
    slv_runtime *rt;
    slv_arena *arena;
    slv_channel channel;
    slv_merger merger;

    /* For the links, in place of the last two. */
    bool by_links;
    slv_type type;
    slv_reduction reduction;
    void *scratch; /* from the pool */

    SLV_LIST(slv_round) list;
    int round;
    int message; /* the first of the round that is not known to be done */
} slv_rounds;

/* These add a round, and add to the last. */
void slv_add_round(slv_rounds *rounds);
void slv_add_send(slv_rounds *rounds, const void *buffer, size_t bytes, int peer);
void slv_add_receive(slv_rounds *rounds, void *buffer, size_t bytes, int peer);

static inline slv_operations *slv_after_round(slv_rounds *rounds)
{
    return &rounds->list.items[rounds->list.count - 1].afterwards;
}

/* Room for what is received before it is merged. There can be one. */
void *slv_take_scratch(slv_rounds *rounds, size_t bytes);

/* Over the links: all of them, in the order that the device's `exchange` needs. */
void slv_enqueue_rounds(const slv_rounds *rounds, int queue);

/* Through MPI. */
void slv_rounds_start(slv_rounds *rounds);
bool slv_rounds_done(slv_rounds *rounds);

void slv_rounds_close(slv_rounds *rounds);

#endif
