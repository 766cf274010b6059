/* A random program, as plain data. */
#ifndef TESTS_PROPERTY_SCENARIO_H
#define TESTS_PROPERTY_SCENARIO_H

#include "property/formula.h"

#include <selvedge/selvedge.h>

enum {
    NONE = -1,
    MOST_VARIABLES = 8,
    MOST_COMPONENTS = 3,
    MOST_TASKS = 16,
    MOST_GRAPHS = 6,
    MOST_RUNS = 4,
    MOST_LAWS = 2,
    MOST_SPOTS = 3,

    /* A mesh is a level of the grid, by its number, or the grid's relative. */
    RELATIVE = MOST_LEVELS,
    MESHES,

    /* Each graph has TERMS reductions of its own after these. */
    PARAMETER = 0,
    TIME = 1,
    DT = 2,
    BIRTHS = 3,
    FIRST_REDUCTION = 4,
    SCALARS = FIRST_REDUCTION + TERMS * MOST_GRAPHS
};

#define EXTREMES 6U /* the terms without the sum */
#define STEP_LENGTH 0.25
#define BORN_AT_ONCE 25
#define RESOLUTION 0.25

typedef enum scenario_kind {
    UNIFORM,
    SKEWABLE, /* nearly all is of the kinds that can share skewed tiles */
    REFINED
} scenario_kind;

/* Has a bit for each variable. */
typedef uint64_t variable_set;

typedef struct wall_plan {
    slv_wall_kind kind;
    int value; /* in quarters; for a kernel, its salt */
} wall_plan;

typedef struct variable_plan {
    slv_var_desc desc;
    wall_plan walls[SLV_EVERY_WALL];
    int mesh;  /* 0 or RELATIVE */
    int whole; /* that it is a stage of, or else itself */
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
    BIRTH, /* of particles */
    MOVE,  /* of particles, which read two inputs and scatter */
    LOOP
} body_kind;

typedef struct task_plan {
    body_kind body;
    bool cpu_only;
    bool gpu_only; /* where there is a GPU */
    bool replayable;
    int salt;

    int mesh; /* 0 or RELATIVE */
    slv_region region;
    read_plan inputs[2];
    read_plan per_patch;
    write_plan outputs[2]; /* the second only for a patch function; without any it reduces */
    bool scatters;         /* into its one output */
    int scatter_ghosts[3];
    bool rounds; /* its scatter has a RESOLUTION */
    int scalar;
    bool old_scalar;
    unsigned terms; /* a bit for each of the graph's reductions */

    int inner;
    int passes;
    bool until_negative; /* the inner graph's sum */
} task_plan;

typedef struct law_plan {
    int variable;
    int fluxes[3];
    double weight;
} law_plan;

/* Its tasks are in an order in which they can run. */
typedef struct graph_plan {
    task_plan tasks[MOST_TASKS];
    int task_count;
    int order_of_adding[MOST_TASKS];
    unsigned terms;
    law_plan laws[MOST_LAWS];
    int law_count;
} graph_plan;

typedef struct run_plan {
    int graph;
    int steps;
    bool once; /* by slv_run_once */
    bool until_negative;
    int callback_every; /* 0 for none; it adds 1 to the parameter */
    bool inspected;     /* looking at variables moves them, so some runs follow others directly */
} run_plan;

/* A point that drifts through the domain, and is flagged on the levels below `depth`. */
typedef struct spot_plan {
    double start[3]; /* as a part of the domain's length */
    double speed[3];
    int depth;
} spot_plan;

typedef struct refinement_plan {
    slv_adapt_desc desc; /* without its pointers */
    slv_refined_region region;
    spot_plan spots[MOST_SPOTS];
    int spot_count;
    int first_run; /* that has the levels */
} refinement_plan;

typedef struct scenario {
    scenario_kind kind;
    bool is_fusible; /* nearly all is of the kinds that can be fused */
    slv_grid_desc grid;
    int dimensions;
    int cells[MESHES][3]; /* all 0 for a mesh that it lacks */
    refinement_plan refinement;
    bool has_particles;
    bool sums_over_substeps;
    variable_plan variables[MOST_VARIABLES];
    int variable_count;
    int wall_scalar;
    graph_plan graphs[MOST_GRAPHS];
    int graph_count;
    run_plan runs[MOST_RUNS]; /* the first gives every variable a value */
    int run_count;
} scenario;

void generate_scenario(scenario *s, uint64_t seed, scenario_kind kind, bool is_fusible);
void print_scenario(const scenario *s);

static inline int reduction_of(int graph, int term)
{
    return FIRST_REDUCTION + TERMS * graph + term;
}

static inline bool is_per_patch(const scenario *s, int variable)
{
    return s->variables[variable].desc.centering == SLV_PER_PATCH;
}

static inline variable_set variable_bit(int variable)
{
    return variable == NONE ? 0 : (variable_set)1 << variable;
}

static inline int smaller(int a, int b)
{
    return a < b ? a : b;
}

static inline int larger(int a, int b)
{
    return a > b ? a : b;
}

/* The geometry, as the public headers word it. None of this calls the library. In place of a
 * variable, NONE stands for the cells. */
slv_box common_part(slv_box a, slv_box b);
int volume_of(slv_box box);
bool has_walls(const scenario *s, int axis);
bool is_staggered(const scenario *s, int variable, int axis);
int ratio_to_coarser(const scenario *s, int level, int axis);
double spacing_of(const scenario *s, int mesh, int axis);
slv_geometry domain_of(const scenario *s);
int patch_of_point(const scenario *s, int mesh, int axis, int index);
slv_box points_of(const scenario *s, int mesh, int variable);
slv_box points_in_region(const scenario *s, int mesh, int variable, slv_region region);

/* The variable over whose points the task makes an output. */
int leader_of(const task_plan *task, int output);
reach reach_of(const scenario *s, const task_plan *task, const read_plan *read, int leader);
hash_key key_of(const scenario *s, int mesh, int salt);
recipe recipe_of(const scenario *s, const task_plan *task, int output);

#endif
