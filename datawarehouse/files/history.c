#include "datawarehouse/files/history.h"

#include "datawarehouse/variable.h"
#include "runtime/runtime.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CLOCK_COLUMNS = 2 /* the time and its step */
};

static bool names_the_clock(const char *name)
{
    return !strcmp(name, "step") || !strcmp(name, "time") || !strcmp(name, "dt");
}

/* The runtime lists its newest scalar first. */
slv_csv_header slv_history_begin(slv_runtime *rt, slv_history *history)
{
    int count = CLOCK_COLUMNS;
    for (const slv_scalar *scalar = rt->scalars; scalar; scalar = scalar->next)
        count += scalar->listed;
    *history = (slv_history){
        .scalars = (const slv_scalar **)slv_calloc(rt, (size_t)count, sizeof(slv_scalar *))};
    slv_csv_header header = {0};
    if (slv_failure(rt))
        return header;
    history->scalar_count = count;
    history->scalars[0] = slv_time(rt);
    history->scalars[1] = slv_dt(rt);
    for (const slv_scalar *scalar = rt->scalars; scalar; scalar = scalar->next)
        if (scalar->listed)
            history->scalars[--count] = scalar;
    for (int n = 0; n < history->scalar_count; n++) {
        const char *name = history->scalars[n]->name;
        slv_csv_add_column(rt, &header, name,
                           n >= CLOCK_COLUMNS && names_the_clock(name) ? " (reduction)" : "");
    }
    return header;
}

void slv_history_open(slv_runtime *rt, slv_history *history, const char *folder,
                      slv_csv_header *header, int64_t last_step)
{
    history->probe_values = header->count - history->scalar_count;
    history->last_row = slv_calloc(rt, (size_t)header->count + 1, sizeof *history->last_row);
    slv_csv_open(rt, &history->csv, slv_path_of(rt, "%s/" SLV_HISTORY_NAME, folder).text, header,
                 last_step);
    history->last_step = history->csv.last_step;
}

static void add_held_row(slv_history *history)
{
    if (history->holds_last_row)
        slv_csv_add(&history->csv, history->last_step, history->last_row);
    history->holds_last_row = false;
}

void slv_history_add(slv_history *history, int64_t step, const double *entries, const int *entry_of)
{
    if (!history->csv.file || step <= history->last_step)
        return;
    add_held_row(history);
    history->last_step = step;
    history->holds_last_row = true;
    for (int n = 0; n < history->scalar_count; n++) {
        const slv_scalar *scalar = history->scalars[n];
        const double value = entries ? entries[entry_of[scalar->id]] : scalar->value;
        history->last_row[n] = n < CLOCK_COLUMNS || scalar->of_step ? value : NAN;
    }
    for (int n = 0; n < history->probe_values; n++)
        history->last_row[history->scalar_count + n] = NAN;
}

static bool holds_row_of(const slv_history *history, int64_t step)
{
    return history->holds_last_row && step == history->last_step;
}

void slv_history_amend(slv_history *history, int64_t step)
{
    for (int n = CLOCK_COLUMNS; holds_row_of(history, step) && n < history->scalar_count; n++) {
        const slv_scalar *scalar = history->scalars[n];
        if (scalar->fresh && !scalar->of_step)
            history->last_row[n] = scalar->value;
    }
}

double *slv_history_probes(slv_history *history, int64_t step)
{
    return holds_row_of(history, step) ? history->last_row + history->scalar_count : NULL;
}

void slv_history_flush(slv_runtime *rt, slv_history *history)
{
    add_held_row(history);
    slv_csv_flush(rt, &history->csv);
}

void slv_history_close(slv_history *history)
{
    slv_csv_close(&history->csv);
    free((void *)history->scalars);
    free(history->last_row);
    *history = (slv_history){0};
}
