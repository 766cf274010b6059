#include "scheduler/execute/batch.h"

#include "runtime/runtime.h"
#include "scheduler/execute/executor.h"
#include "scheduler/execute/offload.h"
#include "scheduler/execute/sections.h"
#include "scheduler/execute/status.h"
#include "scheduler/execute/temporal_block.h"
#include "scheduler/execute/timing.h"

/* The host looks in on a resident loop this often, to show progress and to mind the wall time. */
#define ROUND_SECONDS 0.05
#define ROUND_END_SECONDS 30e-6

enum {
    FIRST_ROUND = 4
};

static bool depends_on_results(const slv_clock *clock)
{
    return clock->until_entry != SLV_NO_ENTRY || clock->rejection_entry != SLV_NO_ENTRY ||
           (clock->from_entry != SLV_NO_ENTRY && (clock->end_time != 0 || clock->pause_time != 0));
}

/* Runs a copy of the clock ahead, with only the time and the time step for entries. With
 * `same_dt`, it stops before a pass that has another time step. */
static int64_t passes_ahead(slv_clock clock, const double *entries, int64_t most, bool same_dt)
{
    if (clock.dt_entry == SLV_NO_ENTRY || clock.from_entry != SLV_NO_ENTRY)
        return most;
    const double dt = entries[clock.dt_entry];
    double own_entries[] = {entries[clock.time_entry], dt, entries[clock.cut_entry]};
    const int64_t first = clock.passes;
    clock.time_entry = 0;
    clock.dt_entry = 1;
    clock.cut_entry = 2;
    clock.reduction_count = clock.alarm_count = 0;
    clock.log.rows = NULL;
    clock.pause_at = first + most;
    while (!clock.halted && !(same_dt && own_entries[clock.dt_entry] != dt))
        slv_clock_tick(&clock, own_entries);
    return clock.passes - first;
}

/* Where results decide, passes are queued on a guess. A halted one costs nearly as much as a real
 * one, and a round's end costs ROUND_END_SECONDS; this length makes the two losses equal. */
static double guess_passes(const slv_loop *loop, const slv_clock *clock)
{
    if (!loop->haltable)
        return 1;
    const double so_far = (double)clock->passes;
    const double balanced =
        loop->pass_seconds > 0 ? sqrt(2 * so_far * ROUND_END_SECONDS / loop->pass_seconds) : 1;
    return fmax(balanced, clock->passes == 0 ? (double)loop->likely_passes / 2 : 0);
}

/* Ranks differ in their nodes, but must cut a batch into the same recordings. */
static void agree_on_stretches(slv_runtime *rt, slv_loop *loop)
{
    slv_segment *segment = slv_only_segment(loop);
    if (segment->is_agreed)
        return;
    int least[] = {segment->most_iterations, segment->logged_iterations, segment->last_folds,
                   !loop->reads_dt};
    slv_meet_in_program(rt, least, SLV_LENGTH(least), MPI_INT, MPI_MIN);
    segment->most_iterations = least[0];
    segment->logged_iterations = least[1];
    segment->last_folds = least[2];
    loop->reads_dt = !least[3];
    segment->is_agreed = true;
}

/* Of a loop without sections: what its recordings and their times allow. */
static double fit_to_segment(const slv_runtime *rt, const slv_loop *loop, double passes)
{
    const slv_segment *segment = slv_only_segment(loop);
    /* Where temporal blocks begin decides the last bits of sums, so no timing may move that. */
    if (loop->temporal_block)
        passes = loop->temporal_block->most_passes;
    if (slv_times_device(rt))
        passes = fmin(passes, segment->logged_iterations);
    return passes > segment->most_iterations ? passes - fmod(passes, segment->most_iterations)
                                             : passes;
}

/* The clock has begun the batch's first pass. */
static slv_batch plan_batch(const slv_program *program, const slv_loop *loop)
{
    const slv_clock *clock = slv_clock_of(program, loop);
    const bool guessed = depends_on_results(clock);
    const double first_round = loop->has_sections ? 1 : FIRST_ROUND;
    double passes = loop->pass_seconds > 0 ? ROUND_SECONDS / loop->pass_seconds : first_round;
    if (guessed)
        passes = fmin(passes, guess_passes(loop, clock));
    if (loop->has_sections)
        passes = slv_times_device(program->rt) ? 1 : fmin(passes, slv_passes_to_risk(loop));
    else
        passes = fit_to_segment(program->rt, loop, passes);
    passes = fmin(passes, (double)(clock->pause_at - clock->passes));
    if (clock->max_passes > 0)
        passes = fmin(passes, (double)(clock->max_passes - clock->passes));
    const int64_t whole = (int64_t)fmax(passes, 1);
    /* So that no pass waits for the other ranks only to fill a row of the history. */
    const bool logs_later = program->rt->links && loop->reduction_count <= SLV_MAX_FOLDS;
    if (guessed)
        return (slv_batch){loop, whole, .certain = false};
    const double *entries = slv_entries(program);
    const int64_t all = passes_ahead(*clock, entries, whole, false);
    const int64_t alike =
        loop->reads_dt && !loop->has_sections ? passes_ahead(*clock, entries, all, true) : all;
    /* A temporal block must begin where it always does. */
    const bool certain = clock->from_entry == SLV_NO_ENTRY && (!clock->log.rows || logs_later) &&
                         (alike == all || (alike >= SLV_MOST_ITERATIONS && !loop->temporal_block));
    return (slv_batch){loop, certain ? alike : all, certain};
}

/* Of a loop with sections, it returns the position at which the launches stopped. */
static int64_t launch_and_wait(slv_program *program, slv_batch batch, int64_t first)
{
    slv_device *device = program->rt->device;
    void *on_host = program->entries.memory[SLV_HOST].data;
    void *on_device = program->entries.memory[SLV_GPU].data;
    int64_t end = 0;
    slv_begin_launches(program->rt->ledger);
    device->calls->copy_bytes(device, 0, on_device, on_host, program->entries.bytes);
    if (batch.loop->has_sections)
        end = slv_enqueue_sections(program, batch.loop, first, batch.passes);
    else
        slv_launch_batch(program->rt, batch);
    device->calls->copy_bytes(device, 0, on_host, on_device, program->entries.bytes);
    slv_end_launches(program->rt->ledger);
    slv_wait_for_launches(program->rt);
    return end;
}

/* For a loop without sections, brings the arrays and the ledger to where the device halted. */
static void follow_device(slv_runtime *rt, slv_batch batch, int64_t made, bool unfinished)
{
    const slv_plan *plan = batch.loop->sections.items->plan;
    /* After two passes, every array that the loop writes has had its turn. */
    for (int64_t pass = 0; pass < (made < 2 ? made : 2 + made % 2); pass++) {
        slv_leave_plan(plan);
        slv_swap_versions(batch.loop);
    }
    if (unfinished)
        slv_leave_plan(plan);
    const double busy =
        slv_times_device(rt) ? slv_charge_batch(rt->ledger, batch, made + unfinished) : 0;
    if (rt->ledger)
        rt->ledger->critical_path += busy;
}

bool slv_run_batch(slv_program *program, slv_loop *loop, int64_t first)
{
    slv_runtime *rt = program->rt;
    slv_clock *clock = slv_clock_of(program, loop);
    const int64_t before = clock->passes;
    if (rt->links) {
        if (!loop->has_sections)
            agree_on_stretches(rt, loop);
        SLV_FOR_EACH (inner, loop->nested)
            agree_on_stretches(rt, *inner);
        memcpy(loop->entries_before, slv_entries(program), program->entries.bytes);
    }
    const slv_batch batch = plan_batch(program, loop);
    clock->pause_at = before + batch.passes;
    if (!loop->has_sections)
        slv_enter_plan(loop->sections.items->plan);
    if (slv_failure(rt) && !rt->links)
        return false;
    const double start = slv_seconds();
    const int64_t end = launch_and_wait(program, batch, first);
    double seconds = slv_seconds() - start;
    const bool fine = slv_share_statuses(program, &seconds);
    if (loop->has_sections)
        slv_take_back_swaps(program, loop, fine ? slv_position_after_halt(clock) : first, end);
    if (!fine && rt->links) /* the ranks' clocks have parted */
        memcpy(slv_entries(program), loop->entries_before, program->entries.bytes);
    if (fine && first == 0 && clock->halted != SLV_HALT_INNER_PAUSED)
        loop->pass_seconds = seconds / (double)batch.passes;
    if (fine && !loop->has_sections)
        follow_device(rt, batch, clock->passes - before, slv_pass_is_unfinished(clock));
    return fine;
}
