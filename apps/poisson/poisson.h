/* The two kinds of problem that the app solves. */
#ifndef APPS_POISSON_POISSON_H
#define APPS_POISSON_POISSON_H

#include "common/app.h"

#define DEFAULT_TOLERANCE 1e-8
#define DEFAULT_MAX_ITERATIONS 1000000

typedef enum poisson_solver {
    SOLVER_JACOBI
} poisson_solver;

typedef struct poisson_flags {
    int solver;
    double tolerance;       /* negative unless given */
    int64_t max_iterations; /* 0 unless given */
} poisson_flags;

void solve_source_problem(app_state *app, const poisson_flags *flags);

void solve_uintah_problem(app_state *app, const poisson_flags *flags);

#endif
