/* A random program, as plain data. */
#ifndef TESTS_PROPERTY_SCENARIO_H
#define TESTS_PROPERTY_SCENARIO_H

#include "property/formula.h"

#include <selvedge/selvedge.h>

enum {
    NONE = -1,
    MOST_VARIABLES = 8,
    MOST_TASKS = 8,
    MOST_GRAPHS = 6,
    MOST_RUNS = 4,

    /* Each graph has TERMS reductions of its own after these. */
    PARAMETER = 0,
    TIME = 1,
    FIRST_REDUCTION = 2,
    SCALARS = FIRST_REDUCTION + TERMS * MOST_GRAPHS
};

#define STEP_LENGTH 0.25

typedef struct wall_plan {
    slv_wall_kind kind;
    int value; /* in quarters; for a kernel, its salt */
} wall_plan;

typedef struct variable_plan {
    slv_var_desc desc;
    wall_plan walls[SLV_EVERY_WALL];
} variable_plan;

typedef struct read_plan {
    int variable;
    bool old;
    int ghosts[3];
    bool corners;
} read_plan;

typedef struct write_plan {
    int variable;
    bool modifies;
} write_plan;

typedef enum body_kind {
    KERNEL,
    PATCH_FUNCTION,
    MERGED_FUNCTION,
    LOOP
} body_kind;

typedef struct task_plan {
    body_kind body;
    bool cpu_only;
    bool gpu_only; /* where there is a GPU */
    bool replayable;
    int salt;

    slv_region region;
    read_plan inputs[2];
    read_plan per_patch;
    write_plan outputs[2]; /* the second only for a patch function */
    int scalar;
    bool old_scalar;
    unsigned terms; /* a bit for each of the graph's reductions */

    int inner;
    int passes;
    bool until_negative; /* the inner graph's sum */
} task_plan;

/* Its tasks are in an order in which they can run. */
typedef struct graph_plan {
    task_plan tasks[MOST_TASKS];
    int task_count;
    int order_of_adding[MOST_TASKS];
    unsigned terms;
} graph_plan;

typedef struct run_plan {
    int graph;
    int steps;
    bool until_negative;
    int callback_every; /* 0 for none; it adds 1 to the parameter */
    bool inspected;     /* looking at variables moves them, so some runs follow others directly */
} run_plan;

typedef struct scenario {
    slv_grid_desc grid;
    int dimensions;
    int cells[3];
    variable_plan variables[MOST_VARIABLES];
    int variable_count;
    int wall_scalar;
    graph_plan graphs[MOST_GRAPHS];
    int graph_count;
    run_plan runs[MOST_RUNS]; /* the first gives every variable a value */
    int run_count;
} scenario;

void generate_scenario(scenario *s, uint64_t seed, bool skewable);
void print_scenario(const scenario *s);

static inline int reduction_of(int graph, int term)
{
    return FIRST_REDUCTION + TERMS * graph + term;
}

static inline bool is_per_patch(const scenario *s, int variable)
{
    return s->variables[variable].desc.centering == SLV_PER_PATCH;
}

/* The geometry, as the public headers word it. None of this calls the library. */
bool has_walls(const scenario *s, int axis);
bool is_staggered(const scenario *s, int variable, int axis);
int patch_of_point(const scenario *s, int axis, int index);
slv_box points_of(const scenario *s, int variable);
slv_box points_in_region(const scenario *s, int variable, slv_region region);
recipe recipe_of(const scenario *s, const task_plan *task, int output);

#endif
