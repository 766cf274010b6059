/* An index is its entries, spaces, and the closing brackets. A new entry takes the place of some
 * spaces, in one write to one sector, so the index is whole whenever the job or the machine dies.
 * When the spaces run out, a file of twice the size replaces it. */
#include "datawarehouse/files/series.h"

#include "runtime/base/failure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char opening[] = "{\"file-series-version\": \"1.0\", \"files\": [";
static const char closing[] = "\n]}\n";

enum {
    SECTOR_BYTES = 512
};

/* What an entry adds to the text, and where. */
typedef struct line {
    char text[SECTOR_BYTES];
    size_t start;
    size_t end;
} line;

static void check_memory(slv_runtime *rt, bool enough)
{
    if (!enough)
        slv_fail(rt, SLV_NO_MEMORY, "there is no memory for the index of the output");
}

static slv_path ending_of(slv_runtime *rt, const char *label)
{
    return slv_path_of(rt, "%s%s" SLV_IMAGE_ENDING, label ? "." : "", label ? label : "");
}

slv_path slv_series_file(slv_runtime *rt, const char *folder, const char *label, int64_t step)
{
    return slv_step_path(rt, folder, step, ending_of(rt, label).text);
}

static const char *name_of(const json_t *entry)
{
    return json_string_value(json_object_get(entry, "name"));
}

static void drop_after(slv_series *series, int64_t last_step)
{
    for (size_t count = json_array_size(series->files); count > 0; count--) {
        const char *name = name_of(json_array_get(series->files, count - 1));
        if (name && slv_step_of_name(name, series->ending.text) <= last_step)
            return;
        json_array_remove(series->files, count - 1);
        series->room = 0;
    }
}

static void take_up(slv_runtime *rt, slv_series *series, const char *label)
{
    series->path = label ? slv_path_of(rt, "%s/%s" SLV_SERIES_ENDING, series->folder, label)
                         : slv_path_of(rt, "%s/" SLV_SERIES_NAME, series->folder);
    series->ending = ending_of(rt, label);
    json_t *index = json_load_file(series->path.text, 0, NULL);
    json_t *files = json_object_get(index, "files");
    if (!json_is_array(files) && access(series->path.text, F_OK) == 0)
        slv_tell(rt, "warning", "%s cannot be read, so it will list only the steps from now on",
                 series->path.text);
    series->files = json_is_array(files) ? json_incref(files) : json_array();
    json_decref(index);
    check_memory(rt, series->files != NULL);
    drop_after(series, series->last_step);
}

void slv_series_open(slv_runtime *rt, slv_series *series, const char *folder, int64_t last_step)
{
    *series = (slv_series){.folder = folder, .last_step = last_step};
    take_up(rt, series, NULL);
}

/* NULL is a recorded failure. */
static slv_series *find(slv_runtime *rt, slv_series *series, const char *label)
{
    const slv_path ending = ending_of(rt, label);
    for (; series && strcmp(series->ending.text, ending.text) != 0; series = series->next) {
        if (!series->next && (series->next = slv_calloc(rt, 1, sizeof *series))) {
            *series->next = (slv_series){.folder = series->folder, .last_step = series->last_step};
            take_up(rt, series->next, label);
        }
    }
    return series;
}

static line line_after(slv_runtime *rt, const slv_series *series, size_t entry, size_t used)
{
    line made = {0};
    const size_t lead = (size_t)snprintf(made.text, sizeof made.text, "%s\n ", entry ? "," : "");
    const size_t room = sizeof made.text - lead - 1;
    const size_t size = json_dumpb(json_array_get(series->files, entry), made.text + lead, room,
                                   JSON_ENCODE_ANY | JSON_REAL_PRECISION(17));
    check_memory(rt, size > 0);
    if (size > room)
        slv_fail(rt, SLV_BAD_INPUT, "entry %zu of %s is too long", entry + 1, series->path.text);
    const size_t length = strlen(made.text);
    const size_t left_in_sector = SECTOR_BYTES - used % SECTOR_BYTES;
    made.start = length <= left_in_sector ? used : used + left_in_sector;
    made.end = made.start + length;
    return made;
}

/* Returns where the last entry ends. `text` may be NULL. */
static size_t lay_out(slv_runtime *rt, const slv_series *series, char *text)
{
    size_t used = strlen(opening);
    if (text)
        memcpy(text, opening, used); /* NOLINT(bugprone-not-null-terminated-result): more follows */
    for (size_t n = 0; n < json_array_size(series->files) && !slv_failure(rt); n++) {
        const line next = line_after(rt, series, n, used);
        if (text)
            memcpy(text + next.start, next.text, next.end - next.start);
        used = next.end;
    }
    return used;
}

static void write_anew(slv_runtime *rt, slv_series *series)
{
    series->used = lay_out(rt, series, NULL);
    size_t size = SECTOR_BYTES;
    while (size < series->used + strlen(closing))
        size *= 2;
    const size_t room = size - strlen(closing);
    char *text = slv_failure(rt) ? NULL : slv_calloc(rt, size + 1, 1);
    if (text) {
        lay_out(rt, series, memset(text, ' ', room));
        memcpy(text + room, closing, sizeof closing);
    }
    series->room = !slv_failure(rt) && slv_disk_replace(rt, series->path.text, text) ? room : 0;
    free(text);
}

void slv_series_add(slv_runtime *rt, slv_series *series, const char *label, int64_t step,
                    double time)
{
    series = find(rt, series, label);
    if (!series || slv_failure(rt))
        return;
    drop_after(series, step - 1);
    const slv_path file = slv_series_file(rt, "", label, step);
    json_t *entry = json_pack("{ss sf}", "name", file.text + strlen("/"), "time", time);
    check_memory(rt, json_array_append_new(series->files, entry) == 0);
    const line last = line_after(rt, series, json_array_size(series->files) - 1, series->used);
    if (!slv_failure(rt) && last.end <= series->room &&
        slv_disk_fill_in(series->path.text, series->room + strlen(closing), last.start, last.text))
        series->used = last.end;
    else
        write_anew(rt, series);
}

void slv_series_close(slv_series *series)
{
    if (series->next)
        slv_series_close(series->next);
    free(series->next);
    json_decref(series->files);
    *series = (slv_series){0};
}
