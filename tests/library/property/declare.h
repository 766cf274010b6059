/* Declares a scenario to the library, as a user would. */
#ifndef TESTS_PROPERTY_DECLARE_H
#define TESTS_PROPERTY_DECLARE_H

#include "property/oracle/oracle.h"

/* Where a patch function finds its operands among its views; NONE for those that it lacks. */
typedef struct use_numbers {
    const scenario *s;
    const task_plan *task;
    int inputs[2];
    int outputs[2];
    int per_patch;
    int scalar;
    int recipes;
    int terms[TERMS];
} use_numbers;

typedef struct declared {
    const scenario *s;
    slv_runtime *rt;
    slv_grid *grid;
    slv_grid *relative;
    slv_particles *particles;
    slv_var *charge;
    slv_var *variables[MOST_VARIABLES];
    slv_scalar *scalars[SCALARS];
    slv_graph *graphs[MOST_GRAPHS];
    use_numbers numbers[MOST_GRAPHS][MOST_TASKS];
    level_log log; /* of the present run */
    double log_start;
} declared;

void declare_data(declared *d, const scenario *s, slv_runtime *rt);

/* A graph is declared when it is first needed, so that it may deepen the ghosts of live data. */
slv_graph *declare_graph(declared *d, int index);

#endif
