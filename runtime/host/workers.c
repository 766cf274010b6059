#include "runtime/host/workers.h"

#include "runtime/runtime.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* Waking a sleeper takes longer than many steps do, so a worker spins, then yields, then sleeps. */
enum {
    TURNS_BETWEEN_THEFTS = 64,
    TURNS_SPINNING = 2000,
    TURNS_AWAKE = 6000,
    TURNS_AWAKE_IF_CROWDED = 50
};

typedef struct worker {
    slv_workers *team;
    int index;
    pthread_t thread;
    _Atomic uint64_t *ready; /* pages that no plan reaches are never touched */
} worker;

struct slv_workers {
    const slv_placement *placement;
    int count;
    int started;
    slv_job_function *run;
    void *context;
    atomic_int words;
    atomic_bool pinned;
    atomic_bool stopping;
    atomic_int sleepers;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    worker members[];
};

static _Thread_local bool is_worker;

static bool take(slv_workers *team, int home, bool from_back, slv_ticket *ticket)
{
    const int words = atomic_load(&team->words);
    for (int seen = 0; seen < words; seen++) {
        const int word = from_back ? words - 1 - seen : seen;
        _Atomic uint64_t *ready = &team->members[home].ready[word];
        for (uint64_t bits = atomic_load(ready); bits;) {
            const int bit = from_back ? 63 - __builtin_clzll(bits) : __builtin_ctzll(bits);
            if (atomic_compare_exchange_weak(ready, &bits, bits & ~(UINT64_C(1) << bit))) {
                *ticket = (slv_ticket){home, 64 * word + bit};
                return true;
            }
        }
    }
    return false;
}

/* A worker that has been waiting mostly watches its own list. Otherwise it would snatch others'
 * jobs at the start of each pass, and slow them by holding their lists' cache lines. */
static bool find(slv_workers *team, int me, unsigned turns, slv_ticket *ticket)
{
    const bool steals =
        (turns % TURNS_BETWEEN_THEFTS == 0 || turns > TURNS_SPINNING || team->placement->crowded) &&
        !atomic_load(&team->pinned);
    for (int step = 0, home = me; step < (steals ? team->count : 1); step++) {
        if (take(team, home, step > 0, ticket))
            return true;
        home = home + 1 < team->count ? home + 1 : 0;
    }
    return false;
}

/* The sleeper counts itself before it looks, and an offer is made before sleepers are counted, so
 * one of the two sees the other. */
static bool find_or_sleep(slv_workers *team, int me, slv_ticket *ticket)
{
    pthread_mutex_lock(&team->lock);
    atomic_fetch_add(&team->sleepers, 1);
    const bool found = find(team, me, 0, ticket);
    if (!found && !atomic_load(&team->stopping))
        pthread_cond_wait(&team->wake, &team->lock);
    atomic_fetch_sub(&team->sleepers, 1);
    pthread_mutex_unlock(&team->lock);
    return found;
}

static void wake_all(slv_workers *team)
{
    pthread_mutex_lock(&team->lock);
    pthread_cond_broadcast(&team->wake);
    pthread_mutex_unlock(&team->lock);
}

/* A thief may have looked at `pinned` before the present plan began. Its job then goes back. */
static void run_or_return(slv_workers *team, int me, slv_ticket ticket, bool waited)
{
    if (ticket.home != me && atomic_load(&team->pinned))
        slv_workers_offer(team, ticket.home, ticket.place / 64, UINT64_C(1) << ticket.place % 64);
    else
        team->run(team->context, ticket, me, waited);
}

static void *work(void *argument)
{
    const worker *me = argument;
    slv_workers *team = me->team;
    const unsigned patience = team->placement->crowded ? TURNS_AWAKE_IF_CROWDED : TURNS_AWAKE;
    slv_pin_thread(team->placement, me->index);
    is_worker = true;
    unsigned turns = 0;
    bool waited = true;
    while (!atomic_load_explicit(&team->stopping, memory_order_relaxed)) {
        slv_ticket ticket;
        const bool tired = turns >= patience;
        const bool found =
            tired ? find_or_sleep(team, me->index, &ticket) : find(team, me->index, turns, &ticket);
        if (found)
            run_or_return(team, me->index, ticket, waited);
        waited = !found;
        if (found || tired)
            turns = 0;
        else
            slv_workers_pause(team, &turns);
    }
    return NULL;
}

slv_workers *slv_workers_start(slv_runtime *rt)
{
    const int count = rt->placement.threads;
    slv_workers *team = slv_calloc(rt, 1, sizeof *team + (size_t)count * sizeof *team->members);
    if (!team)
        return NULL;
    team->placement = &rt->placement;
    team->count = count;
    team->started = 1;
    team->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    team->wake = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    for (int index = 0; index < count; index++)
        team->members[index] =
            (worker){.team = team,
                     .index = index,
                     .ready = slv_calloc(rt, SLV_MAX_PLACES / 64, sizeof(uint64_t))};
    while (team->started < count && !slv_failure(rt)) {
        worker *next = &team->members[team->started];
        const int error = pthread_create(&next->thread, NULL, work, next);
        if (error)
            slv_fail(rt, SLV_SYSTEM_FAILED, "cannot start thread %d of %d: %s", team->started + 1,
                     count, strerror(error));
        else
            team->started++;
    }
    if (!slv_failure(rt))
        return team;
    slv_workers_stop(team);
    return NULL;
}

void slv_workers_stop(slv_workers *workers)
{
    if (!workers)
        return;
    atomic_store(&workers->stopping, true);
    wake_all(workers);
    for (int index = 1; index < workers->started; index++)
        pthread_join(workers->members[index].thread, NULL);
    for (int index = 0; index < workers->count; index++)
        free(workers->members[index].ready);
    free(workers);
}

void slv_workers_assign(slv_workers *workers, slv_job_function *run, void *context, int places,
                        bool pinned)
{
    /* Spinning workers hold this cache line, so it is written only when something changes. */
    const int words = (places + 63) / 64;
    if (workers->run == run && workers->context == context &&
        atomic_load(&workers->words) == words && atomic_load(&workers->pinned) == pinned)
        return;
    workers->run = run;
    workers->context = context;
    atomic_store(&workers->pinned, pinned);
    atomic_store(&workers->words, words);
}

void slv_workers_offer(slv_workers *workers, int home, int word, uint64_t bits)
{
    atomic_fetch_or(&workers->members[home].ready[word], bits);
    if (atomic_load(&workers->sleepers) > 0)
        wake_all(workers);
}

bool slv_workers_help(slv_workers *workers, unsigned turns)
{
    slv_ticket ticket;
    if (!find(workers, 0, turns, &ticket))
        return false;
    workers->run(workers->context, ticket, 0, false);
    return true;
}

typedef struct counted_jobs {
    slv_job_function *run;
    void *context;
    atomic_int left;
} counted_jobs;

static void run_and_count(void *context, slv_ticket ticket, int me, bool waited)
{
    counted_jobs *jobs = context;
    jobs->run(jobs->context, ticket, me, waited);
    atomic_fetch_sub(&jobs->left, 1);
}

void slv_workers_run_all(slv_workers *workers, slv_job_function *run, void *context, int homes,
                         int places)
{
    counted_jobs jobs = {run, context, homes * places};
    slv_workers_assign(workers, run_and_count, &jobs, places, false);
    for (int home = homes - 1; home >= 0; home--)
        slv_workers_offer(workers, home, 0, (UINT64_C(1) << places) - 1);
    for (unsigned turns = 0; atomic_load(&jobs.left) > 0;)
        if (!slv_workers_help(workers, turns))
            slv_workers_pause(workers, &turns);
}

int slv_workers_awake(const slv_workers *workers)
{
    return workers->count - 1 - atomic_load(&workers->sleepers);
}

bool slv_on_worker_thread(void)
{
    return is_worker;
}

void slv_workers_pause(const slv_workers *workers, unsigned *turns)
{
    if (++*turns > TURNS_SPINNING || workers->placement->crowded)
        sched_yield();
    else
        slv_relax();
}
