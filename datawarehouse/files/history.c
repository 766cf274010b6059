#include "datawarehouse/files/history.h"

#include "datawarehouse/files/names.h"
#include "datawarehouse/variable.h"
#include "runtime/runtime.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CLOCK_COLUMNS = 2,                                                /* the time and its step */
    MOST_BYTES_PER_NAME = sizeof(slv_name) + sizeof ",' (reduction)", /* or per number */
    BYTES_PER_WRITE = 4096
};

/* The rows of slow steps do not wait until they fill a write. */
#define SECONDS_PER_WRITE 1.0

/* The runtime lists its newest scalar first. */
static void choose_columns(slv_runtime *rt, slv_history *history)
{
    int count = CLOCK_COLUMNS;
    for (const slv_scalar *scalar = rt->scalars; scalar; scalar = scalar->next)
        count += scalar->listed;
    history->columns = slv_calloc(rt, (size_t)count, sizeof(slv_scalar *));
    history->last_row = slv_calloc(rt, (size_t)count, sizeof *history->last_row);
    history->text = slv_calloc(rt, BYTES_PER_WRITE + (size_t)(count + 1) * MOST_BYTES_PER_NAME, 1);
    if (slv_failure(rt))
        return;
    history->column_count = count;
    history->columns[0] = slv_time(rt);
    history->columns[1] = slv_dt(rt);
    for (const slv_scalar *scalar = rt->scalars; scalar; scalar = scalar->next)
        if (scalar->listed)
            history->columns[--count] = scalar;
}

/* Measures the header and the whole rows up to a step; a kill may have cut the last one short. */
static void measure_kept_rows(slv_history *history, int64_t last_step)
{
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length = 0; (length = getline(&line, &capacity, history->file)) > 0;) {
        const int64_t step = history->bytes ? strtoll(line, NULL, 10) : -1;
        if (line[length - 1] != '\n' || step > last_step)
            break;
        if (history->bytes == 0) {
            int commas = 0;
            for (const char *at = line; (at = strchr(at, ',')); at++)
                commas++;
            history->column_count = slv_min(history->column_count, commas);
        }
        history->bytes += length;
        history->last_step = step;
    }
    free(line);
}

static void write_text(slv_history *history)
{
    if (!history->error && !slv_size_allowed(history->bytes + (int64_t)history->text_bytes))
        history->error = errno;
    for (size_t done = 0; done < history->text_bytes && !history->error;) {
        const ssize_t written =
            write(fileno(history->file), history->text + done, history->text_bytes - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            history->error = errno;
    }
    history->bytes += (int64_t)history->text_bytes;
    history->text_bytes = 0;
    history->written_at = slv_seconds();
}

SLV_PRINTF(2) static void append(slv_history *history, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const int bytes =
        vsnprintf(history->text + history->text_bytes, MOST_BYTES_PER_NAME, format, values);
    va_end(values);
    history->text_bytes += (size_t)slv_max(bytes, 0);
}

static bool names_the_clock(const char *name)
{
    return !strcmp(name, "step") || !strcmp(name, "time") || !strcmp(name, "dt");
}

static void append_header(slv_history *history)
{
    append(history, "step");
    for (int n = 0; n < history->column_count; n++) {
        const slv_name name = slv_escape(history->columns[n]->name, ",;\"");
        /* A spreadsheet would run such a name as a formula. */
        const bool formula = strchr("=+-@ ", name.text[0]) != NULL;
        append(history, ",%s%s%s", formula ? "'" : "", name.text,
               n >= CLOCK_COLUMNS && names_the_clock(name.text) ? " (reduction)" : "");
    }
    append(history, "\n");
}

static void append_held_row(slv_history *history)
{
    if (!history->holds_last_row)
        return;
    history->holds_last_row = false;
    locale_t programs = uselocale(history->plain_numbers);
    append(history, "%" PRId64, history->last_step);
    for (int n = 0; n < history->column_count; n++)
        append(history, ",%.17g", history->last_row[n]);
    append(history, "\n");
    uselocale(programs);
}

void slv_history_open(slv_runtime *rt, slv_history *history, const char *folder, int64_t last_step)
{
    *history =
        (slv_history){.path = slv_path_of(rt, "%s/" SLV_HISTORY_NAME, folder), .last_step = -1};
    choose_columns(rt, history);
    history->plain_numbers = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (history->plain_numbers && !slv_failure(rt))
        history->file = fopen(history->path.text, "a+e");
    if (history->file)
        measure_kept_rows(history, last_step);
    if (!history->file || ferror(history->file) || fseek(history->file, 0, SEEK_END) != 0 ||
        ftruncate(fileno(history->file), history->bytes) != 0 ||
        !slv_size_allowed(history->bytes + BYTES_PER_WRITE)) {
        slv_disk_failed(rt, "write", history->path.text);
        return;
    }
    if (history->bytes == 0)
        append_header(history);
    slv_history_flush(rt, history);
}

void slv_history_add(slv_history *history, int64_t step, const double *entries, const int *entry_of)
{
    if (!history->file || step <= history->last_step)
        return;
    append_held_row(history);
    if (history->text_bytes >= BYTES_PER_WRITE ||
        slv_seconds() - history->written_at >= SECONDS_PER_WRITE)
        write_text(history);
    history->last_step = step;
    history->holds_last_row = true;
    for (int n = 0; n < history->column_count; n++) {
        const slv_scalar *scalar = history->columns[n];
        const double value = entries ? entries[entry_of[scalar->id]] : scalar->value;
        history->last_row[n] = n < CLOCK_COLUMNS || scalar->of_step ? value : NAN;
    }
}

void slv_history_amend(slv_history *history, int64_t step)
{
    if (!history->holds_last_row || step != history->last_step)
        return;
    for (int n = CLOCK_COLUMNS; n < history->column_count; n++) {
        const slv_scalar *scalar = history->columns[n];
        if (scalar->fresh && !scalar->of_step)
            history->last_row[n] = scalar->value;
    }
}

void slv_history_flush(slv_runtime *rt, slv_history *history)
{
    if (!history->file)
        return;
    append_held_row(history);
    write_text(history);
    if (fsync(fileno(history->file)) != 0 && !history->error)
        history->error = errno;
    errno = history->error;
    if (history->error)
        slv_disk_failed(rt, "write", history->path.text);
}

void slv_history_close(slv_history *history)
{
    if (history->file)
        fclose(history->file); /* each run ends with a flush, which reports any failure */
    if (history->plain_numbers)
        freelocale(history->plain_numbers);
    free((void *)history->columns);
    free(history->last_row);
    free(history->text);
    *history = (slv_history){0};
}
