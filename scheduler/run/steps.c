#include "scheduler/run/steps.h"

#include "datawarehouse/variable.h"
#include "runtime/host/signals.h"
#include "runtime/runtime.h"
#include "scheduler/archive/file_settings.h"
#include "scheduler/execute/injection.h"
#include "scheduler/execute/loop.h"
#include "scheduler/execute/split.h"
#include "scheduler/execute/step_trials.h"
#include "scheduler/regrid/time_step.h"
#include "scheduler/run/changes.h"
#include "scheduler/run/fusion_choice.h"
#include "scheduler/run/limits.h"
#include "scheduler/run/modes.h"
#include "scheduler/run/prepare.h"
#include "scheduler/run/regrid.h"
#include "scheduler/run/step_log.h"

#include <inttypes.h>
#include <stdio.h>

static void load_scalars(const slv_program *program)
{
    for (const slv_scalar *scalar = program->rt->scalars; scalar; scalar = scalar->next)
        slv_entries(program)[program->entry_of[scalar->id]] = scalar->value;
}

/* Makes what has been computed so far visible through the API. */
static void publish(slv_run_state *r)
{
    const slv_program *program = r->program;
    const bool stepping = r->rt->stepping;
    for (slv_scalar *scalar = r->rt->scalars; scalar; scalar = scalar->next) {
        const double value = slv_entries(program)[program->entry_of[scalar->id]];
        scalar->evolved = scalar->evolved || (stepping && value != scalar->value);
        scalar->value = value;
        scalar->fresh = scalar->fresh || program->reduces[scalar->id];
    }
    r->result.steps = slv_clock_of(program, program->loop)->passes;
    r->result.time = slv_scalar_get(slv_time(r->rt));
    SLV_FOR_EACH (each, program->variables) {
        if (each->written && r->result.steps > 0) {
            each->var->has_value = true;
            each->var->evolved = each->var->evolved || stepping;
        }
    }
    for (int n = 0; n < program->limits.count && r->result.steps > r->result.first_step; n++) {
        program->limits.items[n].scalar->levels_heard = program->levels;
        program->limits.items[n].scalar->levels_moved = 0;
    }
}

static void note_step(void *archive, const slv_program *program, int64_t steps)
{
    slv_archive_note(archive, program, steps);
}

static bool out_of_wall_time(const slv_run_state *r)
{
    const double limit = r->rt->options.files.max_wall_time;
    return r->archive && limit > 0 && slv_seconds() - r->rt->started_at >= limit;
}

static bool wants_to_stop(const void *context)
{
    const slv_run_state *r = context;
    return (r->archive && (slv_signal_arrived(r->rt) || atomic_load(&r->rt->interrupted))) ||
           out_of_wall_time(r) ||
           (r->desc->max_seconds > 0 && slv_seconds() - r->began >= r->desc->max_seconds);
}

static bool prepare(slv_run_state *r)
{
    const double start = slv_seconds();
    const slv_account *before = slv_busy_outside_plans(r->rt->ledger, SLV_IN_COMPILING);
    r->program = slv_program_of(r->graph);
    slv_back_to(r->rt->ledger, before);
    r->result.compile_seconds += slv_seconds() - start;
    if (!r->program)
        return false;
    r->runs = ++r->rt->runs;
    r->declarations = r->rt->declarations;
    r->program->stop_agreed = false;
    r->program->stop.wanted = wants_to_stop;
    r->program->stop.context = r;
    r->program->observer.note = r->archive ? note_step : NULL;
    r->program->observer.context = r->archive;
    load_scalars(r->program);
    slv_set_clock(r->program, r->desc, r->result.steps);
    for (slv_scalar *scalar = r->rt->scalars; scalar && r->archive; scalar = scalar->next)
        scalar->of_step = r->program->reduces[scalar->id];
    if (r->archive)
        slv_prepare_injection(r->program);
    return slv_enter_loop(r->program, r->program->loop);
}

static slv_stop_reason stop_reason_of(const slv_run_state *r)
{
    const slv_program *program = r->program;
    const slv_clock *clock = slv_clock_of(program, program->loop);
    /* A checkpoint does not hold the shorter step that a rejection asks for. */
    const bool can_stop = program->stop_agreed && clock->retry_dt == 0;
    /* Or a program of many short runs would never stop. */
    if (can_stop && r->archive && r->rt->stop_overdue)
        return SLV_STOP_WALL_TIME;
    switch (clock->halted) {
    case SLV_HALT_CONVERGED:
        return SLV_STOP_CONVERGED;
    case SLV_HALT_END_TIME:
        return SLV_STOP_END_TIME;
    case SLV_HALT_MAX_PASSES:
        return SLV_STOP_MAX_STEPS;
    default:
        return can_stop ? SLV_STOP_WALL_TIME : SLV_NOT_STOPPED;
    }
}

static void advance(slv_run_state *r, int64_t pause_at)
{
    slv_program *program = r->program;
    const slv_run_desc *desc = r->desc;
    slv_clock *clock = slv_clock_of(program, program->loop);
    clock->pause_time = r->archive ? slv_archive_pause_time(r->archive) : 0;
    const bool logs = r->archive && r->archive->writes_output && !r->archive->files.history_every;
    const double start = slv_seconds();
    while (!r->result.stop_reason && clock->passes < pause_at && !slv_is_pause_time(program)) {
        const bool aims = r->archive && slv_aim_faults(program);
        const int64_t until = aims ? clock->passes + 1 : pause_at;
        const bool fine = logs ? slv_run_logged_round(program, until)
                               : slv_run_round(program, program->loop, until);
        r->result.stop_reason = fine ? stop_reason_of(r) : SLV_STOP_FAILED;
        /* After a rejection, the time step is not that of the last accepted step. */
        if (r->archive && r->result.stop_reason != SLV_STOP_FAILED && clock->retry_dt == 0)
            slv_archive_note(r->archive, program, clock->passes);
        if (r->shows_progress && !r->result.stop_reason)
            slv_progress_show(&r->progress, clock, slv_entries(program),
                              desc->until ? desc->until->name : "", slv_seconds() - r->began);
    }
    const double seconds = slv_seconds() - start;
    if (r->archive && r->result.stop_reason != SLV_STOP_FAILED) {
        slv_split_review(r->graph, clock->passes - r->result.steps, seconds);
        slv_review_fusion(r->graph, clock->passes - r->result.steps, seconds);
    }
    r->result.seconds += seconds;
    publish(r);
}

/* False after a failure. */
static bool call_back(slv_run_state *r)
{
    slv_runtime *rt = r->rt;
    for (slv_scalar *scalar = rt->scalars; scalar && r->archive; scalar = scalar->next)
        scalar->fresh = false;
    const slv_account *before = slv_busy_outside_plans(rt->ledger, SLV_IN_CALLBACK);
    const slv_status status = r->desc->callback(&r->result, r->desc->user);
    slv_back_to(rt->ledger, before);
    slv_allow_for_new_levels(r->hierarchy, r->graph, r->desc->dt.from);
    if (status != SLV_OK)
        slv_fail(rt, SLV_TASK_FAILED, "the callback returned %d on rank %d after step %" PRId64,
                 (int)status, rt->rank, r->result.steps);
    const double pace[] = {slv_time(rt)->value, r->desc->dt.from ? r->desc->dt.from->value : 0};
    const slv_public_call back = {"nothing more in the callback of slv_run", r->graph->name, pace,
                                  sizeof pace, "set different times or time steps in a callback"};
    return slv_take_changes_for(rt, back) == SLV_OK;
}

/* Takes up what changed during a pause. False after a failure. */
static bool resume(slv_run_state *r)
{
    if (r->rt->runs != r->runs || r->rt->declarations != r->declarations)
        return prepare(r);
    load_scalars(r->program);
    return true;
}

static int64_t steps_to_callback(const slv_run_state *r)
{
    const int64_t every = r->desc->callback_every ? r->desc->callback_every : 1;
    return r->desc->callback ? every - r->result.steps % every : INT64_MAX - r->result.steps;
}

static int64_t steps_to_pause(const slv_run_state *r)
{
    if (!r->archive)
        return steps_to_callback(r);
    const int64_t limits[] = {slv_trial_steps_left(r->graph),
                              slv_balance_steps_left(&r->balancer, r->result.steps),
                              r->rescue.due ? r->rescue.due - r->result.steps : INT64_MAX,
                              slv_steps_to_regrid(r->hierarchy, r->result.steps),
                              slv_archive_steps_left(r->archive, r->result.steps)};
    int64_t steps = steps_to_callback(r);
    for (int n = 0; n < SLV_LENGTH(limits); n++)
        steps = slv_fewer_steps(steps, limits[n]);
    return steps;
}

/* Finds out why some rank wanted to stop. True if that came from outside the program. */
static bool was_interrupted(slv_run_state *r)
{
    if (!r->result.stop_reason || !r->program->stop_agreed)
        return false;
    int causes[] = {slv_signal_arrived(r->rt), out_of_wall_time(r),
                    atomic_load(&r->rt->interrupted)};
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, causes, SLV_LENGTH(causes), MPI_INT, MPI_LOR, r->rt->comm));
    if (r->result.stop_reason != SLV_STOP_WALL_TIME) {
        r->rt->stop_overdue = (causes[0] || causes[1]) && !r->archive->replays;
        return false;
    }
    if (causes[0] || causes[2])
        r->result.stop_reason = SLV_STOP_SIGNAL;
    return causes[0] || causes[1];
}

/* False after a failure. */
static bool write_files(slv_run_state *r, bool called_back)
{
    const bool interrupted = was_interrupted(r);
    if (slv_archive_write(r->archive, r->result.steps, r->result.stop_reason, interrupted,
                          called_back) &&
        r->shows_progress) {
        slv_progress_end(&r->progress);
        printf("Saved the checkpoint of step %" PRId64 "\n", r->archive->last_checkpoint);
        fflush(stdout);
    }
    r->result.folder = r->archive->folder.path;
    if (!r->result.stop_reason && !r->rt->failure.agreed)
        slv_rescue_keep(&r->rescue, r->archive, &r->result);
    return !r->rt->failure.agreed;
}

/* False after a failure. */
static bool balance(slv_run_state *r)
{
    if (slv_balance_review(&r->balancer, r->program, &r->result) && r->rescue.due) {
        slv_rescue_free(&r->rescue, r->archive); /* it holds the old share */
        r->rescue = (slv_rescue){.due = r->result.steps};
        slv_rescue_keep(&r->rescue, r->archive, &r->result);
    }
    return !r->rt->failure.agreed;
}

/* A regrid comes after the files of its step, so a restart makes it again. False after a failure.
 */
static bool regrid_and_resume(slv_run_state *r)
{
    if (!slv_regrid_is_due(r->hierarchy, r->result.steps))
        return resume(r);
    const slv_account *outer = slv_busy_outside_plans(r->rt->ledger, SLV_IN_REGRID);
    const double start = slv_seconds();
    const double pass_seconds = r->program->loop->pass_seconds;
    bool fine = !slv_regrid(r->hierarchy, r->result.steps);
    slv_allow_for_new_levels(r->hierarchy, r->graph, r->desc->dt.from);
    fine = fine && resume(r);
    if (fine) /* or the device would wait for the host to time a first step */
        r->program->loop->pass_seconds = pass_seconds;
    const double seconds = slv_seconds() - start;
    slv_back_to(r->rt->ledger, outer);
    r->result.regrids++;
    r->result.regrid_seconds += seconds;
    r->result.seconds += seconds;
    return fine;
}

static bool has_steps_left(const slv_run_state *r)
{
    return !r->result.stop_reason &&
           (!r->desc->max_steps || r->result.steps < r->desc->max_steps) &&
           (r->desc->end_time == 0 || r->result.time < r->desc->end_time);
}

/* A checkpoint may be of the step that ended its run. */
static bool had_converged(const slv_run_state *r)
{
    return r->result.first_step > 0 && r->desc->until && r->desc->until->value <= r->desc->below;
}

/* False after a failure. */
static bool start_files(const slv_run_state *r)
{
    if (!r->archive)
        return true;
    const slv_account *outer = slv_busy_outside_plans(r->rt->ledger, SLV_IN_FILES);
    const bool fine = !slv_archive_start(r->archive, r->result.steps);
    slv_back_to(r->rt->ledger, outer);
    return fine;
}

void slv_run_steps(slv_run_state *r)
{
    r->shows_progress = r->desc->show_progress && r->rt->rank == 0;
    if (r->shows_progress)
        r->progress = slv_progress_begin(r->result.first_step, r->result.time);
    bool fine = prepare(r);
    if (fine && r->archive)
        slv_archive_schedule(r->archive, slv_is_timed(r->desc));
    fine = fine && slv_review_modes(r->program, r->desc, r->archive) && start_files(r);
    if (fine && r->archive && !r->archive->replays)
        slv_reports_under_way(r->rt);
    if (had_converged(r))
        r->result.stop_reason = SLV_STOP_CONVERGED;
    if (fine && r->archive && r->program->protects && !r->rt->particles)
        r->rescue.due = r->result.steps + 1;
    if (r->archive)
        r->balancer = slv_balance_begin(r->graph, r->desc, r->result.steps);
    if (fine && has_steps_left(r))
        fine = regrid_and_resume(r);
    while (fine) {
        const int64_t to_callback = steps_to_callback(r);
        const int64_t before = r->result.steps;
        advance(r, before + steps_to_pause(r));
        fine = r->result.stop_reason != SLV_STOP_FAILED;
        /* The callback goes first, so that a checkpoint holds what it changed. */
        const bool calls_back = r->result.steps - before == to_callback;
        if (fine && calls_back)
            fine = call_back(r);
        if (fine && r->archive) {
            const slv_account *outer = slv_busy_outside_plans(r->rt->ledger, SLV_IN_FILES);
            fine = write_files(r, calls_back);
            slv_back_to(r->rt->ledger, outer);
        }
        fine = fine && !r->result.stop_reason && balance(r) && regrid_and_resume(r);
    }
    slv_balance_end(&r->balancer);
    slv_progress_end(&r->progress);
}
