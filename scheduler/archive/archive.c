#include "scheduler/archive/archive.h"

#include "datawarehouse/files/finite.h"
#include "runtime/host/signals.h"
#include "runtime/runtime.h"
#include "scheduler/archive/diagnostics.h"
#include "scheduler/archive/file_settings.h"
#include "scheduler/archive/snapshot.h"
#include "scheduler/archive/used_settings.h"
#include "scheduler/diagnostics/flags.h"

#include <inttypes.h>
#include <string.h>

static const char *mistake_in_fields(const slv_runtime *rt, slv_var *const *fields)
{
    if (fields[SLV_MAX_OUTPUT_FIELDS])
        return "files.fields holds more than SLV_MAX_OUTPUT_FIELDS variables";
    for (int n = 0; n < SLV_MAX_OUTPUT_FIELDS && fields[n]; n++) {
        if (fields[n]->grid->rt != rt)
            return "files.fields holds a variable of another runtime";
        if (fields[n]->centering == SLV_PER_PATCH)
            return "files.fields holds a variable with a value for each patch";
        for (int earlier = 0; earlier < n; earlier++)
            if (fields[earlier] == fields[n])
                return "files.fields holds a variable twice";
    }
    return NULL;
}

const char *slv_mistake_in_files(const slv_runtime *rt, const slv_files_desc *files, bool timed)
{
    if (files->output.steps < 0 || files->checkpoint.steps < 0 || files->history_every < 0 ||
        files->checkpoints_kept < 0 || !(files->output.time >= 0 && files->checkpoint.time >= 0))
        return "an interval or a count in files is negative or NaN";
    if (!timed && (files->output.time > 0 || files->checkpoint.time > 0))
        return "an interval of time needs a time step; give dt.value or dt.from";
    if (files->folder && !files->folder[0])
        return "files.folder is empty";
    return mistake_in_fields(rt, files->fields);
}

/* The diagnostics close their own files. */
static void release(void *object)
{
    slv_archive *archive = object;
    slv_history_close(&archive->history);
    slv_series_close(&archive->series);
    slv_folder_close(&archive->folder);
}

static void apply_flags(slv_archive *archive)
{
    const slv_file_options *flags = &archive->rt->options.files;
    slv_files_desc *files = &archive->files;
    *files = slv_apply_file_flags(&archive->problem.files, flags);
    slv_apply_field_flag(archive->rt, files->fields);
    archive->writes_output = slv_writes_output(files, flags) ||
                             (slv_declares_diagnostics(archive->rt) && !flags->no_output);
    if (flags->no_output && (flags->fields || slv_asks_for_diagnostics(flags)))
        slv_fail(archive->rt, SLV_BAD_INPUT,
                 "--no-output leaves nothing for --output-fields, --probe, --slice or --coarsen");
    slv_save_temporaries(archive);
    if (!archive->writes_output || files->no_fields)
        files->output = (slv_interval){0};
}

/* The runs before the checkpoint's own are made again, since the program may have kept anything
 * from them. If only a checkpoint of one of those is whole, this run starts from its beginning. */
static void restart(slv_archive *archive, int64_t *first_step)
{
    slv_runtime *rt = archive->rt;
    const slv_file_options *flags = &rt->options.files;
    const slv_moment found =
        slv_restart_load(&archive->restart, &archive->problem, archive->start.run);
    archive->replays = found.run > archive->start.run;
    if (slv_failure(rt) || archive->replays)
        return;
    rt->restarted = true;
    if (found.run == archive->start.run) {
        /* The earlier runs may have taken another number of steps this time. */
        if (found.run_start >= 0)
            archive->start.step = found.run_start;
        *first_step = found.step - archive->start.step;
        if (*first_step <= 0)
            slv_fail(rt, SLV_BAD_INPUT,
                     "the checkpoint in %s is of step %" PRId64 ", but the program's earlier runs "
                     "have already made %" PRId64 " steps",
                     flags->restart, found.step, archive->start.step);
    }
    const int64_t step = archive->start.step + *first_step;
    if (slv_restart_stays(rt, &archive->restart, step))
        archive->uncut_after = archive->resumed_step = archive->last_checkpoint = step;
}

slv_archive *slv_archive_begin(slv_graph *graph, const slv_run_desc *run,
                               slv_status (*run_once)(slv_graph *), int64_t *first_step)
{
    slv_runtime *rt = graph->rt;
    if (rt->archive && rt->archive->in_run)
        return NULL;
    if (!rt->archive && (rt->archive = slv_adopt(rt, sizeof *rt->archive, release)))
        *rt->archive = (slv_archive){.rt = rt, .uncut_after = -1};
    slv_archive *archive = rt->archive;
    if (archive) {
        archive->in_run = true;
        archive->start.run++;
        archive->resumed_step = archive->last_checkpoint = -1;
        archive->problem = slv_problem_of(graph, run);
        archive->problem.run_once = run_once;
    }
    if (!slv_agree(rt) && archive && rt->options.files.restart && !rt->restarted)
        restart(archive, first_step);
    if (archive)
        apply_flags(archive);
    return archive;
}

static slv_folder_claim claim_for(const slv_archive *archive)
{
    const slv_file_options *flags = &archive->rt->options.files;
    if (archive->resumed_step >= 0)
        return SLV_FOLDER_CONTINUE;
    if (flags->overwrite)
        return SLV_FOLDER_OVERWRITE;
    return flags->output ? SLV_FOLDER_AS_GIVEN : SLV_FOLDER_NEXT_FREE;
}

static slv_status open_folder(slv_archive *archive)
{
    slv_runtime *rt = archive->rt;
    const slv_file_options *flags = &rt->options.files;
    const char *asked = flags->output ? flags->output : archive->restart.folder;
    if (!asked)
        asked = archive->files.folder;
    if (archive->folder.path && (!asked || strcmp(asked, archive->asked_folder) == 0))
        return SLV_OK;

    slv_close_tables(archive);
    release(archive);
    archive->last_output = -1;
    archive->asked_folder =
        slv_adopt_text(rt, asked ? asked : slv_path_of(rt, "%s.out", rt->options.program).text);
    if (!slv_agree(rt))
        slv_folder_open(rt, &archive->folder, archive->asked_folder, claim_for(archive));
    if (!slv_failure(rt) && rt->rank == 0 && archive->uncut_after < 0)
        slv_save_settings(rt, archive->folder.path, -1);
    return slv_agree(rt);
}

/* For rank 0. The index is cut when it next grows. */
static void open_index(slv_archive *archive, int64_t step)
{
    if (!archive->series.files)
        slv_series_open(archive->rt, &archive->series, archive->folder.path, step);
}

/* For rank 0. */
static void open_records(slv_archive *archive, int64_t step)
{
    open_index(archive, step);
    slv_open_tables(archive, step);
}

/* The restart has made a step, so what the folder has of later ones is outdated. The other ranks
 * learn of a failure as the next step ends. */
static void cut_later_steps(slv_archive *archive)
{
    const int64_t step = archive->uncut_after;
    archive->uncut_after = -1;
    if (archive->rt->rank != 0)
        return;
    slv_checkpoints_drop_after(archive->rt, archive->folder.path, step, !archive->restart.file);
    slv_save_settings(archive->rt, archive->folder.path, step);
    if (archive->writes_output)
        open_records(archive, step);
}

static void note_newest(slv_runtime *rt, const char *folder, const char *name, void *user)
{
    (void)rt;
    (void)folder;
    int64_t *newest = user;
    const char *ending = strchr(name, '.');
    const int64_t step = ending ? slv_step_of_name(name, ending) : -1;
    *newest = step > *newest ? step : *newest;
}

/* Whether a restart that has made no step can write its fields without cutting the index. */
static bool may_write_uncut(slv_archive *archive)
{
    slv_runtime *rt = archive->rt;
    int64_t newest = -1;
    if (rt->rank == 0)
        slv_disk_list(rt, archive->folder.path, note_newest, &newest);
    SLV_MPI(MPI_Bcast(&newest, 1, MPI_INT64_T, 0, rt->comm));
    if (rt->rank == 0 && newest <= archive->uncut_after)
        open_index(archive, archive->uncut_after);
    return newest <= archive->uncut_after;
}

/* Fields that are not finite are written all the same, to show where the trouble began. */
static void write_fields(slv_archive *archive, int64_t step)
{
    if (!archive->writes_output || archive->files.no_fields || step == archive->last_output ||
        (archive->uncut_after >= 0 && !may_write_uncut(archive)))
        return;
    slv_flush_tables(archive);
    if (slv_snapshot_write(archive, step))
        archive->last_output = step;
    slv_refuse_not_finite(archive->rt, archive->problem.vars, step);
}

static void schedule_times(slv_archive *archive)
{
    const double time = slv_scalar_get(slv_time(archive->rt));
    archive->output_time = slv_next_multiple(time, archive->files.output.time);
    archive->checkpoint_time = slv_next_multiple(time, archive->files.checkpoint.time);
}

void slv_archive_schedule(slv_archive *archive, bool timed)
{
    archive->timed = timed;
    archive->replays = archive->replays || archive->rt->options.trial_seconds > 0;
    if (archive->replays) {
        archive->files = (slv_files_desc){0};
        archive->writes_output = false;
    }
    schedule_times(archive);
    slv_start_diagnostics(archive);
}

const char *slv_archive_due_each_step(const slv_archive *archive)
{
    const slv_files_desc *files = &archive->files;
    if (files->output.steps == 1 || files->checkpoint.steps == 1 ||
        (archive->writes_output && files->history_every == 1))
        return "a file is due after every step";
    return slv_steps_to_diagnostics(archive, 0) == 1
               ? "a probe or another diagnostic is due after every step"
               : NULL;
}

slv_status slv_archive_start(slv_archive *archive, int64_t steps)
{
    slv_runtime *rt = archive->rt;
    const slv_files_desc *files = &archive->files;
    const bool wants_checkpoints =
        slv_is_set(files->checkpoint) || rt->options.files.max_wall_time > 0;
    /* A folder that cannot be written is better found now than at the time limit. */
    const bool will_write =
        archive->writes_output || wants_checkpoints || archive->resumed_step >= 0;
    if (archive->replays || !will_write || slv_agree(rt) || open_folder(archive))
        return slv_failure(rt);
    if (wants_checkpoints && !rt->catches_signals) {
        archive->catches_signals = true;
        slv_signals_catch_fatal(rt);
    }

    const int64_t step = archive->start.step + steps;
    if (archive->writes_output && archive->uncut_after < 0 && rt->rank == 0)
        open_records(archive, step);
    if (slv_agree(rt) || archive->resumed_step >= 0)
        return slv_failure(rt);
    const bool output_due = slv_is_set(files->output) && !files->output_from_step_one;
    slv_write_diagnostics(archive, step, SLV_AT_START, output_due);
    if (output_due)
        write_fields(archive, step);
    return slv_failure(rt);
}

static int64_t steps_to_output(const slv_archive *archive, int64_t step)
{
    const slv_files_desc *files = &archive->files;
    if (!files->output_from_step_one)
        return slv_steps_to_multiple(step, files->output.steps);
    return step == 0 && slv_is_set(files->output)
               ? 1
               : slv_steps_to_multiple(step - 1, files->output.steps);
}

int64_t slv_archive_steps_left(const slv_archive *archive, int64_t steps)
{
    const int64_t step = archive->start.step + steps;
    const int64_t history_every = archive->writes_output ? archive->files.history_every : 0;
    return slv_fewer_steps(
        slv_fewer_steps(steps_to_output(archive, step), slv_steps_to_diagnostics(archive, step)),
        slv_fewer_steps(slv_steps_to_multiple(step, archive->files.checkpoint.steps),
                        slv_steps_to_multiple(step, history_every)));
}

double slv_archive_pause_time(const slv_archive *archive)
{
    const double time = fmin(fmin(archive->output_time, archive->checkpoint_time),
                             slv_time_of_diagnostics(archive));
    return isinf(time) ? 0 : time;
}

void slv_archive_note(slv_archive *archive, const slv_program *program, int64_t steps)
{
    const int64_t step = archive->start.step + steps;
    const int64_t every = archive->files.history_every;
    if (archive->uncut_after >= 0 && step > archive->uncut_after && !archive->replays)
        cut_later_steps(archive);
    if (archive->writes_output && steps > 0 && (!every || step % every == 0))
        slv_history_add(&archive->history, step, slv_entries(program), program->entry_of);
}

/* What a checkpoint leaves behind it must be on the disk first. */
bool slv_archive_checkpoint(slv_archive *archive, int64_t steps)
{
    slv_runtime *rt = archive->rt;
    const int64_t step = archive->start.step + steps;
    if (archive->replays || step == archive->last_checkpoint || slv_agree(rt) ||
        open_folder(archive))
        return false;
    slv_flush_tables(archive);
    if (slv_agree(rt) || slv_state_save(&archive->problem, archive->folder.path,
                                        (slv_moment){archive->start.run, step, archive->start.step},
                                        archive->files.checkpoints_kept))
        return false;
    archive->last_checkpoint = step;
    return true;
}

bool slv_archive_write(slv_archive *archive, int64_t steps, slv_stop_reason reason,
                       bool interrupted, bool called_back)
{
    slv_runtime *rt = archive->rt;
    const slv_files_desc *files = &archive->files;
    /* A run without files that reaches its own max_seconds has simply ended. */
    if (interrupted ||
        (reason == SLV_STOP_WALL_TIME && (archive->writes_output || slv_is_set(files->checkpoint))))
        rt->stopped_early = reason;
    if (archive->replays)
        return false;

    const int64_t step = archive->start.step + steps;
    const double time = slv_scalar_get(slv_time(rt));
    const bool last = reason && !rt->stopped_early;
    const bool output_due =
        steps > 0 && (steps_to_output(archive, step - 1) == 1 || time >= archive->output_time);
    const bool checkpoint_due = slv_steps_to_multiple(step - 1, files->checkpoint.steps) == 1 ||
                                time >= archive->checkpoint_time ||
                                (last && slv_is_set(files->checkpoint));
    schedule_times(archive);
    if (last && steps > 0 && archive->writes_output)
        slv_history_add(&archive->history, step, NULL, NULL);
    if (called_back)
        slv_history_amend(&archive->history, step);
    const bool fields_due = output_due || (last && !files->output_from_step_one);
    slv_write_diagnostics(archive, step, last ? SLV_AT_END : SLV_AFTER_STEP, fields_due);
    if (fields_due)
        write_fields(archive, step);
    return steps > 0 && (checkpoint_due || rt->stopped_early) &&
           slv_archive_checkpoint(archive, steps);
}

void slv_archive_end(slv_archive *archive, int64_t steps)
{
    slv_flush_tables(archive);
    slv_problem_free(&archive->problem);
    /* A signal that came too late for this run is kept for the next. */
    if (archive->catches_signals && !slv_signal_arrived(archive->rt))
        slv_signals_release(archive->rt);
    archive->catches_signals = false;
    archive->start.step += steps;
    archive->in_run = false;
}
