#include "scheduler/execute/loop.h"

#include "datawarehouse/variable.h"
#include "runtime/runtime.h"
#include "scheduler/execute/batch.h"
#include "scheduler/execute/executor.h"
#include "scheduler/execute/migration.h"
#include "scheduler/execute/sections.h"
#include "scheduler/execute/status.h"
#include "scheduler/execute/substeps.h"
#include "scheduler/execute/temporal_block.h"

#include <inttypes.h>

slv_clock slv_plain_clock(const slv_loop *loop)
{
    return (slv_clock){
        .first_reduction = loop->first_reduction,
        .reduction_count = loop->reduction_count,
        .alarm_count = loop->alarm_count,
        .rejection_entry = loop->rejection_entry,
        .initial_entry = SLV_NO_ENTRY,
        .counter_entry = SLV_NO_ENTRY,
        .until_entry = SLV_NO_ENTRY,
        .time_entry = SLV_NO_ENTRY,
        .dt_entry = SLV_NO_ENTRY,
        .cut_entry = SLV_NO_ENTRY,
        .from_entry = SLV_NO_ENTRY,
    };
}

bool slv_enter_loop(slv_program *program, const slv_loop *loop)
{
    slv_ledger_open(program->rt->ledger);
    const bool fine =
        !loop->prologue || (slv_execute(program, loop->prologue) && slv_catch_up(program));
    program->unshared.most_plans = 0;
    slv_ledger_close(program->rt->ledger);
    return fine;
}

int slv_entry_or_none(const slv_program *program, const slv_scalar *scalar)
{
    return scalar ? program->entry_of[scalar->id] : SLV_NO_ENTRY;
}

static slv_clock *set_inner_clock(const slv_program *program, const slv_loop *loop)
{
    const slv_repeat_desc *repeat = loop->repeat;
    slv_clock *clock = slv_clock_of(program, loop);
    *clock = slv_plain_clock(loop);
    clock->halted = SLV_HALT_PAUSED; /* until it is entered */
    clock->max_passes = repeat->max_passes;
    clock->below = repeat->below;
    clock->until_entry = slv_entry_or_none(program, repeat->until);
    clock->initial_entry = slv_entry_or_none(program, repeat->initial);
    clock->counter_entry = slv_entry_or_none(program, repeat->counter);
    clock->history_room = repeat->history;
    return clock;
}

static void publish_history(const slv_program *program, const slv_loop *loop)
{
    slv_clock *clock = slv_clock_of(program, loop);
    loop->graph->history_count = clock->history_count;
    for (int n = 0; n < clock->history_count; n++)
        loop->graph->history[n] = slv_history_of(clock)[n];
}

static bool judge_halt(slv_program *program, const slv_loop *loop);

static bool finish_inner_loop(slv_program *program, slv_loop *loop)
{
    const slv_clock *clock = slv_clock_of(program, loop);
    bool fine = judge_halt(program, loop);
    while (fine && clock->halted <= SLV_HALT_PAUSED)
        fine = slv_run_round(program, loop, INT64_MAX);
    loop->likely_passes = clock->passes;
    publish_history(program, loop);
    return fine;
}

static bool run_sections(slv_substep step, const slv_loop *loop);

/* They end at a rejection, since a loop or a scatter might fail on the values that caused it. */
static bool run_substeps(slv_substep step, const slv_loop *loop)
{
    bool fine = true;
    for (int n = 0; n < loop->substeps && fine && !slv_step_is_rejected(step.program); n++) {
        slv_enter_part(step, n, loop->substeps);
        fine = run_sections(slv_part_of_step(step, n, loop->substeps), loop);
        if (fine)
            slv_swap_versions(loop);
    }
    slv_return_to(step);
    return fine;
}

static bool run_section(slv_substep step, const slv_section *section)
{
    slv_program *program = step.program;
    if (section->migration)
        return slv_catch_up(program) && slv_migrate(program, section->migration);
    if (section->loop && section->loop->substeps)
        return run_substeps(step, section->loop);
    if (section->loop) {
        slv_clock_enter(set_inner_clock(program, section->loop), slv_entries(program));
        return finish_inner_loop(program, section->loop);
    }
    if (!slv_execute(program, section->plan))
        return false;
    slv_add_to_totals(step, section->plan);
    return true;
}

static bool run_sections(slv_substep step, const slv_loop *loop)
{
    SLV_FOR_EACH (section, loop->sections)
        if (!run_section(step, section))
            return false;
    return true;
}

static bool run_pass(slv_program *program, const slv_loop *loop)
{
    const slv_substep step = {.program = program};
    slv_begin_step(step, loop);
    const bool fine = run_sections(step, loop);
    slv_end_step(step, loop);
    return fine;
}

bool slv_run_pass(slv_program *program, const slv_loop *loop)
{
    return run_pass(program, loop) && slv_catch_up(program);
}

static bool run_pass_from_host(slv_program *program, const slv_loop *loop)
{
    if (!run_pass(program, loop))
        return false;
    slv_clock *clock = slv_clock_of(program, loop);
    slv_clock_tick(clock, slv_entries(program));
    if (clock->halted != SLV_HALT_REJECTED)
        slv_swap_versions(loop);
    return true;
}

/* Takes in what the inner loops did in a batch, and ends the one that has paused it, if any. */
static bool review_inner_loops(slv_program *program, slv_loop *loop, int64_t passes)
{
    const slv_clock *outer = slv_clock_of(program, loop);
    const bool is_paused = outer->halted == SLV_HALT_INNER_PAUSED;
    loop->right_guesses = is_paused ? 0 : loop->right_guesses + passes;
    bool fine = true;
    SLV_FOR_EACH (each, loop->nested) {
        slv_loop *inner = *each;
        const slv_clock *clock = slv_clock_of(program, inner);
        inner->graph->passes += clock->earlier_passes + clock->passes;
        if (is_paused && outer->paused_entry == inner->clock_entry)
            fine = finish_inner_loop(program, inner);
        if (clock->halted == SLV_HALT_PAUSED) /* it has not run */
            continue;
        publish_history(program, inner);
        slv_revise_guess(inner, clock, passes + is_paused);
    }
    return fine;
}

static bool run_passes_on_device(slv_program *program, slv_loop *loop)
{
    slv_clock *clock = slv_clock_of(program, loop);
    for (int64_t first = 0;; first = slv_position_after_halt(clock)) {
        const int64_t before = clock->passes;
        clock->halted = SLV_RUNNING;
        SLV_FOR_EACH (inner, loop->nested)
            set_inner_clock(program, *inner);
        const bool fine = slv_run_batch(program, loop, first) &&
                          review_inner_loops(program, loop, clock->passes - before);
        if (fine && clock->halted == SLV_HALT_INNER_PAUSED)
            continue;
        /* A failure may have left the time of a substep. */
        if (slv_pass_is_unfinished(clock) || (!fine && first > 0))
            slv_end_step((slv_substep){.program = program}, loop);
        return fine;
    }
}

/* A graph that can reject writes nothing in place, so only substeps overwrite its old data. */
static bool undo_rejected_pass(slv_program *program, slv_loop *loop)
{
    slv_clock *clock = slv_clock_of(program, loop);
    double *entries = slv_entries(program);
    if (loop->undo && !(slv_execute(program, loop->undo) && slv_catch_up(program)))
        return false;
    memcpy(entries, entries + clock->first_saved, (size_t)clock->saved_count * sizeof *entries);
    loop->graph->rejections++;
    clock->halted = SLV_HALT_PAUSED;
    const double dt = clock->dt_entry == SLV_NO_ENTRY ? 0 : entries[clock->dt_entry];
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
            isnan(slv_entries(program)[program->entry_of[scalar->id]]))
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
             "\"%s\" is NaN after pass %" PRId64 " of graph \"%s\"; %s",
             culprit ? culprit->name : "", loop->graph->passes, loop->graph->name,
             found ? where : "--check names the task and the point");
}

static void report_alarm(slv_program *program, const slv_loop *loop)
{
    const int entry = slv_raised_alarm(slv_clock_of(program, loop), slv_entries(program));
    const slv_scalar *scalar = program->rt->scalars;
    while (program->entry_of[scalar->id] != entry)
        scalar = scalar->next;
    slv_fail(program->rt, SLV_BAD_INPUT, "%s (\"%s\" is %g)", scalar->failure, scalar->name,
             slv_entries(program)[entry]);
}

static void report_bad_dt(slv_program *program, const slv_loop *loop)
{
    const slv_clock *clock = slv_clock_of(program, loop);
    const double *entries = slv_entries(program);
    const bool never_set = loop->graph->passes == 0 && clock->from_entry != SLV_NO_ENTRY;
    slv_fail(program->rt, SLV_NOT_FINITE,
             "the time step is %g at time %.17g, after %" PRId64
             " steps of graph \"%s\"; it must be finite, and large enough to advance the time%s",
             entries[clock->dt_entry], entries[clock->time_entry], loop->graph->passes,
             loop->graph->name,
             never_set ? "; init must reduce the scalar in dt.from, or the program must set it"
                       : "");
}

/* Reports it, and returns false, if the loop's clock has halted for a failure. */
static bool judge_halt(slv_program *program, const slv_loop *loop)
{
    const slv_clock *clock = slv_clock_of(program, loop);
    const double *entries = slv_entries(program);
    if (clock->halted == SLV_HALT_NAN)
        report_nan(program, loop);
    else if (clock->halted == SLV_HALT_ALARM)
        report_alarm(program, loop);
    else if (clock->halted == SLV_HALT_BAD_DT)
        report_bad_dt(program, loop);
    else if (loop->repeat && slv_clock_ran_out(clock))
        slv_fail(program->rt, SLV_NOT_CONVERGED,
                 "graph \"%s\" did not converge: after %" PRId64
                 " passes \"%s\" is %g, not at most %g",
                 loop->graph->name, clock->passes, loop->repeat->until->name,
                 entries[clock->until_entry], clock->below);
    else if (clock->halted != SLV_HALT_INNER_FAILED)
        return true;
    SLV_FOR_EACH (inner, loop->nested)
        if (clock->halted == SLV_HALT_INNER_FAILED && !judge_halt(program, *inner))
            break;
    return false;
}

/* Whether anything may come after this round but more passes, which a failed rank can join. */
static bool may_leave(const slv_program *program, const slv_loop *loop, int64_t pause_at)
{
    const slv_clock *clock = slv_clock_of(program, loop);
    if (loop->repeat)
        return slv_clock_has_failed(clock);
    return clock->halted != SLV_HALT_PAUSED || clock->passes >= pause_at || program->stop_agreed ||
           slv_is_pause_time(program);
}

static bool run_round(slv_program *program, slv_loop *loop, int64_t pause_at)
{
    slv_clock *clock = slv_clock_of(program, loop);
    const int64_t before = clock->passes;
    clock->pause_at = loop->resident || pause_at <= before ? pause_at : before + 1;
    clock->halted = SLV_RUNNING;
    slv_clock_begin_pass(clock, slv_entries(program));
    if (!clock->halted && !slv_try_temporal_block(program, loop, pause_at))
        return false;
    if (!clock->halted && !(loop->resident ? run_passes_on_device(program, loop)
                                           : run_pass_from_host(program, loop))) {
        loop->graph->passes += loop->has_sections ? clock->passes - before : 0;
        return false;
    }
    if ((may_leave(program, loop, pause_at) || slv_statuses_are_due(program)) &&
        !slv_catch_up(program))
        return false;
    loop->graph->passes += clock->passes - before;
    loop->retries = clock->passes > before ? 0 : loop->retries;

    return clock->halted == SLV_HALT_REJECTED ? undo_rejected_pass(program, loop)
                                              : judge_halt(program, loop);
}

bool slv_run_round(slv_program *program, slv_loop *loop, int64_t pause_at)
{
    slv_runtime *rt = program->rt;
    const bool on_trial = rt->options.trial_seconds > 0;
    const int64_t before = loop->graph->passes;
    if (on_trial)
        slv_trial_begin_passes(rt);
    slv_ledger_open(rt->ledger);
    const bool fine = run_round(program, loop, pause_at);
    if (fine && !loop->repeat && loop->graph->passes > before)
        loop->graph->kernels_checked = rt->kernels;
    slv_ledger_close(rt->ledger);
    return fine && (!on_trial || slv_trial_end_passes(rt, loop->graph->passes - before));
}
