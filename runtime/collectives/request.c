#include "runtime/collectives/request.h"

#include "runtime/runtime.h"

#include <string.h>

/* Above this, sharing the merging out among the ranks is worth more messages. */
enum {
    MOST_TREE_BYTES = 4096
};

bool slv_goes_direct(const slv_runtime *rt, slv_collective_kind kind)
{
    return rt->direct_messages && kind != SLV_COLLECTIVE_ALL_REDUCE;
}

/* Returns the collective that MPI sees. */
static slv_collective_desc stage_on_host(slv_request *request)
{
    slv_runtime *rt = request->rt;
    slv_collective_desc desc = request->desc;
    const slv_block_counts blocks = slv_blocks_of(&desc, rt->rank, rt->ranks);
    if (blocks.sent) {
        const size_t bytes = (size_t)blocks.sent * desc.bytes;
        request->download =
            (slv_operation){slv_pool_take(rt, SLV_HOST, bytes), desc.send, .bytes = bytes};
        desc.send = request->download.into;
    }
    if (blocks.received) {
        const size_t bytes = (size_t)blocks.received * desc.bytes;
        void *pinned = slv_pool_take(rt, SLV_HOST, bytes);
        request->upload = (slv_operation){desc.receive, pinned, .bytes = bytes};
        desc.receive = pinned;
    }
    return desc;
}

void slv_request_open(slv_runtime *rt, slv_arena *arena, slv_request *request, slv_channel channel)
{
    slv_collective_desc desc = request->desc;
    request->rt = rt;
    if (desc.on_gpu && desc.kind != SLV_COLLECTIVE_BARRIER) {
        request->event = rt->device->calls->create_event(rt->device);
        desc = slv_goes_direct(rt, desc.kind) ? desc : stage_on_host(request);
    }
    if (slv_device_status(rt) || slv_failure(rt))
        return;
    const slv_merger merger = slv_merger_for(desc.type, desc.reduction);
    request->by_tree = desc.kind == SLV_COLLECTIVE_BARRIER || desc.threads > 0 ||
                       (desc.kind == SLV_COLLECTIVE_ALL_REDUCE && desc.bytes <= MOST_TREE_BYTES);
    if (request->by_tree) {
        request->tree =
            (slv_allreduce){desc.bytes, merger, desc.threads, desc.receive, .terms = desc.send};
        slv_allreduce_open(rt, arena, &request->tree, channel);
    } else {
        request->rounds = (slv_rounds){rt, arena, channel, .merger = merger};
        request->own_block = slv_add_pattern(&request->rounds, &desc);
    }
}

static void enqueue(slv_request *request, slv_operation copy)
{
    slv_device *device = request->rt->device;
    device->calls->copy_bytes(device, 0, copy.into, copy.from, copy.bytes);
    device->calls->mark(device, request->event);
}

static bool has_arrived(slv_request *request)
{
    return request->rt->device->calls->reached(request->rt->device, request->event);
}

static void start_exchange(slv_request *request)
{
    const slv_operation own = request->own_block;
    request->stage = SLV_REQUEST_EXCHANGING;
    if (request->by_tree)
        slv_allreduce_start(&request->tree);
    else
        slv_rounds_start(&request->rounds);
    if (own.bytes && request->event && !request->upload.bytes)
        enqueue(request, own);
    else if (own.bytes)
        memcpy(own.into, own.from, own.bytes);
}

void slv_request_start(slv_request *request)
{
    if (!request->download.bytes) {
        start_exchange(request);
        return;
    }
    enqueue(request, request->download);
    request->stage = SLV_REQUEST_DOWNLOADING;
}

bool slv_request_done(slv_request *request)
{
    if (request->stage == SLV_REQUEST_DOWNLOADING && has_arrived(request) &&
        !(request->wary && slv_device_status(request->rt)))
        start_exchange(request);
    if (request->stage == SLV_REQUEST_EXCHANGING &&
        (request->by_tree ? slv_allreduce_done(&request->tree)
                          : slv_rounds_done(&request->rounds))) {
        if (request->upload.bytes)
            enqueue(request, request->upload);
        request->stage = request->upload.bytes || (request->event && request->own_block.bytes)
                             ? SLV_REQUEST_UPLOADING
                             : SLV_REQUEST_IDLE;
    }
    if (request->stage == SLV_REQUEST_UPLOADING && has_arrived(request))
        request->stage = SLV_REQUEST_IDLE;
    return request->stage == SLV_REQUEST_IDLE;
}

void slv_request_close(slv_request *request)
{
    slv_runtime *rt = request->rt;
    slv_rounds_close(&request->on_links);
    if (!rt)
        return;
    slv_allreduce_close(&request->tree);
    slv_rounds_close(&request->rounds);
    slv_pool_give_back(rt, request->download.into);
    slv_pool_give_back(rt, request->upload.from);
    if (request->event)
        rt->device->calls->destroy_event(rt->device, request->event);
}
