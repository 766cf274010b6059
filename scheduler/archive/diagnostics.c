#include "scheduler/archive/diagnostics.h"

#include "datawarehouse/use.h"
#include "scheduler/archive/file_settings.h"
#include "scheduler/archive/snapshot.h"
#include "scheduler/diagnostics/bins.h"
#include "scheduler/diagnostics/flags.h"
#include "scheduler/diagnostics/probes.h"

#include <stdlib.h>

static bool is_written(const slv_diagnostic *it)
{
    return it->label || it->kind == SLV_PROBE_KIND;
}

bool slv_declares_diagnostics(const slv_runtime *rt)
{
    for (const slv_diagnostic *it = rt->diagnostics; it; it = it->next)
        if (is_written(it))
            return true;
    return false;
}

static bool computes_everywhere(const slv_graph *graph, const slv_var *var)
{
    bool computes = false;
    for (const slv_task *task = graph->first; task; task = task->next)
        SLV_FOR_EACH_USE (use, task)
            computes = computes || (use->var == var && slv_access_of(use) == SLV_COMPUTES &&
                                    !task->desc.region.one_level);
    return computes;
}

static bool is_saved_by(const slv_graph *graph, const slv_var *var)
{
    SLV_FOR_EACH (saved, graph->saved)
        if (*saved == var)
            return true;
    return false;
}

/* A diagnostic outlives the run that it was declared for, and then goes without the values. */
static void save(slv_graph *step, slv_var *var, const char *title, bool may_lack)
{
    slv_runtime *rt = step->rt;
    if (!var->temporary || is_saved_by(step, var))
        return;
    if (!computes_everywhere(step, var)) {
        if (!may_lack)
            slv_fail(rt, SLV_BAD_INPUT,
                     "%s: \"%s\" is a temporary, so a task of graph \"%s\" itself must compute it, "
                     "outside its loops and on all levels",
                     title, var->name, step->name);
        for (; var; var = var->finer)
            var->has_value = false;
        return;
    }
    slv_var **longer =
        (slv_var **)slv_adopt(rt, ((size_t)step->saved.count + 1) * sizeof(slv_var *), NULL);
    if (!longer)
        return;
    for (int n = 0; n < step->saved.count; n++)
        longer[n] = step->saved.items[n];
    longer[step->saved.count++] = var;
    step->saved.items = longer;
    rt->declarations++;
}

static bool was_saved(const slv_runtime *rt, const slv_var *var)
{
    for (const slv_graph *graph = rt->graphs; graph; graph = graph->next)
        if (is_saved_by(graph, var))
            return true;
    return false;
}

void slv_save_temporaries(slv_archive *archive)
{
    slv_runtime *rt = archive->rt;
    slv_graph *step = archive->problem.step;
    const bool flagged = rt->options.files.fields != NULL;
    for (slv_var *const *var = archive->files.fields; *var && archive->writes_output; var++)
        save(step, *var, flagged ? "--output-fields" : "files.fields",
             flagged && was_saved(rt, *var));
    for (const slv_diagnostic *it = rt->diagnostics; it; it = it->next)
        SLV_FOR_EACH (var, it->inputs)
            save(step, *var, it->title, was_saved(rt, *var));
}

static bool will_have_value(const slv_graph *step, const slv_var *var)
{
    SLV_FOR_EACH (each, step->program->variables)
        if (each->var == var && each->written)
            return true;
    return var->has_value;
}

static void apply_flags(const slv_archive *archive)
{
    slv_runtime *rt = archive->rt;
    slv_grid *grid = (slv_grid *)slv_main_grid(archive);
    slv_var **room = (slv_var **)slv_calloc(rt, (size_t)rt->subjects, sizeof(slv_var *));
    const slv_vars all = room ? slv_output_fields(archive, grid, room) : (slv_vars){0};
    slv_vars fields = {room, 0};
    SLV_FOR_EACH (var, all)
        if (will_have_value(archive->problem.step, *var))
            room[fields.count++] = *var;
    if (fields.count > 0)
        slv_apply_diagnostic_flags(grid, fields);
    else
        slv_fail(rt, SLV_BAD_INPUT,
                 "--probe, --slice and --coarsen need a field of the main grid in the output; "
                 "name one with --output-fields");
    free((void *)room);
}

static slv_interval interval_of(const slv_archive *archive, const slv_diagnostic *it)
{
    const int64_t flag = archive->rt->options.files.extract_every;
    if (it->kind == SLV_PROBE_KIND)
        return (slv_interval){.steps =
                                  archive->files.history_every ? archive->files.history_every : 1};
    return it->kind == SLV_EXTRACT_KIND && flag ? (slv_interval){.steps = flag} : it->every;
}

static slv_diagnostic *first_to_write(const slv_archive *archive)
{
    return archive->writes_output ? archive->rt->diagnostics : NULL;
}

void slv_start_diagnostics(slv_archive *archive)
{
    slv_runtime *rt = archive->rt;
    const slv_file_options *flags = &rt->options.files;
    if (archive->writes_output && slv_asks_for_diagnostics(flags))
        apply_flags(archive);
    bool has_extract = false;
    for (slv_diagnostic *it = first_to_write(archive); it; it = it->next) {
        const double interval = interval_of(archive, it).time;
        if (interval > 0 && !archive->timed)
            slv_fail(rt, SLV_BAD_INPUT,
                     "%s: an interval of time needs a time step; give dt.value or dt.from",
                     it->title);
        it->due_time = slv_next_multiple(slv_scalar_get(slv_time(rt)), interval);
        has_extract = has_extract || it->kind == SLV_EXTRACT_KIND;
    }
    if (flags->extract_every && archive->writes_output && !has_extract)
        slv_fail(rt, SLV_BAD_INPUT, "--extract-every needs --slice or --coarsen");
}

static slv_csv *table_of(slv_diagnostic *it)
{
    return it->kind == SLV_BINS_KIND && it->label ? &((slv_bins *)it)->file : NULL;
}

void slv_open_tables(slv_archive *archive, int64_t step)
{
    slv_runtime *rt = archive->rt;
    const slv_diagnostic *newest_probe = NULL;
    for (slv_diagnostic *it = rt->diagnostics; it; it = it->next) {
        if (table_of(it) && !table_of(it)->file)
            slv_bins_open_file((slv_bins *)it, archive->folder.path, step);
        newest_probe = it->kind == SLV_PROBE_KIND ? it : newest_probe;
    }
    if (archive->history.csv.file && newest_probe == archive->newest_probe &&
        rt->scalars == archive->newest_scalar)
        return;
    archive->newest_scalar = rt->scalars;
    archive->newest_probe = newest_probe;
    slv_history_close(&archive->history);
    slv_csv_header header = slv_history_begin(rt, &archive->history);
    for (const slv_diagnostic *it = rt->diagnostics; it; it = it->next)
        if (it->kind == SLV_PROBE_KIND)
            slv_probes_name_columns((const slv_probes *)it, &header);
    slv_history_open(rt, &archive->history, archive->folder.path, &header, step);
}

void slv_flush_tables(slv_archive *archive)
{
    slv_history_flush(archive->rt, &archive->history);
    for (slv_diagnostic *it = archive->rt->diagnostics; it; it = it->next)
        if (table_of(it))
            slv_csv_flush(archive->rt, table_of(it));
}

void slv_close_tables(slv_archive *archive)
{
    slv_history_close(&archive->history);
    for (slv_diagnostic *it = archive->rt->diagnostics; it; it = it->next) {
        it->last_step = -1;
        if (table_of(it))
            slv_csv_close(table_of(it));
    }
}

int64_t slv_steps_to_diagnostics(const slv_archive *archive, int64_t step)
{
    int64_t fewest = INT64_MAX;
    for (const slv_diagnostic *it = first_to_write(archive); it; it = it->next)
        fewest =
            slv_fewer_steps(fewest, slv_steps_to_multiple(step, interval_of(archive, it).steps));
    return fewest;
}

double slv_time_of_diagnostics(const slv_archive *archive)
{
    double time = HUGE_VAL;
    for (const slv_diagnostic *it = first_to_write(archive); it; it = it->next)
        time = fmin(time, it->due_time);
    return time;
}

static const slv_var *input_without_value(const slv_diagnostic *it)
{
    SLV_FOR_EACH (var, it->inputs)
        if (!(*var)->has_value)
            return *var;
    return NULL;
}

/* Before the first step, some fields may have no value yet. */
static void write_file(slv_archive *archive, slv_diagnostic *it, int64_t step)
{
    if (it->kind == SLV_EXTRACT_KIND ? !slv_snapshot_extract(archive, it, step)
                                     : input_without_value(it) != NULL)
        return;
    if (it->kind == SLV_BINS_KIND)
        slv_bins_write((slv_bins *)it, step,
                       archive->timed ? slv_scalar_get(slv_time(archive->rt)) : (double)step);
    it->last_step = step;
}

static void warn_of_lack(const slv_diagnostic *it, bool was_due, int64_t step)
{
    const slv_runtime *rt = it->grid->rt;
    if (rt->rank != 0 || slv_failure(rt) || !is_written(it))
        return;
    const slv_var *lacking = input_without_value(it);
    if (lacking)
        slv_tell(rt, "warning", "%s lacks \"%s\", which has no value", it->title, lacking->name);
    else if (it->label && was_due && it->last_step != step)
        slv_tell(rt, "warning", "%s is not written, since its grid has no fields in the output",
                 it->title);
}

void slv_write_diagnostics(slv_archive *archive, int64_t step, slv_occasion occasion,
                           bool with_fields)
{
    if (archive->uncut_after >= 0) /* the files have this step already, and perhaps later ones */
        return;
    slv_runtime *rt = archive->rt;
    const double time = slv_scalar_get(slv_time(rt));
    double *row = slv_history_probes(&archive->history, step);
    int room = row ? archive->history.probe_values : 0;
    for (slv_diagnostic *it = first_to_write(archive); it && !rt->failure.agreed; it = it->next) {
        const slv_interval every = interval_of(archive, it);
        const bool due = !slv_is_set(every) ? with_fields
                                            : occasion != SLV_AFTER_STEP || time >= it->due_time ||
                                                  (every.steps && step % every.steps == 0);
        it->due_time = slv_next_multiple(time, every.time);
        if (due && it->kind == SLV_PROBE_KIND && occasion != SLV_AT_START) {
            const int count = slv_min(slv_probes_sample((slv_probes *)it, row, room), room);
            row = row ? row + count : NULL;
            room -= count;
        } else if (due && it->label && step != it->last_step) {
            write_file(archive, it, step);
        }
        if (occasion == SLV_AT_END)
            warn_of_lack(it, due, step);
    }
}
