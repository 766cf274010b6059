#include "support/fake_links.h"

#include "support/fake_memory.h"
#include "support/fake_queues.h"

#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_RANKS = 8,
    PART_BYTES = 16 << 10,
    POLLS_BEFORE_SLEEP = 200
};

/* From one rank to another. */
typedef struct mailbox {
    atomic_bool is_full;
    size_t message_bytes;
    char part[PART_BYTES];
} mailbox;

typedef struct board {
    atomic_int arrivals;
    mailbox boxes[MOST_RANKS][MOST_RANKS];
} board;

static struct {
    board *shared;
    int rank, ranks;
    atomic_bool is_cut;
} links;

bool fake_name_job(slv_job_name *name, char *why_not, size_t size)
{
    static int jobs;
    snprintf(name->bytes, sizeof name->bytes, "/selvedge-test-%d-%d", (int)getpid(), jobs++);
    const int file = shm_open(name->bytes, O_RDWR | O_CREAT | O_TRUNC, 0600);
    const bool made = file >= 0 && ftruncate(file, sizeof(board)) == 0;
    if (file >= 0)
        close(file);
    snprintf(why_not, size, "there is no shared memory");
    return made;
}

bool fake_connect(slv_device *device, const slv_job_name *name, int rank, int ranks, char *why_not,
                  size_t size)
{
    (void)device;
    const int file = shm_open(name->bytes, O_RDWR, 0);
    links.shared = mmap(NULL, sizeof(board), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (links.shared == MAP_FAILED)
        fake_misuse("the job's memory cannot be mapped");
    close(file);
    if (atomic_fetch_add(&links.shared->arrivals, 1) == ranks - 1)
        shm_unlink(name->bytes);
    links.rank = rank;
    links.ranks = ranks;
    links.is_cut = false;
    snprintf(why_not, size, "there are too many ranks");
    return ranks <= MOST_RANKS;
}

void fake_disconnect(slv_device *device)
{
    (void)device;
    links.is_cut = true;
}

void fake_close_links(void)
{
    if (links.shared)
        munmap(links.shared, sizeof(board));
    links.shared = NULL;
}

/* Moves a part if it can, and returns its size. */
static size_t move_part(const slv_device_message *message, size_t done)
{
    mailbox *box = message->is_sent ? &links.shared->boxes[links.rank][message->peer]
                                    : &links.shared->boxes[message->peer][links.rank];
    const size_t bytes = message->bytes - done < PART_BYTES ? message->bytes - done : PART_BYTES;
    if (bytes == 0 || box->is_full == message->is_sent)
        return 0;
    if (message->is_sent) {
        box->message_bytes = message->bytes;
        memcpy(box->part, (char *)message->buffer + done, bytes);
    } else if (box->message_bytes == message->bytes) {
        memcpy((char *)message->buffer + done, box->part, bytes);
    } else {
        fake_misuse("two ranks disagree on the order or the size of their messages");
    }
    box->is_full = message->is_sent;
    return bytes;
}

static void move_all(const slv_device_message *messages, int count)
{
    size_t done[2 * MOST_RANKS] = {0};
    for (int left = count, polls = 0; left > 0 && !links.is_cut; polls++) {
        left = 0;
        for (int n = 0; n < count; n++) {
            const slv_device_message *it = &messages[n];
            done[n] += move_part(it, done[n]);
            left += done[n] < it->bytes ||
                    (it->is_sent && links.shared->boxes[links.rank][it->peer].is_full);
        }
        if (left > 0 && polls < POLLS_BEFORE_SLEEP)
            sched_yield();
        else if (left > 0)
            usleep(50);
    }
}

typedef struct queued_exchange {
    int count;
    slv_device_message messages[2 * MOST_RANKS];
} queued_exchange;

static bool run_exchange(void *argument)
{
    queued_exchange *it = argument;
    for (int n = 0; n < it->count; n++)
        it->messages[n].buffer = fake_reach(it->messages[n].buffer, false);
    move_all(it->messages, it->count);
    return true;
}

void fake_exchange(slv_device *device, int queue, const slv_device_message *messages, int count)
{
    queued_exchange queued = {.count = count};
    if (count > SLV_LENGTH(queued.messages))
        fake_misuse("an exchange has several messages for one peer");
    memcpy(queued.messages, messages, (size_t)count * sizeof *messages);
    fake_enqueue(device->calls->stream(device, queue), run_exchange, &queued, sizeof queued);
}

typedef struct queued_sum {
    void *to;
    const void *from;
    size_t words;
} queued_sum;

static bool run_sum(void *argument)
{
    static uint64_t theirs[1 << 17];
    const queued_sum *it = argument;
    const size_t bytes = it->words * sizeof *theirs;
    if (bytes > sizeof theirs)
        fake_misuse("an all-reduce is too long");
    uint64_t *sum = memset(fake_reach(it->to, false), 0, bytes);
    for (int turn = 0; turn < links.ranks; turn++) {
        const slv_device_message pair[] = {
            {fake_reach(it->from, false), bytes, (links.rank + turn) % links.ranks, true},
            {theirs, bytes, (links.rank + links.ranks - turn) % links.ranks, false}};
        move_all(pair, 2);
        for (size_t n = 0; n < it->words; n++)
            sum[n] += theirs[n];
    }
    return true;
}

void fake_add_words(slv_device *device, int queue, void *to, const void *from, size_t words)
{
    const queued_sum queued = {to, from, words};
    fake_enqueue(device->calls->stream(device, queue), run_sum, &queued, sizeof queued);
}
