/* The operator on the finest grid: its tables, and the tasks that find its coefficients. */
#ifndef SLV_SOLVERS_OPERATOR_H
#define SLV_SOLVERS_OPERATOR_H

#include "solvers/interface.h"

typedef struct slv_operator {
    slv_float_lines float_lines;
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

slv_level_lines slv_level_lines_on(const slv_system *system, int level);

/* For volumes that are so many of a level's cells wide on each axis. */
slv_metric slv_metric_at(const slv_system *system, int level, const int64_t steps[3]);

/* The same for a uniform system's coarse kernels. */
slv_coarse_lines slv_coarse_lines_of(const slv_operator *op, slv_axes axes);

slv_region slv_unknowns_of(slv_axes axes);

/* A variable of floats on the finest grid, with the walls that the operator's kernels want. */
slv_var *slv_operand_var(const slv_system *system, const char *name);

/* A variable for the coefficients of a level. */
slv_var *slv_coefficients_var(const slv_system *system, slv_grid *grid, const char *name,
                              slv_type type);

#endif
