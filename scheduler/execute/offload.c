#include "scheduler/execute/offload.h"

#include "runtime/runtime.h"
#include "scheduler/execute/check.h"
#include "scheduler/execute/patches.h"
#include "scheduler/execute/strikes.h"
#include "scheduler/execute/timing.h"

/* What is left of a batch goes in recordings this many times shorter. */
enum {
    SHORTER_BY = 8
};

/* Several runs of a segment in one recording. */
typedef struct stint {
    slv_segment *segment;
    const slv_loop *loop; /* NULL for a segment that is not a whole pass */
    int laps;             /* 1 or even, so that the arrays end as they began */
    bool folds_last;      /* the folds of all laps come after the last */
    bool checks;          /* the sweeps of its first lap */
} stint;

static void enqueue_nodes(slv_runtime *rt, slv_nodes nodes, uint64_t *stamps, bool checks);

/* Only the first pass is checked, so that has a loop of its own. */
static void enqueue_loop(slv_runtime *rt, const slv_node *node, bool checks)
{
    slv_resolve(node);
    for (int part = !checks; part < 2; part++) {
        slv_clocks clocks = node->clocks;
        clocks.one_pass = part == 0;
        clocks.resumes = part == 1 && checks;
        rt->device->calls->begin_loop(rt->device, clocks);
        enqueue_nodes(rt, node->body->nodes, NULL, clocks.one_pass);
        rt->device->calls->end_loop(rt->device, clocks);
    }
}

static void enqueue_node(slv_device *device, slv_node *node, int queue, int queue_count,
                         bool checks)
{
    slv_resolve(node);
    device->calls->annotate(device, node->label->name);
    if (node->kind == SLV_NODE_SWEEP && checks)
        slv_check_on_device(node, queue);
    if (node->kind == SLV_NODE_SWEEP)
        device->calls->sweep(device, queue, node->kernel, &node->sweep);
    else if (node->kind == SLV_NODE_CALLS)
        slv_call_on_device(&node->call, node->guarded, queue, queue_count);
    else if (node->kind == SLV_NODE_COPIES)
        device->calls->copy(device, queue, node->copies, node->copy_count, node->halted);
    else if (node->kind == SLV_NODE_REMAP)
        device->calls->remap(device, queue, node->remap);
    else if (node->kind == SLV_NODE_FOLDS)
        device->calls->fold(device, queue, node->folds);
    else
        device->calls->transfer(device, queue, node->to, node->from, node->bytes);
    if (node->guarded)
        slv_strikes_spend(node->guarded);
    device->calls->annotate(device, NULL);
}

static bool stamps_itself(const slv_node *node)
{
    return node->kind != SLV_NODE_CALLS && node->kind != SLV_NODE_TRANSFER;
}

/* The other nodes take the start and the end of their wave. */
static void stamp_wave(slv_device *device, slv_nodes wave, uint64_t *stamps)
{
    for (int n = 0; stamps && n < wave.count; n++)
        if (!stamps_itself(wave.items[n]))
            device->calls->stamp(device, 0, &stamps[2 * (ptrdiff_t)n]);
}

static void enqueue_wave(slv_device *device, slv_nodes wave, uint64_t *stamps, bool checks)
{
    int64_t launches = slv_calls_in_all(wave);
    const int queues = launches < SLV_QUEUES ? slv_max((int)launches, 1) : SLV_QUEUES;
    stamp_wave(device, wave, stamps);
    for (int queue = 1; queue < queues; queue++)
        device->calls->order(device, 0, queue);
    launches = 0;
    for (int n = 0; n < wave.count; n++) {
        if (stamps && stamps_itself(wave.items[n]))
            device->calls->time_next(device, &stamps[2 * (ptrdiff_t)n]);
        enqueue_node(device, wave.items[n], (int)(launches % queues), queues, checks);
        launches += slv_calls_in(wave.items[n]);
    }
    for (int queue = 1; queue < queues; queue++)
        device->calls->order(device, queue, 0);
    stamp_wave(device, wave, stamps ? stamps + 1 : NULL);
}

static void enqueue_nodes(slv_runtime *rt, slv_nodes nodes, uint64_t *stamps, bool checks)
{
    while (nodes.count > 0 && !slv_failure(rt)) {
        const slv_nodes wave = slv_take_wave(&nodes);
        if (wave.items[0]->kind == SLV_NODE_LOOP)
            enqueue_loop(rt, wave.items[0], checks);
        else
            enqueue_wave(rt->device, wave, stamps, checks);
        stamps = stamps ? stamps + 2 * (ptrdiff_t)wave.count : NULL;
    }
}

static size_t stamps_in(const slv_segment *segment, int64_t laps)
{
    return 2 * (size_t)segment->nodes.count * (size_t)laps;
}

/* The nodes that every lap runs. The folds that can wait are the rest. */
static slv_nodes in_every_lap(stint it)
{
    const slv_nodes all = it.segment->nodes;
    return (slv_nodes){all.items, all.count - (it.folds_last ? it.segment->last_folds : 0)};
}

static void move_partials(const slv_loop *loop, int laps)
{
    SLV_FOR_EACH (each, loop->partials) {
        void **data = &(*each)->memory[SLV_GPU].data;
        *data = (double *)*data + laps * (*each)->strides.component;
    }
}

static void enqueue(slv_runtime *rt, stint it)
{
    const slv_segment *segment = it.segment;
    const slv_nodes sweeps = in_every_lap(it);
    uint64_t *stamps = NULL;
    for (int lap = 0; lap < it.laps; lap++) {
        stamps = segment->stamps ? segment->stamps + stamps_in(segment, lap) : NULL;
        enqueue_nodes(rt, sweeps, stamps, it.checks && lap == 0);
        if (it.loop && it.laps > 1)
            slv_swap_versions(it.loop);
        if (it.loop && it.folds_last)
            move_partials(it.loop, 1);
    }
    if (!it.loop || !it.folds_last)
        return;
    move_partials(it.loop, -it.laps);
    const slv_nodes folds = {sweeps.items + sweeps.count, segment->last_folds};
    SLV_FOR_EACH (node, folds)
        (*node)->folds->passes = it.laps;
    enqueue_nodes(rt, folds, stamps ? stamps + 2 * (ptrdiff_t)sweeps.count : NULL, false);
    SLV_FOR_EACH (node, folds)
        (*node)->folds->passes = 1;
}

static bool matches(const slv_take *take, stint it)
{
    bool same = take->laps == it.laps && take->folds_last == it.folds_last;
    for (int n = 0; n < it.segment->bases.count && same; n++)
        same = take->addresses[n] == *it.segment->bases.items[n];
    return same;
}

static slv_take *wipe(slv_device *device, slv_take *take)
{
    if (take->recording)
        device->calls->discard(device, take->recording);
    *take = (slv_take){.addresses = take->addresses};
    return take;
}

/* Returns NULL, and makes a note of them, if the arrays have not been arranged like this before. */
static slv_take *find_take(slv_device *device, stint it)
{
    slv_segment *segment = it.segment;
    for (slv_take *take = segment->takes; take < segment->takes + SLV_TAKES; take++)
        if (matches(take, it))
            return take;
    slv_take *oldest = wipe(device, &segment->takes[1 + segment->next_take++]);
    segment->next_take %= SLV_TAKES - 1;
    oldest->laps = it.laps;
    oldest->folds_last = it.folds_last;
    for (int n = 0; n < segment->bases.count; n++)
        oldest->addresses[n] = *segment->bases.items[n];
    return NULL;
}

/* `logged` laps of this batch have gone before. */
static void launch(slv_runtime *rt, stint it, int64_t logged)
{
    slv_device *device = rt->device;
    slv_segment *segment = it.segment;
    /* A recording would repeat its faults. */
    const bool struck = __atomic_load_n(&rt->faults.pending, __ATOMIC_RELAXED) > 0;
    slv_take *take = segment->replayable && !struck ? find_take(device, it) : NULL;
    it.checks = slv_segment_is_due(segment, it.laps);
    if (segment->after_loop) /* only a recording can hold a loop */
        take = it.checks ? wipe(device, segment->takes) : take ? take : find_take(device, it);
    else if (it.checks)
        take = NULL;
    if (take && !take->recording) {
        device->calls->begin_recording(device);
        enqueue(rt, it);
        take->recording = device->calls->end_recording(device);
    }
    slv_report_finding(rt);
    if (slv_device_status(rt) || slv_failure(rt))
        return;
    device->calls->annotate(device,
                            it.loop ? it.loop->graph->name : segment->nodes.items[0]->label->name);
    if (take)
        device->calls->replay(device, take->recording);
    else
        enqueue(rt, it);
    device->calls->annotate(device, NULL);
    if (segment->stamps)
        device->calls->transfer(device, 0, segment->log + stamps_in(segment, logged),
                                segment->stamps, stamps_in(segment, it.laps) * sizeof(uint64_t));
}

void slv_launch(slv_runtime *rt, slv_segment *segment)
{
    launch(rt, (stint){.segment = segment, .laps = 1}, 0);
}

static stint next_stint(slv_batch batch, int64_t done)
{
    slv_segment *segment = slv_only_segment(batch.loop);
    int laps = segment->most_laps;
    while (laps > 1 && laps > batch.passes - done)
        laps = slv_max(1, laps / SHORTER_BY);
    return (stint){segment, batch.loop, laps,
                   .folds_last = laps > 1 && batch.certain && segment->last_folds > 0};
}

void slv_launch_batch(slv_runtime *rt, slv_batch batch)
{
    for (int64_t done = 0; done < batch.passes;) {
        const stint next = next_stint(batch, done);
        launch(rt, next, done);
        if (next.laps == 1)
            slv_swap_versions(batch.loop);
        done += next.laps;
    }
    if (batch.passes % 2)
        slv_swap_versions(batch.loop);
}

double slv_charge_batch(slv_ledger *ledger, slv_batch batch, int64_t made)
{
    double busy = 0;
    uint64_t end = 0;
    for (int64_t done = 0; done < made;) {
        const stint next = next_stint(batch, done);
        for (int lap = 1; lap <= next.laps && done < made; lap++, done++)
            busy += slv_time_on_device(ledger,
                                       lap == next.laps ? next.segment->nodes : in_every_lap(next),
                                       next.segment->log + stamps_in(next.segment, done), &end);
    }
    return busy;
}

double slv_charge_segment(slv_ledger *ledger, const slv_segment *segment)
{
    uint64_t end = 0;
    return slv_time_on_device(ledger, segment->nodes, segment->log, &end);
}
