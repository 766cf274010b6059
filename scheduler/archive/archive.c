#include "scheduler/archive/archive.h"

#include "runtime/runtime.h"
#include "scheduler/archive/snapshot.h"

#include <inttypes.h>
#include <string.h>

/* Ten steps of 0.1 end a rounding short of 1, and still count as reaching it. */
#define TIME_SLACK 1e-9

static bool is_set(slv_interval interval)
{
    return interval.steps > 0 || interval.time > 0;
}

static const char *fault_of_fields(const slv_runtime *rt, slv_var *const *fields)
{
    for (int n = 0; n < SLV_MAX_OUTPUT_FIELDS && fields[n]; n++) {
        if (fields[n]->grid != fields[0]->grid || fields[n]->grid->rt != rt)
            return "files.fields must lie on one grid of this runtime";
        if (fields[n]->temporary || fields[n]->centering == SLV_PER_PATCH)
            return "files.fields holds a temporary, or a variable with a value for each patch";
        for (int earlier = 0; earlier < n; earlier++)
            if (fields[earlier] == fields[n])
                return "files.fields holds a variable twice";
    }
    return NULL;
}

const char *slv_files_fault(const slv_runtime *rt, const slv_files_desc *files, bool timed)
{
    if (files->output.steps < 0 || files->checkpoint.steps < 0 || files->history_every < 0 ||
        files->checkpoints_kept < 0 || !(files->output.time >= 0 && files->checkpoint.time >= 0))
        return "an interval or a count in files is negative or NaN";
    if (!timed && (files->output.time > 0 || files->checkpoint.time > 0))
        return "an interval of time needs a time step; give dt.value or dt.from";
    if (files->folder && !files->folder[0])
        return "files.folder is empty";
    return fault_of_fields(rt, files->fields);
}

static void close_folder(void *object)
{
    slv_archive *archive = object;
    slv_history_close(&archive->history);
    slv_series_close(&archive->series);
    slv_folder_close(&archive->folder);
}

static void apply_flags(slv_archive *archive, const slv_files_desc *desc)
{
    const slv_file_options *flags = &archive->rt->options.files;
    slv_files_desc *files = &archive->files;
    *files = *desc;
    if (flags->output_every) {
        files->output = (slv_interval){.steps = flags->output_every};
        files->output_from_step_one = files->no_fields = false;
    }
    if (flags->history_every)
        files->history_every = flags->history_every;
    if (flags->checkpoint_every || flags->no_output)
        files->checkpoint = (slv_interval){.steps = flags->checkpoint_every};
    if (flags->checkpoints_kept)
        files->checkpoints_kept = (int)flags->checkpoints_kept;
    if (!files->checkpoints_kept)
        files->checkpoints_kept = SLV_DEFAULT_CHECKPOINTS_KEPT;

    archive->writes_output =
        !flags->no_output && (files->folder || flags->output || flags->restart ||
                              is_set(files->output) || files->history_every);
    if (!archive->writes_output || files->no_fields)
        files->output = (slv_interval){0};
}

/* The runs before the checkpoint's own are made again, since the program may have kept anything
 * from them. If only a checkpoint of one of those is whole, this run starts from its beginning. */
static void restart(slv_archive *archive, int64_t *first_step)
{
    slv_runtime *rt = archive->rt;
    const slv_file_options *flags = &rt->options.files;
    if (archive->refusal) {
        slv_fail(rt, SLV_BAD_INPUT, "%s", archive->refusal);
        return;
    }
    const slv_moment found = slv_state_restore(&archive->problem, flags->restart,
                                               archive->start.run, &archive->oldest_damaged);
    archive->replays = found.run > archive->start.run;
    if (slv_agree(rt)) {
        const char *copy = slv_adopt_text(rt, slv_failure_message(rt));
        archive->refusal = copy ? copy : "--restart was refused";
    }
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
    if (!flags->output || slv_same_folder(rt, flags->output, flags->restart))
        archive->resumed_step = archive->last_checkpoint = archive->start.step + *first_step;
}

slv_archive *slv_archive_begin(slv_graph *graph, const slv_files_desc *files, int64_t *first_step)
{
    slv_runtime *rt = graph->rt;
    if (rt->archive && rt->archive->in_run)
        return NULL;
    if (!rt->archive && (rt->archive = slv_adopt(rt, sizeof *rt->archive, close_folder)))
        *rt->archive = (slv_archive){.rt = rt, .oldest_damaged = INT64_MAX};
    slv_archive *archive = rt->archive;
    if (archive) {
        archive->in_run = true;
        archive->start.run++;
        archive->resumed_step = archive->last_checkpoint = -1;
        archive->problem = slv_problem_of(graph, files->problem);
        apply_flags(archive, files);
    }
    if (!slv_agree(rt) && archive && rt->options.files.restart && !rt->restarted)
        restart(archive, first_step);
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
    const char *asked = flags->output ? flags->output : flags->restart;
    if (!asked)
        asked = archive->files.folder;
    if (archive->folder.path && (!asked || strcmp(asked, archive->asked_folder) == 0))
        return SLV_OK;

    close_folder(archive);
    archive->last_output = -1;
    archive->asked_folder =
        slv_adopt_text(rt, asked ? asked : slv_path_of(rt, "%s.out", rt->options.program).text);
    if (slv_agree(rt) ||
        slv_folder_open(rt, &archive->folder, archive->asked_folder, claim_for(archive)))
        return slv_failure(rt);
    if (archive->resumed_step < 0)
        return SLV_OK;
    return slv_checkpoints_set_aside(rt, archive->folder.path, archive->resumed_step);
}

static slv_status open_records(slv_archive *archive, int64_t step)
{
    slv_runtime *rt = archive->rt;
    if (rt->rank == 0 && !archive->series.files) {
        slv_series_open(rt, &archive->series, archive->folder.path, NULL, step);
        slv_history_close(&archive->history);
        slv_history_open(rt, &archive->history, archive->folder.path, step);
    }
    return slv_agree(rt);
}

static void write_fields(slv_archive *archive, int64_t step)
{
    if (!archive->writes_output || archive->files.no_fields || step == archive->last_output)
        return;
    slv_history_flush(archive->rt, &archive->history);
    if (slv_snapshot_write(archive, step))
        archive->last_output = step;
}

/* It follows from the time alone, so a restart keeps to the unbroken run's schedule. */
static double next_multiple(double time, double interval)
{
    if (interval == 0 || isinf(interval))
        return HUGE_VAL;
    const double next = (floor(time / interval + TIME_SLACK) + 1 - TIME_SLACK) * interval;
    return next > time && isfinite(next) ? next : nextafter(time, HUGE_VAL);
}

static void schedule_times(slv_archive *archive)
{
    const double time = slv_scalar_get(slv_time(archive->rt));
    archive->output_time = next_multiple(time, archive->files.output.time);
    archive->checkpoint_time = next_multiple(time, archive->files.checkpoint.time);
}

slv_status slv_archive_start(slv_archive *archive, int64_t steps, bool timed)
{
    slv_runtime *rt = archive->rt;
    slv_files_desc *files = &archive->files;
    archive->timed = timed;
    archive->replays = archive->replays || rt->options.trial_seconds > 0;
    if (archive->replays) {
        *files = (slv_files_desc){0};
        archive->writes_output = false;
    }
    schedule_times(archive);
    /* A folder that cannot be written is better found now than at the time limit. */
    const bool will_write = archive->writes_output || is_set(files->checkpoint) ||
                            rt->options.files.max_wall_time > 0 || archive->resumed_step >= 0;
    if (archive->replays || !will_write || open_folder(archive) || !archive->writes_output)
        return slv_failure(rt);

    const int64_t step = archive->start.step + steps;
    if (!open_records(archive, step) && is_set(files->output) && !files->output_from_step_one &&
        archive->resumed_step < 0)
        write_fields(archive, step);
    return slv_failure(rt);
}

static int64_t steps_to_multiple(int64_t step, int64_t every)
{
    return every > 0 ? every - step % every : INT64_MAX;
}

static int64_t steps_to_output(const slv_archive *archive, int64_t step)
{
    const slv_files_desc *files = &archive->files;
    if (!files->output_from_step_one)
        return steps_to_multiple(step, files->output.steps);
    return step == 0 && is_set(files->output) ? 1
                                              : steps_to_multiple(step - 1, files->output.steps);
}

static int64_t fewer(int64_t one, int64_t other)
{
    return one < other ? one : other;
}

int64_t slv_archive_steps_left(const slv_archive *archive, int64_t steps)
{
    const int64_t step = archive->start.step + steps;
    const int64_t history_every = archive->writes_output ? archive->files.history_every : 0;
    return fewer(steps_to_output(archive, step),
                 fewer(steps_to_multiple(step, archive->files.checkpoint.steps),
                       steps_to_multiple(step, history_every)));
}

double slv_archive_pause_time(const slv_archive *archive)
{
    const double time = fmin(archive->output_time, archive->checkpoint_time);
    return isinf(time) ? 0 : time;
}

void slv_archive_note(slv_archive *archive, const slv_program *program, int64_t steps)
{
    const int64_t step = archive->start.step + steps;
    const int64_t every = archive->files.history_every;
    if (archive->writes_output && steps > 0 && (!every || step % every == 0))
        slv_history_add(&archive->history, step, slv_cells(program), program->cell_of);
}

/* What a checkpoint leaves behind it must be on the disk first. */
bool slv_archive_checkpoint(slv_archive *archive, int64_t steps)
{
    slv_runtime *rt = archive->rt;
    const int64_t step = archive->start.step + steps;
    if (archive->replays || step == archive->last_checkpoint || slv_agree(rt) ||
        open_folder(archive))
        return false;
    slv_history_flush(rt, &archive->history);
    if (slv_agree(rt) || slv_state_save(&archive->problem, archive->folder.path,
                                        (slv_moment){archive->start.run, step, archive->start.step},
                                        archive->files.checkpoints_kept))
        return false;
    archive->last_checkpoint = step;
    return true;
}

bool slv_archive_write(slv_archive *archive, int64_t steps, slv_stop_reason reason,
                       bool interrupted)
{
    slv_runtime *rt = archive->rt;
    const slv_files_desc *files = &archive->files;
    /* A run without files that reaches its own max_seconds has simply ended. */
    if (interrupted ||
        (reason == SLV_STOP_WALL_TIME && (archive->writes_output || is_set(files->checkpoint))))
        rt->stopped_early = reason;
    if (archive->replays)
        return false;

    const int64_t step = archive->start.step + steps;
    const double time = slv_scalar_get(slv_time(rt));
    const bool last = reason && !rt->stopped_early;
    const bool output_due =
        steps > 0 && (steps_to_output(archive, step - 1) == 1 || time >= archive->output_time);
    const bool checkpoint_due = steps_to_multiple(step - 1, files->checkpoint.steps) == 1 ||
                                time >= archive->checkpoint_time ||
                                (last && is_set(files->checkpoint));
    schedule_times(archive);
    if (last && steps > 0 && archive->writes_output)
        slv_history_add(&archive->history, step, NULL, NULL);
    if (output_due || (last && !files->output_from_step_one))
        write_fields(archive, step);
    return steps > 0 && (checkpoint_due || rt->stopped_early) &&
           slv_archive_checkpoint(archive, steps);
}

void slv_archive_end(slv_archive *archive, int64_t steps)
{
    slv_history_flush(archive->rt, &archive->history);
    slv_problem_free(&archive->problem);
    archive->start.step += steps;
    archive->in_run = false;
}
