/* One pass of a graph, on some of the meshes, and its tasks. */
#ifndef TESTS_PROPERTY_ORACLE_PASS_H
#define TESTS_PROPERTY_ORACLE_PASS_H

#include "property/oracle/world.h"

enum {
    PER_PATCH_INPUT = 2,
    INPUTS
};

typedef struct pass {
    world *w;
    int graph;
    int first_level;
    int last_level;
    struct pass *coarser; /* has the level before these; in lock step, it is this pass itself */

    /* With subcycling. */
    int substep;
    variable_set evolving;

    double old_scalars[SCALARS];
    field old[MESHES][MOST_VARIABLES];
    field corrections[MOST_LEVELS][MOST_VARIABLES][SLV_EVERY_WALL]; /* by the finer level's side */

    /* As each task found them. Points that a level lacks are filled in when they are read. */
    double scalars_read[MOST_TASKS];
    field inputs[MESHES][MOST_TASKS][INPUTS];
} pass;

void take_inputs(pass *p, int mesh, int number);
void run_task(pass *p, int mesh, int number);

/* Adds a level's fluxes to the corrections of that level and of the one before. */
void count_fluxes(pass *p, int level);
void limit_corrections(const pass *p, int level); /* of the one before */
void correct_fluxes(const pass *p, int level);

#endif
