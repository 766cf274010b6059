/* Equations for the solvers, with an independent way to work out their residuals. */
#ifndef TESTS_SUPPORT_EQUATIONS_H
#define TESTS_SUPPORT_EQUATIONS_H

#include "support/models.h"

typedef double formula(const double x[3]);

typedef struct equation {
    slv_grid_desc grid;
    slv_centering centering;
    slv_wall_desc walls[SLV_EVERY_WALL]; /* Dirichlet where none is given */
    formula *f, *a, *b;                  /* a and b may be NULL */
    slv_solve_desc desc;                 /* without its variables */
    slv_adapt_desc levels;               /* with fixed regions, if any */

    /* From `pose`. */
    slv_runtime *rt;
    slv_grid_info info;
    slv_var *f_var;
    slv_graph *graph;
    slv_solver *solver;
} equation;

/* From -1 to 1, and unrelated at any two points. */
double noise(const double x[3]);

/* -div(b grad u), by fine differences. NULL is a b of 1. */
double diffusion_of(formula *u, formula *b, int dimensions, const double x[3]);

/* Gives the variable the formula's values. */
void fill(slv_var *var, formula *values);

/* Declares a graph that solves it, from a zero guess. One runtime may hold several. */
void pose(slv_runtime *rt, equation *it);

/* Poses it, and solves it without a failure. */
slv_solve_result solve(slv_runtime *rt, equation *it);

/* By plain loops on one level, relative to that of a zero guess. With `remove_mean`, without its
 * mean. Neumann walls must have the value 0 if b varies on cells. */
double residual_by_loops(const equation *it);

/* The largest distance of the solution from a formula, at the points that no level covers. */
double distance_from(const equation *it, formula *exact);

#endif
