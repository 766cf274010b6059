#include "runtime/host/ticker.h"

#include <math.h>
#include <time.h>

/* False when it is time to stop. */
static bool wait_for_tick(slv_ticker *ticker)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    const double later = 1e-9 * (double)until.tv_nsec + ticker->seconds;
    until.tv_sec += (time_t)later;
    until.tv_nsec = (long)(1e9 * (later - floor(later)));

    pthread_mutex_lock(&ticker->lock);
    while (ticker->running && pthread_cond_timedwait(&ticker->wake, &ticker->lock, &until) == 0)
        continue;
    const bool running = ticker->running;
    pthread_mutex_unlock(&ticker->lock);
    return running;
}

static void *keep_ticking(void *argument)
{
    slv_ticker *ticker = argument;
    while (wait_for_tick(ticker))
        ticker->tick(ticker->context);
    return NULL;
}

int slv_ticker_start(slv_ticker *ticker, double seconds, void (*tick)(void *context), void *context)
{
    *ticker = (slv_ticker){seconds,
                           tick,
                           context,
                           .running = true,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .wake = PTHREAD_COND_INITIALIZER};
    const int error = pthread_create(&ticker->thread, NULL, keep_ticking, ticker);
    if (error)
        ticker->running = false;
    return error;
}

void slv_ticker_stop(slv_ticker *ticker)
{
    if (!ticker->running)
        return;
    pthread_mutex_lock(&ticker->lock);
    ticker->running = false;
    pthread_cond_signal(&ticker->wake);
    pthread_mutex_unlock(&ticker->lock);
    pthread_join(ticker->thread, NULL);
}
