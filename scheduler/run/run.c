/* The time-step loop. */
#include "datawarehouse/particles/undo.h"
#include "datawarehouse/variable.h"
#include "runtime/host/signals.h"
#include "runtime/runtime.h"
#include "scheduler/archive/archive.h"
#include "scheduler/execute/injection.h"
#include "scheduler/execute/loop.h"
#include "scheduler/execute/split.h"
#include "scheduler/execute/step_trials.h"
#include "scheduler/graph/graph.h"
#include "scheduler/regrid/time_step.h"
#include "scheduler/run/balance.h"
#include "scheduler/run/blocks.h"
#include "scheduler/run/dry_run.h"
#include "scheduler/run/fusion_choice.h"
#include "scheduler/run/limits.h"
#include "scheduler/run/modes.h"
#include "scheduler/run/prepare.h"
#include "scheduler/run/progress.h"
#include "scheduler/run/regrid.h"
#include "scheduler/run/rescue.h"
#include "scheduler/run/step_log.h"
#include "scheduler/run/totals.h"

#include <inttypes.h>
#include <selvedge/run.h>
#include <stdio.h>

enum {
    PASSES_OF_A_LOOP = 100 /* of slv_run_once, before it is taken for the program's time steps */
};

/* Of a step. A time that is no more past the end than this has only been rounded. */
#define END_SLACK 1e-6

typedef struct run {
    slv_runtime *rt;
    slv_graph *graph;
    const slv_run_desc *desc;
    slv_run_result result;
    slv_program *program;
    slv_archive *archive;     /* NULL for slv_run_once, and within a callback */
    slv_hierarchy *hierarchy; /* NULL unless it is to regrid the levels of a grid */
    uint64_t runs;            /* the runtime's counts when the program was prepared */
    uint64_t declarations;
    slv_rescue rescue;
    slv_balancer balancer;
    slv_progress progress;
    bool shows_progress;
    bool outer_recycles; /* a run whose callback started this one */
    double began;
} run;

const char *slv_stop_reason_name(slv_stop_reason reason)
{
    static const char *const names[] = {"not_stopped", "converged", "end_time", "max_steps",
                                        "wall_time",   "signal",    "failed"};
    return names[reason <= SLV_STOP_FAILED ? reason : SLV_NOT_STOPPED];
}

static void load_scalars(const slv_program *program)
{
    for (const slv_scalar *scalar = program->rt->scalars; scalar; scalar = scalar->next)
        slv_entries(program)[program->entry_of[scalar->id]] = scalar->value;
}

/* Makes what has been computed so far visible through the API. */
static void publish(run *r)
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

static bool out_of_wall_time(const run *r)
{
    const double limit = r->rt->options.files.max_wall_time;
    return r->archive && limit > 0 && slv_seconds() - r->rt->started_at >= limit;
}

static bool wants_to_stop(const void *context)
{
    const run *r = context;
    return (r->archive && (slv_signal_arrived(r->rt) || atomic_load(&r->rt->interrupted))) ||
           out_of_wall_time(r) ||
           (r->desc->max_seconds > 0 && slv_seconds() - r->began >= r->desc->max_seconds);
}

static bool prepare(run *r)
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

static slv_stop_reason stop_reason_of(const run *r)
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

static bool is_pause_time(const slv_program *program, const slv_clock *clock)
{
    return clock->pause_time != 0 && slv_entries(program)[clock->time_entry] >= clock->pause_time;
}

static void advance(run *r, int64_t pause_at)
{
    slv_program *program = r->program;
    const slv_run_desc *desc = r->desc;
    slv_clock *clock = slv_clock_of(program, program->loop);
    clock->pause_time = r->archive ? slv_archive_pause_time(r->archive) : 0;
    const bool logs = r->archive && r->archive->writes_output && !r->archive->files.history_every;
    const double start = slv_seconds();
    while (!r->result.stop_reason && clock->passes < pause_at && !is_pause_time(program, clock)) {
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
static bool call_back(run *r)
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
static bool resume(run *r)
{
    if (r->rt->runs != r->runs || r->rt->declarations != r->declarations)
        return prepare(r);
    load_scalars(r->program);
    return true;
}

static int64_t steps_to_callback(const run *r)
{
    const int64_t every = r->desc->callback_every ? r->desc->callback_every : 1;
    return r->desc->callback ? every - r->result.steps % every : INT64_MAX - r->result.steps;
}

static int64_t steps_to_pause(const run *r)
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
        steps = limits[n] < steps ? limits[n] : steps;
    return steps;
}

/* Finds out why some rank wanted to stop. True if that came from outside the program. */
static bool was_interrupted(run *r)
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
static bool write_files(run *r, bool called_back)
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
static bool balance(run *r)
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
static bool regrid_and_resume(run *r)
{
    if (!slv_regrid_is_due(r->hierarchy, r->result.steps))
        return resume(r);
    const slv_account *outer = slv_busy_outside_plans(r->rt->ledger, SLV_IN_REGRID);
    const double start = slv_seconds();
    bool fine = !slv_regrid(r->hierarchy, r->result.steps);
    slv_allow_for_new_levels(r->hierarchy, r->graph, r->desc->dt.from);
    fine = fine && resume(r);
    const double seconds = slv_seconds() - start;
    slv_back_to(r->rt->ledger, outer);
    r->result.regrids++;
    r->result.regrid_seconds += seconds;
    r->result.seconds += seconds;
    return fine;
}

static bool has_steps_left(const run *r)
{
    return !r->result.stop_reason &&
           (!r->desc->max_steps || r->result.steps < r->desc->max_steps) &&
           (r->desc->end_time == 0 || r->result.time < r->desc->end_time);
}

/* A checkpoint may be of the step that ended its run. */
static bool had_converged(const run *r)
{
    return r->result.first_step > 0 && r->desc->until && r->desc->until->value <= r->desc->below;
}

/* False after a failure. */
static bool start_files(const run *r)
{
    if (!r->archive)
        return true;
    const slv_account *outer = slv_busy_outside_plans(r->rt->ledger, SLV_IN_FILES);
    const bool fine = !slv_archive_start(r->archive, r->result.steps);
    slv_back_to(r->rt->ledger, outer);
    return fine;
}

static void run_steps(run *r)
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

static slv_status run_graph(slv_graph *graph, const slv_run_desc *desc, bool with_files,
                            slv_run_result *result);

/* Unless a run lands on its end, its last step passes that. */
static void refuse_earlier_end(const run *r)
{
    slv_runtime *rt = r->rt;
    const double time = slv_scalar_get(slv_time(rt));
    const double dt = slv_scalar_get(slv_dt(rt));
    const double most = r->desc->dt.land_on_end ? END_SLACK * dt : dt;
    if (r->desc->max_steps && r->result.first_step > r->desc->max_steps)
        slv_fail(rt, SLV_BAD_INPUT,
                 "--restart: the checkpoint is of step %" PRId64 ", past the last step, %" PRId64,
                 r->result.first_step, r->desc->max_steps);
    if (r->desc->end_time != 0 && time - most > r->desc->end_time)
        slv_fail(rt, SLV_BAD_INPUT,
                 "--restart: the checkpoint is of time %.15g, past the end time, %.15g", time,
                 r->desc->end_time);
}

static void run_from_start_or_checkpoint(run *r)
{
    slv_runtime *rt = r->rt;
    r->result.steps = r->result.first_step;
    if (r->result.first_step)
        refuse_earlier_end(r);
    const bool refines_at_start = r->hierarchy && !r->result.first_step;
    const bool may_undo_init = refines_at_start && r->desc->init;
    if (may_undo_init)
        slv_keep_particles_before_init(rt);
    if (r->desc->init && !r->result.first_step) {
        slv_run_result of_init;
        run_graph(r->desc->init, &(slv_run_desc){.max_steps = 1}, false, &of_init);
        r->result.compile_seconds = of_init.compile_seconds;
    }
    if (refines_at_start && !slv_agree(rt))
        slv_regrid_at_start(r->hierarchy, r->desc->init);
    if (may_undo_init)
        slv_accept_init_of_particles(rt);
    slv_allow_for_new_levels(r->hierarchy, r->graph, r->desc->dt.from);
    r->result.time = slv_scalar_get(slv_time(rt));
    if (rt->run_depth++ == 0)
        slv_pin_thread(&rt->placement, 0);
    const bool was_stepping = rt->stepping;
    rt->stepping = was_stepping || r->archive;
    run_steps(r);
    rt->stepping = was_stepping;
    if (--rt->run_depth == 0)
        slv_unpin_thread(&rt->placement);
}

static void note_settings(run *r)
{
    const double asked = r->desc->max_seconds;
    r->result.files = r->archive->files;
    r->result.max_seconds = asked > 0 ? slv_cut_to(asked, r->rt->options.files.max_wall_time)
                                      : r->rt->options.files.max_wall_time;
}

/* Whether a run has a time step decides whether levels subcycle, and so may need another program.
 */
static void enter_levels(run *r, bool regrids)
{
    slv_graph *graph = r->graph;
    slv_hierarchy *hierarchy = slv_hierarchy_of(graph);
    r->rt->declarations += hierarchy && graph->timed != slv_is_timed(r->desc);
    graph->timed = slv_is_timed(r->desc);
    r->hierarchy = regrids ? hierarchy : NULL;
    if (!r->hierarchy)
        return;
    r->outer_recycles = r->rt->recycler.on;
    r->rt->recycler.on = true;
    if (r->desc->dt.from && !hierarchy->desc.lock_step)
        r->desc->dt.from->subcycling_runs++;
}

static void leave_levels(const run *r)
{
    if (!r->hierarchy)
        return;
    if (!r->outer_recycles)
        slv_recycler_stop(&r->rt->recycler, r->rt->device);
    if (r->desc->dt.from && !r->hierarchy->desc.lock_step)
        r->desc->dt.from->subcycling_runs--;
}

static void tell_how_to_go_on(const run *r)
{
    if (r->rt->rank == 0 && r->rt->options.trial_seconds == 0)
        slv_tell(r->rt, "note",
                 "stopped early (%s) after step %" PRId64 "; go on with --restart %s",
                 slv_stop_reason_name(r->result.stop_reason), r->result.steps,
                 r->result.folder ? r->result.folder : r->rt->options.files.restart);
}

/* Ranks that would pause or end after different steps would wait for each other for ever. */
static slv_status begin_call(const slv_graph *graph, const slv_run_desc *desc, bool with_files)
{
    const slv_files_desc *files = &desc->files;
    const slv_dt_rule *dt = &desc->dt;
    const slv_scalar *time = slv_time(graph->rt);
    const double pace[] = {(double)desc->max_steps,
                           desc->end_time,
                           desc->until ? desc->below : HUGE_VAL,
                           time && slv_is_timed(desc) ? time->given : HUGE_VAL,
                           dt->from ? dt->from->given : dt->value,
                           dt->factor,
                           dt->max_growth,
                           dt->min,
                           dt->max,
                           dt->early_max,
                           dt->early_until,
                           dt->land_on_end,
                           dt->strict_end,
                           desc->init != NULL,
                           desc->callback ? fmax((double)desc->callback_every, 1) : 0,
                           (double)desc->balance.every,
                           files->folder != NULL,
                           (double)files->history_every,
                           (double)files->output.steps,
                           files->output.time,
                           (double)files->checkpoint.steps,
                           files->checkpoint.time};
    return slv_take_changes_for(
        graph->rt,
        (slv_public_call){with_files ? "slv_run" : "slv_run_once", graph->name, pace, sizeof pace,
                          "call slv_run with different arguments, times or time steps"});
}

static slv_status run_graph(slv_graph *graph, const slv_run_desc *desc, bool with_files,
                            slv_run_result *result)
{
    *result = (slv_run_result){.stop_reason = SLV_STOP_FAILED};
    if (!graph)
        return SLV_BAD_INPUT;
    slv_runtime *rt = graph->rt;
    run r = {.rt = rt, .graph = graph, .desc = desc, .began = slv_seconds()};
    const char *fault = desc ? slv_run_fault(graph, desc) : "the descriptor is NULL";
    if (fault)
        slv_fail(rt, SLV_BAD_INPUT, "cannot run graph \"%s\": %s", graph->name, fault);
    if (slv_time(rt))
        slv_dt(rt);
    if (fault)
        return slv_agree(rt);
    if (begin_call(graph, desc, with_files))
        return slv_failure(rt);
    slv_expect_run(graph, desc);
    if (rt->dry)
        return slv_dry_run(graph, desc, with_files);
    if (with_files && rt->stopped_early) {
        *result = (slv_run_result){
            .time = slv_time(rt)->value, .stop_reason = rt->stopped_early, .stopped_early = true};
        return SLV_STOPPED;
    }

    graph->running = true;
    enter_levels(&r, with_files);
    if (with_files) {
        const slv_account *outer = slv_busy_outside_plans(rt->ledger, SLV_IN_FILES);
        r.archive = slv_archive_begin(graph, desc, slv_run_once, &r.result.first_step);
        slv_back_to(rt->ledger, outer);
    }
    if (r.archive)
        slv_split_take_over(graph);
    if (r.archive && r.archive->writes_output && r.hierarchy)
        slv_declare_totals(r.hierarchy);
    run_from_start_or_checkpoint(&r);
    if (r.archive) {
        if (slv_agree(rt) == SLV_DEVICE_FAILED)
            slv_rescue_run(&r.rescue, r.archive);
        slv_rescue_free(&r.rescue, r.archive);
        r.result.folder = r.archive->folder.path;
        note_settings(&r);
        slv_archive_end(r.archive, r.result.steps);
    }
    graph->running = false;
    leave_levels(&r);

    if (slv_agree(rt)) {
        r.result.stop_reason = SLV_STOP_FAILED;
        rt->stopped_early = SLV_NOT_STOPPED;
        rt->declarations++; /* a recording may have been cut short */
    }
    r.result.stopped_early = r.archive && rt->stopped_early;
    if (r.result.stopped_early)
        tell_how_to_go_on(&r);
    *result = r.result;
    return slv_failure(rt);
}

slv_status slv_run(slv_graph *graph, const slv_run_desc *desc, slv_run_result *result)
{
    slv_run_result unwanted;
    return run_graph(graph, desc, true, result ? result : &unwanted);
}

void slv_interrupt(slv_runtime *rt, bool on)
{
    if (rt)
        atomic_store(&rt->interrupted, on);
}

/* slv_finish refuses such flags, but that may be hours away. */
static void warn_of_a_loop_without_files(const slv_graph *graph)
{
    const slv_runtime *rt = graph->rt;
    const char *flag = slv_flag_for_runs(&rt->options.files);
    if (flag && !rt->archive && rt->rank == 0)
        slv_tell(rt, "warning",
                 "%s does nothing for the passes of graph \"%s\", which slv_run_once makes; only "
                 "slv_run writes and reads files",
                 flag, graph->name);
}

slv_status slv_run_once(slv_graph *graph)
{
    if (graph && graph->passes == PASSES_OF_A_LOOP)
        warn_of_a_loop_without_files(graph);
    slv_run_result unwanted;
    return run_graph(graph, &(slv_run_desc){.max_steps = 1}, false, &unwanted);
}
