/* The tasks that work in floats: the preconditioner, and the sums of conjugate gradients. */
#ifndef SLV_SOLVERS_MULTIGRID_H
#define SLV_SOLVERS_MULTIGRID_H

#include "solvers/operator.h"

typedef struct slv_cycle {
    const slv_system *system;
    const slv_operator *op;
    slv_graph *pass;
    slv_var *residual;
    slv_scalar *scale; /* of the residual, in all that is a float */
    slv_var *scaled;   /* the residual over the diagonal */
    slv_var *direction;
    slv_scalar *passes;    /* 0 forgets the last direction */
    slv_scalar *alignment; /* gets the product of the residual and the correction */
} slv_cycle;

/* Adds a symmetric V-cycle from a zero guess to `pass`, which turns the direction to its result,
 * and what sets up the levels to the caller's graph. With SLV_CG, that result is `scaled`. */
void slv_cycle_add(const slv_cycle *cycle);

/* Adds a task for the product of the direction, the operator and the direction. */
slv_scalar *slv_energy_add(const slv_cycle *cycle);

#endif
