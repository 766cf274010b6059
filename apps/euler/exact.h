/* The exact densities of Sod's and Sedov's problems. */
#ifndef APPS_EULER_EXACT_H
#define APPS_EULER_EXACT_H

#include "euler/kernels.h"

typedef struct density_profile {
    double density[PROFILE_ENTRIES];
    double width; /* of an entry */
    double shock; /* its distance from the centre. The walls are left out, so it holds up to 1 */
} density_profile;

/* The inner state must have the higher pressure. */
void solve_shock_tube(double gamma, const initial_state *start, double time,
                      density_profile *found);

/* An energy of 1 is released at a point, in cold gas of density 1. */
void solve_point_explosion(double gamma, int dimensions, double time, density_profile *found);

#endif
