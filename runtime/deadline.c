#include "runtime/deadline.h"

#include "runtime/runtime.h"

#include <stdlib.h>
#include <time.h>

/* It counts seconds that it was awake for, so a job that is suspended is not taken for stuck. */
static void *watch(void *argument)
{
    slv_deadline *deadline = argument;
    /* Rank 0 speaks first, so that there is one message. */
    for (int left = deadline->rt->rank == 0 ? deadline->seconds : 2 * deadline->seconds; left > 0;
         left--) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec++;
        if (sem_timedwait(&deadline->called_off, &until) == 0)
            return NULL;
    }
    slv_tell(deadline->rt, "error", "%s", deadline->last_words);
    _Exit(EXIT_FAILURE);
}

void slv_deadline_start(slv_deadline *deadline, const slv_runtime *rt, int seconds,
                        const char *last_words)
{
    *deadline = (slv_deadline){.rt = rt, .last_words = last_words, .seconds = seconds};
    deadline->watching = sem_init(&deadline->called_off, 0, 0) == 0 &&
                         pthread_create(&deadline->thread, NULL, watch, deadline) == 0;
}

void slv_deadline_stop(slv_deadline *deadline)
{
    if (!deadline->watching)
        return;
    sem_post(&deadline->called_off);
    pthread_join(deadline->thread, NULL);
    sem_destroy(&deadline->called_off);
}
