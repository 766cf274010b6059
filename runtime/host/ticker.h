/* A thread that calls a function at intervals, whatever the others are stuck in. */
#ifndef SLV_RUNTIME_HOST_TICKER_H
#define SLV_RUNTIME_HOST_TICKER_H

#include <pthread.h>
#include <stdbool.h>

typedef struct slv_ticker {
    double seconds; /* after each tick, so a job that was suspended does not catch up */
    void (*tick)(void *context);
    void *context;

    bool running;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
} slv_ticker;

/* Returns 0, or the errno that kept the thread from starting. */
int slv_ticker_start(slv_ticker *ticker, double seconds, void (*tick)(void *context),
                     void *context);

/* It takes one that is zeroed, or that could not start. */
void slv_ticker_stop(slv_ticker *ticker);

#endif
