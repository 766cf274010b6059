#include "datawarehouse/files/csv.h"

#include "datawarehouse/files/names.h"
#include "runtime/host/files.h"
#include "runtime/runtime.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_BYTES_PER_NUMBER = 32,
    BYTES_PER_WRITE = 4096
};

/* The rows of slow steps do not wait until they fill a write. */
#define SECONDS_PER_WRITE 1.0

void slv_csv_add_column(slv_runtime *rt, slv_csv_header *header, const char *name,
                        const char *suffix)
{
    const slv_name escaped = slv_escape(name, ",;\"");
    /* A spreadsheet would run such a name as a formula. */
    const bool formula = strchr("=+-@ ", escaped.text[0]) != NULL;
    char **names =
        (char **)realloc((void *)header->names, ((size_t)header->count + 1) * sizeof *names);
    header->names = names ? names : header->names;
    if (names &&
        asprintf(&names[header->count], "%s%s%s", formula ? "'" : "", escaped.text, suffix) >= 0)
        header->count++;
    else
        slv_fail(rt, SLV_NO_MEMORY, "there is no memory for the column \"%s\"", name);
}

/* Frees the name that it finds, so that the names which are left are the new ones. The search
 * starts where the last one ended. */
static int take_name(slv_csv_header *header, const char *name, size_t length, int *next)
{
    for (int tried = 0; tried < header->count; tried++) {
        const int n = (*next + tried) % header->count;
        const char *known = header->names[n];
        if (known && strncmp(known, name, length) == 0 && !known[length]) {
            free(header->names[n]);
            header->names[n] = NULL;
            *next = n + 1;
            return n;
        }
    }
    return -1;
}

/* `line` is the file's first. False is a recorded failure. */
static bool match_columns(slv_runtime *rt, slv_csv *csv, slv_csv_header *header, const char *line)
{
    size_t most = (size_t)header->count + 1;
    for (const char *at = line; (at = strchr(at, ',')); at++)
        most++;
    csv->sources = slv_calloc(rt, most, sizeof *csv->sources);
    csv->text = slv_calloc(rt, BYTES_PER_WRITE + (most + 1) * MOST_BYTES_PER_NUMBER, 1);
    if (!csv->sources || !csv->text)
        return false;
    int next = 0;
    for (const char *at = line; (at = strchr(at, ',')); at++)
        csv->sources[csv->column_count++] =
            take_name(header, at + 1, strcspn(at + 1, ",\r\n"), &next);
    return true;
}

/* Measures the header and the whole rows up to a step; a kill may have cut the last one short. */
static bool take_up(slv_runtime *rt, slv_csv *csv, slv_csv_header *header, int64_t last_step)
{
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length = getline(&line, &capacity, csv->file);
    const bool has_header = length > 0 && line[length - 1] == '\n';
    const bool matched = match_columns(rt, csv, header, has_header ? line : "");
    csv->bytes = has_header ? length : 0;
    while (has_header && (length = getline(&line, &capacity, csv->file)) > 0) {
        const int64_t step = strtoll(line, NULL, 10);
        if (line[length - 1] != '\n' || step > last_step)
            break;
        csv->bytes += length;
        csv->last_step = step;
    }
    free(line);
    return matched;
}

/* Copies the rows that are kept, with the new columns at their ends. */
static void copy_widened(const slv_csv *csv, const slv_csv_header *header, FILE *to)
{
    char *line = NULL;
    size_t capacity = 0;
    int64_t done = 0;
    do {
        const ssize_t length = csv->bytes ? getline(&line, &capacity, csv->file) : 0;
        if (length < 0)
            break;
        fprintf(to, "%.*s", length ? (int)strcspn(line, "\r\n") : INT_MAX, length ? line : "step");
        for (int n = 0; n < header->count; n++)
            if (header->names[n])
                fprintf(to, ",%s", done ? "nan" : header->names[n]);
        fputc('\n', to);
        done += length;
    } while (done < csv->bytes);
    free(line);
}

/* The file is replaced as a whole, so a kill leaves the old one or the new. */
static void add_columns(slv_runtime *rt, slv_csv *csv, const slv_csv_header *header)
{
    const int known = csv->column_count;
    for (int n = 0; n < header->count; n++)
        if (header->names[n])
            csv->sources[csv->column_count++] = n;
    if (csv->column_count == known)
        return;
    char *text = NULL;
    size_t bytes = 0;
    FILE *copy = fseek(csv->file, 0, SEEK_SET) == 0 ? open_memstream(&text, &bytes) : NULL;
    if (copy)
        copy_widened(csv, header, copy);
    const bool whole = copy && !ferror(copy) && !ferror(csv->file);
    if ((copy && fclose(copy) != 0) || !whole) {
        slv_disk_failed(rt, "write", csv->path.text);
    } else if (slv_disk_replace(rt, csv->path.text, text)) {
        csv->file = freopen(csv->path.text, "a+e", csv->file);
        csv->bytes = (int64_t)bytes;
    }
    free(text);
}

void slv_csv_open(slv_runtime *rt, slv_csv *csv, const char *path, slv_csv_header *header,
                  int64_t last_step)
{
    *csv = (slv_csv){.path = slv_path_of(rt, "%s", path), .last_step = -1};
    if (!slv_failure(rt))
        csv->file = fopen(path, "a+e");
    if (csv->file && take_up(rt, csv, header, last_step) && !ferror(csv->file))
        add_columns(rt, csv, header);
    if (slv_failure(rt) || !csv->file || ferror(csv->file) || fseek(csv->file, 0, SEEK_END) != 0 ||
        ftruncate(fileno(csv->file), csv->bytes) != 0 ||
        !slv_size_allowed(csv->bytes + BYTES_PER_WRITE)) {
        slv_disk_failed(rt, "write", path);
        slv_csv_close(csv);
    } else {
        slv_csv_flush(rt, csv);
    }
    for (int n = 0; n < header->count; n++)
        free(header->names[n]);
    free((void *)header->names);
    *header = (slv_csv_header){0};
}

void slv_csv_write(slv_csv *csv)
{
    if (!csv->error && !(slv_size_allowed(csv->bytes + (int64_t)csv->text_bytes) &&
                         slv_write_all(fileno(csv->file), csv->text, csv->text_bytes)))
        csv->error = errno;
    csv->bytes += (int64_t)csv->text_bytes;
    csv->text_bytes = 0;
    csv->written_at = slv_seconds();
}

SLV_PRINTF(2) static void append(slv_csv *csv, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const int bytes = vsnprintf(csv->text + csv->text_bytes, MOST_BYTES_PER_NUMBER, format, values);
    va_end(values);
    csv->text_bytes += bytes > 0 ? (size_t)bytes : 0;
}

void slv_csv_add(slv_csv *csv, int64_t step, const double *row)
{
    locale_t programs = uselocale(slv_plain_locale());
    append(csv, "%" PRId64, step);
    for (int n = 0; n < csv->column_count; n++)
        append(csv, ",%.17g", csv->sources[n] < 0 ? (double)NAN : row[csv->sources[n]]);
    append(csv, "\n");
    uselocale(programs);
    if (csv->text_bytes >= BYTES_PER_WRITE || slv_seconds() - csv->written_at >= SECONDS_PER_WRITE)
        slv_csv_write(csv);
}

void slv_csv_flush(slv_runtime *rt, slv_csv *csv)
{
    if (!csv->file)
        return;
    slv_csv_write(csv);
    if (fsync(fileno(csv->file)) != 0 && !csv->error)
        csv->error = errno;
    errno = csv->error;
    if (csv->error)
        slv_disk_failed(rt, "write", csv->path.text);
}

void slv_csv_close(slv_csv *csv)
{
    if (csv->file)
        fclose(csv->file); /* each run ends with a flush, which reports any failure */
    free(csv->sources);
    free(csv->text);
    *csv = (slv_csv){0};
}
