#include "scheduler/execute/loop.h"

#include "datawarehouse/variable.h"
#include "runtime/runtime.h"
#include "scheduler/execute/executor.h"
#include "scheduler/execute/offload.h"
#include "scheduler/execute/scatter.h"

#include <inttypes.h>

/* The host looks in on a resident loop this often, to show progress and to mind the wall time. */
#define ROUND_SECONDS 0.05
#define ROUND_END_SECONDS 30e-6

enum {
    FIRST_ROUND = 4
};

slv_clock slv_plain_clock(const slv_loop *loop)
{
    return (slv_clock){
        .first_reduction = loop->first_reduction,
        .reduction_count = loop->reduction_count,
        .rejection_cell = loop->rejection_cell,
        .until_cell = SLV_NO_CELL,
        .time_cell = SLV_NO_CELL,
        .dt_cell = SLV_NO_CELL,
        .from_cell = SLV_NO_CELL,
    };
}

bool slv_enter_loop(slv_program *program, const slv_loop *loop)
{
    slv_ledger_open(program->rt->ledger);
    const bool fine = !loop->prologue || slv_execute(program, loop->prologue);
    slv_ledger_close(program->rt->ledger);
    return fine;
}

static bool run_inner_loop(slv_program *program, slv_loop *loop)
{
    const slv_repeat_desc *repeat = loop->repeat;
    slv_clock *clock = slv_clock_of(program, loop);
    *clock = slv_plain_clock(loop);
    clock->max_passes = repeat->max_passes;
    clock->below = repeat->below;
    if (repeat->until)
        clock->until_cell = program->cell_of[repeat->until->id];

    bool fine = slv_enter_loop(program, loop);
    while (fine && clock->halted <= SLV_HALT_PAUSED)
        fine = slv_run_round(program, loop, INT64_MAX);
    loop->likely_passes = clock->passes;
    if (!fine || !repeat->until || clock->halted == SLV_HALT_CONVERGED)
        return fine;
    slv_fail(program->rt, SLV_NOT_CONVERGED,
             "graph \"%s\" did not converge: after %" PRId64 " passes \"%s\" is %g, not at most %g",
             loop->graph->name, clock->passes, repeat->until->name,
             slv_cells(program)[clock->until_cell], repeat->below);
    return false;
}

static bool run_pass_from_host(slv_program *program, const slv_loop *loop)
{
    SLV_FOR_EACH (stage, loop->stages)
        if (!(stage->plan ? slv_execute(program, stage->plan)
                          : run_inner_loop(program, stage->loop)))
            return false;
    slv_clock *clock = slv_clock_of(program, loop);
    slv_clock_tick(clock, slv_cells(program));
    if (clock->halted != SLV_HALT_REJECTED)
        slv_swap_versions(loop);
    return true;
}

static bool depends_on_results(const slv_clock *clock)
{
    return clock->until_cell != SLV_NO_CELL || clock->rejection_cell != SLV_NO_CELL ||
           (clock->from_cell != SLV_NO_CELL && (clock->end_time != 0 || clock->pause_time != 0));
}

/* Runs a copy of the clock ahead, with only the time and the time step for cells. */
static int64_t passes_ahead(slv_clock clock, const double *cells, int64_t most)
{
    if (clock.dt_cell == SLV_NO_CELL || clock.from_cell != SLV_NO_CELL)
        return most;
    double own_cells[] = {cells[clock.time_cell], cells[clock.dt_cell]};
    const int64_t first = clock.passes;
    clock.time_cell = 0;
    clock.dt_cell = 1;
    clock.reduction_count = 0;
    clock.pause_at = first + most;
    while (!clock.halted)
        slv_clock_tick(&clock, own_cells);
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

/* The clock has begun the batch's first pass. */
static slv_batch plan_batch(const slv_program *program, const slv_loop *loop)
{
    const slv_clock *clock = slv_clock_of(program, loop);
    const slv_segment *segment = slv_only_segment(loop);
    const bool guessed = depends_on_results(clock);
    double passes = loop->pass_seconds > 0 ? ROUND_SECONDS / loop->pass_seconds : FIRST_ROUND;
    if (guessed)
        passes = fmin(passes, guess_passes(loop, clock));
    if (program->rt->ledger)
        passes = fmin(passes, segment->logged_laps);
    if (passes > segment->most_laps)
        passes -= fmod(passes, segment->most_laps);
    passes = fmin(passes, (double)(clock->pause_at - clock->passes));
    if (clock->max_passes > 0)
        passes = fmin(passes, (double)(clock->max_passes - clock->passes));
    const int64_t whole = (int64_t)fmax(passes, 1);
    return (slv_batch){loop, guessed ? whole : passes_ahead(*clock, slv_cells(program), whole),
                       .certain = !guessed && clock->from_cell == SLV_NO_CELL};
}

static void run_batch(slv_program *program, slv_batch batch)
{
    slv_device *device = program->rt->device;
    slv_ledger *ledger = program->rt->ledger;
    void *on_host = program->cells.memory[SLV_HOST].data;
    void *on_device = program->cells.memory[SLV_GPU].data;
    if (ledger) {
        slv_charge(ledger, 0, ledger->scheduling, NULL);
        slv_announce(ledger, 0, ledger->launching, SLV_NO_PEER);
    }
    device->calls->transfer(device, 0, on_device, on_host, program->cells.bytes);
    slv_launch_batch(program->rt, batch);
    device->calls->transfer(device, 0, on_host, on_device, program->cells.bytes);
    if (ledger)
        slv_charge(ledger, 0, ledger->launching, NULL);
    device->calls->wait(device);
    if (ledger) {
        slv_charge(ledger, 0, ledger->idle, NULL);
        slv_beat(ledger, 0);
    }
}

static bool run_passes_on_device(slv_program *program, slv_loop *loop)
{
    slv_runtime *rt = program->rt;
    const slv_plan *plan = loop->stages.items->plan;
    slv_clock *clock = slv_clock_of(program, loop);
    const int64_t before = clock->passes;
    const slv_batch batch = plan_batch(program, loop);
    clock->pause_at = before + batch.passes;
    slv_enter_plan(plan);
    if (slv_failure(rt))
        return false;
    const double start = slv_seconds();
    run_batch(program, batch);
    slv_report_mishaps(program);
    if (slv_device_status(rt) || slv_failure(rt))
        return false;
    loop->pass_seconds = (slv_seconds() - start) / (double)batch.passes;

    /* After two passes, every array that the loop writes has had its turn. */
    const int64_t made = clock->passes - before;
    const bool rejected = clock->halted == SLV_HALT_REJECTED;
    for (int64_t pass = 0; pass < (made < 2 ? made : 2 + made % 2); pass++) {
        slv_leave_plan(plan);
        slv_swap_versions(loop);
    }
    if (rejected)
        slv_leave_plan(plan);
    if (rt->ledger)
        rt->ledger->critical_path += slv_charge_batch(rt->ledger, batch, made + rejected);
    program->stop_agreed = program->stop_wanted;
    return true;
}

/* The old data is untouched, since a graph that can reject writes nothing in place. */
static bool undo_rejected_pass(slv_program *program, slv_loop *loop)
{
    slv_clock *clock = slv_clock_of(program, loop);
    double *cells = slv_cells(program);
    for (int n = 0; n < loop->reduction_count; n++)
        cells[loop->first_reduction + 2 * n] = cells[loop->first_reduction + 2 * n + 1];
    loop->graph->rejections++;
    clock->halted = SLV_HALT_PAUSED;
    const double dt = clock->dt_cell == SLV_NO_CELL ? 0 : cells[clock->dt_cell];
    clock->retry_dt = fmax(dt / 2, clock->min);
    if (++loop->retries <= SLV_MAX_RETRIES && clock->retry_dt < dt)
        return true;
    slv_fail(
        program->rt, SLV_TASK_FAILED,
        "step %" PRId64
        " of graph \"%s\" was rejected %d times, and its time step of %g cannot shrink further",
        loop->graph->passes + 1, loop->graph->name, loop->retries, dt);
    loop->retries = 0;
    return false;
}

static void report_nan(slv_program *program, const slv_loop *loop)
{
    const slv_scalar *culprit = NULL;
    for (const slv_scalar *scalar = program->rt->scalars; scalar; scalar = scalar->next)
        if (slv_graph_reduces(loop->graph, scalar) &&
            isnan(slv_cells(program)[program->cell_of[scalar->id]]))
            culprit = scalar;

    /* What the graph only reads is the likelier cause, so that is searched first. */
    char where[SLV_MESSAGE_SIZE / 2] = "";
    bool found = false;
    for (int written = 0; written < 2; written++) {
        SLV_FOR_EACH (each, program->variables)
            if (!found && each->written == written)
                found = slv_var_find_not_finite(each->var, where, sizeof where);
    }
    slv_fail(program->rt, SLV_NOT_FINITE,
             "\"%s\" is NaN after pass %" PRId64 " of graph \"%s\"%s%s",
             culprit ? culprit->name : "", loop->graph->passes, loop->graph->name,
             found ? "; " : "", where);
}

static bool run_round(slv_program *program, slv_loop *loop, int64_t pause_at)
{
    slv_clock *clock = slv_clock_of(program, loop);
    const int64_t before = clock->passes;
    clock->pause_at = loop->resident || pause_at <= before ? pause_at : before + 1;
    clock->halted = SLV_RUNNING;
    slv_clock_begin_pass(clock, slv_cells(program));
    if (!clock->halted &&
        !(loop->resident ? run_passes_on_device(program, loop) : run_pass_from_host(program, loop)))
        return false;
    loop->graph->passes += clock->passes - before;
    loop->retries = clock->passes > before ? 0 : loop->retries;

    if (clock->halted == SLV_HALT_REJECTED)
        return undo_rejected_pass(program, loop);
    if (clock->halted == SLV_HALT_NAN)
        report_nan(program, loop);
    else if (clock->halted == SLV_HALT_BAD_DT)
        slv_fail(program->rt, SLV_NOT_FINITE,
                 "the time step is %g at time %.17g, after %" PRId64
                 " steps of graph \"%s\"; it must be finite, and large enough to advance the time",
                 slv_cells(program)[clock->dt_cell], slv_cells(program)[clock->time_cell],
                 loop->graph->passes, loop->graph->name);
    return clock->halted < SLV_HALT_NAN;
}

bool slv_run_round(slv_program *program, slv_loop *loop, int64_t pause_at)
{
    slv_ledger_open(program->rt->ledger);
    const bool fine = run_round(program, loop, pause_at);
    slv_ledger_close(program->rt->ledger);
    return fine;
}
