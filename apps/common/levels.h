/* Finer levels that follow a feature of one variable, and the speed of a run on them. */
#ifndef APPS_COMMON_LEVELS_H
#define APPS_COMMON_LEVELS_H

#include "common/app.h"

/* Zero means not given. */
typedef struct level_flags {
    int64_t count;
    double refine_above;
    int64_t refined_patch;
    int64_t regrid_every;
    bool lock_step;
    bool fixed;
} level_flags;

/* Their rows in a table of flags. */
/* clang-format off */
#define LEVEL_FLAGS(given, what_refines)                                                   \
    {"levels", "N", "levels of refinement at ratio 2, the base grid included (1)",         \
     .integer = &(given).count, .min = 1, .max = SLV_MAX_LEVELS},                          \
    {"refine-above", "X", what_refines, .real = &(given).refine_above, .positive = true},  \
    {"refined-patch", "N", "cells along a patch of the finer levels (8 in 3-D)",           \
     .integer = &(given).refined_patch, .min = 2, .max = 4096},                            \
    {"regrid-every", "N", "steps of the base grid between regrids (4)",                    \
     .integer = &(given).regrid_every, .min = 1, .max = 100},                              \
    {"fixed", NULL, "refine the middle half along x, and nothing else",                    \
     .on = &(given).fixed},                                                                \
    {"lock-step", NULL, "all levels take the finest one's time step", .on = &(given).lock_step}
/* clang-format on */

typedef struct feature {
    slv_var *var;

    /* Its arguments are `var` with one ghost, --refine-above, the flag, and then `more`. */
    const slv_kernel *flagger;
    slv_use more[3];
    double refine_above; /* by default */

    /* It takes at least steps_per_cell / cfl steps to cross a cell. */
    double steps_per_cell;
    double cfl;
} feature;

/* Gives the grid the levels that the flags ask for. */
void app_refine(app_state *app, const level_flags *given, const feature *followed);

/* Does app_run, and records the zone-cycles per second and what became of the levels. */
bool app_run_levels(app_state *app, const level_flags *given, slv_graph *step, slv_run_desc run);

#endif
