#include "runtime/profile/watchdog.h"

#include "runtime/runtime.h"

#include <pthread.h>
#include <string.h>
#include <time.h>

struct slv_watchdog {
    slv_ledger *ledger;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool stopping;
};

static unsigned count_beats(const slv_ledger *ledger)
{
    unsigned beats = 0;
    for (int worker = 0; worker < ledger->gpu_lane; worker++)
        beats += atomic_load_explicit(&ledger->lanes[worker].beats, memory_order_relaxed);
    return beats;
}

static void report(const slv_ledger *ledger, double seconds)
{
    for (int worker = 0; worker < ledger->gpu_lane; worker++) {
        const slv_account *account = atomic_load(&ledger->lanes[worker].busy_with);
        const int peer = atomic_load(&ledger->lanes[worker].peer);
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

/* False when it is time to stop. */
static bool sleep_for(slv_watchdog *dog, double seconds)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    const double fraction = 1e-9 * (double)until.tv_nsec + seconds;
    until.tv_sec += (time_t)fraction;
    until.tv_nsec = (long)(1e9 * (fraction - floor(fraction)));
    pthread_mutex_lock(&dog->lock);
    while (!dog->stopping && pthread_cond_timedwait(&dog->wake, &dog->lock, &until) == 0)
        continue;
    const bool goes_on = !dog->stopping;
    pthread_mutex_unlock(&dog->lock);
    return goes_on;
}

static void *watch(void *argument)
{
    slv_watchdog *dog = argument;
    const double period = dog->ledger->rt->options.stall_seconds;
    unsigned beats = count_beats(dog->ledger);
    for (int64_t silent = 0; sleep_for(dog, period);) {
        const unsigned now = count_beats(dog->ledger);
        silent = now == beats ? silent + 1 : 0;
        beats = now;
        /* Ever more rarely, so that a long stall does not fill the log. */
        if (silent > 0 && (silent & (silent - 1)) == 0)
            report(dog->ledger, (double)silent * period);
    }
    return NULL;
}

slv_watchdog *slv_watchdog_start(slv_ledger *ledger)
{
    slv_watchdog *dog = slv_adopt(ledger->rt, sizeof *dog, NULL);
    if (!dog)
        return NULL;
    *dog = (slv_watchdog){
        .ledger = ledger, .lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};
    const int error = pthread_create(&dog->thread, NULL, watch, dog);
    if (error)
        slv_fail(ledger->rt, SLV_SYSTEM_FAILED, "--stall-report: cannot start a thread: %s",
                 strerror(error));
    return error ? NULL : dog;
}

void slv_watchdog_stop(slv_watchdog *watchdog)
{
    if (!watchdog)
        return;
    pthread_mutex_lock(&watchdog->lock);
    watchdog->stopping = true;
    pthread_cond_signal(&watchdog->wake);
    pthread_mutex_unlock(&watchdog->lock);
    pthread_join(watchdog->thread, NULL);
}
