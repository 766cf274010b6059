/* Makes one rank's failure that of all. */
#include "runtime/runtime.h"

#include <sched.h>

void slv_meet_while(slv_runtime *rt, void *values, int count, MPI_Datatype type, MPI_Op operation,
                    void (*attend)(void *context), void *context)
{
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

/* The lowest that has a failure of its own, or the number of ranks. */
static int first_failed_rank(slv_runtime *rt)
{
    int first = slv_failure(rt) && !atomic_load(&rt->failure.hearsay) ? rt->rank : rt->ranks;
    slv_meet(rt, &first, MPI_INT, MPI_MIN);
    return first;
}

slv_status slv_agree(slv_runtime *rt)
{
    if (!rt || rt->failure.agreed || rt->comm == MPI_COMM_NULL)
        return slv_failure(rt);
    const int first =
        rt->agreement.timed ? rt->agreement.timed(rt, first_failed_rank) : first_failed_rank(rt);
    if (first == rt->ranks)
        return SLV_OK;
    int status = slv_failure(rt);
    const int root = rt->dry ? 0 : first;
    SLV_MPI(MPI_Bcast(&status, 1, MPI_INT, root, rt->comm));
    SLV_MPI(MPI_Bcast(rt->failure.message, SLV_MESSAGE_SIZE, MPI_CHAR, root, rt->comm));
    atomic_store(&rt->failure.status, status);
    rt->failure.agreed = true;
    return (slv_status)status;
}
