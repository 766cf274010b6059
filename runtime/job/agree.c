/* Makes one rank's failure that of all, and lets them forget it together. */
#include "runtime/comm/roster.h"
#include "runtime/profile/ledger.h"
#include "runtime/runtime.h"

slv_status slv_agree(slv_runtime *rt)
{
    if (!rt || rt->failure.agreed || rt->comm == MPI_COMM_NULL)
        return slv_failure(rt);
    const slv_account *before = slv_busy_outside_plans(rt->ledger, SLV_IN_AGREEMENT);
    const int first = slv_first_failed_rank(rt);
    slv_back_to(rt->ledger, before);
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

void slv_failure_clear(slv_runtime *rt)
{
    slv_agree(rt);
    if (!rt || !rt->started)
        return;
    slv_roster_recover(rt->roster);
    atomic_store(&rt->failure.status, SLV_OK);
    rt->failure.agreed = rt->failure.restartable = false;
    rt->failure.message[0] = '\0';
}
