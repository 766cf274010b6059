#include "scheduler/run/step_log.h"

#include "datawarehouse/variable.h"
#include "runtime/runtime.h"
#include "scheduler/execute/loop.h"

enum {
    LOG_ENTRIES = 1 << 16
};

static slv_step_log log_for(const slv_program *program)
{
    int first = INT_MAX;
    int end = 0;
    for (const slv_scalar *scalar = program->rt->scalars; scalar; scalar = scalar->next) {
        if (!scalar->listed)
            continue;
        first = slv_min(first, program->entry_of[scalar->id]);
        end = slv_max(end, program->entry_of[scalar->id] + 1);
    }
    first = slv_min(first, end);
    return (slv_step_log){.first_entry = first, .entry_count = end - first};
}

static void put_in_entries(const slv_clock *clock, int64_t row, double *entries)
{
    const int width = slv_log_width(clock);
    for (int n = 0; n < width; n++)
        entries[slv_logged_entry(clock, n)] = clock->log.rows[row * width + n];
}

/* The observer reads the entries, so they take each row in turn, and then their own values again.
 */
static void replay(slv_program *program, slv_clock *clock, int64_t steps_before)
{
    double *entries = slv_entries(program);
    const int64_t count = clock->log.row_count;
    slv_clock_log_pass(clock, entries);
    /* After a rejection the entries no longer hold the last good step, so that is told here too. */
    for (int64_t row = 0; row < count - (clock->retry_dt == 0); row++) {
        put_in_entries(clock, row, entries);
        program->observer.note(program->observer.context, program, steps_before + row + 1);
    }
    put_in_entries(clock, count, entries);
}

bool slv_run_logged_round(slv_program *program, int64_t pause_at)
{
    slv_clock *clock = slv_clock_of(program, program->loop);
    const int64_t before = clock->passes;
    if (!program->loop->resident || pause_at <= before + 1)
        return slv_run_round(program, program->loop, pause_at);
    clock->log = log_for(program);
    double *rows = slv_pool_take(program->rt, SLV_HOST, LOG_ENTRIES * sizeof *rows);
    if (program->rt->links ? slv_agree(program->rt) : !rows) {
        slv_pool_give_back(program->rt, rows);
        return false;
    }
    clock->log.rows = rows;
    const int64_t full_at = before + LOG_ENTRIES / slv_max(slv_log_width(clock), 1) - 1;
    const bool fine =
        slv_run_round(program, program->loop, full_at < pause_at ? full_at : pause_at);
    replay(program, clock, before);
    clock->log = (slv_step_log){0};
    slv_pool_give_back(program->rt, rows);
    return fine;
}
