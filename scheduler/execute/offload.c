#include "scheduler/execute/offload.h"

#include "runtime/collectives/request_list.h"
#include "runtime/comm/links.h"
#include "runtime/runtime.h"
#include "scheduler/execute/calls.h"
#include "scheduler/execute/check.h"
#include "scheduler/execute/reduce.h"
#include "scheduler/execute/timing.h"

/* What is left of a batch goes in recordings this many times shorter. */
enum {
    SHORTER_BY = 8
};

/* Several runs of a segment in one recording. */
typedef struct stretch {
    slv_segment *segment;
    const slv_loop *loop; /* NULL for a segment that is not a whole pass */
    int iterations;       /* 1 or even, so that the arrays end as they began */
    bool folds_last;      /* the folds of all iterations come after the last */
    bool checks;          /* the sweeps of its first iteration */
} stretch;

static void enqueue_nodes(slv_runtime *rt, slv_nodes nodes, uint64_t *stamps, bool checks);

/* Only the first pass is checked, so that has a loop of its own. */
static void enqueue_loop(slv_node *node, slv_queues at)
{
    const slv_loop_node *loop = (slv_loop_node *)node;
    slv_device *device = at.rt->device;
    for (int part = !at.checks; part < 2; part++) {
        slv_clocks clocks = loop->clocks;
        clocks.one_pass = part == 0;
        clocks.resumes = part == 1 && at.checks;
        device->calls->begin_loop(device, clocks);
        enqueue_nodes(at.rt, loop->body->nodes, NULL, clocks.one_pass);
        device->calls->end_loop(device, clocks);
    }
}

const slv_node_kind slv_loop_node_kind = {sizeof(slv_loop_node), .enqueue = enqueue_loop};

static void enqueue_node(slv_node *node, slv_queues at)
{
    slv_device *device = at.rt->device;
    slv_resolve(node->relocations);
    device->calls->annotate(device, node->label->name);
    if (at.rt->requests)
        at.rt->requests->enqueuing++;
    node->kind->enqueue(node, at);
    if (at.rt->requests)
        at.rt->requests->enqueuing--;
    device->calls->annotate(device, NULL);
}

/* The other nodes take the start and the end of their wave. */
static void stamp_wave(slv_device *device, slv_nodes wave, uint64_t *stamps)
{
    for (int n = 0; stamps && n < wave.count; n++)
        if (!wave.items[n]->kind->stamps_itself && !wave.items[n]->kind->uses_links)
            device->calls->stamp(device, 0, &stamps[2 * (ptrdiff_t)n]);
}

/* A wave has at most one node that uses the links. That goes first, so that it finds room on the
 * device, and in a queue of its own, so that no task's time includes its wait. Returns that queue,
 * or -1. */
static int enqueue_on_links(slv_runtime *rt, slv_nodes wave, uint64_t *stamps)
{
    slv_device *device = rt->device;
    int n = 0;
    while (n < wave.count && !wave.items[n]->kind->uses_links)
        n++;
    if (n == wave.count)
        return -1;
    const int queue = wave.count > 1 ? SLV_QUEUES - 1 : 0;
    if (queue > 0)
        device->calls->order(device, 0, queue);
    if (stamps)
        device->calls->stamp(device, queue, &stamps[2 * (ptrdiff_t)n]);
    enqueue_node(wave.items[n], (slv_queues){rt, queue, .count = 1});
    if (stamps)
        device->calls->stamp(device, queue, &stamps[2 * (ptrdiff_t)n + 1]);
    return queue;
}

static void enqueue_wave(slv_runtime *rt, slv_nodes wave, uint64_t *stamps, bool checks)
{
    slv_device *device = rt->device;
    const int link_queue = enqueue_on_links(rt, wave, stamps);
    const int most_queues = link_queue > 0 ? link_queue : SLV_QUEUES;
    int64_t launches = slv_calls_in_all(wave) - (link_queue >= 0);
    const int queues = launches < most_queues ? slv_max((int)launches, 1) : most_queues;
    stamp_wave(device, wave, stamps);
    for (int queue = 1; queue < queues; queue++)
        device->calls->order(device, 0, queue);
    launches = 0;
    for (int n = 0; n < wave.count; n++) {
        if (wave.items[n]->kind->uses_links)
            continue;
        if (stamps && wave.items[n]->kind->stamps_itself)
            device->calls->time_next(device, &stamps[2 * (ptrdiff_t)n]);
        enqueue_node(wave.items[n], (slv_queues){rt, (int)(launches % queues), queues, checks});
        launches += slv_calls_in(wave.items[n]);
    }
    for (int queue = 1; queue < queues; queue++)
        device->calls->order(device, queue, 0);
    stamp_wave(device, wave, stamps ? stamps + 1 : NULL);
    if (link_queue > 0)
        device->calls->order(device, link_queue, 0);
}

static void enqueue_nodes(slv_runtime *rt, slv_nodes nodes, uint64_t *stamps, bool checks)
{
    while (nodes.count > 0 && !slv_failure(rt)) {
        const slv_nodes wave = slv_take_wave(&nodes);
        enqueue_wave(rt, wave, stamps, checks);
        stamps = stamps ? stamps + 2 * (ptrdiff_t)wave.count : NULL;
    }
    SLV_FOR_EACH (node, nodes)
        if ((*node)->kind->uses_links)
            enqueue_node(*node, (slv_queues){rt, .count = 1});
}

static size_t stamps_in(const slv_segment *segment, int64_t iterations)
{
    return 2 * (size_t)segment->nodes.count * (size_t)iterations;
}

/* The nodes that every iteration runs. The folds that can wait are the rest. */
static slv_nodes in_every_iteration(stretch it)
{
    const slv_nodes all = it.segment->nodes;
    return (slv_nodes){all.items, all.count - (it.folds_last ? it.segment->last_folds : 0)};
}

static void move_partials(const slv_loop *loop, int iterations)
{
    SLV_FOR_EACH (each, loop->partials) {
        void **data = &(*each)->memory[SLV_GPU].data;
        *data = (double *)*data + iterations * (*each)->strides.component;
    }
}

static void enqueue(slv_runtime *rt, stretch it)
{
    const slv_segment *segment = it.segment;
    const slv_nodes sweeps = in_every_iteration(it);
    uint64_t *stamps = NULL;
    for (int iteration = 0; iteration < it.iterations; iteration++) {
        stamps = segment->stamps ? segment->stamps + stamps_in(segment, iteration) : NULL;
        enqueue_nodes(rt, sweeps, stamps, it.checks && iteration == 0);
        if (it.loop && it.iterations > 1)
            slv_swap_versions(it.loop);
        if (it.loop && it.folds_last)
            move_partials(it.loop, 1);
    }
    if (!it.loop || !it.folds_last)
        return;
    move_partials(it.loop, -it.iterations);
    const slv_nodes folds = {sweeps.items + sweeps.count, segment->last_folds};
    SLV_FOR_EACH (node, folds)
        ((slv_fold_node *)*node)->folds.passes = it.iterations;
    enqueue_nodes(rt, folds, stamps ? stamps + 2 * (ptrdiff_t)sweeps.count : NULL, false);
    SLV_FOR_EACH (node, folds)
        ((slv_fold_node *)*node)->folds.passes = 1;
}

static bool matches(const slv_instance *instance, stretch it)
{
    bool same = instance->iterations == it.iterations && instance->folds_last == it.folds_last;
    for (int n = 0; n < it.segment->bases.count && same; n++)
        same = instance->addresses[n] == *it.segment->bases.items[n];
    return same;
}

static slv_instance *wipe(slv_device *device, slv_instance *instance)
{
    if (instance->recording)
        device->calls->discard(device, instance->recording);
    *instance = (slv_instance){.addresses = instance->addresses};
    return instance;
}

/* Returns NULL, and makes a note of them, if the arrays have not been arranged like this before. */
static slv_instance *find_instance(slv_device *device, stretch it)
{
    slv_segment *segment = it.segment;
    for (slv_instance *instance = segment->instances; instance < segment->instances + SLV_INSTANCES;
         instance++)
        if (matches(instance, it))
            return instance;
    slv_instance *oldest = wipe(device, &segment->instances[1 + segment->next_instance++]);
    segment->next_instance %= SLV_INSTANCES - 1;
    oldest->iterations = it.iterations;
    oldest->folds_last = it.folds_last;
    for (int n = 0; n < segment->bases.count; n++)
        oldest->addresses[n] = *segment->bases.items[n];
    return NULL;
}

static void record(slv_runtime *rt, slv_instance *instance, stretch it)
{
    rt->device->calls->begin_recording(rt->device);
    enqueue(rt, it);
    instance->recording = rt->device->calls->end_recording(rt->device);
}

/* `logged` iterations of this batch have gone before. */
static void launch(slv_runtime *rt, stretch it, int64_t logged)
{
    slv_device *device = rt->device;
    slv_segment *segment = it.segment;
    /* A recording would repeat its faults. */
    const bool injected = __atomic_load_n(&rt->faults.pending, __ATOMIC_RELAXED) > 0;
    const bool can_replay = segment->replayable && !injected;
    slv_instance *instance = can_replay ? find_instance(device, it) : NULL;
    it.checks = slv_segment_is_due(segment, it.iterations);
    if (segment->after_loop) /* only a recording can hold a loop */
        instance = it.checks  ? wipe(device, segment->instances)
                   : instance ? instance
                              : find_instance(device, it);
    else if (it.checks)
        instance = NULL;
    if (instance && !instance->recording && !slv_failure(rt))
        record(rt, instance, it);
    slv_report_finding(rt);
    if (slv_device_status(rt) || slv_failure(rt)) {
        if (rt->links) /* only what the other ranks wait for */
            enqueue(rt, it);
        return;
    }
    device->calls->annotate(device,
                            it.loop ? it.loop->graph->name : segment->nodes.items[0]->label->name);
    if (instance)
        device->calls->replay(device, instance->recording);
    else
        enqueue(rt, it);
    device->calls->annotate(device, NULL);
    if (segment->stamps)
        device->calls->copy_bytes(device, 0, segment->log + stamps_in(segment, logged),
                                  segment->stamps,
                                  stamps_in(segment, it.iterations) * sizeof(uint64_t));
    /* Each regrid brings new segments, and the device would stand idle while they are recorded. */
    if (!instance && can_replay && segment->in_substeps && !it.checks && !slv_failure(rt))
        record(rt, find_instance(device, it), it);
}

static void release_stamps(slv_runtime *rt, slv_segment *segment)
{
    slv_pool_give_back(rt, segment->stamps);
    slv_pool_give_back(rt, segment->log);
    segment->stamps = segment->log = NULL;
    for (int n = 0; n < SLV_INSTANCES; n++)
        wipe(rt->device, &segment->instances[n]);
}

/* The balancer times only the runs that it balances, and a recording holds its stamps. */
static void match_stamps(slv_runtime *rt, slv_segment *segment)
{
    if (slv_times_device(rt) == (segment->stamps != NULL))
        return;
    release_stamps(rt, segment);
    if (!slv_times_device(rt))
        return;
    segment->stamps =
        slv_pool_take(rt, SLV_GPU, stamps_in(segment, segment->most_iterations) * sizeof(uint64_t));
    segment->log = slv_pool_take(rt, SLV_HOST,
                                 stamps_in(segment, segment->logged_iterations) * sizeof(uint64_t));
}

void slv_launch_segment(slv_runtime *rt, slv_segment *segment)
{
    match_stamps(rt, segment);
    if (!slv_failure(rt) || rt->links)
        launch(rt, (stretch){.segment = segment, .iterations = 1}, 0);
}

static void start_launch(slv_node *node, slv_plan *plan)
{
    slv_runtime *rt = plan->rt;
    slv_segment *segment = ((slv_launch_node *)node)->segment;
    slv_launch_segment(rt, segment);
    if (segment->event)
        rt->device->calls->mark(rt->device, segment->event);
}

static bool test_launch(slv_node *node, slv_plan *plan)
{
    (void)node, (void)plan;
    return true;
}

static void open_launch(slv_node *node, slv_program *program)
{
    slv_segment *segment = ((slv_launch_node *)node)->segment;
    match_stamps(program->rt, segment);
    SLV_FOR_EACH (each, segment->nodes)
        if ((*each)->kind->uses_links && (*each)->kind->open)
            (*each)->kind->open(*each, program);
}

static void close_launch(slv_node *node, slv_runtime *rt)
{
    slv_segment *segment = ((slv_launch_node *)node)->segment;
    release_stamps(rt, segment);
    SLV_FOR_EACH (each, segment->nodes)
        if ((*each)->kind->uses_links && (*each)->kind->close)
            (*each)->kind->close(*each, rt);
    if (segment->event)
        rt->device->calls->destroy_event(rt->device, segment->event);
}

const slv_node_kind slv_launch_node_kind = {sizeof(slv_launch_node), .start = start_launch,
                                            .test = test_launch, .open = open_launch,
                                            .close = close_launch};

static bool test_arrival(slv_node *node, slv_plan *plan)
{
    slv_runtime *rt = plan->rt;
    if (!rt->device->calls->reached(rt->device, ((slv_arrival_node *)node)->segment->event))
        return false;
    slv_report_finding(rt);
    slv_device_status(rt);
    return true;
}

static void open_arrival(slv_node *node, slv_program *program)
{
    slv_device *device = program->rt->device;
    ((slv_arrival_node *)node)->segment->event = device->calls->create_event(device);
}

const slv_node_kind slv_arrival_node_kind = {sizeof(slv_arrival_node), .test = test_arrival,
                                             .open = open_arrival};

static stretch next_stretch(slv_batch batch, int64_t done)
{
    slv_segment *segment = slv_only_segment(batch.loop);
    int iterations = segment->most_iterations;
    while (iterations > 1 && iterations > batch.passes - done)
        iterations = slv_max(1, iterations / SHORTER_BY);
    return (stretch){segment, batch.loop, iterations,
                     .folds_last = iterations > 1 && batch.certain && segment->last_folds > 0};
}

void slv_launch_batch(slv_runtime *rt, slv_batch batch)
{
    match_stamps(rt, slv_only_segment(batch.loop));
    for (int64_t done = 0; done < batch.passes;) {
        const stretch next = next_stretch(batch, done);
        launch(rt, next, done);
        slv_links_attend(rt);
        if (next.iterations == 1)
            slv_swap_versions(batch.loop);
        done += next.iterations;
    }
    if (batch.passes % 2)
        slv_swap_versions(batch.loop);
}

void slv_begin_launches(slv_ledger *ledger)
{
    if (!ledger)
        return;
    slv_charge(ledger, 0, ledger->scheduling, NULL);
    slv_announce(ledger, 0, ledger->launching, SLV_NO_PEER);
}

void slv_end_launches(slv_ledger *ledger)
{
    if (ledger)
        slv_charge(ledger, 0, ledger->launching, NULL);
}

void slv_wait_for_launches(slv_runtime *rt)
{
    rt->device->calls->wait(rt->device);
    if (rt->ledger) {
        slv_charge(rt->ledger, 0, rt->ledger->idle, NULL);
        slv_beat(rt->ledger, 0);
    }
    slv_report_finding(rt);
}

double slv_charge_batch(slv_ledger *ledger, slv_batch batch, int64_t made)
{
    double busy = 0;
    uint64_t end = 0;
    for (int64_t done = 0; done < made;) {
        const stretch next = next_stretch(batch, done);
        for (int iteration = 1; iteration <= next.iterations && done < made; iteration++, done++)
            busy += slv_time_on_device(ledger,
                                       iteration == next.iterations ? next.segment->nodes
                                                                    : in_every_iteration(next),
                                       next.segment->log + stamps_in(next.segment, done), &end);
    }
    return busy;
}

double slv_charge_segment(slv_ledger *ledger, const slv_segment *segment)
{
    uint64_t end = 0;
    return slv_time_on_device(ledger, segment->nodes, segment->log, &end);
}
