/* Evaluates a scenario serially, point by point, as the public headers describe it. */
#ifndef TESTS_PROPERTY_ORACLE_H
#define TESTS_PROPERTY_ORACLE_H

#include "property/scenario.h"

enum {
    MOST_PASSES_UNTIL = 12
};

typedef struct world {
    double *values; /* each variable in turn, in the order of slv_var_read */
    size_t starts[MOST_VARIABLES + 1];
    double scalars[SCALARS];
    int64_t passes[MOST_GRAPHS];
} world;

/* The world after each run. False if a loop does not converge. Free them in either case. */
bool predict(const scenario *s, world after[MOST_RUNS]);
void free_worlds(world worlds[MOST_RUNS]);

#endif
