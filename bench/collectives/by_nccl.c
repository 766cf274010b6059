#include "collectives/by_nccl.h"

#include "common/case.h"

#ifdef BENCH_HAS_NCCL
#include <nccl.h>

static ncclComm_t comm;
static cudaStream_t stream;

static void check(ncclResult_t result)
{
    if (result != ncclSuccess)
        bench_die("NCCL: %s. %s", ncclGetErrorString(result), ncclGetLastError(NULL));
}

static void check_cuda(cudaError_t error)
{
    if (error != cudaSuccess && error != cudaErrorNotReady)
        bench_die("CUDA: %s", cudaGetErrorString(error));
}

void nccl_open(void)
{
    ncclUniqueId id;
    if (ranks_mine() == 0)
        check(ncclGetUniqueId(&id));
    CHECK_MPI(MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD));
    check(ncclCommInitRank(&comm, ranks_count(), id, ranks_mine()));
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
}

void nccl_close(void)
{
    check(ncclCommDestroy(comm));
    check_cuda(cudaStreamDestroy(stream));
}

/* Gather, scatter and all-to-all are groups of messages, which any version of NCCL has. */
static void send_blocks(const subject *it)
{
    const bool gathers = it->kind == SLV_COLLECTIVE_GATHER;
    const bool scatters = it->kind == SLV_COLLECTIVE_SCATTER;
    const size_t bytes = (size_t)it->bytes;
    check(ncclGroupStart());
    for (int peer = 0; peer < ranks_count(); peer++) {
        if ((gathers ? peer : scatters ? ranks_mine() : SUBJECT_ROOT) == SUBJECT_ROOT)
            check(ncclSend(it->send + (gathers ? 0 : peer * bytes), bytes, ncclChar, peer, comm,
                           stream));
        if ((gathers ? ranks_mine() : scatters ? peer : SUBJECT_ROOT) == SUBJECT_ROOT)
            check(ncclRecv(it->receive + (scatters ? 0 : peer * bytes), bytes, ncclChar, peer, comm,
                           stream));
    }
    check(ncclGroupEnd());
}

void nccl_start(const subject *it)
{
    const size_t bytes = (size_t)it->bytes;
    if (it->kind == SLV_COLLECTIVE_BROADCAST)
        check(ncclBroadcast(it->send, it->receive, bytes, ncclChar, SUBJECT_ROOT, comm, stream));
    else if (it->kind == SLV_COLLECTIVE_ALL_GATHER)
        check(ncclAllGather(it->send, it->receive, bytes, ncclChar, comm, stream));
    else if (it->kind == SLV_COLLECTIVE_ALL_REDUCE)
        check(ncclAllReduce(it->send, it->receive, bytes / sizeof(int), ncclInt, ncclSum, comm,
                            stream));
    else
        send_blocks(it);
}

void nccl_test(void)
{
    check_cuda(cudaStreamQuery(stream));
}

void nccl_wait(void)
{
    check_cuda(cudaStreamSynchronize(stream));
}
#else
void nccl_open(void)
{
    bench_die("this build has no NCCL");
}

/* None of these is reached. */
void nccl_close(void)
{
}

void nccl_start(const subject *it)
{
    (void)it;
}

void nccl_test(void)
{
}

void nccl_wait(void)
{
}
#endif
