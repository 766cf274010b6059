/* The fake device's queues, and the thread that runs them late and in any order that is allowed. */
#ifndef TESTS_SUPPORT_FAKE_QUEUES_H
#define TESTS_SUPPORT_FAKE_QUEUES_H

#include "runtime/device/device.h"

typedef struct fake_queues fake_queues;

/* Runs on the device's thread, with a copy of its argument that it may change. False is a fault,
 * after which no work runs. */
typedef bool fake_work(void *argument);

fake_queues *fake_queues_start(uint64_t seed);
void fake_queues_stop(fake_queues *all);

void *fake_stream(fake_queues *all, int queue);

/* Copies the argument. It may come in two parts, which the work finds one after the other. */
void fake_enqueue(void *stream, fake_work *work, const void *argument, size_t size);
void fake_enqueue_parts(void *stream, fake_work *work, const void *head, size_t head_size,
                        const void *tail, size_t tail_size);
void fake_order(fake_queues *all, int earlier, int later);

void fake_begin_recording(fake_queues *all);
slv_recording *fake_end_recording(fake_queues *all);
void fake_replay(fake_queues *all, const slv_recording *recording);
void fake_discard(slv_recording *recording);

/* Within a recording. What comes between is run in the order of enqueueing, again and again while
 * the clocks say so. */
void fake_begin_loop(fake_queues *all);
void fake_end_loop(fake_queues *all, slv_clocks clocks);

/* Places in queue 0. */
uint64_t fake_present_end(fake_queues *all);
bool fake_reached(fake_queues *all, uint64_t place);
void fake_wait_for(fake_queues *all, uint64_t place);

void fake_drain(fake_queues *all);
bool fake_has_faulted(fake_queues *all);

/* Calls of malloc for queued work, which are not the library's. */
int64_t fake_own_allocations(void);

#endif
