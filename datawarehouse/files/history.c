#include "datawarehouse/files/history.h"

#include "datawarehouse/files/names.h"
#include "datawarehouse/variable.h"
#include "runtime/runtime.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CLOCK_COLUMNS = 2, /* the time and its step */
    MOST_BYTES_PER_NUMBER = 26,
    LIMIT_CHECK_BYTES = 4096
};

/* The runtime lists its newest scalar first. */
static void choose_columns(slv_runtime *rt, slv_history *history)
{
    int count = CLOCK_COLUMNS;
    for (const slv_scalar *scalar = rt->scalars; scalar; scalar = scalar->next)
        count += scalar->listed;
    history->columns = slv_calloc(rt, (size_t)count, sizeof(slv_scalar *));
    if (!history->columns)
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

static bool has_room(slv_history *history, int64_t bytes)
{
    if (history->bytes + bytes > history->bytes_allowed) {
        history->bytes_allowed = history->bytes + bytes + LIMIT_CHECK_BYTES;
        if (!history->error && !slv_size_allowed(history->bytes_allowed))
            history->error = errno;
    }
    return !history->error;
}

static void count_written(slv_history *history, int bytes)
{
    if (bytes >= 0)
        history->bytes += bytes;
    else if (!history->error)
        history->error = errno;
}

static bool names_the_clock(const char *name)
{
    return !strcmp(name, "step") || !strcmp(name, "time") || !strcmp(name, "dt");
}

static void write_header(slv_history *history)
{
    count_written(history, fprintf(history->file, "step"));
    for (int n = 0; n < history->column_count && has_room(history, sizeof(slv_name)); n++) {
        const slv_name name = slv_escape(history->columns[n]->name, ",;\"");
        /* A spreadsheet would run such a name as a formula. */
        const bool formula = strchr("=+-@ ", name.text[0]) != NULL;
        count_written(
            history,
            fprintf(history->file, ",%s%s%s", formula ? "'" : "", name.text,
                    n >= CLOCK_COLUMNS && names_the_clock(name.text) ? " (reduction)" : ""));
    }
    count_written(history, fprintf(history->file, "\n"));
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
        !slv_size_allowed(history->bytes + LIMIT_CHECK_BYTES)) {
        slv_disk_failed(rt, "write", history->path.text);
        return;
    }
    if (history->bytes == 0)
        write_header(history);
    slv_history_flush(rt, history);
}

void slv_history_add(slv_history *history, int64_t step, const double *cells, const int *cell_of)
{
    if (!history->file || step <= history->last_step ||
        !has_room(history, (int64_t)(history->column_count + 1) * MOST_BYTES_PER_NUMBER))
        return;
    history->last_step = step;
    locale_t programs = uselocale(history->plain_numbers);
    count_written(history, fprintf(history->file, "%" PRId64, step));
    for (int n = 0; n < history->column_count; n++) {
        const slv_scalar *scalar = history->columns[n];
        const double value = cells ? cells[cell_of[scalar->id]] : scalar->value;
        count_written(history, fprintf(history->file, ",%.17g", value));
    }
    count_written(history, fprintf(history->file, "\n"));
    uselocale(programs);
}

void slv_history_flush(slv_runtime *rt, slv_history *history)
{
    if (!history->file)
        return;
    if ((fflush(history->file) != 0 || fsync(fileno(history->file)) != 0) && !history->error)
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
    *history = (slv_history){0};
}
