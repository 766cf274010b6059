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

/* What a level's smoother depends on. */
typedef struct slv_smoothing {
    double lowest;  /* eigenvalue, over the diagonal, of the errors to damp; the highest is 2 */
    int halved;     /* axes, by the next level */
    bool outermost; /* it is the finest level of a grid that is not refined */
    bool tiny;      /* its tasks take longer to start than to run */
} slv_smoothing;

slv_smoother slv_smoother_for(const slv_system *system, slv_smoothing level);

#endif
