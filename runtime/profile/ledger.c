#include "runtime/profile/ledger.h"

#include "runtime/profile/report.h"
#include "runtime/profile/trace.h"
#include "runtime/profile/watchdog.h"
#include "runtime/runtime.h"

#include <string.h>

/* A trace keeps the first events of a run: this many for a rank's workers, and as many for its GPU.
 */
enum {
    MOST_SLICES = 1 << 17,
    CLOCK_READINGS = 8
};

slv_account *slv_account_for(slv_ledger *ledger, slv_activity activity, const char *name)
{
    slv_account **end = &ledger->accounts;
    for (; *end; end = &(*end)->next)
        if ((*end)->activity == activity && strcmp((*end)->name, name) == 0)
            return *end;
    name = slv_adopt_text(ledger->rt, name);
    slv_account *account = slv_adopt_aligned(
        ledger->rt, sizeof *account + (size_t)(ledger->gpu_timeline + 1) * sizeof(slv_amounts));
    if (!name || !account)
        return NULL;
    account->name = name;
    account->activity = activity;
    return *end = account;
}

/* The device's stamp is taken before the host's, so the smallest difference is the truest. */
static void read_device_clock(slv_ledger *ledger)
{
    slv_runtime *rt = ledger->rt;
    uint64_t *stamp = slv_pool_take(rt, SLV_HOST, sizeof *stamp);
    ledger->device_to_host = HUGE_VAL;
    for (int reading = 0; stamp && reading < CLOCK_READINGS; reading++) {
        rt->device->calls->stamp(rt->device, 0, stamp);
        rt->device->calls->wait(rt->device);
        const double now = slv_seconds();
        ledger->device_epoch = reading ? ledger->device_epoch : *stamp;
        ledger->device_to_host =
            fmin(ledger->device_to_host, now - 1e-9 * (double)(*stamp - ledger->device_epoch));
    }
    slv_pool_give_back(rt, stamp);
}

static int capacity_of(const slv_ledger *ledger, int timeline)
{
    return timeline == ledger->gpu_timeline ? MOST_SLICES : MOST_SLICES / ledger->gpu_timeline;
}

static void begin_trace(slv_ledger *ledger)
{
    slv_runtime *rt = ledger->rt;
    for (int timeline = 0; timeline < ledger->gpu_timeline + (rt->device != NULL); timeline++) {
        const size_t bytes = (size_t)capacity_of(ledger, timeline) * sizeof(slv_slice);
        slv_slice *slices = slv_adopt(rt, bytes, NULL);
        /* Touched now, so that page faults do not show up in the trace. */
        ledger->timelines[timeline].slices = slices ? memset(slices, 0, bytes) : NULL;
    }
    slv_check_trace(rt);
}

static slv_ledger *new_ledger(slv_runtime *rt)
{
    const int workers = rt->placement.threads;
    slv_ledger *ledger = slv_adopt(rt, sizeof *ledger, NULL);
    slv_timeline *timelines = slv_adopt_aligned(rt, (size_t)(workers + 1) * sizeof *timelines);
    if (!ledger || !timelines)
        return NULL;
    *ledger = (slv_ledger){.rt = rt, .gpu_timeline = workers, .timelines = timelines};
    ledger->scheduling = slv_account_for(ledger, SLV_DOING_SCHEDULING, "scheduling");
    ledger->launching = slv_account_for(ledger, SLV_DOING_LAUNCHES, "launch");
    ledger->transferring = slv_account_for(ledger, SLV_DOING_TRANSFERS, "transfer");
    ledger->idle = slv_account_for(ledger, SLV_DOING_NOTHING, "idle");
    ledger->errands[SLV_IN_CALLBACK] = slv_account_for(ledger, SLV_DOING_CALLBACKS, "callback");
    ledger->errands[SLV_IN_FILES] = slv_account_for(ledger, SLV_DOING_FILES, "write files");
    ledger->errands[SLV_IN_REGRID] = slv_account_for(ledger, SLV_DOING_REGRIDS, "regrid");
    ledger->errands[SLV_IN_BALANCING] = slv_account_for(ledger, SLV_DOING_BALANCING, "balance");
    ledger->errands[SLV_IN_COMPILING] = slv_account_for(ledger, SLV_DOING_COMPILING, "compile");
    ledger->errands[SLV_IN_AGREEMENT] = slv_account_for(ledger, SLV_DOING_MESSAGES, "other ranks");
    if (rt->options.trace_file)
        begin_trace(ledger);
    if (rt->device)
        read_device_clock(ledger);
    return ledger;
}

static void meet_timed(slv_runtime *rt, int64_t *values, int count)
{
    const slv_account *before = slv_busy_outside_plans(rt->ledger, SLV_IN_AGREEMENT);
    slv_meet_while(rt, values, count, MPI_INT64_T, MPI_MIN, NULL, NULL);
    slv_back_to(rt->ledger, before);
}

void slv_ledger_start(slv_runtime *rt)
{
    const slv_options *options = &rt->options;
    if (slv_agree(rt) || !(options->profile || options->trace_file || options->stall_seconds > 0))
        return;
    slv_ledger *ledger = new_ledger(rt);
    if (slv_agree(rt))
        return;
    rt->ledger = ledger;
    rt->agreement.meet_timed = meet_timed;
    /* Ranks on one machine share a clock; machines are as close as they leave a barrier. */
    SLV_MPI(MPI_Barrier(rt->comm));
    rt->ledger->epoch = slv_seconds();
    SLV_MPI(MPI_Bcast(&rt->ledger->epoch, 1, MPI_DOUBLE, 0, rt->machine));
    if (options->stall_seconds > 0)
        rt->ledger->watchdog = slv_watchdog_start(rt->ledger);
}

void slv_ledger_finish(slv_runtime *rt)
{
    slv_ledger *ledger = rt->ledger;
    if (!ledger)
        return;
    slv_watchdog_stop(ledger->watchdog);
    slv_print_profile(rt);
    /* The timeline of a run that failed is worth having too. */
    if (rt->options.trace_file)
        slv_write_trace(ledger);
}

void slv_ledger_open(slv_ledger *ledger)
{
    if (ledger && ledger->depth++ == 0)
        ledger->opened_at = slv_seconds();
}

void slv_ledger_close(slv_ledger *ledger)
{
    if (!ledger || --ledger->depth > 0)
        return;
    slv_charge(ledger, 0, ledger->scheduling, NULL);
    ledger->wall += ledger->timelines[0].charged_until - ledger->opened_at;
    slv_announce(ledger, 0, ledger->errand, SLV_NO_PEER);
}

static void turn_to(slv_ledger *ledger, const slv_account *errand)
{
    slv_announce(ledger, 0, errand, SLV_NO_PEER);
    if (ledger->depth > 0 || errand == ledger->errand ||
        errand == ledger->errands[SLV_IN_AGREEMENT])
        return;
    const double now = slv_seconds() - ledger->wall;
    if (ledger->errand)
        ledger->errand_seconds[ledger->errand->activity] += now - ledger->errand_began;
    ledger->errand = errand;
    ledger->errand_began = now;
}

const slv_account *slv_busy_outside_plans(slv_ledger *ledger, slv_errand errand)
{
    if (!ledger)
        return NULL;
    const slv_account *before =
        ledger->depth > 0 ? atomic_load(&ledger->timelines[0].busy_with) : ledger->errand;
    if (errand != SLV_IN_COMPILING || before != ledger->errands[SLV_IN_REGRID])
        turn_to(ledger, ledger->errands[errand]);
    return before;
}

void slv_back_to(slv_ledger *ledger, const slv_account *before)
{
    if (!ledger)
        return;
    turn_to(ledger, before);
    slv_beat(ledger, 0);
}

void slv_add_slice(slv_ledger *ledger, int timeline, slv_slice slice)
{
    slv_timeline *it = &ledger->timelines[timeline];
    if (!it->slices)
        return;
    /* A wait is charged turn by turn, and is one slice. */
    slv_slice *last = it->slice_count ? &it->slices[it->slice_count - 1] : NULL;
    if (last && last->account == slice.account && last->end == slice.start &&
        last->track == slice.track && !last->flow.execution && !slice.flow.execution)
        last->end = slice.end;
    else if (it->slice_count < capacity_of(ledger, timeline))
        it->slices[it->slice_count++] = slice;
    else
        it->dropped++;
}

double slv_charge(slv_ledger *ledger, int worker, slv_account *account, const slv_flow *flow)
{
    slv_timeline *timeline = &ledger->timelines[worker];
    const double start = fmax(timeline->charged_until, ledger->opened_at);
    const double end = timeline->charged_until = slv_seconds();
    account->timelines[worker].seconds += end - start;
    if (timeline->slices && account != ledger->scheduling && account != ledger->idle)
        slv_add_slice(ledger, worker,
                      (slv_slice){account, start, end, worker, flow ? *flow : (slv_flow){0}});
    return end - start;
}
