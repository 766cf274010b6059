/* Runs the passes of a loop, driven by the host or left to the device. */
#ifndef SLV_SCHEDULER_EXECUTE_LOOP_H
#define SLV_SCHEDULER_EXECUTE_LOOP_H

#include "scheduler/execute/program.h"

/* A clock for this loop with no limits and no time. */
slv_clock slv_plain_clock(const slv_loop *loop);

/* SLV_NO_ENTRY for NULL. */
int slv_entry_or_none(const slv_program *program, const slv_scalar *scalar);

/* Whether the time has come at which the outermost loop is to pause. */
static inline bool slv_is_pause_time(const slv_program *program)
{
    const slv_clock *clock = slv_clock_of(program, program->loop);
    return clock->pause_time != 0 && slv_entries(program)[clock->time_entry] >= clock->pause_time;
}

/* These return false on every rank after a failure on any. */

/* Runs the outermost loop's prologue. It is needed again once anything else has changed the loop's
 * variables. */
bool slv_enter_loop(slv_program *program, const slv_loop *loop);

/* Makes one pass from the host. The clock does not tick, and no arrays trade memory. */
bool slv_run_pass(slv_program *program, const slv_loop *loop);

/* Runs a round: at least one pass unless the clock halts first or that is rejected, and none from
 * pass `pause_at` on. The clock is then halted, if only as paused. */
bool slv_run_round(slv_program *program, slv_loop *loop, int64_t pause_at);

#endif
