/* slv_run and slv_run_once: all that comes before the first step, and after the last. */
#include "datawarehouse/particles/undo.h"
#include "datawarehouse/variable.h"
#include "runtime/runtime.h"
#include "scheduler/execute/split.h"
#include "scheduler/graph/graph.h"
#include "scheduler/regrid/time_step.h"
#include "scheduler/run/changes.h"
#include "scheduler/run/dry_run.h"
#include "scheduler/run/limits.h"
#include "scheduler/run/modes.h"
#include "scheduler/run/regrid.h"
#include "scheduler/run/steps.h"
#include "scheduler/run/totals.h"

#include <inttypes.h>
#include <selvedge/run.h>

enum {
    PASSES_OF_A_LOOP = 100 /* of slv_run_once, before it is taken for the program's time steps */
};

/* Of a step. A time that is no more past the end than this has only been rounded. */
#define END_SLACK 1e-6

const char *slv_stop_reason_name(slv_stop_reason reason)
{
    static const char *const names[] = {"not_stopped", "converged", "end_time", "max_steps",
                                        "wall_time",   "signal",    "failed"};
    return names[reason <= SLV_STOP_FAILED ? reason : SLV_NOT_STOPPED];
}

static slv_status run_graph(slv_graph *graph, const slv_run_desc *desc, bool with_files,
                            slv_run_result *result);

/* Unless a run lands on its end, its last step passes that. */
static void refuse_earlier_end(const slv_run_state *r)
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

static void run_from_start_or_checkpoint(slv_run_state *r)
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
    slv_run_steps(r);
    rt->stepping = was_stepping;
    if (--rt->run_depth == 0)
        slv_unpin_thread(&rt->placement);
}

static void note_settings(slv_run_state *r)
{
    const double asked = r->desc->max_seconds;
    r->result.files = r->archive->files;
    r->result.max_seconds = asked > 0 ? slv_cut_to(asked, r->rt->options.files.max_wall_time)
                                      : r->rt->options.files.max_wall_time;
}

/* Whether a run has a time step decides whether levels subcycle, and so may need another program.
 */
static void enter_levels(slv_run_state *r, bool regrids)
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

static void leave_levels(const slv_run_state *r)
{
    if (!r->hierarchy)
        return;
    if (!r->outer_recycles)
        slv_recycler_stop(&r->rt->recycler, r->rt->device);
    if (r->desc->dt.from && !r->hierarchy->desc.lock_step)
        r->desc->dt.from->subcycling_runs--;
}

static void tell_how_to_go_on(const slv_run_state *r)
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
    slv_run_state r = {.rt = rt, .graph = graph, .desc = desc, .began = slv_seconds()};
    const char *mistake = desc ? slv_mistake_in_run(graph, desc) : "the descriptor is NULL";
    if (mistake)
        slv_fail(rt, SLV_BAD_INPUT, "cannot run graph \"%s\": %s", graph->name, mistake);
    if (slv_time(rt))
        slv_dt(rt);
    if (mistake)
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
