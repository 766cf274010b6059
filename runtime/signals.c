#include "runtime/signals.h"

#include "runtime/arena.h"
#include "runtime/runtime.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

static const int caught[] = {SIGUSR1, SIGTERM};
static struct sigaction earlier[SLV_LENGTH(caught)];
static atomic_int catchers;
static atomic_bool arrived;

static void note_signal(int number)
{
    (void)number;
    atomic_store(&arrived, true);
}

void slv_signals_catch(slv_runtime *rt)
{
    if (rt->catches_signals)
        return;
    rt->catches_signals = true;
    if (atomic_fetch_add(&catchers, 1) > 0)
        return;
    atomic_store(&arrived, false);
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    for (int n = 0; n < SLV_LENGTH(caught); n++)
        if (sigaction(caught[n], &action, &earlier[n]) != 0)
            slv_fail(rt, SLV_SYSTEM_FAILED, "cannot catch signal %d: %s", caught[n],
                     strerror(errno));
}

void slv_signals_release(slv_runtime *rt)
{
    if (rt->catches_signals && atomic_fetch_sub(&catchers, 1) == 1)
        for (int n = 0; n < SLV_LENGTH(caught); n++)
            sigaction(caught[n], &earlier[n], NULL);
    rt->catches_signals = false;
}

bool slv_signal_arrived(const slv_runtime *rt)
{
    return rt->catches_signals && atomic_load_explicit(&arrived, memory_order_relaxed);
}
