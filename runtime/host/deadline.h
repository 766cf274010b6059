/* Ends the process if a call into another library never comes back. The launcher ends the rest. */
#ifndef SLV_RUNTIME_HOST_DEADLINE_H
#define SLV_RUNTIME_HOST_DEADLINE_H

#include "runtime/host/ticker.h"

#include <selvedge/core.h>

typedef struct slv_deadline {
    const slv_runtime *rt;
    const char *last_words;
    int seconds_left;
    slv_ticker ticker;
} slv_deadline;

/* If no thread can be had, the call goes unwatched. */
void slv_deadline_start(slv_deadline *deadline, const slv_runtime *rt, int seconds,
                        const char *last_words);
void slv_deadline_stop(slv_deadline *deadline);

#endif
