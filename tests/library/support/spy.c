#include "support/spy.h"

#include "support/streams.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_ALLOCATIONS = 4096
};

typedef struct held {
    void *memory;
    int64_t bytes;
} held;

spy_state spy;

static const slv_device_calls *actual;
static slv_device_calls spying;
static held holdings[MOST_ALLOCATIONS];

static held *holding_of(const void *memory)
{
    for (held *each = holdings; each < holdings + MOST_ALLOCATIONS; each++)
        if (each->memory == memory)
            return each;
    abort();
}

static void *allocate(slv_device *device, size_t bytes, bool pinned)
{
    spy.counts.allocations++;
    if (!pinned && spy.byte_limit && spy.counts.bytes_held + (int64_t)bytes > spy.byte_limit)
        return NULL;
    void *memory = actual->allocate(device, bytes, pinned);
    if (memory && !pinned) {
        *holding_of(NULL) = (held){memory, (int64_t)bytes};
        spy.counts.bytes_held += (int64_t)bytes;
    }
    return memory;
}

static void release(slv_device *device, void *memory, bool pinned)
{
    if (!pinned) {
        held *holding = holding_of(memory);
        spy.counts.bytes_held -= holding->bytes;
        holding->memory = NULL;
    }
    actual->release(device, memory, pinned);
}

static size_t free_bytes(slv_device *device)
{
    return spy.byte_limit && !spy.hides_limit ? (size_t)(spy.byte_limit - spy.counts.bytes_held)
                                              : actual->free_bytes(device);
}

static bool can_run(slv_device *device, const slv_kernel *kernel)
{
    return kernel != spy.cpu_bound_kernel && actual->can_run(device, kernel);
}

static void enqueue_sweep(slv_device *device, int queue, const slv_kernel *kernel,
                          const slv_sweep *sweep)
{
    spy.counts.sweeps++;
    if (spy.sweep_delay_microseconds)
        enqueue_delay(actual->stream(device, queue), spy.sweep_delay_microseconds);
    actual->sweep(device, queue, kernel, sweep);
}

static bool can_link(slv_device *device, const slv_kernel *kernel)
{
    return kernel != spy.kernel_without_ir && actual->can_link(device, kernel);
}

static int count_registers(slv_device *device, const slv_kernel *kernel)
{
    return spy.registers ? spy.registers : actual->count_registers(device, kernel);
}

static slv_bytes link_source(slv_device *device, const slv_source *source, char *why_not,
                             size_t size)
{
    spy.counts.links++;
    if (!spy.lacks_linker)
        return actual->link(device, source, why_not, size);
    snprintf(why_not, size, "there is no linker");
    return (slv_bytes){0};
}

static void launch(slv_device *device, int queue, slv_module *module, slv_launch_shape shape,
                   void *arguments)
{
    spy.counts.launches++;
    actual->launch(device, queue, module, shape, arguments);
}

static void enqueue_copies(slv_device *device, int queue, const slv_copy *copies, int count,
                           const int *halted)
{
    spy.counts.copies++;
    for (const slv_copy *copy = copies; copy < copies + count && copy->listing.blocks; copy++) {
        spy.counts.listed_blocks += copy->listing.blocks;
        spy.counts.listed_boxes += copy->box_count;
    }
    if (spy.copy_delay_microseconds)
        enqueue_delay(actual->stream(device, queue), spy.copy_delay_microseconds);
    actual->copy(device, queue, copies, count, halted);
}

static void enqueue_folds(slv_device *device, int queue, const slv_folds *folds)
{
    spy.counts.folds_of_many_passes += folds->passes > 1;
    actual->fold(device, queue, folds);
}

static void copy_bytes(slv_device *device, int queue, void *to, const void *from, size_t bytes)
{
    spy.counts.transfers++;
    spy.counts.transferred_bytes += (int64_t)bytes;
    actual->copy_bytes(device, queue, to, from, bytes);
}

static void exchange(slv_device *device, int queue, const slv_device_message *messages, int count)
{
    spy.counts.exchanges++;
    actual->exchange(device, queue, messages, count);
}

static void begin_recording(slv_device *device)
{
    spy.counts.recordings++;
    actual->begin_recording(device);
}

static void replay(slv_device *device, slv_recording *recording)
{
    spy.counts.replays++;
    actual->replay(device, recording);
}

static void mark(slv_device *device, slv_event *event)
{
    spy.counts.waits++;
    actual->mark(device, event);
}

static void wait_for_queue(slv_device *device)
{
    spy.counts.waits++;
    actual->wait(device);
}

slv_device *spy_on(slv_device *device)
{
    spy = (spy_state){0};
    if (!device)
        return NULL;
    actual = device->calls;
    spying = *actual;
    spying.allocate = allocate;
    spying.release = release;
    spying.free_bytes = free_bytes;
    spying.can_run = can_run;
    spying.sweep = enqueue_sweep;
    spying.can_link = can_link;
    spying.count_registers = count_registers;
    spying.link = link_source;
    spying.launch = launch;
    spying.copy = enqueue_copies;
    spying.fold = enqueue_folds;
    spying.copy_bytes = copy_bytes;
    spying.exchange = exchange;
    spying.begin_recording = begin_recording;
    spying.replay = replay;
    spying.mark = mark;
    spying.wait = wait_for_queue;
    device->calls = &spying;
    return device;
}

void spy_hide_links(void)
{
    spying.connect = NULL;
}
