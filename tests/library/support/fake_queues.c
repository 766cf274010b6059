#include "support/fake_queues.h"

#include "support/fake_memory.h"
#include "support/random.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGEST_IN_LOOP = 1 << 17,
    ODDS_OF_A_DELAY = 64,
    LONGEST_DELAY_MICROSECONDS = 100
};

typedef struct operation {
    struct operation *next;
    int queue;
    fake_work *work; /* NULL only waits, until `awaited_count` operations of `awaited` are done */
    int awaited;
    uint64_t awaited_count;
    size_t size;
    max_align_t argument[];
} operation;

typedef struct operations {
    operation *first;
    operation *last;
} operations;

struct slv_recording {
    operations recorded;
    unsigned forked;       /* the queues that follow its start */
    unsigned unjoined;     /* those with work that queue 0 does not wait for */
    slv_recording *around; /* of a loop's body */
};

typedef struct fake_queue {
    fake_queues *all;
    operations waiting;
    uint64_t added;
    uint64_t done;
} fake_queue;

struct fake_queues {
    pthread_t thread;
    pthread_t owner;
    pthread_mutex_t lock;
    pthread_cond_t work_added;
    pthread_cond_t work_done;
    fake_queue queues[SLV_QUEUES];
    dice dice;
    bool stopping;
    bool faulted;
    slv_recording *recording;
};

static int64_t own_allocations;

int64_t fake_own_allocations(void)
{
    return own_allocations;
}

static void *zeroed(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        fake_misuse("the host is out of memory");
    own_allocations++;
    return memory;
}

static void append(operations *list, operation *added)
{
    added->next = NULL;
    *(list->first ? &list->last->next : &list->first) = added;
    list->last = added;
}

static fake_queue *choose_queue(fake_queues *all)
{
    fake_queue *ready[SLV_QUEUES];
    int count = 0;
    for (fake_queue *queue = all->queues; queue < all->queues + SLV_QUEUES; queue++) {
        const operation *next = queue->waiting.first;
        if (next && (next->work || all->queues[next->awaited].done >= next->awaited_count))
            ready[count++] = queue;
    }
    return count ? ready[roll(&all->dice, 0, count - 1)] : NULL;
}

static void run_next(fake_queues *all, fake_queue *queue)
{
    operation *next = queue->waiting.first;
    queue->waiting.first = next->next;
    if (next->work && !all->faulted) {
        pthread_mutex_unlock(&all->lock);
        if (one_in(&all->dice, ODDS_OF_A_DELAY))
            usleep((unsigned)roll(&all->dice, 1, LONGEST_DELAY_MICROSECONDS));
        const bool fine = next->work(next->argument);
        pthread_mutex_lock(&all->lock);
        all->faulted = !fine;
    }
    free(next);
    if (++queue->done == queue->added)
        pthread_cond_signal(&all->work_done);
}

static void *run_queues(void *context)
{
    fake_queues *all = context;
    pthread_mutex_lock(&all->lock);
    while (!all->stopping) {
        fake_queue *queue = choose_queue(all);
        if (queue)
            run_next(all, queue);
        else
            pthread_cond_wait(&all->work_added, &all->lock);
    }
    pthread_mutex_unlock(&all->lock);
    return NULL;
}

fake_queues *fake_queues_start(uint64_t seed)
{
    fake_queues *all = zeroed(sizeof *all);
    all->dice.state = seed;
    all->owner = pthread_self();
    for (int queue = 0; queue < SLV_QUEUES; queue++)
        all->queues[queue].all = all;
    if (pthread_mutex_init(&all->lock, NULL) || pthread_cond_init(&all->work_added, NULL) ||
        pthread_cond_init(&all->work_done, NULL) ||
        pthread_create(&all->thread, NULL, run_queues, all))
        fake_misuse("its thread cannot be started");
    return all;
}

void fake_queues_stop(fake_queues *all)
{
    fake_drain(all);
    pthread_mutex_lock(&all->lock);
    all->stopping = true;
    pthread_cond_signal(&all->work_added);
    pthread_mutex_unlock(&all->lock);
    pthread_join(all->thread, NULL);
    pthread_cond_destroy(&all->work_added);
    pthread_cond_destroy(&all->work_done);
    pthread_mutex_destroy(&all->lock);
    free(all);
}

void *fake_stream(fake_queues *all, int queue)
{
    if (queue < 0 || queue >= SLV_QUEUES)
        fake_misuse("there is no such queue");
    return &all->queues[queue];
}

static void record(slv_recording *recording, operation *added)
{
    const unsigned queue = 1U << added->queue;
    if (!(recording->forked & (added->work ? queue : 1U << added->awaited)))
        fake_misuse("a recording uses a queue that does not follow queue 0");
    recording->forked |= queue;
    if (added->queue != 0)
        recording->unjoined |= queue;
    else if (!added->work)
        recording->unjoined &= ~(1U << added->awaited);
    append(&recording->recorded, added);
}

static void submit(fake_queues *all, operation *added)
{
    if (!pthread_equal(pthread_self(), all->owner))
        fake_misuse("work is enqueued by another thread than the one that opened the device");
    if (all->recording) {
        record(all->recording, added);
        return;
    }
    pthread_mutex_lock(&all->lock);
    added->awaited_count = all->queues[added->awaited].added;
    all->queues[added->queue].added++;
    append(&all->queues[added->queue].waiting, added);
    pthread_mutex_unlock(&all->lock);
    pthread_cond_signal(&all->work_added);
}

void fake_enqueue_parts(void *stream, fake_work *work, const void *head, size_t head_size,
                        const void *tail, size_t tail_size)
{
    fake_queue *queue = stream;
    operation *added = zeroed(sizeof *added + head_size + tail_size);
    added->queue = (int)(queue - queue->all->queues);
    added->work = work;
    added->size = head_size + tail_size;
    if (head_size)
        memcpy(added->argument, head, head_size);
    if (tail_size)
        memcpy((char *)added->argument + head_size, tail, tail_size);
    submit(queue->all, added);
}

void fake_enqueue(void *stream, fake_work *work, const void *argument, size_t size)
{
    fake_enqueue_parts(stream, work, argument, size, NULL, 0);
}

void fake_order(fake_queues *all, int earlier, int later)
{
    operation *added = zeroed(sizeof *added);
    added->queue = later;
    added->awaited = earlier;
    submit(all, added);
}

static void refuse_while_recording(const fake_queues *all)
{
    if (all->recording)
        fake_misuse("a recording is open, and this call cannot be recorded");
}

void fake_begin_recording(fake_queues *all)
{
    refuse_while_recording(all);
    all->recording = zeroed(sizeof *all->recording);
    all->recording->forked = 1;
}

slv_recording *fake_end_recording(fake_queues *all)
{
    slv_recording *recording = all->recording;
    if (!recording || recording->unjoined)
        fake_misuse("a recording did not begin, or does not end in queue 0");
    all->recording = NULL;
    return recording;
}

void fake_replay(fake_queues *all, const slv_recording *recording)
{
    refuse_while_recording(all);
    for (const operation *each = recording->recorded.first; each; each = each->next) {
        const size_t size = sizeof *each + each->size;
        submit(all, memcpy(zeroed(size), each, size));
    }
}

typedef struct queued_loop {
    slv_recording *body;
    slv_clocks clocks;
} queued_loop;

static bool run_loop(void *argument)
{
    queued_loop *loop = argument;
    loop->clocks.entries = fake_reach(loop->clocks.entries, false);
    bool fine = true;
    for (bool first = true; fine && slv_clocks_go_on(loop->clocks, first); first = false) {
        for (const operation *each = loop->body->recorded.first; each && fine; each = each->next) {
            max_align_t copy[LARGEST_IN_LOOP / sizeof(max_align_t)];
            fine = !each->work || each->work(memcpy(copy, each->argument, each->size));
        }
    }
    return fine;
}

void fake_begin_loop(fake_queues *all)
{
    slv_recording *around = all->recording;
    if (!around || around->around || around->unjoined)
        fake_misuse("a loop must be in queue 0 of a recording, and in no other loop");
    all->recording = NULL;
    fake_begin_recording(all);
    all->recording->around = around;
}

void fake_end_loop(fake_queues *all, slv_clocks clocks)
{
    const queued_loop loop = {fake_end_recording(all), clocks};
    for (const operation *each = loop.body->recorded.first; each; each = each->next)
        if (each->size > LARGEST_IN_LOOP)
            fake_misuse("work in a loop has too large an argument");
    all->recording = loop.body->around;
    fake_enqueue(fake_stream(all, 0), run_loop, &loop, sizeof loop);
}

void fake_discard(slv_recording *recording)
{
    for (operation *each = recording->recorded.first, *next = NULL; each; each = next) {
        next = each->next;
        queued_loop loop;
        if (each->work == run_loop)
            fake_discard(((queued_loop *)memcpy(&loop, each->argument, sizeof loop))->body);
        free(each);
    }
    free(recording);
}

uint64_t fake_present_end(fake_queues *all)
{
    refuse_while_recording(all);
    return all->queues[0].added;
}

bool fake_reached(fake_queues *all, uint64_t place)
{
    pthread_mutex_lock(&all->lock);
    const bool reached = all->queues[0].done >= place;
    pthread_mutex_unlock(&all->lock);
    if (!reached)
        sched_yield(); /* unlike a GPU, this device needs the caller's core */
    return reached;
}

static void wait_until_done(fake_queues *all, const fake_queue *queue, uint64_t count)
{
    refuse_while_recording(all);
    pthread_mutex_lock(&all->lock);
    while (queue->done < count)
        pthread_cond_wait(&all->work_done, &all->lock);
    pthread_mutex_unlock(&all->lock);
}

void fake_wait_for(fake_queues *all, uint64_t place)
{
    wait_until_done(all, &all->queues[0], place);
}

void fake_drain(fake_queues *all)
{
    for (const fake_queue *queue = all->queues; queue < all->queues + SLV_QUEUES; queue++)
        wait_until_done(all, queue, queue->added);
}

bool fake_has_faulted(fake_queues *all)
{
    pthread_mutex_lock(&all->lock);
    const bool faulted = all->faulted;
    pthread_mutex_unlock(&all->lock);
    return faulted;
}
