/* What happens between two passes of a loop: the tests that end it, and the next time step.
 *
 * The GPU runs the same code as the host, so that it can go through many passes on its own. For
 * that, a clock and all it refers to lie in one table of doubles, and are addressed by entry.
 */
#ifndef SLV_RUNTIME_DEVICE_CLOCK_H
#define SLV_RUNTIME_DEVICE_CLOCK_H

#include <float.h>
#include <math.h>
#include <selvedge/core.h>

#define SLV_NO_ENTRY (-1)

/* Of a step. A last step shorter than this would blow up whatever is divided by it. */
#define SLV_SHORTEST_LANDING 1e-3

typedef enum slv_halt {
    SLV_RUNNING,
    SLV_HALT_PAUSED,       /* at `pause_at`, for the host */
    SLV_HALT_REJECTED,     /* the last pass does not count */
    SLV_HALT_INNER_PAUSED, /* within a pass, since an inner loop needs the host */
    SLV_HALT_CONVERGED,
    SLV_HALT_END_TIME,
    SLV_HALT_MAX_PASSES,
    SLV_HALT_NAN,
    SLV_HALT_BAD_DT,
    SLV_HALT_ALARM,
    SLV_HALT_INNER_FAILED
} slv_halt;

/* A row for each step: a range of entries, the time and the time step. */
typedef struct slv_step_log {
    double *rows; /* pinned; NULL keeps no log */
    int64_t row_count;
    int first_entry;
    int entry_count;
} slv_step_log;

typedef struct slv_clock {
    int halted; /* an slv_halt */

    /* The loop's reductions. Each takes two entries: its value, and that from before the pass. */
    int first_reduction;
    int reduction_count;
    int alarm_count; /* the first so many must not end above 0 */

    /* If a pass can be rejected, the first `saved_count` entries are saved before it. */
    int rejection_entry;
    int saved_count;
    int first_saved;
    double retry_dt; /* the most for the next step, after a rejected one; otherwise 0 */

    int until_entry;
    double below;
    int64_t passes;
    int64_t max_passes; /* 0 is no limit */
    int64_t pause_at;

    /* Of an inner loop. Its history lies in the entries after the clock. */
    int initial_entry;
    int counter_entry;
    int history_room;
    int history_count;
    int64_t earlier_passes; /* before it was last entered */
    int64_t most_passes;    /* that it made at any of those times */

    /* Of a resident loop with sections: how far its pass has got, and which inner loop paused. */
    int64_t position;
    int paused_entry;

    /* Only a loop of time steps has a dt_entry. The rest is an slv_dt_rule. */
    int time_entry;
    int dt_entry;
    int cut_entry; /* what landing took off the step */
    int from_entry;
    int land_on_end;
    int strict_end;
    double end_time;
    double pause_time; /* it pauses after the pass that reaches this; 0 is never */
    double value, factor, max_growth, min, max, early_max, early_until;

    slv_step_log log;
} slv_clock;

enum {
    SLV_CLOCK_ENTRIES = sizeof(slv_clock) / sizeof(double)
};

SLV_FUNCTION double *slv_history_of(slv_clock *clock)
{
    return (double *)(clock + 1);
}

SLV_FUNCTION double slv_cut_to(double value, double limit)
{
    return limit > 0 && value > limit ? limit : value;
}

/* How far rounding may have left the sum of the steps short of end_time. */
SLV_FUNCTION double slv_clock_slack(const slv_clock *clock, double dt)
{
    const double steps = (double)clock->passes + 1000;
    const double span = fabs(clock->end_time) + (double)clock->passes * dt;
    return clock->strict_end ? 0 : fmin(steps * DBL_EPSILON * span, dt / 4);
}

SLV_FUNCTION double slv_clock_land(const slv_clock *clock, double time, double dt)
{
    const double left = clock->end_time - (time + dt);
    if (left < 0)
        return clock->end_time - time;
    const bool leaves_sliver =
        !clock->strict_end && left < SLV_SHORTEST_LANDING * dt && left > slv_clock_slack(clock, dt);
    return leaves_sliver ? (clock->end_time - time) / 2 : dt;
}

/* By the rule, before it is cut to land. */
SLV_FUNCTION double slv_clock_next_dt(const slv_clock *clock, const double *entries)
{
    const double time = entries[clock->time_entry];
    double dt = clock->from_entry == SLV_NO_ENTRY ? clock->value : entries[clock->from_entry];
    dt *= clock->factor;
    if (clock->max_growth > 0)
        dt = slv_cut_to(dt, (1 + clock->max_growth) *
                                (entries[clock->dt_entry] + entries[clock->cut_entry]));
    if (clock->min > 0 && dt < clock->min)
        dt = clock->min;
    dt = slv_cut_to(slv_cut_to(dt, clock->max), clock->retry_dt);
    return time <= clock->early_until ? slv_cut_to(dt, clock->early_max) : dt;
}

SLV_FUNCTION void slv_clock_choose_dt(const slv_clock *clock, double *entries)
{
    const double time = entries[clock->time_entry];
    const double dt = slv_clock_next_dt(clock, entries);
    const double taken =
        clock->land_on_end && clock->end_time != 0 ? slv_clock_land(clock, time, dt) : dt;
    entries[clock->dt_entry] = taken;
    entries[clock->cut_entry] = taken < dt ? dt - taken : 0;
}

/* Halts the clock, or gets the entries ready for a pass. */
SLV_FUNCTION void slv_clock_begin_pass(slv_clock *clock, double *entries)
{
    const bool timed = clock->dt_entry != SLV_NO_ENTRY;
    if (timed && clock->end_time != 0 && entries[clock->time_entry] >= clock->end_time)
        clock->halted = SLV_HALT_END_TIME;
    else if (clock->max_passes > 0 && clock->passes >= clock->max_passes)
        clock->halted = SLV_HALT_MAX_PASSES;
    else if (clock->passes >= clock->pause_at)
        clock->halted = SLV_HALT_PAUSED;
    if (clock->halted)
        return;
    if (timed) {
        const double time = entries[clock->time_entry];
        slv_clock_choose_dt(clock, entries);
        const double dt = entries[clock->dt_entry];
        if (!(time + dt > time && dt < HUGE_VAL))
            clock->halted = SLV_HALT_BAD_DT;
    }
    for (int n = 0; n < clock->reduction_count; n++)
        entries[clock->first_reduction + 2 * n + 1] = entries[clock->first_reduction + 2 * n];
    for (int n = 0; n < clock->saved_count; n++)
        entries[clock->first_saved + n] = entries[n];
}

SLV_FUNCTION void slv_clock_count_pass(slv_clock *clock, double *entries)
{
    clock->passes++;
    if (clock->dt_entry == SLV_NO_ENTRY)
        return;
    double *time = &entries[clock->time_entry];
    const double dt = entries[clock->dt_entry];
    const double left = clock->end_time - (*time + dt);
    const bool lands = (clock->land_on_end && dt == clock->end_time - *time) ||
                       (left > 0 && left < dt && left <= slv_clock_slack(clock, dt));
    *time = lands && clock->end_time != 0 ? clock->end_time : *time + dt;
}

SLV_FUNCTION int slv_log_width(const slv_clock *clock)
{
    return clock->log.entry_count + (clock->dt_entry == SLV_NO_ENTRY ? 0 : 2);
}

SLV_FUNCTION int slv_logged_entry(const slv_clock *clock, int column)
{
    const int past = column - clock->log.entry_count;
    return past < 0 ? clock->log.first_entry + column : past ? clock->dt_entry : clock->time_entry;
}

SLV_FUNCTION void slv_clock_log_pass(slv_clock *clock, const double *entries)
{
    double *row = clock->log.rows + clock->log.row_count++ * slv_log_width(clock);
    for (int n = 0; n < slv_log_width(clock); n++)
        row[n] = entries[slv_logged_entry(clock, n)];
}

/* The entry of an alarm that is above 0, or SLV_NO_ENTRY. */
SLV_FUNCTION int slv_raised_alarm(const slv_clock *clock, const double *entries)
{
    for (int n = 0; n < clock->alarm_count; n++)
        if (entries[clock->first_reduction + 2 * n] > 0)
            return clock->first_reduction + 2 * n;
    return SLV_NO_ENTRY;
}

SLV_FUNCTION void slv_clock_test_until(slv_clock *clock, const double *entries)
{
    const double value = entries[clock->until_entry];
    if (clock->history_count < clock->history_room)
        slv_history_of(clock)[clock->history_count++] = value;
    if (!(value > clock->below))
        clock->halted = isnan(value) ? SLV_HALT_NAN : SLV_HALT_CONVERGED;
}

/* Counts a pass whose reductions are in their entries, and begins the next. */
SLV_FUNCTION void slv_clock_tick(slv_clock *clock, double *entries)
{
    if (clock->rejection_entry != SLV_NO_ENTRY && !(entries[clock->rejection_entry] <= 0)) {
        clock->halted = SLV_HALT_REJECTED;
        return;
    }
    clock->retry_dt = 0;
    slv_clock_count_pass(clock, entries);
    if (clock->log.rows)
        slv_clock_log_pass(clock, entries);
    if (clock->counter_entry != SLV_NO_ENTRY)
        entries[clock->counter_entry] = (double)clock->passes;
    if (clock->until_entry != SLV_NO_ENTRY)
        slv_clock_test_until(clock, entries);
    for (int n = 0; n < clock->reduction_count; n++)
        if (isnan(entries[clock->first_reduction + 2 * n]))
            clock->halted = SLV_HALT_NAN;
    if (slv_raised_alarm(clock, entries) != SLV_NO_ENTRY)
        clock->halted = SLV_HALT_ALARM;
    if (clock->pause_time != 0 && entries[clock->time_entry] >= clock->pause_time)
        clock->pause_at = clock->passes;
    if (!clock->halted)
        slv_clock_begin_pass(clock, entries);
}

/* The same for passes that were known not to halt the clock before the last. */
SLV_FUNCTION void slv_clock_tick_times(slv_clock *clock, double *entries, int passes)
{
    if (clock->dt_entry == SLV_NO_ENTRY && passes > 1)
        clock->passes += passes - 1;
    for (int pass = 1; pass < passes && clock->dt_entry != SLV_NO_ENTRY; pass++) {
        slv_clock_count_pass(clock, entries);
        slv_clock_choose_dt(clock, entries);
    }
    slv_clock_tick(clock, entries);
}

/* Starts an inner loop afresh. It halts at once if `initial` is small enough. */
SLV_FUNCTION void slv_clock_enter(slv_clock *clock, double *entries)
{
    clock->halted = SLV_RUNNING;
    clock->earlier_passes += clock->passes;
    clock->most_passes = clock->passes > clock->most_passes ? clock->passes : clock->most_passes;
    clock->passes = 0;
    clock->history_count = 0;
    if (clock->counter_entry != SLV_NO_ENTRY)
        entries[clock->counter_entry] = 0;
    if (clock->initial_entry != SLV_NO_ENTRY) {
        entries[clock->until_entry] = entries[clock->initial_entry];
        slv_clock_test_until(clock, entries);
    }
}

/* The same, and begins its first pass. */
SLV_FUNCTION void slv_clock_start(slv_clock *clock, double *entries, int64_t pause_at)
{
    slv_clock_enter(clock, entries);
    clock->pause_at = pause_at;
    if (!clock->halted)
        slv_clock_begin_pass(clock, entries);
}

SLV_FUNCTION bool slv_clock_ran_out(const slv_clock *clock)
{
    return clock->halted == SLV_HALT_MAX_PASSES && clock->until_entry != SLV_NO_ENTRY;
}

/* Of an inner loop. */
SLV_FUNCTION bool slv_clock_has_failed(const slv_clock *clock)
{
    return clock->halted >= SLV_HALT_NAN || slv_clock_ran_out(clock);
}

SLV_FUNCTION bool slv_pass_is_unfinished(const slv_clock *clock)
{
    return clock->halted == SLV_HALT_REJECTED || clock->halted == SLV_HALT_INNER_PAUSED ||
           clock->halted == SLV_HALT_INNER_FAILED;
}

/* A loop that the device repeats within a pass of another. */
typedef struct slv_clocks {
    double *entries;
    int inner_entry;
    int outer_entry;
    bool one_pass; /* it leaves the other passes to a loop that resumes */
    bool resumes;
} slv_clocks;

/* Whether the inner loop makes another pass, or its first. Its failure halts the outer one. */
SLV_FUNCTION bool slv_clocks_go_on(slv_clocks clocks, bool entering)
{
    slv_clock *inner = (slv_clock *)&clocks.entries[clocks.inner_entry];
    slv_clock *outer = (slv_clock *)&clocks.entries[clocks.outer_entry];
    if (entering && outer->halted)
        return false;
    if (entering && !clocks.resumes)
        slv_clock_start(inner, clocks.entries, INT64_MAX);
    if (!inner->halted)
        return entering || !clocks.one_pass;
    if (slv_clock_has_failed(inner))
        outer->halted = SLV_HALT_INNER_FAILED;
    return false;
}

#endif
