#include "scheduler/execute/loop.h"

#include "datawarehouse/variable.h"
#include "runtime/runtime.h"
#include "scheduler/execute/executor.h"
#include "scheduler/execute/offload.h"

#include <inttypes.h>

/* The host looks in on a resident loop this often, to show progress and to mind the wall time. */
#define ROUND_SECONDS 0.05

enum {
    FIRST_ROUND = 4
};

slv_clock slv_plain_clock(const slv_loop *loop)
{
    return (slv_clock){
        .first_reduction = loop->first_reduction,
        .reduction_count = loop->reduction_count,
        .until_cell = SLV_NO_CELL,
        .time_cell = SLV_NO_CELL,
        .dt_cell = SLV_NO_CELL,
        .from_cell = SLV_NO_CELL,
    };
}

bool slv_enter_loop(slv_program *program, const slv_loop *loop)
{
    return !loop->prologue || slv_execute(program, loop->prologue);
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
    slv_swap_versions(loop);
    slv_clock_tick(slv_clock_of(program, loop), slv_cells(program));
    return true;
}

/* A pass that is queued but halted costs a few empty launches, so rounds grow with the passes that
 * have been needed so far. */
static int64_t round_length(const slv_loop *loop, const slv_clock *clock)
{
    const bool may_end_early =
        clock->until_cell != SLV_NO_CELL || clock->end_time != 0 || clock->pause_time != 0;
    if (!loop->resident || (may_end_early && !loop->haltable))
        return 1;
    double passes = loop->pass_seconds > 0 ? ROUND_SECONDS / loop->pass_seconds : FIRST_ROUND;
    if (may_end_early)
        passes = fmin(passes, fmax((double)(loop->likely_passes - clock->passes),
                                   clock->passes ? FIRST_ROUND + (double)clock->passes / 2 : 1));
    if (clock->max_passes > 0)
        passes = fmin(passes, (double)(clock->max_passes - clock->passes));
    return (int64_t)fmax(passes, 1);
}

static bool run_passes_on_device(slv_program *program, slv_loop *loop)
{
    slv_runtime *rt = program->rt;
    slv_device *device = rt->device;
    const slv_plan *plan = loop->stages.items->plan;
    const slv_clock *clock = slv_clock_of(program, loop);
    const int64_t before = clock->passes;
    void *on_host = program->cells.memory[SLV_HOST].data;
    void *on_device = program->cells.memory[SLV_GPU].data;

    slv_enter_plan(plan);
    if (slv_failure(rt))
        return false;
    const double start = slv_seconds();
    device->calls->transfer(device, 0, on_device, on_host, program->cells.bytes);
    slv_launch_passes(rt, loop, clock->pause_at - before);
    device->calls->transfer(device, 0, on_host, on_device, program->cells.bytes);
    device->calls->wait(device);
    if (slv_device_status(rt) || slv_failure(rt))
        return false;

    /* After two passes, every array that the loop writes has had its turn. */
    const int64_t made = clock->passes - before;
    for (int64_t pass = 0; pass < (made < 2 ? made : 2 + made % 2); pass++) {
        slv_leave_plan(plan);
        slv_swap_versions(loop);
    }
    loop->pass_seconds = (slv_seconds() - start) / (double)made;
    program->stop_agreed = program->stop_wanted;
    return true;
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
             "\"%s\" became NaN in pass %" PRId64 " of graph \"%s\"%s%s",
             culprit ? culprit->name : "", loop->graph->passes, loop->graph->name,
             found ? "; " : "", where);
}

bool slv_run_round(slv_program *program, slv_loop *loop, int64_t pause_at)
{
    slv_clock *clock = slv_clock_of(program, loop);
    const int64_t before = clock->passes;
    const int64_t end = before + round_length(loop, clock);
    clock->pause_at = end < pause_at ? end : pause_at;
    clock->halted = SLV_RUNNING;
    slv_clock_begin_pass(clock, slv_cells(program));
    if (!clock->halted &&
        !(loop->resident ? run_passes_on_device(program, loop) : run_pass_from_host(program, loop)))
        return false;
    loop->graph->passes += clock->passes - before;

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
