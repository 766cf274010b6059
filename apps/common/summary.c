#include "common/summary.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jansson.h>

#define OPENING "{\n  \"version\": \"*\",\n  \"settings\": {"

struct summary {
    slv_runtime *rt;
    slv_report_desc report; /* it has a path only on the rank that is to write it */
    json_t *settings;
    json_t *results;
    json_t *fields;
    json_t *profile; /* NULL without --profile */
};

static void check_memory(slv_runtime *rt, bool enough)
{
    if (!enough)
        slv_fail(rt, SLV_SYSTEM_FAILED, "out of memory for the summary");
}

static void refuse_path(const summary *record)
{
    slv_fail(record->rt, SLV_SYSTEM_FAILED, "--summary: cannot write %s: %s", record->report.path,
             strerror(errno));
}

static void put(const summary *record, json_t *object, const char *name, json_t *value)
{
    check_memory(record->rt, json_object_set_new(object, name, value) == 0);
}

/* JSON holds neither infinities nor text that is not UTF-8, as a path may be. */
static json_t *real_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *text_or_null(const char *text)
{
    json_t *string = json_string(text);
    return string ? string : json_null();
}

summary *summary_open(slv_runtime *rt, const char *path)
{
    if (slv_failure(rt))
        return NULL;
    summary *record = malloc(sizeof *record);
    check_memory(rt, record != NULL);
    if (!record)
        return NULL;
    *record = (summary){rt, {0}, json_object(), json_object(), json_object(), NULL};
    check_memory(rt, record->settings && record->results && record->fields);
    if (path && slv_runtime_describe(rt).rank == 0 && !slv_runtime_describe(rt).rehearsal) {
        record->report = (slv_report_desc){path, "--summary", OPENING};
        slv_report_check(rt, &record->report);
    }
    return record;
}

static json_t *three_integers(const int values[3])
{
    return json_pack("[iii]", values[0], values[1], values[2]);
}

static json_t *three_reals(const double values[3])
{
    return json_pack("[fff]", values[0], values[1], values[2]);
}

static json_t *describe_dt(const slv_dt_rule *dt)
{
    return json_pack("{sf sf sf sf sf sf sf sb}", "value", dt->value, "factor",
                     dt->factor == 0 ? 1 : dt->factor, "max_growth", dt->max_growth, "min", dt->min,
                     "max", dt->max, "early_max", dt->early_max, "early_until", dt->early_until,
                     "land_on_end", dt->land_on_end);
}

void summary_describe_run(summary *record, const char *input, const slv_grid *grid,
                          const slv_run_desc *run)
{
    const slv_runtime_info runtime = slv_runtime_describe(record->rt);
    put(record, record->settings, "input", text_or_null(input));
    summary_setting_count(record, "ranks", runtime.ranks);
    summary_setting_count(record, "threads", runtime.threads);
    summary_setting_word(record, "device", runtime.device);
    summary_setting_word(record, "protect", runtime.protect);
    summary_setting_word(record, "skew", runtime.skew);
    put(record, record->settings, "reproducible", json_boolean(runtime.reproducible));
    summary_setting_count(record, "seed", runtime.seed);

    const slv_grid_info info = slv_grid_describe(grid);
    put(record, record->settings, "cells", three_integers(info.cells));
    put(record, record->settings, "patches", three_integers(info.patches));
    put(record, record->settings, "lower", three_reals(info.lower));
    put(record, record->settings, "upper", three_reals(info.upper));
    put(record, record->settings, "periodic",
        json_pack("[bbb]", info.periodic[0], info.periodic[1], info.periodic[2]));

    summary_setting_count(record, "max_steps", run->max_steps);
    summary_setting(record, "start_time", slv_scalar_get(slv_time(record->rt)));
    summary_setting(record, "end_time", run->end_time);

    put(record, record->settings, "dt", describe_dt(&run->dt));
}

void summary_setting(summary *record, const char *name, double value)
{
    put(record, record->settings, name, real_or_null(value));
}

void summary_setting_count(summary *record, const char *name, int64_t count)
{
    put(record, record->settings, name, json_integer(count));
}

void summary_setting_word(summary *record, const char *name, const char *word)
{
    put(record, record->settings, name, text_or_null(word));
}

void summary_result(summary *record, const char *name, double value)
{
    put(record, record->results, name, real_or_null(value));
}

void summary_result_count(summary *record, const char *name, int64_t count)
{
    put(record, record->results, name, json_integer(count));
}

void summary_result_list(summary *record, const char *name, const double *values, int count)
{
    json_t *list = json_array();
    for (int n = 0; n < count; n++)
        check_memory(record->rt, json_array_append_new(list, real_or_null(values[n])) == 0);
    put(record, record->results, name, list);
}

static json_t *describe_stats(slv_var_stats stats)
{
    return json_pack("{so sf sf so}", "sum", real_or_null(stats.sum), "min", stats.min, "max",
                     stats.max, "checksum", json_sprintf("%016" PRIx64, stats.checksum));
}

void summary_field(summary *record, const char *name, slv_var *var)
{
    slv_var_stats stats;
    if (slv_var_measure(var, &stats))
        return;
    json_t *field = describe_stats(stats);
    const char *const *names = slv_var_describe(var).desc.component_names;
    if (names) {
        json_t *components = json_object();
        for (int n = 0; names[n] && slv_var_measure_component(var, n, &stats) == SLV_OK; n++)
            put(record, components, names[n], describe_stats(stats));
        put(record, field, "components", components);
    }
    put(record, record->fields, name, field);
}

static json_t *describe_spread(slv_spread spread)
{
    return json_pack("{so so so}", "min", real_or_null(spread.min), "mean",
                     real_or_null(spread.mean), "max", real_or_null(spread.max));
}

static json_t *describe_cost(slv_cost cost)
{
    return json_pack("{so so so}", "seconds", real_or_null(cost.seconds), "cycles",
                     real_or_null(cost.cycles), "cache_misses", real_or_null(cost.cache_misses));
}

static json_t *describe_speculation(const slv_speculation *it)
{
    if (!it)
        return json_null();
    return json_pack("{ss sI sI sI sI sI so so so}", "strategy", it->strategy, "updates",
                     (json_int_t)it->updates, "conflicts", (json_int_t)it->conflicts, "commits",
                     (json_int_t)it->commits, "aborts", (json_int_t)it->aborts, "fallbacks",
                     (json_int_t)it->fallbacks, "successful", describe_cost(it->successful),
                     "unsuccessful", describe_cost(it->unsuccessful), "none",
                     describe_cost(it->none));
}

static json_t *describe_task(const slv_task_profile *task)
{
    return json_pack("{so sI so so so}", "name", text_or_null(task->name), "calls",
                     (json_int_t)task->calls, "seconds", describe_spread(task->seconds),
                     "bytes_per_second", real_or_null(task->bytes_per_second), "speculation",
                     describe_speculation(task->speculation));
}

void summary_profile(summary *record)
{
    slv_profile profile;
    if (!record || !slv_profile_get(record->rt, &profile))
        return;
    json_t *parts = json_object();
    for (slv_activity part = 0; part < SLV_ACTIVITIES; part++)
        put(record, parts, slv_activity_name(part), describe_spread(profile.parts[part]));
    json_t *tasks = json_array();
    for (int n = 0; n < profile.task_count; n++)
        check_memory(record->rt,
                     json_array_append_new(tasks, describe_task(&profile.tasks[n])) == 0);

    json_t *all = record->profile = json_object();
    put(record, all, "wall", describe_spread(profile.wall));
    put(record, all, "parts", parts);
    put(record, all, "tasks", tasks);
    put(record, all, "critical_path", describe_spread(profile.critical_path));
    put(record, all, "messages", json_integer(profile.messages));
    put(record, all, "message_bytes", json_integer(profile.message_bytes));
    put(record, all, "pool_bytes", json_integer(profile.pool_bytes));
    put(record, all, "largest_loss", json_string(slv_activity_name(profile.largest_loss)));
    put(record, all, "advice", text_or_null(profile.advice));
}

void summary_print_results(const summary *record)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(record->results, name, value)
    {
        if (json_is_integer(value))
            printf("  %-18s %" JSON_INTEGER_FORMAT "\n", name, json_integer_value(value));
        else if (!json_is_array(value))
            printf("  %-18s %g\n", name, json_is_real(value) ? json_real_value(value) : HUGE_VAL);
    }
    json_object_foreach(record->fields, name, value)
    {
        printf("  %-18s from %g to %g, checksum %s\n", name,
               json_real_value(json_object_get(value, "min")),
               json_real_value(json_object_get(value, "max")),
               json_string_value(json_object_get(value, "checksum")));
    }
}

static json_t *describe_faults(slv_faults faults)
{
    return json_pack("{sI sI sI sI sf sf}", "injected", (json_int_t)faults.injected, "detected",
                     (json_int_t)faults.detected, "recovered", (json_int_t)faults.recovered,
                     "recomputed_tiles", (json_int_t)faults.recomputed_tiles, "detection_seconds",
                     faults.detection_seconds, "recovery_seconds", faults.recovery_seconds);
}

static void put_results(const summary *record, json_t *all)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(record->results, name, value)
    {
        const char *dot = strchr(name, '.');
        char group[64];
        snprintf(group, sizeof group, "%.*s", dot ? (int)(dot - name) : 0, name);
        if (dot && !json_object_get(all, group))
            put(record, all, group, json_object());
        put(record, dot ? json_object_get(all, group) : all, dot ? dot + 1 : name,
            json_incref(value));
    }
}

static void write_file(const summary *record, const slv_run_result *result, slv_faults faults)
{
    const bool failed = slv_failure(record->rt) != SLV_OK;
    const int64_t steps_made = result->steps - result->first_step;
    json_t *all = json_object();
    put(record, all, "version", json_string(SLV_VERSION));
    put(record, all, "settings", json_incref(record->settings));
    put(record, all, "first_step", json_integer(result->first_step));
    put(record, all, "output", text_or_null(result->folder));
    put(record, all, "steps", json_integer(result->steps));
    put(record, all, "time", real_or_null(result->time));
    put(record, all, "stop_reason",
        json_string(slv_stop_reason_name(failed ? SLV_STOP_FAILED : result->stop_reason)));
    put(record, all, "faults", describe_faults(faults));
    if (failed) {
        put(record, all, "failure", text_or_null(slv_failure_message(record->rt)));
    } else {
        put_results(record, all);
        put(record, all, "fields", json_incref(record->fields));
        put(record, all, "seconds_per_step",
            json_real(steps_made ? result->seconds / (double)steps_made : 0));
        put(record, all, "compile_seconds", json_real(result->compile_seconds));
        if (record->profile)
            put(record, all, "profile", json_incref(record->profile));
    }

    FILE *file = slv_report_open(record->rt, &record->report);
    if (file && (json_dumpf(all, file, JSON_INDENT(2) | JSON_REAL_PRECISION(17)) != 0 ||
                 fputc('\n', file) == EOF))
        refuse_path(record);
    if (file && fclose(file) != 0)
        refuse_path(record);
    json_decref(all);
}

/* Flags can change these, so they are known only after the run. */
static void describe_files(summary *record, const slv_run_result *result)
{
    const slv_files_desc *files = &result->files;
    summary_setting(record, "max_wall_time", result->max_seconds);
    put(record, record->settings, "output", text_or_null(result->folder));
    summary_setting_count(record, "output_every", files->output.steps);
    summary_setting(record, "output_interval", files->output.time);
    summary_setting_count(record, "checkpoint_every", files->checkpoint.steps);
    summary_setting(record, "checkpoint_interval", files->checkpoint.time);
    summary_setting_count(record, "checkpoints_kept", files->checkpoints_kept);
}

void summary_close(summary *record, const slv_run_result *result, slv_faults faults)
{
    if (!record)
        return;
    describe_files(record, result);
    if (record->report.path)
        write_file(record, result, faults);
    json_decref(record->settings);
    json_decref(record->results);
    json_decref(record->fields);
    json_decref(record->profile);
    free(record);
}
