#include "scheduler/execute/copies.h"

static void run_copies(slv_node *node, slv_job job)
{
    (void)job;
    const slv_copy_node *it = (slv_copy_node *)node;
    for (int n = it->halted && *it->halted ? it->count : 0; n < it->count; n++)
        slv_copy_on_host(&it->copies[n]);
}

static void enqueue_copies(slv_node *node, slv_queues at)
{
    const slv_copy_node *it = (slv_copy_node *)node;
    at.rt->device->calls->copy(at.rt->device, at.first, it->copies, it->count, it->halted);
}

const slv_node_kind slv_copy_node_kind = {sizeof(slv_copy_node), .run = run_copies,
                                          .enqueue = enqueue_copies, .stamps_itself = true};

static void enqueue_upload(slv_node *node, slv_queues at)
{
    const slv_upload_node *it = (slv_upload_node *)node;
    at.rt->device->calls->copy_bytes(at.rt->device, at.first, it->to, it->from, it->bytes);
}

const slv_node_kind slv_upload_node_kind = {sizeof(slv_upload_node), .enqueue = enqueue_upload};
