/* What the app's files share: a flow, which problems.c poses and scheme.c advances. */
#ifndef APPS_EULER_EULER_H
#define APPS_EULER_EULER_H

#include "common/levels.h"
#include "euler/kernels.h"

/* Zero means not given, but for the problem. */
typedef struct euler_flags {
    int problem;
    int64_t dimensions;
    double end_time;
    double cfl;
    const char *initial;
    level_flags levels;
} euler_flags;

typedef struct flow {
    slv_runtime *rt;
    slv_grid *grid;
    ideal_gas gas;
    slv_var *u; /* the conserved variables */
    slv_scalar *stable_dt;
} flow;

/* For app_desc, with the flags as `user`. */
void shape_domain(slv_runtime *rt, void *user, slv_grid_desc *grid);

void solve_problem(app_state *app, const euler_flags *flags);

/* Declares a flow between solid walls, wherever the grid has any. */
flow declare_flow(slv_runtime *rt, slv_grid *grid, double gamma);

/* Adds the task that finds stable_dt, from this read of u. */
void add_step_limit(slv_graph *graph, const flow *gas_flow, slv_use u);

slv_graph *step_graph(const flow *gas_flow);

#endif
