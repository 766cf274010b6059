/* A solve's descriptor, checked and with its defaults resolved, and what its parts share. */
#ifndef SLV_SOLVERS_SYSTEM_H
#define SLV_SOLVERS_SYSTEM_H

#include <selvedge/selvedge.h>

#include "solvers/kernels.h"

#define SLV_CONSTANT_OF(value) slv_constant(&(value), sizeof(value))

typedef struct slv_system {
    slv_runtime *rt;
    slv_graph *graph; /* the caller's */
    slv_solve_desc desc;
    slv_grid *grid;
    slv_centering centering;
    int dimensions;
    int levels;            /* of refinement that it may have */
    slv_extent extents[3]; /* of level 0 */
    double a, b;           /* the numbers in the coefficients */
    bool varying;          /* it stores its stencils, for a field, a Robin wall or several levels */
    bool leaks;            /* a wall is Robin, with a coefficient above 0 */
    bool anchored;         /* that, or one is Dirichlet */

    slv_scalar *zero, *one;
} slv_system;

/* False after a failure. */
bool slv_system_init(slv_system *system, slv_graph *graph, const slv_solve_desc *desc);

/* Readies it for adding tasks, with the levels that the grid has now. False after a failure. */
bool slv_system_open(slv_system *system);

typedef struct slv_name {
    char text[160];
} slv_name;

slv_name slv_name_of(const char *format, ...) SLV_PRINTF(1);

/* It differs on a refined grid, where it may be declared for a second time. */
slv_name slv_system_name(const slv_system *system, const char *name);

/* A temporary whose ghosts are 0 beyond the walls. `desc.name` follows the solve's. */
slv_var *slv_system_var(const slv_system *system, slv_grid *grid, slv_var_desc desc);

/* It stays out of the history. `desc.name` follows the solve's, as does any `failure`. */
slv_scalar *slv_system_scalar(const slv_system *system, slv_scalar_desc desc);
slv_scalar *slv_system_sum(const slv_system *system, const char *name);
slv_scalar *slv_system_max(const slv_system *system, const char *name);
slv_scalar *slv_system_alarm(const slv_system *system, const char *name, const char *failure);

/* `task.name` follows the solve's. */
void slv_system_add(const slv_system *system, slv_graph *graph, slv_task_desc task);

/* The same on one level of the solution's grid. A read without a border finds 0 there. */
void slv_system_add_on(const slv_system *system, slv_graph *graph, int level, slv_task_desc task);
void slv_system_transfer(const slv_system *system, slv_graph *graph, slv_transfer_desc transfer);

slv_extent slv_extent_on(const slv_system *system, int level, int axis);

/* To the level before, or 1 for level 0. */
int slv_ratio_of(const slv_system *system, int level, int axis);

/* Of a level's cell, in those of level 0. */
double slv_volume_on(const slv_system *system, int level);

/* The region of a task that does arithmetic on scalars. It goes on all levels, since any but one
 * may be covered there. */
slv_region slv_one_point(void);

#endif
