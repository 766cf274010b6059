/* The tasks that work in floats: the preconditioner, and the sums of conjugate gradients. */
#ifndef SLV_SOLVERS_MULTIGRID_H
#define SLV_SOLVERS_MULTIGRID_H

#include "solvers/operator.h"

typedef struct slv_cycle {
    const slv_system *system;
    const slv_operator *op;
    slv_graph *pass;
    slv_var *scaled;       /* the residual over the diagonal */
    slv_scalar *alignment; /* gets the product of the residual and the correction */
} slv_cycle;

/* Adds a symmetric V-cycle from a zero guess to `pass`, and the tasks that find the coarse
 * coefficients to the caller's graph. With SLV_CG, the cycle only copies. Returns the correction.
 */
slv_var *slv_cycle_add(const slv_cycle *cycle);

/* Adds a task for the product of `direction`, the operator and `direction`. */
slv_scalar *slv_energy_add(const slv_cycle *cycle, slv_var *direction);

#endif
