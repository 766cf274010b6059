#include "scheduler/execute/offload.h"

#include "runtime/runtime.h"
#include "scheduler/execute/patches.h"

/* A recording of many passes has about this many launches: enough to hide the cost of starting it.
 */
enum {
    LAUNCHES_PER_RECORDING = 64
};

static int64_t launches_in(const slv_node *node)
{
    return node->kind == SLV_NODE_CALLS ? node->call.count : 1;
}

static void enqueue_node(slv_device *device, slv_node *node, int queue, int queue_count)
{
    slv_resolve(node);
    if (node->kind == SLV_NODE_SWEEP)
        device->calls->sweep(device, queue, node->kernel, &node->sweep);
    else if (node->kind == SLV_NODE_CALLS)
        slv_call_on_device(&node->call, queue, queue_count);
    else if (node->kind == SLV_NODE_COPIES)
        device->calls->copy(device, queue, node->copies, node->copy_count, node->halted);
    else if (node->kind == SLV_NODE_FOLDS)
        device->calls->fold(device, queue, node->folds);
    else
        device->calls->transfer(device, queue, node->to, node->from, node->bytes);
}

static void enqueue_wave(slv_device *device, slv_nodes wave)
{
    int64_t launches = 0;
    SLV_FOR_EACH (node, wave)
        launches += launches_in(*node);
    const int queues = launches < SLV_QUEUES ? (int)launches : SLV_QUEUES;
    for (int queue = 1; queue < queues; queue++)
        device->calls->order(device, 0, queue);
    launches = 0;
    SLV_FOR_EACH (node, wave) {
        enqueue_node(device, *node, (int)(launches % queues), queues);
        launches += launches_in(*node);
    }
    for (int queue = 1; queue < queues; queue++)
        device->calls->order(device, queue, 0);
}

/* `loop` is NULL for a segment that is not a whole pass. */
static void enqueue(slv_runtime *rt, const slv_segment *segment, const slv_loop *loop, int laps)
{
    const slv_nodes nodes = segment->nodes;
    for (int lap = 0; lap < laps; lap++) {
        for (int first = 0, end = 0; first < nodes.count && !slv_failure(rt); first = end) {
            while (end < nodes.count && nodes.items[end]->wave == nodes.items[first]->wave)
                end++;
            enqueue_wave(rt->device, (slv_nodes){nodes.items + first, end - first});
        }
        if (laps > 1)
            slv_swap_versions(loop);
    }
}

static bool matches(const slv_segment *segment, const slv_take *take, int laps)
{
    for (int n = 0; n < segment->bases.count && take->laps == laps; n++)
        if (take->addresses[n] != *segment->bases.items[n])
            return false;
    return take->laps == laps;
}

/* Returns NULL, and makes a note of them, if the arrays have not been arranged like this before. */
static slv_take *find_take(slv_device *device, slv_segment *segment, int laps)
{
    for (slv_take *take = segment->takes; take < segment->takes + SLV_TAKES; take++)
        if (matches(segment, take, laps))
            return take;
    slv_take *oldest = &segment->takes[segment->next_take++];
    segment->next_take %= SLV_TAKES;
    if (oldest->recording)
        device->calls->discard(device, oldest->recording);
    oldest->recording = NULL;
    oldest->laps = laps;
    for (int n = 0; n < segment->bases.count; n++)
        oldest->addresses[n] = *segment->bases.items[n];
    return NULL;
}

/* `laps` is 1 or even, so the arrays end as they began. */
static void launch(slv_runtime *rt, slv_segment *segment, const slv_loop *loop, int laps)
{
    slv_device *device = rt->device;
    slv_take *take = segment->replayable ? find_take(device, segment, laps) : NULL;
    if (!take) {
        enqueue(rt, segment, loop, laps);
        return;
    }
    if (!take->recording) {
        device->calls->begin_recording(device);
        enqueue(rt, segment, loop, laps);
        take->recording = device->calls->end_recording(device);
    }
    if (!slv_device_status(rt) && !slv_failure(rt))
        device->calls->replay(device, take->recording);
}

void slv_launch(slv_runtime *rt, slv_segment *segment)
{
    launch(rt, segment, NULL, 1);
}

void slv_launch_passes(slv_runtime *rt, const slv_loop *loop, int64_t passes)
{
    slv_segment *segment = loop->stages.items->plan->segments.items[0];
    int64_t launches = 0;
    SLV_FOR_EACH (node, segment->nodes)
        launches += launches_in(*node);
    const int many = 2 * (int)(LAUNCHES_PER_RECORDING / 2 / (launches + 1) + 1);
    for (; passes >= many; passes -= many)
        launch(rt, segment, loop, many);
    for (int pass = 0; pass < passes; pass++) {
        launch(rt, segment, loop, 1);
        slv_swap_versions(loop);
    }
    if (passes % 2)
        slv_swap_versions(loop);
}
