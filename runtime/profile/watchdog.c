#include "runtime/profile/watchdog.h"

#include "runtime/host/ticker.h"
#include "runtime/runtime.h"

#include <string.h>

struct slv_watchdog {
    const slv_ledger *ledger;
    unsigned beats;
    int64_t silent_ticks;
    slv_ticker ticker;
};

static unsigned count_beats(const slv_ledger *ledger)
{
    unsigned beats = 0;
    for (int worker = 0; worker < ledger->gpu_timeline; worker++)
        beats += atomic_load_explicit(&ledger->timelines[worker].beats, memory_order_relaxed);
    return beats;
}

static void report(const slv_ledger *ledger, double seconds)
{
    for (int worker = 0; worker < ledger->gpu_timeline; worker++) {
        const slv_account *account = atomic_load(&ledger->timelines[worker].busy_with);
        const int peer = atomic_load(&ledger->timelines[worker].peer);
        if (!account)
            continue;
        const slv_activity activity = account->activity;
        char whom[48] = "";
        if (peer != SLV_NO_PEER)
            snprintf(whom, sizeof whom, " with rank %d", peer);
        slv_tell(ledger->rt, "stall", "for %g s, rank %d, worker %d %s \"%s\"%s", seconds,
                 ledger->rt->rank, worker,
                 activity == SLV_DOING_LAUNCHES ? "waits for the GPU after"
                 : activity == SLV_DOING_MESSAGES || activity == SLV_DOING_REDUCTIONS ? "waits for"
                                                                                      : "runs",
                 account->name, whom);
    }
}

static void watch(void *context)
{
    slv_watchdog *dog = context;
    const unsigned beats = count_beats(dog->ledger);
    const int64_t silent = dog->silent_ticks = beats == dog->beats ? dog->silent_ticks + 1 : 0;
    dog->beats = beats;
    /* Ever more rarely, so that a long stall does not fill the log. */
    if (silent > 0 && (silent & (silent - 1)) == 0)
        report(dog->ledger, (double)silent * dog->ticker.seconds);
}

slv_watchdog *slv_watchdog_start(slv_ledger *ledger)
{
    slv_watchdog *dog = slv_adopt(ledger->rt, sizeof *dog, NULL);
    if (!dog)
        return NULL;
    *dog = (slv_watchdog){ledger, .beats = count_beats(ledger)};
    const int error = slv_ticker_start(&dog->ticker, ledger->rt->options.stall_seconds, watch, dog);
    if (error)
        slv_fail(ledger->rt, SLV_SYSTEM_FAILED, "--stall-report: cannot start a thread: %s",
                 strerror(error));
    return error ? NULL : dog;
}

void slv_watchdog_stop(slv_watchdog *watchdog)
{
    if (watchdog)
        slv_ticker_stop(&watchdog->ticker);
}
