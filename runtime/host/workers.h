/* Persistent threads that run jobs as they become ready, and steal them when idle.
 *
 * A job is a ticket: a place in one worker's list. That worker takes its ready jobs from the front,
 * which keeps both program order and its cache warm; thieves take them from the back. A list's
 * ready jobs are a bitmap, so nothing is locked or allocated. Worker 0 is the calling thread.
 */
#ifndef SLV_RUNTIME_HOST_WORKERS_H
#define SLV_RUNTIME_HOST_WORKERS_H

#include <selvedge/core.h>

enum {
    SLV_MAX_PLACES = 1 << 20,
    SLV_CACHE_LINE = 64
};

typedef struct slv_workers slv_workers;

typedef struct slv_ticket {
    int home;
    int place;
} slv_ticket;

/* `waited`: the worker found nothing to do since its last job. It is never set for worker 0. */
typedef void slv_job_function(void *context, slv_ticket ticket, int worker, bool waited);

/* NULL is a recorded failure. */
slv_workers *slv_workers_start(slv_runtime *rt);
void slv_workers_stop(slv_workers *workers);

/* Says what the next jobs are. None may be ready or running. Pinned jobs are never stolen. */
void slv_workers_assign(slv_workers *workers, slv_job_function *run, void *context, int places,
                        bool pinned);

/* Makes ready the jobs at places 64 * word + (each set bit) of a list. */
void slv_workers_offer(slv_workers *workers, int home, int word, uint64_t bits);

/* Runs one ready job as worker 0, if it finds any. `turns` is as for slv_workers_pause. */
bool slv_workers_help(slv_workers *workers, unsigned turns);

/* Runs the first `places` jobs, at most 63, of each of the first `homes` lists, and waits for them.
 */
void slv_workers_run_all(slv_workers *workers, slv_job_function *run, void *context, int homes,
                         int places);

/* How many are not asleep, and whether this thread is one. Neither counts worker 0. A worker that
 * has no job falls asleep within milliseconds. */
int slv_workers_awake(const slv_workers *workers);
bool slv_on_worker_thread(void);

/* Tells the processor that this thread is spinning. */
static inline void slv_relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* One turn of a waiting loop. `turns` starts at 0. */
void slv_workers_pause(const slv_workers *workers, unsigned *turns);

#endif
