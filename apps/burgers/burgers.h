/* The two kinds of problem that the app solves. */
#ifndef APPS_BURGERS_BURGERS_H
#define APPS_BURGERS_BURGERS_H

#include "common/levels.h"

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
    level_flags levels;
} burgers_flags;

void solve_front_problem(app_state *app, const burgers_flags *flags);
void solve_uintah_problem(app_state *app, const burgers_flags *flags);

#endif
