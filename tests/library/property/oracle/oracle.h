/* Evaluates a scenario serially, point by point, as the public headers and the manual describe it.
 * It calls nothing in the library, which only tells it where the levels were. */
#ifndef TESTS_PROPERTY_ORACLE_ORACLE_H
#define TESTS_PROPERTY_ORACLE_ORACLE_H

#include "property/oracle/world.h"

enum {
    MOST_PASSES_UNTIL = 12
};

/* The levels that a run had before each regrid: first those at its start, in order, and then that
 * after each step. The last entry has those at its end. */
typedef struct level_log {
    bool *masks; /* all false for a regrid that was not made */
    int count;
} level_log;

/* `step` counts from 1. */
static inline int entry_after_step(int step)
{
    return MOST_LEVELS + step;
}

/* Takes the world through a run. False if a loop does not converge. The log, which is empty without
 * levels, must outlive the world. */
bool predict(world *w, int run, level_log log);

#endif
