#include "common/app.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/grid.h"

static void start_runtime(app_state *app, int argc, char **argv, const app_desc *desc)
{
    app_flags *given = &app->flags;
    const slv_flag shared[] = {
        {"cells", "N[,N,N]", "cells on each axis", .triple = given->cells, .min = 1,
         .max = SLV_MAX_CELLS_PER_AXIS},
        {"patch", "N[,N,N]", "cells per patch", .triple = given->patch, .min = 1,
         .max = SLV_MAX_CELLS_PER_AXIS},
        {"steps", "N", "run N steps, in place of the problem's own end", .integer = &given->steps,
         .min = 1},
        {"summary", "FILE", "write the settings and results as JSON", .text = &given->summary,
         .unsaved = true},
        {"quiet", NULL, "print only warnings and failures", .on = &given->quiet},
    };
    enum {
        SHARED_COUNT = sizeof shared / sizeof *shared
    };
    slv_flag flags[SHARED_COUNT + APP_MAX_OWN_FLAGS + 1] = {0};
    memcpy(flags, shared, sizeof shared);
    memcpy(flags + SHARED_COUNT, desc->flags, sizeof desc->flags);
    app->rt = slv_start(&(slv_runtime_desc){.argc = argc,
                                            .argv = argv,
                                            .flags = flags,
                                            .operand = desc->takes_no_input ? NULL : &app->input,
                                            .usage = desc->usage,
                                            .stop_on_signal = true});
}

static const char *problem_name(const app_state *app)
{
    return app->input ? app->ups.component_name : "the built-in problem";
}

static bool is_speaker(const app_state *app)
{
    return !app->flags.quiet && slv_runtime_describe(app->rt).rank == 0;
}

static bool read_input(app_state *app, const app_desc *desc)
{
    return desc->component ? ups_read_own(app->input, desc->component, desc->user, &app->ups)
                           : ups_read(app->input, app->name, &app->ups);
}

bool app_start(app_state *app, int argc, char **argv, const app_desc *desc)
{
    *app = (app_state){.name = desc->name};
    start_runtime(app, argc, argv, desc);
    if (slv_failure(app->rt))
        return false;

    if (app->input && !read_input(app, desc))
        slv_fail(app->rt, SLV_BAD_INPUT, "%s", app->ups.refusal);
    if (slv_agree(app->rt))
        return false;

    slv_scalar_set(slv_time(app->rt), app->ups.start_time);
    app_make_grid(app, desc);
    app->summary = summary_open(app->rt, app->flags.summary);
    return slv_agree(app->rt) == SLV_OK;
}

void app_refuse_flag(app_state *app, bool given, const char *flag)
{
    if (given)
        slv_fail(app->rt, SLV_BAD_INPUT, "%s has no meaning for %s", flag, problem_name(app));
}

void app_blame(app_state *app, const char *culprit, const char *advice)
{
    const slv_status status = slv_failure(app->rt);
    char message[UPS_TEXT_SIZE];
    if (snprintf(message, sizeof message, "%s", slv_failure_message(app->rt)) < 0)
        message[0] = '\0';
    slv_failure_clear(app->rt);
    slv_fail(app->rt, status, "%s: %s%s", culprit, message, advice);
}

slv_run_desc app_input_limits(const app_state *app)
{
    slv_run_desc run = app->ups.run;
    if (app->flags.steps) {
        run.max_steps = app->flags.steps;
        run.end_time = 0;
        run.dt.land_on_end = false;
    }
    return run;
}

static const char *plural(int64_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}

static void print_banner(const app_state *app)
{
    printf("%s %s: %s%s%s\n", app->name, SLV_VERSION, problem_name(app), app->input ? " from " : "",
           app->input ? app->input : "");

    const slv_runtime_info runtime = slv_runtime_describe(app->rt);
    printf("%d rank%s, %d thread%s each, device %s", runtime.ranks, plural(runtime.ranks, "s"),
           runtime.threads, plural(runtime.threads, "s"), runtime.device);
    if (runtime.gpu_name[0])
        printf(" (%s, %s messages)", runtime.gpu_name, runtime.gpu_messages);

    const slv_grid_info grid = slv_grid_describe(app->grid);
    printf("\n%d x %d x %d cells in %" PRId64 " patch%s\n", grid.cells[0], grid.cells[1],
           grid.cells[2], grid.patch_count, plural(grid.patch_count, "es"));

    if (app->ups.unread[0])
        printf("Not read, having no effect on the result: %s\n", app->ups.unread);
}

static void flush_output(const app_state *app)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        slv_fail(app->rt, SLV_SYSTEM_FAILED, "cannot write to standard output: %s",
                 strerror(errno));
}

/* Without a <DataArchiver>, a run leaves its history and its last step. */
static void choose_files(const app_state *app, slv_files_desc *files, const char *default_folder)
{
    const ups_archive *archive = &app->ups.archive;
    if (!files->problem)
        files->problem = problem_name(app);
    files->folder = archive->filebase[0] ? archive->filebase : default_folder;
    if (!archive->filebase[0])
        return;
    files->output = archive->output;
    files->output_from_step_one = true;
    files->no_fields = !archive->saves_field;
    files->checkpoint = archive->checkpoint;
    files->checkpoints_kept = archive->checkpoints_kept;
}

void app_load(app_state *app, slv_var *var, const char *source)
{
    const char *colon = strrchr(source, ':');
    char *file = strndup(source, colon ? (size_t)(colon - source) : strlen(source));
    if (!file)
        slv_fail(app->rt, SLV_SYSTEM_FAILED, "out of memory for the name %s", source);
    slv_var_load(var, file, colon && colon[1] ? colon + 1 : NULL);
    free(file);
}

bool app_run(app_state *app, slv_graph *step, slv_run_desc run)
{
    char default_folder[64];
    snprintf(default_folder, sizeof default_folder, "%s.out", app->name);
    choose_files(app, &run.files, default_folder);
    if (app->input && !run.max_steps && run.end_time == 0 && run.max_seconds == 0)
        slv_fail(app->rt, SLV_BAD_INPUT,
                 "%s is 0, so the run would never end; set it or max_Timesteps, or give --steps",
                 app->ups.end_time_place);
    if (!slv_failure(app->rt) && is_speaker(app)) {
        print_banner(app);
        flush_output(app);
    }
    summary_describe_run(app->summary, app->input, app->grid, &run);
    run.show_progress = !app->flags.quiet;
    return slv_run(step, &run, &app->result) == SLV_OK;
}

static void print_ending(const app_state *app, slv_faults faults)
{
    const slv_run_result *result = &app->result;
    printf("Stopped (%s) after %" PRId64 " step%s", slv_stop_reason_name(result->stop_reason),
           result->steps, plural(result->steps, "s"));
    if (result->time != 0)
        printf(", at time %g", result->time);
    if (result->first_step > 0)
        printf(", having gone on from step %" PRId64, result->first_step);
    printf("\n");
    summary_print_results(app->summary);
    if (faults.injected > 0 || faults.detected > 0)
        printf("Faults: %" PRId64 " injected, %" PRId64 " detected, %" PRId64 " recovered\n",
               faults.injected, faults.detected, faults.recovered);

    if (result->folder)
        printf("The files are in %s\n", result->folder);

    const int64_t steps_made = result->steps - result->first_step;
    if (steps_made > 0 && result->seconds > 0) {
        /* After a restart, this takes the steps before it to have been like those after. */
        const double sweeps_per_step =
            app->iterations ? (double)app->iterations / (double)result->steps : 1;
        const double updates =
            (app->work.unit ? app->work.done / (double)result->steps
                            : (double)slv_grid_describe(app->grid).cell_count * sweeps_per_step) *
            (double)steps_made;
        printf("Took %.3g s: %.3g ms per step, %.1f million %s per second\n", result->seconds,
               1e3 * result->seconds / (double)steps_made, 1e-6 * updates / result->seconds,
               app->work.unit ? app->work.unit : "cell updates");
    }
    flush_output(app);
}

int app_finish(app_state *app)
{
    if (slv_agree(app->rt) == SLV_NO_MEMORY && app->grid)
        app_blame_grid(app);
    const slv_faults faults = slv_faults_get(app->rt);
    if (!slv_failure(app->rt) && is_speaker(app))
        print_ending(app, faults);
    summary_profile(app->summary);
    summary_close(app->summary, &app->result, faults);
    return slv_finish(app->rt);
}
