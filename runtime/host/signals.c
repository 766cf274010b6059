#include "runtime/host/signals.h"

#include "runtime/base/arena.h"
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

static bool is_handled_by(int number, void (*handler)(int))
{
    struct sigaction now;
    return sigaction(number, NULL, &now) == 0 && now.sa_handler == handler;
}

static void catch_signals(slv_runtime *rt, bool only_fatal)
{
    if (rt->catches_signals)
        return;
    rt->catches_signals = true;
    if (atomic_fetch_add(&catchers, 1) == 0)
        atomic_store(&arrived, false);
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    for (int n = 0; n < SLV_LENGTH(caught); n++) {
        if (only_fatal ? !is_handled_by(caught[n], SIG_DFL) : is_handled_by(caught[n], note_signal))
            continue;
        if (sigaction(caught[n], &action, &earlier[n]) != 0)
            slv_fail(rt, SLV_SYSTEM_FAILED, "cannot catch signal %d: %s", caught[n],
                     strerror(errno));
    }
}

void slv_signals_catch(slv_runtime *rt)
{
    catch_signals(rt, false);
}

void slv_signals_catch_fatal(slv_runtime *rt)
{
    catch_signals(rt, true);
}

void slv_signals_release(slv_runtime *rt)
{
    if (rt->catches_signals && atomic_fetch_sub(&catchers, 1) == 1)
        for (int n = 0; n < SLV_LENGTH(caught); n++)
            if (is_handled_by(caught[n], note_signal))
                sigaction(caught[n], &earlier[n], NULL);
    rt->catches_signals = false;
}

bool slv_signal_arrived(const slv_runtime *rt)
{
    return rt->catches_signals && atomic_load_explicit(&arrived, memory_order_relaxed);
}
