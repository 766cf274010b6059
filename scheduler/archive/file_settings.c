#include "scheduler/archive/file_settings.h"

#include <limits.h>
#include <math.h>

bool slv_writes_output(const slv_files_desc *files, const slv_file_options *flags)
{
    return !flags->no_output && (files->folder || flags->output || flags->restart ||
                                 slv_is_set(files->output) || files->history_every);
}

slv_files_desc slv_apply_file_flags(const slv_files_desc *desc, const slv_file_options *flags)
{
    slv_files_desc files = *desc;
    if (flags->output_every) {
        files.output = (slv_interval){.steps = flags->output_every};
        files.output_from_step_one = files.no_fields = false;
    }
    if (flags->history_every)
        files.history_every = flags->history_every;
    if (flags->checkpoint_every || flags->no_output)
        files.checkpoint = (slv_interval){.steps = flags->checkpoint_every};
    if (flags->checkpoints_kept)
        files.checkpoints_kept = (int)flags->checkpoints_kept;
    if (!files.checkpoints_kept)
        files.checkpoints_kept = SLV_DEFAULT_CHECKPOINTS_KEPT;
    return files;
}

/* An interval of infinite time is none, and JSON could not hold it. */
static json_t *interval_of(slv_interval interval)
{
    return json_pack("{sI sf}", "steps", (json_int_t)interval.steps, "time",
                     isfinite(interval.time) ? interval.time : 0);
}

json_t *slv_file_settings_of(const slv_files_desc *desc, const slv_file_options *flags)
{
    return json_pack("{so sb sI so si sI sI sI sI sb}", "output", interval_of(desc->output),
                     "output_from_step_one", desc->output_from_step_one, "history_every",
                     (json_int_t)desc->history_every, "checkpoint", interval_of(desc->checkpoint),
                     "checkpoints_kept", desc->checkpoints_kept, "--output-every",
                     (json_int_t)flags->output_every, "--history-every",
                     (json_int_t)flags->history_every, "--checkpoint-every",
                     (json_int_t)flags->checkpoint_every, "--checkpoints-kept",
                     (json_int_t)flags->checkpoints_kept, "--no-output", flags->no_output);
}

static int64_t count_or_saved(int64_t given, const json_t *saved, const char *key, int64_t most)
{
    const json_int_t count = json_integer_value(json_object_get(saved, key));
    return given || count < 0 || count > most ? given : count;
}

static slv_interval interval_or_saved(slv_interval given, const json_t *saved, const char *key)
{
    const json_t *interval = json_object_get(saved, key);
    return slv_is_set(given)
               ? given
               : (slv_interval){count_or_saved(0, interval, "steps", INT64_MAX),
                                fmax(json_number_value(json_object_get(interval, "time")), 0)};
}

void slv_inherit_file_settings(slv_files_desc *desc, slv_file_options *flags, const json_t *saved)
{
    desc->checkpoints_kept =
        (int)count_or_saved(desc->checkpoints_kept, saved, "checkpoints_kept", INT_MAX);
    flags->checkpoints_kept =
        count_or_saved(flags->checkpoints_kept, saved, "--checkpoints-kept", INT_MAX);
    if (flags->no_output) /* it stands for all the intervals */
        return;
    if (!flags->output && !flags->output_every && !flags->history_every)
        flags->no_output = json_is_true(json_object_get(saved, "--no-output"));
    flags->output_every = count_or_saved(flags->output_every, saved, "--output-every", INT64_MAX);
    flags->history_every =
        count_or_saved(flags->history_every, saved, "--history-every", INT64_MAX);
    flags->checkpoint_every =
        count_or_saved(flags->checkpoint_every, saved, "--checkpoint-every", INT64_MAX);

    if (!slv_is_set(desc->output) && !desc->output_from_step_one)
        desc->output_from_step_one = json_is_true(json_object_get(saved, "output_from_step_one"));
    desc->output = interval_or_saved(desc->output, saved, "output");
    desc->history_every = count_or_saved(desc->history_every, saved, "history_every", INT64_MAX);
    desc->checkpoint = interval_or_saved(desc->checkpoint, saved, "checkpoint");
}
