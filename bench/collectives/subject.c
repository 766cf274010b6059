#include "collectives/subject.h"

#include <stdlib.h>
#include <string.h>

#include "collectives/by_nccl.h"
#include "collectives/card.h"
#include "common/memory.h"

static bool deals(const subject *it)
{
    return it->kind == SLV_COLLECTIVE_SCATTER || it->kind == SLV_COLLECTIVE_ALL_TO_ALL;
}

static bool collects(const subject *it)
{
    return it->kind == SLV_COLLECTIVE_GATHER || it->kind == SLV_COLLECTIVE_ALL_GATHER ||
           it->kind == SLV_COLLECTIVE_ALL_TO_ALL;
}

static size_t length(const subject *it, bool of_every_rank)
{
    return (size_t)it->bytes * (size_t)(of_every_rank ? ranks_count() : 1);
}

static void *allocate(const subject *it, size_t bytes)
{
    return it->on_gpu ? card_allocate(bytes + 1, false) : bench_allocate(bytes + 1, 1);
}

static void release(const subject *it, void *buffer)
{
    if (it->on_gpu)
        card_free(buffer, false);
    else
        free(buffer);
}

static void check_ours(const subject *it)
{
    if (slv_failure(it->rt))
        bench_die("%s", slv_failure_message(it->rt));
}

void subject_open(subject *it, slv_runtime *rt)
{
    it->rt = rt;
    it->send = allocate(it, length(it, deals(it)));
    it->receive =
        it->kind == SLV_COLLECTIVE_BROADCAST ? it->send : allocate(it, length(it, collects(it)));
    it->mirror = bench_allocate(length(it, deals(it) || collects(it)) + 1, 1);
    if (it->by != BY_SELVEDGE)
        return;
    it->ours = slv_collective_create(
        rt, &(slv_collective_desc){.kind = it->kind,
                                   .root = SUBJECT_ROOT,
                                   .reduction = it->kind == SLV_COLLECTIVE_ALL_REDUCE
                                                    ? SLV_REDUCE_SUM
                                                    : SLV_NO_REDUCTION,
                                   .bytes = (size_t)it->bytes,
                                   .type = SLV_INT,
                                   .send = it->send,
                                   .receive = it->receive,
                                   .on_gpu = it->on_gpu});
    check_ours(it);
}

void subject_close(subject *it)
{
    slv_collective_free(it->ours);
    if (it->receive != it->send)
        release(it, it->receive);
    release(it, it->send);
    free(it->mirror);
}

static void copy(const subject *it, void *to, const void *from, size_t bytes)
{
    if (it->on_gpu) {
        card_copy(to, from, bytes);
        card_wait(CARD_COPYING);
    } else {
        memcpy(to, from, bytes);
    }
}

/* A byte, or an int of an all-reduce. It is never 0, and changes with the salt. */
static int sent_by(const subject *it, int rank, size_t position)
{
    return 1 + (int)((position + position / 251 + 17 * (size_t)rank + it->salt) % 255);
}

void subject_refill(subject *it)
{
    const size_t bytes = length(it, deals(it));
    const int rank = ranks_mine();
    it->salt++;
    if (it->kind == SLV_COLLECTIVE_ALL_REDUCE)
        for (size_t n = 0; n < bytes / sizeof(int); n++)
            ((int *)it->mirror)[n] = sent_by(it, rank, n);
    else
        for (size_t n = 0; n < bytes; n++)
            it->mirror[n] = (unsigned char)sent_by(it, rank, n);
    copy(it, it->send, it->mirror, bytes);
}

static bool sums_are_right(const subject *it)
{
    const int ranks = ranks_count();
    for (size_t n = 0; n < (size_t)it->bytes / sizeof(int); n++) {
        int sum = 0;
        for (int rank = 0; rank < ranks; rank++)
            sum += sent_by(it, rank, n);
        if (((const int *)it->mirror)[n] != sum)
            return false;
    }
    return true;
}

static bool blocks_are_right(const subject *it)
{
    const size_t first = deals(it) ? (size_t)ranks_mine() * (size_t)it->bytes : 0;
    const unsigned char *found = it->mirror;
    for (int block = 0; block < (collects(it) ? ranks_count() : 1); block++)
        for (size_t n = 0; n < (size_t)it->bytes; n++)
            if (*found++ != sent_by(it, collects(it) ? block : SUBJECT_ROOT, first + n))
                return false;
    return true;
}

void subject_verify(subject *it)
{
    check_ours(it);
    if (it->kind == SLV_COLLECTIVE_GATHER && ranks_mine() != SUBJECT_ROOT)
        return;
    copy(it, it->mirror, it->receive, length(it, collects(it)));
    if (!(it->kind == SLV_COLLECTIVE_ALL_REDUCE ? sums_are_right(it) : blocks_are_right(it)))
        bench_die("%s's %s of %d bytes left wrong data on rank %d", name_of_contender(it->by),
                  it->name, it->bytes, ranks_mine());
}

static int start_by_mpi(subject *it)
{
    void *send = it->send;
    void *receive = it->receive;
    const int bytes = it->bytes;
    MPI_Comm all = MPI_COMM_WORLD;
    MPI_Request *request = &it->request;
    switch (it->kind) {
    case SLV_COLLECTIVE_BARRIER:
        return MPI_Ibarrier(all, request);
    case SLV_COLLECTIVE_BROADCAST:
        return MPI_Ibcast(send, bytes, MPI_BYTE, SUBJECT_ROOT, all, request);
    case SLV_COLLECTIVE_GATHER:
        return MPI_Igather(send, bytes, MPI_BYTE, receive, bytes, MPI_BYTE, SUBJECT_ROOT, all,
                           request);
    case SLV_COLLECTIVE_SCATTER:
        return MPI_Iscatter(send, bytes, MPI_BYTE, receive, bytes, MPI_BYTE, SUBJECT_ROOT, all,
                            request);
    case SLV_COLLECTIVE_ALL_GATHER:
        return MPI_Iallgather(send, bytes, MPI_BYTE, receive, bytes, MPI_BYTE, all, request);
    case SLV_COLLECTIVE_ALL_TO_ALL:
        return MPI_Ialltoall(send, bytes, MPI_BYTE, receive, bytes, MPI_BYTE, all, request);
    default:
        return MPI_Iallreduce(send, receive, bytes / (int)sizeof(int), MPI_INT, MPI_SUM, all,
                              request);
    }
}

void subject_start(subject *it)
{
    if (it->by == BY_MPI)
        CHECK_MPI(start_by_mpi(it));
    else if (it->by == BY_NCCL)
        nccl_start(it);
    else
        slv_collective_start(it->ours);
}

void subject_test(subject *it)
{
    int done = 0;
    if (it->by == BY_MPI)
        CHECK_MPI(MPI_Test(&it->request, &done, MPI_STATUS_IGNORE));
    else if (it->by == BY_NCCL)
        nccl_test();
    else
        slv_collective_test(it->ours);
}

void subject_wait(subject *it)
{
    if (it->by == BY_MPI)
        CHECK_MPI(MPI_Wait(&it->request, MPI_STATUS_IGNORE));
    else if (it->by == BY_NCCL)
        nccl_wait();
    else
        slv_collective_wait(it->ours);
}
