/* The shape functions: the nodes that a particle reaches, and their weights. */
#ifndef APPS_MPM_WEIGHTS_H
#define APPS_MPM_WEIGHTS_H

#include <selvedge/deposit.h>

#include "mpm/kernels.h"

/* GIMP averages the linear functions over the particle, whose half width in cells is `half`. Within
 * that of a node it reaches one more. `index` is the runtime's cell, which rounding may have put
 * beside the particle; no weight is negative even then. */
SLV_FUNCTION void weigh_axis(const lattice *mesh, int axis, int index, double x, double half,
                             slv_axis_weights *made)
{
    const double per_spacing = mesh->per_spacing[axis];
    const double place = (x - mesh->lower[axis]) * per_spacing;
    const int cell = index - mesh->extra[axis];
    const double part = place - cell;
    const bool is_low = part < half;

    if (!mesh->gimp || (!is_low && part <= 1 - half)) {
        const slv_axis_weights linear = {
            index, 2, {fabs(1 - part), fabs(part), 0}, {-per_spacing, per_spacing, 0}};
        *made = linear;
        return;
    }

    const int nearest = is_low ? cell : cell + 1;
    const double offset = place - nearest;
    const double below = half - offset; /* how far it reaches past the node */
    const double above = half + offset;
    const double scale = 0.5 / half;
    const slv_axis_weights wide = {nearest - 1 + mesh->extra[axis],
                                   3,
                                   {below * below * scale / 2,
                                    1 - (offset * offset + half * half) * scale,
                                    above * above * scale / 2},
                                   {-below * scale * per_spacing, -2 * offset * scale * per_spacing,
                                    above * scale * per_spacing}};
    *made = wide;
}

SLV_FUNCTION void weigh(const lattice *mesh, int i, int j, int k, const double x[3],
                        const double size[3], slv_axis_weights along[3])
{
    const int index[3] = {i, j, k};
    for (int axis = 0; axis < 3; axis++)
        weigh_axis(mesh, axis, index[axis], x[axis], size[axis] / 2, &along[axis]);
}

/* The first node of a row along x, with the factors that the whole row shares. */
SLV_FUNCTION slv_weight row_at(const slv_axis_weights along[3], int b, int c)
{
    const slv_axis_weights across[3] = {{along[0].first, 1, {1}, {0}}, along[1], along[2]};
    return slv_weight_at(across, 0, b, c);
}

/* Unrolled, a loop of scatters takes many times as long to compile. */
#ifdef __CUDACC__
#define ROLLED _Pragma("unroll 1")
#else
#define ROLLED _Pragma("GCC unroll 1")
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared names */

#define FOR_AXIS(weights, n) ROLLED for (int n = 0; n < (weights).count; n++)
#define FOR_ROWS(along, b, c) FOR_AXIS((along)[2], c) FOR_AXIS((along)[1], b)
#define FOR_NODES(along, a, b, c) \
    FOR_ROWS (along, b, c)        \
    FOR_AXIS((along)[0], a)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
