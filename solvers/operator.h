/* The operator: its tables and stencils, and the tasks that find its coefficients. */
#ifndef SLV_SOLVERS_OPERATOR_H
#define SLV_SOLVERS_OPERATOR_H

#include "solvers/interface.h"

typedef struct slv_operator {
    slv_float_lines float_lines;
    slv_axes axes; /* of level 0 */
    slv_region unknowns;

    slv_scalar *a, *b;                   /* without their fields */
    slv_scalar *diagonal;                /* the largest */
    slv_scalar *mass_share, *flux_share; /* its parts from a and from b, which add up to 1 */
    slv_scalar *floating;                /* 1 if the problem is singular, and otherwise 0 */
    slv_scalar *bad_a, *bad_b;

    /* NULL unless the system is varying. */
    slv_var *b_field;
    slv_var *exact, *rounded;
    slv_faces conductances; /* between levels */
    slv_var *depth; /* NULL unless the exact coefficients of levels follow from this alone */
} slv_operator;

/* Adds its tasks to the caller's graph. */
slv_operator slv_operator_add(const slv_system *system);

slv_lines slv_lines_on(const slv_system *system, int level);

/* For volumes that are so many of a level's cells wide on each axis. */
slv_metric slv_metric_at(const slv_system *system, int level, const int64_t steps[3]);

slv_region slv_unknowns_of(slv_axes axes);
double slv_count_unknowns(slv_axes axes);

/* Where a kernel finds a level's stencil; kernels.h has the words. */
typedef enum slv_stencil_kind {
    SLV_UNIFORM,
    SLV_COARSE,
    SLV_VARYING,
    SLV_ON_LEVEL
} slv_stencil_kind;

/* A kernel's last arguments, in this order. Those that are NULL or empty are left out. */
typedef struct slv_level_stencil {
    slv_stencil_kind kind;
    int depth; /* the level of the solution's grid, or 0 on a coarser grid */
    slv_var *var;
    union {
        slv_float_lines uniform;
        slv_coarse_lines coarse;
        slv_level_lines on_level;
    } lines;
    size_t lines_size;
    slv_scalar *mass, *flux;
    slv_region unknowns;
} slv_level_stencil;

/* In doubles, for the residual. */
slv_level_stencil slv_exact_stencil(const slv_system *system, const slv_operator *op, int depth);

/* In floats, for the V-cycle. */
slv_level_stencil slv_rounded_stencil(const slv_operator *op, int depth);

/* The same on a coarser grid. `coefficients` is NULL in a uniform system. */
slv_level_stencil slv_coarse_stencil(const slv_operator *op, slv_axes axes, slv_var *coefficients);

/* One job, for each kind of stencil that it can meet. */
typedef struct slv_kernels {
    const slv_kernel *uniform, *coarse, *varying, *on_level;
} slv_kernels;

/* Adds a task to the loop, with the stencil's kind of kernel and the stencil after its other uses.
 * It covers the unknowns, unless it has a region. */
void slv_add_with_stencil(const slv_system *system, slv_graph *pass,
                          const slv_level_stencil *stencil, slv_task_desc task, slv_kernels of);

/* A variable of floats on the finest grid, with the walls that the operator's kernels want. */
slv_var *slv_operand_var(const slv_system *system, const char *name);

/* A variable for the coefficients of a level. */
slv_var *slv_coefficients_var(const slv_system *system, slv_grid *grid, const char *name,
                              slv_type type);

#endif
