/* The tasks that couple each refined level to the one before, through the fluxes between them. */
#ifndef SLV_SOLVERS_INTERFACE_H
#define SLV_SOLVERS_INTERFACE_H

#include "solvers/system.h"

/* A variable for each axis of the grid. They have values only at the interfaces. */
typedef struct slv_faces {
    slv_var *along[3];
} slv_faces;

slv_faces slv_faces_named(const slv_system *system, const char *name, slv_type type);

/* Returns a variable that has 1 more than the finest level at each cell. */
slv_var *slv_depth_add(const slv_system *system);

/* Closes the interfaces in the exact coefficients, and returns their conductances. */
slv_faces slv_interfaces_add(const slv_system *system, slv_var *depth, slv_var *b_field,
                             slv_scalar *b, slv_var *exact, slv_var *rounded);

typedef struct slv_flux_task {
    const char *name;
    const slv_kernel *kernel;
    slv_faces conductances, fluxes;
    slv_use more[2]; /* after the kernel's usual arguments */
} slv_flux_task;

/* The same read, which finds the coarser level's cells in the border. */
slv_use slv_read_across(int level, slv_use read);

/* Adds the kernel for each axis. With corners in `read`, it may reach the faces beside its own. */
void slv_fluxes_add(const slv_system *system, slv_graph *graph, int level, slv_use read,
                    const slv_flux_task *task);

void slv_reflux_add(const slv_system *system, slv_graph *graph, int level, slv_faces fluxes,
                    slv_var *to, bool both_sides);

/* Averages a variable down through all the levels. */
void slv_average_add(const slv_system *system, slv_var *var);

#endif
