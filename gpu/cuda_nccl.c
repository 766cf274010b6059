#include "gpu/cuda_nccl.h"

#include <nccl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static_assert(sizeof(ncclUniqueId) == sizeof(slv_job_name), "a job's name is NCCL's");

enum {
    SECONDS_TO_ABORT = 3
};

struct slv_nccl {
    slv_device *device;
    ncclComm_t comm;
    bool aborted;
    bool has_aborter;
    pthread_t aborter;
    time_t broken_at;
};

static bool explain(ncclResult_t result, char *text, size_t size)
{
    if (result != ncclSuccess)
        snprintf(text, size, "NCCL: %s. %s", ncclGetErrorString(result), ncclGetLastError(NULL));
    return result == ncclSuccess;
}

static bool is_usable(const slv_nccl *it)
{
    return !it->aborted && !it->device->failure[0];
}

static void check(slv_nccl *it, ncclResult_t result)
{
    if (!it->device->failure[0])
        explain(result, it->device->failure, sizeof it->device->failure);
}

bool slv_nccl_name_job(slv_job_name *name, char *why_not, size_t size)
{
    return explain(ncclGetUniqueId((ncclUniqueId *)name), why_not, size);
}

slv_nccl *slv_nccl_open(slv_device *device, const slv_job_name *name, int rank, int ranks,
                        char *why_not, size_t size)
{
    ncclUniqueId id;
    memcpy(&id, name, sizeof id);
    slv_nccl *it = calloc(1, sizeof *it);
    if (!explain(it ? ncclCommInitRank(&it->comm, ranks, id, rank) : ncclSystemError, why_not,
                 size) ||
        !it) {
        free(it);
        return NULL;
    }
    it->device = device;
    return it;
}

static void *abort_communicator(void *comm)
{
    (void)ncclCommAbort(comm); /* the run has failed already */
    return NULL;
}

/* NCCL's kernels end at once, but the call returns only when the graphs that hold them have been
 * destroyed. So another thread makes it. */
void slv_nccl_abort(slv_nccl *it)
{
    if (!it->aborted)
        it->has_aborter = pthread_create(&it->aborter, NULL, abort_communicator, it->comm) == 0;
    it->aborted = true;
}

/* A dead GPU may never let go of its graphs. */
void slv_nccl_close(slv_nccl *it)
{
    if (is_usable(it))
        check(it, ncclCommDestroy(it->comm));
    else
        slv_nccl_abort(it);
    const struct timespec deadline = {.tv_sec = time(NULL) + SECONDS_TO_ABORT};
    if (it->has_aborter && pthread_timedjoin_np(it->aborter, NULL, &deadline))
        pthread_detach(it->aborter);
    free(it);
}

void slv_nccl_exchange(slv_nccl *it, cudaStream_t stream, const slv_device_message *messages,
                       int count)
{
    if (!is_usable(it))
        return;
    check(it, ncclGroupStart());
    for (const slv_device_message *each = messages; each < messages + count; each++)
        check(it,
              each->is_sent
                  ? ncclSend(each->buffer, each->bytes, ncclChar, each->peer, it->comm, stream)
                  : ncclRecv(each->buffer, each->bytes, ncclChar, each->peer, it->comm, stream));
    check(it, ncclGroupEnd());
}

void slv_nccl_add_words(slv_nccl *it, cudaStream_t stream, void *to, const void *from, size_t words)
{
    if (is_usable(it))
        check(it, ncclAllReduce(from, to, words, ncclUint64, ncclSum, it->comm, stream));
}

/* A peer that cuts its links breaks ours. Its reason comes by MPI, so that gets a second. */
void slv_nccl_watch(slv_nccl *it)
{
    ncclResult_t state = ncclSuccess;
    if (is_usable(it))
        check(it, ncclCommGetAsyncError(it->comm, &state));
    if (state == ncclSuccess || state == ncclInProgress)
        return;
    it->broken_at = it->broken_at ? it->broken_at : time(NULL);
    if (time(NULL) > it->broken_at + 1)
        check(it, state);
}
