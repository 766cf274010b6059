#include "scheduler/execute/status.h"

#include "runtime/comm/links.h"
#include "scheduler/execute/program.h"
#include "scheduler/execute/scatter.h"
#include "scheduler/execute/timing.h"

/* The ranks must meet after the same plan, so this time is turned into a number of plans. That
 * starts at one and at most doubles, since later plans may be slower. */
#define SECONDS_BETWEEN_SHARINGS 0.1

enum {
    MOST_UNSHARED_PLANS = 256
};

static void find_failures(slv_program *program)
{
    slv_device_status(program->rt);
    slv_report_mishaps(program);
    slv_links_attend(program->rt);
}

void slv_find_statuses(slv_program *program, double statuses[SLV_STATUSES])
{
    find_failures(program);
    statuses[SLV_STATUS_FAILED] = slv_failure(program->rt) != SLV_OK;
    statuses[SLV_STATUS_STOP] = slv_stop_is_wanted(program);
}

void slv_defer_statuses(slv_program *program, slv_account *account)
{
    find_failures(program);
    program->unshared.plans++;
    program->unshared.account = account;
}

bool slv_statuses_are_due(const slv_program *program)
{
    return program->unshared.plans >= program->unshared.most_plans;
}

bool slv_heed_statuses(slv_program *program, const double statuses[SLV_STATUSES])
{
    program->unshared.plans = 0;
    program->stop_agreed = program->stop_agreed || statuses[SLV_STATUS_STOP] != 0;
    if (statuses[SLV_STATUS_FAILED] != 0)
        slv_links_recover(program->rt);
    return statuses[SLV_STATUS_FAILED] == 0;
}

void slv_meet_in_program(slv_runtime *rt, void *values, int count, MPI_Datatype type,
                         MPI_Op operation)
{
    if (rt->ranks > 1)
        slv_meet_while(rt, values, count, type, operation, rt->links ? rt->device->attend : NULL,
                       rt);
}

bool slv_share_statuses(slv_program *program, double *seconds)
{
    double values[SLV_STATUSES + 1] = {[SLV_STATUSES] = *seconds};
    slv_find_statuses(program, values);
    slv_meet_in_program(program->rt, values, SLV_LENGTH(values), MPI_DOUBLE, MPI_MAX);
    *seconds = values[SLV_STATUSES];
    return slv_heed_statuses(program, values);
}

bool slv_catch_up(slv_program *program)
{
    slv_ledger *ledger = program->rt->ledger;
    const double plans = (double)program->unshared.plans;
    if (plans == 0)
        return true;
    slv_time_between_plans(ledger, program->unshared.account);
    double seconds = slv_seconds() - program->unshared.since;
    const bool fine = slv_share_statuses(program, &seconds);
    if (ledger)
        slv_charge(ledger, 0, program->unshared.account, NULL);
    program->unshared.since = slv_seconds();
    program->unshared.most_plans = (int64_t)fmin(
        fmin(2 * plans, MOST_UNSHARED_PLANS), fmax(1, plans * SECONDS_BETWEEN_SHARINGS / seconds));
    return fine;
}
