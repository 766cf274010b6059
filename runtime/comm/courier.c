#include "runtime/comm/courier.h"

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
static slv_collective_desc stage_on_host(slv_courier *courier)
{
    slv_runtime *rt = courier->rt;
    slv_collective_desc desc = courier->desc;
    const slv_blocks blocks = slv_blocks_of(&desc, rt->rank, rt->ranks);
    if (blocks.sent) {
        const size_t bytes = (size_t)blocks.sent * desc.bytes;
        courier->download =
            (slv_operation){slv_pool_take(rt, SLV_HOST, bytes), desc.send, .bytes = bytes};
        desc.send = courier->download.into;
    }
    if (blocks.received) {
        const size_t bytes = (size_t)blocks.received * desc.bytes;
        void *pinned = slv_pool_take(rt, SLV_HOST, bytes);
        courier->upload = (slv_operation){desc.receive, pinned, .bytes = bytes};
        desc.receive = pinned;
    }
    return desc;
}

void slv_courier_open(slv_runtime *rt, slv_arena *arena, slv_courier *courier, slv_channel channel)
{
    slv_collective_desc desc = courier->desc;
    courier->rt = rt;
    if (desc.on_gpu && desc.kind != SLV_COLLECTIVE_BARRIER) {
        courier->event = rt->device->calls->create_event(rt->device);
        desc = slv_goes_direct(rt, desc.kind) ? desc : stage_on_host(courier);
    }
    if (slv_device_status(rt) || slv_failure(rt))
        return;
    const slv_merger merger = slv_merger_for(desc.type, desc.reduction);
    courier->by_tree = desc.kind == SLV_COLLECTIVE_BARRIER || desc.threads > 0 ||
                       (desc.kind == SLV_COLLECTIVE_ALL_REDUCE && desc.bytes <= MOST_TREE_BYTES);
    if (courier->by_tree) {
        courier->tree =
            (slv_allreduce){desc.bytes, merger, desc.threads, desc.receive, .terms = desc.send};
        slv_allreduce_open(rt, arena, &courier->tree, channel);
    } else {
        courier->rounds = (slv_rounds){rt, arena, channel, .merger = merger};
        courier->own_block = slv_add_pattern(&courier->rounds, &desc);
    }
}

static void enqueue(slv_courier *courier, slv_operation copy)
{
    slv_device *device = courier->rt->device;
    device->calls->transfer(device, 0, copy.into, copy.from, copy.bytes);
    device->calls->mark(device, courier->event);
}

static bool has_arrived(slv_courier *courier)
{
    return courier->rt->device->calls->reached(courier->rt->device, courier->event);
}

static void start_exchange(slv_courier *courier)
{
    const slv_operation own = courier->own_block;
    courier->stage = SLV_COURIER_EXCHANGING;
    if (courier->by_tree)
        slv_allreduce_start(&courier->tree);
    else
        slv_rounds_start(&courier->rounds);
    if (own.bytes && courier->event && !courier->upload.bytes)
        enqueue(courier, own);
    else if (own.bytes)
        memcpy(own.into, own.from, own.bytes);
}

void slv_courier_start(slv_courier *courier)
{
    if (!courier->download.bytes) {
        start_exchange(courier);
        return;
    }
    enqueue(courier, courier->download);
    courier->stage = SLV_COURIER_DOWNLOADING;
}

bool slv_courier_done(slv_courier *courier)
{
    if (courier->stage == SLV_COURIER_DOWNLOADING && has_arrived(courier) &&
        !(courier->wary && slv_device_status(courier->rt)))
        start_exchange(courier);
    if (courier->stage == SLV_COURIER_EXCHANGING &&
        (courier->by_tree ? slv_allreduce_done(&courier->tree)
                          : slv_rounds_done(&courier->rounds))) {
        if (courier->upload.bytes)
            enqueue(courier, courier->upload);
        courier->stage = courier->upload.bytes || (courier->event && courier->own_block.bytes)
                             ? SLV_COURIER_UPLOADING
                             : SLV_COURIER_IDLE;
    }
    if (courier->stage == SLV_COURIER_UPLOADING && has_arrived(courier))
        courier->stage = SLV_COURIER_IDLE;
    return courier->stage == SLV_COURIER_IDLE;
}

void slv_courier_close(slv_courier *courier)
{
    slv_runtime *rt = courier->rt;
    if (!rt)
        return;
    slv_allreduce_close(&courier->tree);
    slv_rounds_close(&courier->rounds);
    slv_pool_give_back(rt, courier->download.into);
    slv_pool_give_back(rt, courier->upload.from);
    if (courier->event)
        rt->device->calls->destroy_event(rt->device, courier->event);
}
