/* The nodes that talk to other ranks, apart from reductions: a message, the messages of an
 * exchange between GPUs, and a collective. */
#ifndef SLV_SCHEDULER_EXECUTE_MESSAGES_H
#define SLV_SCHEDULER_EXECUTE_MESSAGES_H

#include "runtime/collectives/request.h"
#include "runtime/comm/message.h"
#include "scheduler/execute/node.h"
#include "scheduler/graph/graph.h"

typedef struct slv_message_node {
    slv_node node;
    slv_direction direction;
    int peer;
    int tag;
    slv_space space; /* of the buffer */
    size_t bytes;
    void *buffer;
    slv_message message;
} slv_message_node;

/* The device sends and receives these together. They are in no plan themselves. */
typedef struct slv_exchange_node {
    slv_node node;
    slv_message_node **messages;
    slv_device_message *for_device;
    int count;
} slv_exchange_node;

/* A collective, with the buffers that its variables are packed into and unpacked from. */
typedef struct slv_collective_call {
    slv_request request;
    int tag;
    size_t bytes[SLV_ENDS]; /* 0 if this rank has no use for the buffer */
    void *buffers[SLV_ENDS];
} slv_collective_call;

static inline slv_space slv_space_of_call(const slv_collective_call *call)
{
    return call->request.desc.on_gpu ? SLV_GPU : SLV_HOST;
}

static inline bool slv_call_uses_links(const slv_runtime *rt, const slv_collective_call *call)
{
    return rt->links && call->request.desc.on_gpu;
}

typedef struct slv_collective_node {
    slv_node node;
    slv_collective_call *call;
} slv_collective_node;

/* The same as the device's work. */
typedef slv_collective_node slv_linked_collective_node;

extern const slv_node_kind slv_message_node_kind, slv_exchange_node_kind, slv_collective_node_kind,
    slv_linked_collective_node_kind;

#endif
