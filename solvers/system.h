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
    slv_extent extents[3];
    double a, b;   /* the numbers in the coefficients */
    bool varying;  /* a or b has a field */
    bool anchored; /* a wall is Dirichlet */

    slv_scalar *zero, *one;
} slv_system;

/* False after a failure. */
bool slv_system_init(slv_system *system, slv_graph *graph, const slv_solve_desc *desc);

typedef struct slv_name {
    char text[160];
} slv_name;

slv_name slv_name_of(const char *format, ...) SLV_PRINTF(1);

/* A temporary whose ghosts are 0 beyond the walls. `desc.name` follows the solve's. */
slv_var *slv_system_var(const slv_system *system, slv_grid *grid, slv_var_desc desc);

/* It stays out of the history. `desc.name` follows the solve's, as does any `failure`. */
slv_scalar *slv_system_scalar(const slv_system *system, slv_scalar_desc desc);
slv_scalar *slv_system_sum(const slv_system *system, const char *name);
slv_scalar *slv_system_max(const slv_system *system, const char *name);
slv_scalar *slv_system_fault(const slv_system *system, const char *name, const char *failure);

/* `task.name` follows the solve's. */
void slv_system_add(const slv_system *system, slv_graph *graph, slv_task_desc task);

/* The region of a task that does arithmetic on scalars. */
slv_region slv_one_point(void);

#endif
