/* What happens between two passes of a loop: the tests that end it, and the next time step.
 *
 * The GPU runs the same code as the host, so that it can go through many passes on its own. For
 * that, a clock and all it refers to lie in one table of doubles, and are addressed by cell.
 */
#ifndef SLV_RUNTIME_CLOCK_H
#define SLV_RUNTIME_CLOCK_H

#include <math.h>
#include <selvedge/core.h>

#define SLV_NO_CELL (-1)

typedef enum slv_halt {
    SLV_RUNNING,
    SLV_HALT_PAUSED,   /* at `pause_at`, for the host */
    SLV_HALT_REJECTED, /* the last pass does not count */
    SLV_HALT_CONVERGED,
    SLV_HALT_END_TIME,
    SLV_HALT_MAX_PASSES,
    SLV_HALT_NAN,
    SLV_HALT_BAD_DT
} slv_halt;

typedef struct slv_clock {
    int halted; /* an slv_halt */

    /* The loop's reductions. Each takes two cells: its value, and that from before the pass. */
    int first_reduction;
    int reduction_count;

    int rejection_cell;
    double retry_dt; /* the most for the next step, after a rejected one; otherwise 0 */

    int until_cell;
    double below;
    int64_t passes;
    int64_t max_passes; /* 0 is no limit */
    int64_t pause_at;

    /* Only a loop of time steps has a dt_cell. The rest is an slv_dt_rule. */
    int time_cell;
    int dt_cell;
    int from_cell;
    int land_on_end;
    double end_time;
    double pause_time; /* it pauses after the pass that reaches this; 0 is never */
    double value, factor, max_growth, min, max, early_max, early_until;
} slv_clock;

SLV_FUNCTION double slv_cut_to(double value, double limit)
{
    return limit > 0 && value > limit ? limit : value;
}

SLV_FUNCTION double slv_clock_next_dt(const slv_clock *clock, const double *cells)
{
    const double time = cells[clock->time_cell];
    double dt = clock->from_cell == SLV_NO_CELL ? clock->value : cells[clock->from_cell];
    dt *= clock->factor;
    if (clock->max_growth > 0)
        dt = slv_cut_to(dt, (1 + clock->max_growth) * cells[clock->dt_cell]);
    if (clock->min > 0 && dt < clock->min)
        dt = clock->min;
    dt = slv_cut_to(slv_cut_to(dt, clock->max), clock->retry_dt);
    if (time <= clock->early_until)
        dt = slv_cut_to(dt, clock->early_max);
    if (clock->land_on_end && clock->end_time != 0 && time + dt > clock->end_time)
        dt = clock->end_time - time;
    return dt;
}

/* Halts the clock, or gets the cells ready for a pass. */
SLV_FUNCTION void slv_clock_begin_pass(slv_clock *clock, double *cells)
{
    const bool timed = clock->dt_cell != SLV_NO_CELL;
    if (timed && clock->end_time != 0 && cells[clock->time_cell] >= clock->end_time)
        clock->halted = SLV_HALT_END_TIME;
    else if (clock->max_passes > 0 && clock->passes >= clock->max_passes)
        clock->halted = SLV_HALT_MAX_PASSES;
    else if (clock->passes >= clock->pause_at)
        clock->halted = SLV_HALT_PAUSED;
    if (clock->halted)
        return;
    if (timed) {
        const double time = cells[clock->time_cell];
        const double dt = cells[clock->dt_cell] = slv_clock_next_dt(clock, cells);
        if (!(time + dt > time && dt < HUGE_VAL))
            clock->halted = SLV_HALT_BAD_DT;
    }
    for (int n = 0; n < clock->reduction_count; n++)
        cells[clock->first_reduction + 2 * n + 1] = cells[clock->first_reduction + 2 * n];
}

SLV_FUNCTION void slv_clock_count_pass(slv_clock *clock, double *cells)
{
    clock->passes++;
    if (clock->dt_cell != SLV_NO_CELL) {
        /* time + (end - time) can round to just short of the end. */
        double *time = &cells[clock->time_cell];
        const double dt = cells[clock->dt_cell];
        *time = clock->land_on_end && dt == clock->end_time - *time ? clock->end_time : *time + dt;
    }
}

/* Counts a pass whose reductions are in their cells, and begins the next. */
SLV_FUNCTION void slv_clock_tick(slv_clock *clock, double *cells)
{
    if (clock->rejection_cell != SLV_NO_CELL && !(cells[clock->rejection_cell] <= 0)) {
        clock->halted = SLV_HALT_REJECTED;
        return;
    }
    clock->retry_dt = 0;
    slv_clock_count_pass(clock, cells);
    if (clock->until_cell != SLV_NO_CELL && cells[clock->until_cell] <= clock->below)
        clock->halted = SLV_HALT_CONVERGED;
    for (int n = 0; n < clock->reduction_count; n++)
        if (isnan(cells[clock->first_reduction + 2 * n]))
            clock->halted = SLV_HALT_NAN;
    if (clock->pause_time != 0 && cells[clock->time_cell] >= clock->pause_time)
        clock->pause_at = clock->passes;
    if (!clock->halted)
        slv_clock_begin_pass(clock, cells);
}

/* The same for passes that were known not to halt the clock before the last. */
SLV_FUNCTION void slv_clock_tick_times(slv_clock *clock, double *cells, int passes)
{
    if (clock->dt_cell == SLV_NO_CELL && passes > 1)
        clock->passes += passes - 1;
    for (int pass = 1; pass < passes && clock->dt_cell != SLV_NO_CELL; pass++) {
        slv_clock_count_pass(clock, cells);
        cells[clock->dt_cell] = slv_clock_next_dt(clock, cells);
    }
    slv_clock_tick(clock, cells);
}

#endif
