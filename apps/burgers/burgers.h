/* The two kinds of problem that the app solves. */
#ifndef APPS_BURGERS_BURGERS_H
#define APPS_BURGERS_BURGERS_H

#include "common/app.h"

#define DEFAULT_END_TIME 0.5
#define DEFAULT_CFL 0.5
#define DEFAULT_VISCOSITY 0.02
#define DEFAULT_REFINE_ABOVE 0.01

/* Zero means not given. */
typedef struct burgers_flags {
    double end_time;
    double cfl;
    double viscosity;
    const char *initial;

    int64_t levels;
    double refine_above;
    int64_t refined_patch;
    int64_t regrid_every;
    bool lock_step;
} burgers_flags;

void solve_front_problem(app_state *app, const burgers_flags *flags);

/* Gives the grid the levels that the flags ask for, and afterwards records what became of them. */
void refine_along_front(app_state *app, const burgers_flags *flags, double cfl, slv_var *u);
void report_levels(app_state *app);

void solve_uintah_problem(app_state *app, const burgers_flags *flags);

#endif
