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
    int64_t tracers;
    level_flags levels;
} euler_flags;

typedef struct flow {
    slv_runtime *rt;
    slv_grid *grid;
    ideal_gas gas;
    slv_var *u; /* the conserved variables */
    slv_scalar *stable_dt;
    slv_var *phi; /* the potential, or NULL without gravity */
    gravity_law gravity;
} flow;

/* For app_desc, with the flags as `user`. */
void shape_domain(slv_runtime *rt, void *user, slv_grid_desc *grid);

void solve_problem(app_state *app, const euler_flags *flags);

/* Declares a flow between solid walls, wherever the grid has any. */
flow declare_flow(slv_runtime *rt, slv_grid *grid, double gamma);

/* Adds the task that finds stable_dt, from this read of u. */
void add_step_limit(slv_graph *graph, const flow *gas_flow, slv_use u);

slv_graph *step_graph(const flow *gas_flow);

/* Gives the flow a potential, for SPHERE or JEANS. */
void declare_gravity(flow *gas_flow, const initial_state *start);

/* Adds a solve for the potential of a state. Each needs a name of its own. */
void add_potential(slv_graph *graph, const flow *gas_flow, slv_use u, const char *name);

/* Adds to `next` a share of what a step does to the state `from`, in the potential `phi`. */
void add_pull(slv_graph *graph, const flow *gas_flow, slv_use from, slv_use phi, double share,
              slv_var *next);

/* Adds the tasks that give u its first values. */
void add_gravitating_start(slv_graph *init, const flow *gas_flow, const initial_state *start);

/* Adds the first solve. Returns the largest error of a sphere's potential, or NULL. */
slv_scalar *add_first_potential(slv_graph *init, const flow *gas_flow, slv_use u,
                                const initial_state *start);

void report_growth(const flow *gas_flow, double time, summary *record);

#endif
