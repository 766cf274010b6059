#include "solvers/smoother.h"

#include <math.h>

/* A third sweep costs little on a coarse level, and pays on stretched cells. The roots are written
 * out because libm's cosine differs between machines. The eigenvalues reach 2, but a slightly
 * narrower interval and some damping on the finest level save an iteration in ten. */
static slv_smoother chebyshev(double lowest, bool finest)
{
    const double roots[][SLV_MOST_SWEEPS] = {
        [2] = {sqrt(0.5), -sqrt(0.5)},
        [3] = {sqrt(0.75), 0, -sqrt(0.75)},
        [6] = {(sqrt(6) + sqrt(2)) / 4, (sqrt(2) - sqrt(6)) / 4, sqrt(0.5), -sqrt(0.5),
               (sqrt(6) - sqrt(2)) / 4, -(sqrt(6) + sqrt(2)) / 4}};
    slv_smoother made = {.sweeps = lowest < 0.19            ? 6
                                   : finest && lowest > 0.3 ? 2
                                                            : 3,
                         .damping = finest ? 0.9F : 1};
    const double low = finest ? 1.3 * lowest : fmax(lowest, 0.05);
    const double high = made.sweeps > 3 ? 2 : 1.9;
    for (int n = 0; n < made.sweeps; n++)
        made.weights[n] = (float)(2 / (high + low + (high - low) * roots[made.sweeps][n]));
    return made;
}

/* A correction that is constant in each coarse volume leaves a sawtooth, whose eigenvalue in cubic
 * cells is near 2/3. So these polynomials are smaller there than Chebyshev's. Their roots come from
 * a search for the fewest iterations, on cells and nodes with each kind of wall, among those that
 * stay within 0.36 of 0 from 1/3 to 2. */
static const slv_smoother on_finest_cubes = {4, {1 / 1.916F, 1 / 1.325F, 1 / 0.66F, 1 / 0.42F}, 1};
static const slv_smoother on_coarse_cubes = {
    5, {1 / 1.93F, 1 / 1.5F, 1 / 0.95F, 1 / 0.474F, 1 / 0.217F}, 1};
static const slv_smoother on_refined_cubes = {3, {1 / 1.83F, 1 / 0.94F, 1 / 0.58F}, 1};

slv_smoother slv_smoother_for(const slv_system *system, slv_smoothing level)
{
    const bool cubes = level.halved == 3 && level.lowest > 0.3;
    if (cubes && system->levels > 1)
        return on_refined_cubes;

    /* More sweeps do not pay where each loads its stencils, and jumps in b limit the rate. And if a
     * alone fixes the mean, a correction can be a constant so huge that its rounding matters. Their
     * large weights would amplify that. */
    const bool may_be_nearly_singular = !system->anchored && system->a != 0;
    if (cubes && !level.tiny && !system->varying && !may_be_nearly_singular)
        return level.outermost ? on_finest_cubes : on_coarse_cubes;
    return chebyshev(level.lowest, level.outermost);
}
