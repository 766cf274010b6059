/* Persistent point-to-point messages. Only the thread that called slv_start uses MPI. */
#ifndef SLV_RUNTIME_COMM_MESSAGE_H
#define SLV_RUNTIME_COMM_MESSAGE_H

#include "runtime/base/arena.h"
#include "runtime/base/failure.h"

#include <mpi.h>
#include <selvedge/core.h>

/* The least tag limit that MPI guarantees. */
enum {
    SLV_MAX_TAG = 32767
};

/* A long message goes in parts under one tag; MPI keeps them in order. */
typedef struct slv_message {
    MPI_Request *parts;
    int part_count;
} slv_message;

typedef enum slv_direction {
    SLV_SEND,
    SLV_RECEIVE
} slv_direction;

/* What keeps some messages apart from all others. */
typedef struct slv_channel {
    MPI_Comm comm;
    int tag;
} slv_channel;

/* On the runtime's communicator. With no bytes, nothing is sent. */
slv_message slv_message_open(slv_runtime *rt, slv_arena *arena, slv_direction direction,
                             void *buffer, size_t bytes, int peer, int tag);

/* With no bytes, an empty message is sent. */
slv_message slv_message_open_on(slv_runtime *rt, slv_arena *arena, slv_direction direction,
                                void *buffer, size_t bytes, int peer, slv_channel channel);

void slv_message_start(slv_message *message);
bool slv_message_done(slv_message *message);
void slv_message_close(slv_message *message);

#endif
