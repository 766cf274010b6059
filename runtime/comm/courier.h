/* Carries out one collective on this rank, again and again, without blocking or allocating. Memory
 * of the GPU goes to MPI as it is where that works, and otherwise through pinned buffers. */
#ifndef SLV_RUNTIME_COMM_COURIER_H
#define SLV_RUNTIME_COMM_COURIER_H

#include "runtime/comm/allreduce.h"
#include "runtime/comm/patterns.h"
#include "runtime/device.h"

typedef enum slv_courier_stage {
    SLV_COURIER_IDLE,
    SLV_COURIER_DOWNLOADING,
    SLV_COURIER_EXCHANGING,
    SLV_COURIER_UPLOADING
} slv_courier_stage;

typedef struct slv_courier {
    slv_collective_desc desc;
    bool wary; /* it stalls rather than send what a failed GPU left in the pinned buffer */

    slv_runtime *rt;
    slv_courier_stage stage;
    bool by_tree;
    slv_allreduce tree;
    slv_rounds rounds;

    /* Any of these may have no bytes. */
    slv_operation download;
    slv_operation own_block;
    slv_operation upload;
    slv_event *event; /* NULL if the buffers are the host's */
} slv_courier;

/* Whether MPI can be given the GPU's memory. Merging is done on the host. */
bool slv_goes_direct(const slv_runtime *rt, slv_collective_kind kind);

/* The caller has set `desc`. Ranks open and close these as they do an slv_allreduce. After a
 * recorded failure it can only be closed. */
void slv_courier_open(slv_runtime *rt, slv_arena *arena, slv_courier *courier, slv_channel channel);
void slv_courier_start(slv_courier *courier);
bool slv_courier_done(slv_courier *courier);
void slv_courier_close(slv_courier *courier);

#endif
