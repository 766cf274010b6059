/* What the apps share: flags, the input file, the grid, and reporting.
 *
 * These functions keep the library's convention: after a failure they do nothing, and app_finish
 * prints the message.
 */
#ifndef APPS_COMMON_APP_H
#define APPS_COMMON_APP_H

#include <selvedge/selvedge.h>

#include "common/summary.h"
#include "ups/ups.h"

#define APP_MAX_OWN_FLAGS 16

typedef struct app_desc {
    const char *name;
    const char *usage;
    slv_flag flags[APP_MAX_OWN_FLAGS];
    bool takes_no_input;
    int default_cells; /* on each axis of the built-in problem */
    int default_patch; /* for those cells; 0 leaves it to the library */

    const ups_own_component *component; /* reads the input into `user`, if the app brings its own */

    /* May change the grid of the built-in problem or of `component`, once the flags are read. */
    void (*shape_grid)(slv_runtime *rt, void *user, slv_grid_desc *grid);
    void *user;
} app_desc;

/* The flags that every app has. Zero means not given. */
typedef struct app_flags {
    int cells[3];
    int patch[3];
    int64_t steps;
    const char *summary;
    bool quiet;
} app_flags;

/* What the speed counts, if not updates of cells. */
typedef struct app_work {
    const char *unit;
    double done; /* in all the steps */
} app_work;

typedef struct app_state {
    slv_runtime *rt;
    const char *name;
    app_flags flags;
    const char *input; /* NULL for the built-in problem */
    ups_problem ups;
    slv_grid *grid;

    slv_run_result result;
    int64_t iterations; /* a solver's sweeps, which the speed counts in place of steps */
    app_work work;
    const char *origin_of_size; /* the flag to blame for a lack of memory, if not the grid */
    summary *summary;
} app_state;

/* Starts the runtime, reads the flags and the input file, and makes the grid. Returns whether
 * there is a problem to solve. */
bool app_start(app_state *app, int argc, char **argv, const app_desc *desc);

/* Refuses a flag that was given, but means nothing for this problem. */
void app_refuse_flag(app_state *app, bool given, const char *flag);

/* Puts a flag or an element in front of the agreed failure, and advice behind it. Collective. */
void app_blame(app_state *app, const char *culprit, const char *advice);

/* The limits and the time step of the input file. --steps replaces its end time and step count. */
slv_run_desc app_input_limits(const app_state *app);

/* Gives the variable the values of FILE:FIELD, or of the field of its own name in FILE. */
void app_load(app_state *app, slv_var *var, const char *source);

/* Prints the banner and runs the steps, with progress and files. Returns whether that went well. */
bool app_run(app_state *app, slv_graph *step, slv_run_desc run);

/* Writes the summary and the closing lines, and ends the runtime. Returns the exit status. */
int app_finish(app_state *app);

#endif
