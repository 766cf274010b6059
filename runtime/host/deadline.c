#include "runtime/host/deadline.h"

#include "runtime/runtime.h"

#include <stdlib.h>

/* It counts seconds that it was awake for, so a job that is suspended is not taken for stuck. */
static void count_down(void *context)
{
    slv_deadline *deadline = context;
    if (--deadline->seconds_left > 0)
        return;
    slv_tell(deadline->rt, "error", "%s", deadline->last_words);
    _Exit(EXIT_FAILURE);
}

void slv_deadline_start(slv_deadline *deadline, const slv_runtime *rt, int seconds,
                        const char *last_words)
{
    /* Rank 0 speaks first, so that there is one message. */
    *deadline =
        (slv_deadline){rt, last_words, .seconds_left = rt->rank == 0 ? seconds : 2 * seconds};
    (void)slv_ticker_start(&deadline->ticker, 1, count_down, deadline);
}

void slv_deadline_stop(slv_deadline *deadline)
{
    slv_ticker_stop(&deadline->ticker);
}
