#include "scheduler/execute/messages.h"

#include "scheduler/execute/program.h"

static void open_message(slv_node *node, slv_program *program)
{
    slv_message_node *it = (slv_message_node *)node;
    it->buffer = slv_pool_take(program->rt, it->space, it->bytes);
    if (it->buffer)
        it->message = slv_message_open(program->rt, &program->arena, it->direction, it->buffer,
                                       it->bytes, it->peer, it->tag);
}

static void close_message(slv_node *node, slv_runtime *rt)
{
    slv_message_node *it = (slv_message_node *)node;
    slv_message_close(&it->message);
    slv_pool_give_back(rt, it->buffer);
}

static void start_message(slv_node *node, slv_plan *plan)
{
    (void)plan;
    slv_message_start(&((slv_message_node *)node)->message);
}

static bool test_message(slv_node *node, slv_plan *plan)
{
    (void)plan;
    return slv_message_done(&((slv_message_node *)node)->message);
}

const slv_node_kind slv_message_node_kind = {sizeof(slv_message_node), .start = start_message,
                                             .test = test_message, .open = open_message,
                                             .close = close_message};

static void open_exchange(slv_node *node, slv_program *program)
{
    const slv_exchange_node *it = (slv_exchange_node *)node;
    for (int n = 0; n < it->count; n++) {
        slv_message_node *message = it->messages[n];
        message->buffer = slv_pool_take(program->rt, SLV_GPU, message->bytes);
        it->for_device[n] = (slv_device_message){message->buffer, message->bytes, message->peer,
                                                 message->direction == SLV_SEND};
    }
}

static void close_exchange(slv_node *node, slv_runtime *rt)
{
    const slv_exchange_node *it = (slv_exchange_node *)node;
    for (int n = 0; n < it->count; n++)
        slv_pool_give_back(rt, it->messages[n]->buffer);
}

static void enqueue_exchange(slv_node *node, slv_queues at)
{
    const slv_exchange_node *it = (slv_exchange_node *)node;
    at.rt->device->calls->exchange(at.rt->device, at.first, it->for_device, it->count);
}

const slv_node_kind slv_exchange_node_kind = {sizeof(slv_exchange_node),
                                              .enqueue = enqueue_exchange, .uses_links = true,
                                              .open = open_exchange, .close = close_exchange};

static void open_collective(slv_node *node, slv_program *program)
{
    slv_runtime *rt = program->rt;
    slv_collective_call *call = ((slv_collective_node *)node)->call;
    for (int end = 0; end < SLV_ENDS; end++)
        if (call->bytes[end])
            call->buffers[end] = slv_pool_take(rt, slv_space_of_call(call), call->bytes[end]);
    call->request.desc.send = call->buffers[SLV_FROM];
    call->request.desc.receive = call->buffers[SLV_TO];
    if (slv_call_uses_links(rt, call))
        slv_plan_on_links(rt, &program->arena, &call->request.on_links, &call->request.desc);
    else
        slv_request_open(rt, &program->arena, &call->request, (slv_channel){rt->comm, call->tag});
}

static void close_collective(slv_node *node, slv_runtime *rt)
{
    slv_collective_call *call = ((slv_collective_node *)node)->call;
    slv_request_close(&call->request);
    for (int end = 0; end < SLV_ENDS; end++)
        slv_pool_give_back(rt, call->buffers[end]);
}

static void start_collective(slv_node *node, slv_plan *plan)
{
    (void)plan;
    slv_request_start(&((slv_collective_node *)node)->call->request);
}

static bool test_collective(slv_node *node, slv_plan *plan)
{
    (void)plan;
    return slv_request_done(&((slv_collective_node *)node)->call->request);
}

const slv_node_kind slv_collective_node_kind = {sizeof(slv_collective_node),
                                                .start = start_collective, .test = test_collective,
                                                .open = open_collective, .close = close_collective};

static void enqueue_collective(slv_node *node, slv_queues at)
{
    slv_enqueue_rounds(&((slv_collective_node *)node)->call->request.on_links, at.first);
}

const slv_node_kind slv_linked_collective_node_kind = {
    sizeof(slv_linked_collective_node), .enqueue = enqueue_collective, .uses_links = true,
    .open = open_collective, .close = close_collective};
