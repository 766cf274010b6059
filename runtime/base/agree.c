#include "runtime/base/agree.h"

#include "runtime/runtime.h"

#include <libdeflate.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

/* What an agreement finds. */
typedef struct outcome {
    int first_failed; /* the lowest rank with a failure of its own, or the number of ranks */
    int callers[2];   /* two ranks whose calls differ, or else one rank twice */
} outcome;

void slv_meet_while(slv_runtime *rt, void *values, int count, MPI_Datatype type, MPI_Op operation,
                    void (*attend)(void *context), void *context)
{
    rt->agreement.meetings++;
    if (!rt->agreement.poll && !attend) {
        SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, rt->comm));
        return;
    }
    MPI_Request request = MPI_REQUEST_NULL;
    SLV_MPI(MPI_Iallreduce(MPI_IN_PLACE, values, count, type, operation, rt->comm, &request));
    for (int done = 0; !done;) {
        if (rt->agreement.poll)
            rt->agreement.poll(rt);
        if (attend)
            attend(context);
        SLV_MPI(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
        if (!done && rt->placement.crowded)
            sched_yield();
    }
}

void slv_meet(slv_runtime *rt, void *value, MPI_Datatype type, MPI_Op operation)
{
    slv_meet_while(rt, value, 1, type, operation, NULL, NULL);
}

static uint32_t checksum_of(const slv_public_call *call)
{
    uint32_t crc = libdeflate_crc32(0, call->name, strlen(call->name) + 1);
    if (call->subject)
        crc = libdeflate_crc32(crc, call->subject, strlen(call->subject) + 1);
    return call->arguments ? libdeflate_crc32(crc, call->arguments, call->size) : crc;
}

/* One all-reduce finds the least and the greatest of the calls' checksums, each with a rank. */
static outcome compare_ranks(slv_runtime *rt, const slv_public_call *call)
{
    const int64_t checksum = checksum_of(call) & INT32_MAX;
    int64_t least[] = {slv_failure(rt) && !atomic_load(&rt->failure.hearsay) ? rt->rank : rt->ranks,
                       checksum << 32 | rt->rank, (INT32_MAX - checksum) << 32 | rt->rank};
    rt->agreement.call = call;
    if (rt->agreement.meet_timed)
        rt->agreement.meet_timed(rt, least, SLV_LENGTH(least));
    else
        slv_meet_while(rt, least, SLV_LENGTH(least), MPI_INT64_T, MPI_MIN, NULL, NULL);
    rt->agreement.call = NULL;
    const int one = (int)(least[1] & INT32_MAX);
    const int other = (int)(least[2] & INT32_MAX);
    return (outcome){(int)least[0], {one < other ? one : other, one < other ? other : one}};
}

void slv_word_call(const slv_public_call *call, char *text, size_t size)
{
    snprintf(text, size, call->subject ? "%s on \"%s\"" : "%s", call->name, call->subject);
}

static void refuse_different_calls(slv_runtime *rt, const slv_public_call *call,
                                   const int callers[2])
{
    char words[2][SLV_MESSAGE_SIZE / 4];
    for (int n = 0; n < 2; n++) {
        slv_word_call(call, words[n], sizeof words[n]);
        SLV_MPI(MPI_Bcast(words[n], sizeof words[n], MPI_CHAR, callers[n], rt->comm));
    }
    const bool same_call = strcmp(words[0], words[1]) == 0;
    if (same_call && call->difference)
        slv_fail(rt, SLV_BAD_INPUT, "ranks %d and %d %s; all ranks must give the same", callers[0],
                 callers[1], call->difference);
    else if (same_call)
        slv_fail(rt, SLV_BAD_INPUT,
                 "ranks %d and %d call %s with different arguments; it is collective, so all "
                 "ranks must give the same",
                 callers[0], callers[1], words[0]);
    else
        slv_fail(rt, SLV_BAD_INPUT,
                 "rank %d calls %s, but rank %d calls %s; all ranks must make the same collective "
                 "calls, in the same order",
                 callers[0], words[0], callers[1], words[1]);
}

/* A rank that has failed may leave calls out, so its failure is the one to report. */
slv_status slv_begin_call(slv_runtime *rt, slv_public_call call)
{
    if (!rt || rt->failure.agreed || rt->comm == MPI_COMM_NULL)
        return slv_failure(rt);
    outcome found = compare_ranks(rt, &call);
    if (found.first_failed == rt->ranks) {
        if (found.callers[0] == found.callers[1])
            return SLV_OK;
        refuse_different_calls(rt, &call, found.callers);
        found.first_failed = 0;
    }
    int status = slv_failure(rt);
    const int root = rt->dry ? 0 : found.first_failed;
    SLV_MPI(MPI_Bcast(&status, 1, MPI_INT, root, rt->comm));
    SLV_MPI(MPI_Bcast(rt->failure.message, SLV_MESSAGE_SIZE, MPI_CHAR, root, rt->comm));
    atomic_store(&rt->failure.status, status);
    rt->failure.agreed = true;
    return (slv_status)status;
}

slv_status slv_agree_on(slv_runtime *rt, const char *call, const char *subject)
{
    slv_given(rt, call, __func__, "call");
    return slv_begin_call(rt, (slv_public_call){call ? call : "", .subject = subject});
}

slv_status slv_agree(slv_runtime *rt)
{
    return slv_agree_on(rt, __func__, NULL);
}

bool slv_all_ranks_call(slv_runtime *rt, const char *name)
{
    const slv_public_call call = {.name = name};
    if (slv_begin_call(rt, call) == SLV_OK || rt->comm == MPI_COMM_NULL)
        return true;
    rt->agreement.catch_up(rt);
    const outcome found = compare_ranks(rt, &call);
    return found.callers[0] == found.callers[1];
}
