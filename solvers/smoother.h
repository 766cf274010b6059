/* The weights of a level's Jacobi sweeps. They make a polynomial that damps the errors which the
 * next coarser level misses. */
#ifndef SLV_SOLVERS_SMOOTHER_H
#define SLV_SOLVERS_SMOOTHER_H

#include "solvers/system.h"

enum {
    SLV_MOST_SWEEPS = 6
};

typedef struct slv_smoother {
    int sweeps;
    float weights[SLV_MOST_SWEEPS]; /* in the order before the coarse correction */

    /* Of that correction, which is too large for all but the smoothest errors. */
    float damping;
} slv_smoother;

/* The errors to damp have eigenvalues, over the diagonal, from `lowest` to 2. The next level halves
 * `halved` axes. `outermost` is the finest level of a grid that is not refined. */
slv_smoother slv_smoother_for(const slv_system *system, double lowest, int halved, bool outermost);

#endif
