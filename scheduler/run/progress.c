#include "scheduler/run/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BAR_SECONDS 0.2
#define LINE_SECONDS 10.0

enum {
    BAR_WIDTH = 20
};

/* Open MPI gives every rank a pseudo-terminal, even when its own output goes to a log. */
static bool goes_to_terminal(void)
{
    if (!isatty(STDOUT_FILENO) || !getenv("OMPI_COMM_WORLD_SIZE"))
        return isatty(STDOUT_FILENO);
    char link[64];
    char target[64] = "";
    snprintf(link, sizeof link, "/proc/%d/fd/1", (int)getppid());
    return readlink(link, target, sizeof target - 1) > 0 &&
           (strncmp(target, "/dev/pts/", 9) == 0 || strncmp(target, "/dev/tty", 8) == 0);
}

slv_progress slv_progress_begin(int64_t first_step, double start_time)
{
    const bool on_terminal = goes_to_terminal();
    return (slv_progress){.on_terminal = on_terminal,
                          .next_at = on_terminal ? BAR_SECONDS : LINE_SECONDS,
                          .first_step = first_step,
                          .start_time = start_time};
}

/* Until the nearest limit; infinity if there is no telling. */
static double seconds_left(const slv_progress *progress, const slv_clock *clock,
                           const double *entries, double seconds)
{
    double left = HUGE_VAL;
    if (clock->max_passes > 0)
        left = seconds * (double)(clock->max_passes - clock->passes) /
               (double)(clock->passes - progress->first_step);
    if (clock->end_time != 0) {
        const double time = entries[clock->time_entry];
        left = fmin(left, seconds * (clock->end_time - time) / (time - progress->start_time));
    }
    if (clock->until_entry != SLV_NO_ENTRY) {
        const double value = entries[clock->until_entry];
        if (value < progress->last_value && clock->below > 0 && value > 0)
            left = fmin(left, (seconds - progress->last_seconds) * log(value / clock->below) /
                                  log(progress->last_value / value));
    }
    return fmax(left, 0);
}

void slv_progress_show(slv_progress *progress, const slv_clock *clock, const double *entries,
                       const char *until_name, double seconds)
{
    const bool due = seconds >= progress->next_at;
    if (!due && progress->last_seconds > 0)
        return;
    const bool converging = clock->until_entry != SLV_NO_ENTRY;
    if (due) {
        const double left = seconds_left(progress, clock, entries, seconds);
        const double done = seconds / (seconds + left);
        if (progress->on_terminal)
            printf("\r\033[K[%-*.*s] ", BAR_WIDTH, (int)(done * BAR_WIDTH), "####################");
        printf("%2d%%, step %" PRId64, (int)(100 * done), clock->passes);
        if (converging)
            printf(", %s %.3g", until_name, entries[clock->until_entry]);
        else if (clock->dt_entry != SLV_NO_ENTRY)
            printf(", time %.6g", entries[clock->time_entry]);
        if (left < 1e9)
            printf(", %d:%02d:%02d left", (int)left / 3600, (int)left / 60 % 60, (int)left % 60);
        fputs(progress->on_terminal ? "" : "\n", stdout);
        fflush(stdout);
        progress->bar_shown = progress->on_terminal;
        progress->next_at = seconds + (progress->on_terminal ? BAR_SECONDS : LINE_SECONDS);
    }
    progress->last_seconds = seconds;
    progress->last_value = converging ? entries[clock->until_entry] : 0;
}

void slv_progress_end(const slv_progress *progress)
{
    if (progress->bar_shown) {
        fputs("\r\033[K", stdout);
        fflush(stdout);
    }
}
