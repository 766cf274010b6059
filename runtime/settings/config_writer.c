/* Writes what a program was given as a file for --config. */
#include "runtime/runtime.h"
#include "runtime/settings/config.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <yaml.h>

struct slv_config_record {
    const char *given; /* as YAML */
    int unset_count;
    slv_flag unset[];
};

typedef struct writer {
    const char *started_in; /* may be NULL */
    const slv_settings *sources;
    int source_count;
    yaml_emitter_t emitter;
    yaml_event_t event;
    bool failed; /* for lack of memory */
} writer;

/* `made` is the result of the call that filled in the event. */
static void emit(writer *w, int made)
{
    if (made && w->failed)
        yaml_event_delete(&w->event);
    w->failed = w->failed || !made || !yaml_emitter_emit(&w->emitter, &w->event);
}

static int make_scalar(writer *w, const char *tag, const char *text, yaml_scalar_style_t style)
{
    return yaml_scalar_event_initialize(&w->event, NULL, (yaml_char_t *)tag, (yaml_char_t *)text,
                                        -1, !tag, !tag, style);
}

static void emit_word(writer *w, const char *word)
{
    emit(w, make_scalar(w, NULL, word, YAML_ANY_SCALAR_STYLE));
}

/* In quotes, any text stays text. libyaml refuses only what is not UTF-8. */
static void emit_text(writer *w, const char *text)
{
    if (make_scalar(w, NULL, text, YAML_DOUBLE_QUOTED_SCALAR_STYLE)) {
        emit(w, true);
        return;
    }
    char *digits = calloc(strlen(text) + 1, 2);
    for (size_t n = 0; digits && text[n]; n++)
        snprintf(digits + 2 * n, 3, "%02x", (unsigned char)text[n]);
    emit(w, digits && make_scalar(w, SLV_BYTES_TAG, digits, YAML_ANY_SCALAR_STYLE));
    free(digits);
}

/* The first of the flag's settings in the last source that has one, or NULL. */
static const slv_setting *deciding(const writer *w, const slv_flag *flag)
{
    const slv_setting *found = NULL;
    for (int n = w->source_count - 1; n >= 0 && !found; n--)
        found = slv_setting_of(w->sources[n].first, flag);
    return found;
}

static void emit_flag(writer *w, const slv_flag *flag)
{
    const slv_setting *it = flag && !flag->unsaved ? deciding(w, flag) : NULL;
    if (!it)
        return;
    emit_word(w, flag->name);
    if (flag->text && flag->repeats > 0) {
        emit(w, yaml_sequence_start_event_initialize(&w->event, NULL, NULL, true,
                                                     YAML_FLOW_SEQUENCE_STYLE));
        for (; it; it = slv_setting_of(it->next, flag))
            emit_text(w, it->text);
        emit(w, yaml_sequence_end_event_initialize(&w->event));
        return;
    }
    for (const slv_setting *later = it; later; later = slv_setting_of(later->next, flag))
        it = later;
    if (flag->on)
        emit_word(w, *flag->on ? "true" : "false");
    else if (flag->text)
        emit_text(w, it->text);
    else
        emit_word(w, it->text);
}

static void emit_document(writer *w, const slv_flag_set *known)
{
    emit(w, yaml_stream_start_event_initialize(&w->event, YAML_UTF8_ENCODING));
    emit(w, yaml_document_start_event_initialize(&w->event, NULL, NULL, NULL, true));
    emit(w, yaml_mapping_start_event_initialize(&w->event, NULL, NULL, true,
                                                YAML_BLOCK_MAPPING_STYLE));
    if (w->started_in) {
        emit_word(w, SLV_STARTED_IN);
        emit_text(w, w->started_in);
    }
    emit_flag(w, known->operand);
    for (int n = 0; n < known->count; n++)
        emit_flag(w, known->flags[n]);
    emit(w, yaml_mapping_end_event_initialize(&w->event));
    emit(w, yaml_document_end_event_initialize(&w->event, true));
    emit(w, yaml_stream_end_event_initialize(&w->event));
}

/* Only names go into comments, where a user's text could end the line. */
static void note_omissions(const writer *w, const slv_flag_set *known, FILE *file)
{
    for (int n = 0; n < w->source_count; n++)
        for (const slv_setting *it = w->sources[n].first; it; it = it->next) {
            if (it->flag == known->operand || it != deciding(w, it->flag))
                continue;
            if (it->flag->unsaved)
                fprintf(file, "# Left out, as it concerns one run alone: %s\n", it->flag->name);
            else if (slv_flag_in_set(known, it->flag->name) != it->flag)
                fprintf(file, "# Left out, as the program has a flag of that name: %s\n",
                        it->source);
        }
}

static const char *text_of(slv_runtime *rt, writer *w, const slv_flag_set *known)
{
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    w->failed = !file || !yaml_emitter_initialize(&w->emitter);
    if (!w->failed) {
        yaml_emitter_set_output_file(&w->emitter, file);
        yaml_emitter_set_width(&w->emitter, -1);
        yaml_emitter_set_unicode(&w->emitter, true);
        emit_document(w, known);
        yaml_emitter_delete(&w->emitter);
        note_omissions(w, known, file);
    }
    if ((file && fclose(file) != 0) || w->failed)
        slv_fail(rt, SLV_NO_MEMORY, "there is no memory for a copy of the settings");
    const char *kept = slv_failure(rt) ? NULL : slv_adopt_text(rt, text);
    free(text);
    return kept;
}

/* Adds settings that give the target its present value, unless that is zero. */
static void add_present_value(slv_runtime *rt, const slv_flag *flag, slv_settings *to)
{
    char text[64] = "";
    if (flag->on && *flag->on)
        snprintf(text, sizeof text, "true");
    else if (flag->integer && *flag->integer)
        snprintf(text, sizeof text, "%" PRId64, *flag->integer);
    else if (flag->triple && flag->triple[0])
        snprintf(text, sizeof text, "%d,%d,%d", flag->triple[0], flag->triple[1], flag->triple[2]);
    if (*text)
        slv_settings_add(rt, to, flag, slv_adopt_text(rt, text), "");
    for (int n = 0; flag->text && (n == 0 || n < flag->repeats) && flag->text[n]; n++)
        slv_settings_add(rt, to, flag, flag->text[n], "");
}

void slv_config_record(slv_runtime *rt, const slv_flag_set *known, const slv_flag_set *inherited,
                       const slv_settings *sources, int count)
{
    struct slv_config_record *record =
        slv_adopt(rt, sizeof *record + (size_t)inherited->count * sizeof *record->unset, NULL);
    if (!record)
        return;
    char folder[PATH_MAX];
    writer w = {slv_flag_in_set(known, SLV_STARTED_IN) ? NULL : getcwd(folder, sizeof folder),
                .sources = sources, .source_count = count};
    record->given = text_of(rt, &w, known);
    for (int n = 0; n < inherited->count; n++) {
        const slv_flag *flag = inherited->flags[n];
        if (!flag->unsaved && slv_flag_in_set(known, flag->name) == flag && !deciding(&w, flag) &&
            !(flag->on && *flag->on))
            record->unset[record->unset_count++] = *flag;
    }
    rt->options.record = record;
}

const char *slv_config_text(slv_runtime *rt, const char *comments)
{
    const struct slv_config_record *record = rt->options.record;
    slv_flag_set flags = {0};
    slv_settings settings = {0};
    for (int n = 0; n < record->unset_count; n++) {
        flags.flags[flags.count++] = &record->unset[n];
        add_present_value(rt, &record->unset[n], &settings);
    }
    const char *inherited =
        settings.first ? text_of(rt, &(writer){.sources = &settings, .source_count = 1}, &flags)
                       : "";
    if (!inherited)
        return NULL;
    /* An empty mapping is written as {}, which no line may follow. */
    const char *given = record->given + (strncmp(record->given, "{}", 2) == 0 ? 2 : 0);
    const size_t size = strlen(comments) + strlen(given) + strlen(inherited) + 1;
    char *text = slv_adopt(rt, size, NULL);
    if (text)
        snprintf(text, size, "%s%s%s", comments, given, inherited);
    return text;
}
