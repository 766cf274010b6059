/* Short ways to declare things, and a small solver that many tests run. */
#ifndef TESTS_SUPPORT_MODELS_H
#define TESTS_SUPPORT_MODELS_H

#include "kernels.h"
#include "support/harness.h"

#define GRID(rt, ...) slv_grid_create(rt, &(slv_grid_desc){__VA_ARGS__})
#define VARIABLE(grid, ...) slv_var_create(grid, &(slv_var_desc){.name = __VA_ARGS__})
#define SCALAR(rt, ...) slv_scalar_create(rt, &(slv_scalar_desc){.name = __VA_ARGS__})
#define WALL(var, side, ...) slv_var_set_wall(var, side, &(slv_wall_desc){.kind = __VA_ARGS__})
#define ADD(graph, ...) slv_graph_add(graph, &(slv_task_desc){__VA_ARGS__})
#define REPEAT(graph, inner, ...) slv_graph_repeat(graph, inner, &(slv_repeat_desc){__VA_ARGS__})
#define ADAPT(grid, ...) slv_grid_adapt(grid, &(slv_adapt_desc){__VA_ARGS__})
#define RUN(graph, ...) run_graph(graph, &(slv_run_desc){__VA_ARGS__})

slv_run_result run_graph(slv_graph *graph, const slv_run_desc *desc);

/* Gives each point the number that kernels.h describes. */
void give_numbers(slv_var *var);

/* The variable must have a finite value. */
slv_var_stats measure(slv_var *var);
double first_value(slv_var *var);

/* A patch function for either device. */
slv_status do_nothing(const slv_patch *patch);

typedef struct heat {
    slv_runtime *rt;
    slv_grid *grid;
    slv_var *u;
    slv_scalar *change;
    slv_graph *step;
} heat;

/* A star stencil on a 3-D grid, ready to run. */
heat make_heat(slv_runtime *rt, const slv_grid_desc *grid, int radius);

/* It has the bits of as many steps on one patch, one rank and one CPU thread. */
void assert_equals_serial_run(const heat *ran, int radius);

#endif
