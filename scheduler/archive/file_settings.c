#include "scheduler/archive/file_settings.h"

#include "runtime/runtime.h"

#include <limits.h>
#include <math.h>

/* Ten steps of 0.1 end a rounding short of 1, and still count as reaching it. */
#define TIME_SLACK 1e-9

double slv_next_multiple(double time, double interval)
{
    if (interval == 0 || isinf(interval))
        return HUGE_VAL;
    const double next = (floor(time / interval + TIME_SLACK) + 1 - TIME_SLACK) * interval;
    return next > time && isfinite(next) ? next : nextafter(time, HUGE_VAL);
}

bool slv_asks_for_diagnostics(const slv_file_options *flags)
{
    return flags->probes[0] || flags->slices[0] || flags->coarsen[0];
}

/* Whether a flag asks for output, but for those that name a folder. */
static bool asks_for_contents(const slv_file_options *flags)
{
    return flags->output_every || flags->history_every || flags->fields || flags->extract_every ||
           slv_asks_for_diagnostics(flags);
}

bool slv_writes_output(const slv_files_desc *files, const slv_file_options *flags)
{
    return !flags->no_output &&
           (files->folder || flags->output || flags->restart || asks_for_contents(flags) ||
            slv_is_set(files->output) || files->history_every);
}

slv_files_desc slv_apply_file_flags(const slv_files_desc *desc, const slv_file_options *flags)
{
    slv_files_desc files = *desc;
    if (flags->output_every) {
        files.output = (slv_interval){.steps = flags->output_every};
        files.output_from_step_one = files.no_fields = false;
    }
    files.no_fields = files.no_fields && !flags->fields;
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

/* NULL if there are none. */
static json_t *list_of(const char *const *texts, int most)
{
    json_t *list = texts[0] ? json_array() : NULL;
    for (int n = 0; n < most && texts[n]; n++)
        json_array_append_new(list, json_string(texts[n]));
    return list;
}

/* NULL if none is given. */
static json_t *diagnostics_of(const slv_file_options *flags)
{
    const int *ratio = flags->coarsen;
    if (!flags->fields && !flags->extract_every && !slv_asks_for_diagnostics(flags))
        return NULL;
    return json_pack("{so* so* so* s[iii] sI}", "--output-fields", list_of(&flags->fields, 1),
                     "--probe", list_of(flags->probes, SLV_MAX_PROBE_FLAGS), "--slice",
                     list_of(flags->slices, SLV_MAX_SLICE_FLAGS), "--coarsen", ratio[0], ratio[1],
                     ratio[2], "--extract-every", (json_int_t)flags->extract_every);
}

json_t *slv_file_settings_of(const slv_files_desc *desc, const slv_file_options *flags)
{
    return json_pack("{so sb sI so si sI sI sI sI sb so*}", "output", interval_of(desc->output),
                     "output_from_step_one", desc->output_from_step_one, "history_every",
                     (json_int_t)desc->history_every, "checkpoint", interval_of(desc->checkpoint),
                     "checkpoints_kept", desc->checkpoints_kept, "--output-every",
                     (json_int_t)flags->output_every, "--history-every",
                     (json_int_t)flags->history_every, "--checkpoint-every",
                     (json_int_t)flags->checkpoint_every, "--checkpoints-kept",
                     (json_int_t)flags->checkpoints_kept, "--no-output", flags->no_output,
                     "diagnostics", diagnostics_of(flags));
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

static void inherit_texts(slv_runtime *rt, const char **texts, size_t most, const json_t *saved)
{
    for (size_t n = texts[0] ? most : 0; n < most && json_is_string(json_array_get(saved, n)); n++)
        texts[n] = slv_adopt_text(rt, json_string_value(json_array_get(saved, n)));
}

static void inherit_diagnostics(slv_runtime *rt, const json_t *saved)
{
    slv_file_options *flags = &rt->options.files;
    inherit_texts(rt, &flags->fields, 1, json_object_get(saved, "--output-fields"));
    inherit_texts(rt, flags->probes, SLV_MAX_PROBE_FLAGS, json_object_get(saved, "--probe"));
    inherit_texts(rt, flags->slices, SLV_MAX_SLICE_FLAGS, json_object_get(saved, "--slice"));
    const json_t *ratio = json_object_get(saved, "--coarsen");
    for (int axis = flags->coarsen[0] ? 3 : 0; axis < 3; axis++)
        flags->coarsen[axis] = (int)json_integer_value(json_array_get(ratio, (size_t)axis));
    flags->extract_every =
        count_or_saved(flags->extract_every, saved, "--extract-every", INT64_MAX);
}

void slv_inherit_file_settings(slv_runtime *rt, slv_files_desc *desc, const json_t *saved)
{
    slv_file_options *flags = &rt->options.files;
    desc->checkpoints_kept =
        (int)count_or_saved(desc->checkpoints_kept, saved, "checkpoints_kept", INT_MAX);
    flags->checkpoints_kept =
        count_or_saved(flags->checkpoints_kept, saved, "--checkpoints-kept", INT_MAX);
    if (flags->no_output) /* it stands for all the intervals */
        return;
    if (!flags->output && !asks_for_contents(flags))
        flags->no_output = json_is_true(json_object_get(saved, "--no-output"));
    if (!flags->no_output)
        inherit_diagnostics(rt, json_object_get(saved, "diagnostics"));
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
