/* The shape functions: the nodes that a particle reaches, and their weights. */
#ifndef APPS_MPM_WEIGHTS_H
#define APPS_MPM_WEIGHTS_H

#include "mpm/kernels.h"

/* Along one axis. A node's weight is the product of three of these. */
typedef struct axis_weights {
    int first; /* in the grid's indices */
    int count; /* 2 or 3 */
    double value[3];
    double slope[3];
} axis_weights;

/* GIMP averages the linear functions over the particle, whose half width in cells is `half`. Within
 * that of a node it reaches one more. */
SLV_FUNCTION void weigh_axis(const lattice *mesh, int axis, double x, double half,
                             axis_weights *made)
{
    const double per_spacing = mesh->per_spacing[axis];
    const double place = (x - mesh->lower[axis]) * per_spacing;
    const int last = mesh->cells[axis] - 1;
    const int cell = place < last ? (int)place : last;
    const double part = place - cell;
    const bool is_low = part < half;

    if (!mesh->gimp || (!is_low && part <= 1 - half)) {
        const axis_weights linear = {
            cell + mesh->extra[axis], 2, {1 - part, part, 0}, {-per_spacing, per_spacing, 0}};
        *made = linear;
        return;
    }

    const int nearest = is_low ? cell : cell + 1;
    const double offset = place - nearest;
    const double below = half - offset; /* how far it reaches past the node */
    const double above = half + offset;
    const double scale = 0.5 / half;
    const axis_weights wide = {nearest - 1 + mesh->extra[axis],
                               3,
                               {below * below * scale / 2,
                                1 - (offset * offset + half * half) * scale,
                                above * above * scale / 2},
                               {-below * scale * per_spacing, -2 * offset * scale * per_spacing,
                                above * scale * per_spacing}};
    *made = wide;
}

/* On the GPU an index would move the array from registers to memory. */
SLV_FUNCTION double one_of(const double values[3], int n)
{
#ifdef __CUDA_ARCH__
    return n == 0 ? values[0] : n == 1 ? values[1] : values[2];
#else
    return values[n];
#endif
}

typedef struct footprint {
    axis_weights along[3];
} footprint;

SLV_FUNCTION void weigh(const lattice *mesh, const double x[3], const double size[3],
                        footprint *made)
{
    for (int axis = 0; axis < 3; axis++)
        weigh_axis(mesh, axis, x[axis], size[axis] / 2, &made->along[axis]);
}

typedef struct node_weight {
    int i, j, k;
    double value;
    double gradient[3];
} node_weight;

/* The first node of a row along x, with the factors that the whole row shares. */
SLV_FUNCTION node_weight row_at(const footprint *reach, int b, int c)
{
    const axis_weights *y = &reach->along[1];
    const axis_weights *z = &reach->along[2];
    const double in_y = one_of(y->value, b);
    const double in_z = one_of(z->value, c);
    const node_weight made = {reach->along[0].first,
                              y->first + b,
                              z->first + c,
                              in_y * in_z,
                              {0, one_of(y->slope, b) * in_z, in_y * one_of(z->slope, c)}};
    return made;
}

SLV_FUNCTION node_weight weight_at(const footprint *reach, int a, int b, int c)
{
    const double in_x = one_of(reach->along[0].value, a);
    node_weight node = row_at(reach, b, c);
    node.i += a;
    node.gradient[0] = node.value * one_of(reach->along[0].slope, a);
    node.gradient[1] *= in_x;
    node.gradient[2] *= in_x;
    node.value *= in_x;
    return node;
}

/* Unrolled, a loop of scatters takes many times as long to compile. */
#ifdef __CUDACC__
#define ROLLED _Pragma("unroll 1")
#else
#define ROLLED _Pragma("GCC unroll 1")
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared names */

/* On the GPU, turn t is for the node whose index is t modulo 3. So all of a warp's particles that
 * reach a node do so at once, and slv_add_all makes one update of their terms. */
#ifdef __CUDA_ARCH__
#define FOR_AXIS(weights, n)                                                       \
    ROLLED for (int n##_turn = 0, n = 2 - ((weights).first + 5) % 3; n##_turn < 3; \
                n##_turn++, n = n == 2 ? 0 : n + 1) if (n < (weights).count)
#else
#define FOR_AXIS(weights, n) ROLLED for (int n = 0; n < (weights).count; n++)
#endif
#define FOR_ROWS(reach, b, c) FOR_AXIS((reach).along[2], c) FOR_AXIS((reach).along[1], b)
#define FOR_NODES_OF_ROW(reach, a) FOR_AXIS((reach).along[0], a)
#define FOR_NODES(reach, a, b, c) \
    FOR_ROWS (reach, b, c)        \
        FOR_NODES_OF_ROW (reach, a)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
