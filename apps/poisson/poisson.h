/* The two kinds of problem that the app solves. */
#ifndef APPS_POISSON_POISSON_H
#define APPS_POISSON_POISSON_H

#include "common/app.h"

#define DEFAULT_MAX_SWEEPS 1000000
#define MOST_WALL_FLAGS 12

/* In the order of --solver's words. */
typedef enum poisson_solver {
    SOLVER_NOT_GIVEN = -1,
    SOLVER_JACOBI,
    SOLVER_CG,
    SOLVER_MULTIGRID
} poisson_solver;

typedef struct poisson_flags {
    int solver;
    double tolerance;       /* negative unless given */
    int64_t max_iterations; /* 0 unless given */
    const char *rhs;
    int centering; /* SLV_CELL, SLV_NODE, or negative unless given */
    bool remove_mean;
    const char *bc[MOST_WALL_FLAGS];

    slv_wall_desc walls[SLV_EVERY_WALL]; /* from `bc`; SLV_NO_CONDITION where it is periodic */
} poisson_flags;

/* Fills in the `walls` of these poisson_flags, and the grid's periodic axes. */
void read_walls(slv_runtime *rt, void *flags, slv_grid_desc *grid);

/* Records the walls in the summary. */
void describe_walls(app_state *app, const poisson_flags *flags);

void solve_source_problem(app_state *app, const poisson_flags *flags);

void fail_to_converge(app_state *app, int64_t iterations, double residual, double tolerance);

/* Solves -laplacian(phi) = source from phi as it is, with a sweep in each step. */
void solve_by_jacobi(app_state *app, const poisson_flags *flags, slv_var *phi, slv_var *source);

void solve_uintah_problem(app_state *app, const poisson_flags *flags);

#endif
