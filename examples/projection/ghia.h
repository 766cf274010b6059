/* The steady cavity at a Reynolds number of 1,000, as Ghia, Ghia and Shin (1982) give it. */
#ifndef GHIA_H
#define GHIA_H

#include <selvedge/selvedge.h>

/* The largest difference from their table, on the two lines through the centre. Collective. */
double distance_from_ghia(slv_var *const velocity[2]);

#endif
