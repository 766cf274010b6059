/* Carries out one collective on this rank, again and again, without blocking or allocating. Memory
 * of the GPU goes to MPI as it is where that works, and otherwise through pinned buffers. */
#ifndef SLV_RUNTIME_COLLECTIVES_REQUEST_H
#define SLV_RUNTIME_COLLECTIVES_REQUEST_H

#include "runtime/collectives/patterns.h"
#include "runtime/comm/allreduce.h"
#include "runtime/device/device.h"

typedef enum slv_request_stage {
    SLV_REQUEST_IDLE,
    SLV_REQUEST_VOTING, /* see vote.h */
    SLV_REQUEST_DOWNLOADING,
    SLV_REQUEST_EXCHANGING,
    SLV_REQUEST_UPLOADING
} slv_request_stage;

typedef struct slv_request {
    slv_collective_desc desc;
    bool wary; /* it stalls rather than send what a failed GPU left in the pinned buffer */

    slv_runtime *rt;
    slv_request_stage stage;
    bool by_tree;
    slv_allreduce tree;
    slv_rounds rounds;
    slv_rounds on_links; /* the same, if its owner has planned that */

    /* Any of these may have no bytes. */
    slv_operation download;
    slv_operation own_block;
    slv_operation upload;
    slv_event *event; /* NULL if the buffers are the host's */
} slv_request;

/* Whether MPI can be given the GPU's memory. Merging is done on the host. */
bool slv_goes_direct(const slv_runtime *rt, slv_collective_kind kind);

/* The caller has set `desc`. Ranks open and close these as they do an slv_allreduce. After a
 * recorded failure it can only be closed. */
void slv_request_open(slv_runtime *rt, slv_arena *arena, slv_request *request, slv_channel channel);
void slv_request_start(slv_request *request);
bool slv_request_done(slv_request *request);
void slv_request_close(slv_request *request);

#endif
