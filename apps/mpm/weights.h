/* The shape functions: the nodes that a particle reaches, and their weights. */
#ifndef APPS_MPM_WEIGHTS_H
#define APPS_MPM_WEIGHTS_H

#include "mpm/kernels.h"

/* Along one axis. A node's weight is the product of three of these. */
typedef struct axis_weights {
    int first; /* in the grid's indices */
    int count;
    double value[3];
    double slope[3];
} axis_weights;

/* GIMP averages the linear functions over the particle, whose half width in cells is `half`. Within
 * that of a node it reaches one more. A node whose weight would be 0 is left out. */
SLV_FUNCTION void weigh_axis(const lattice *mesh, int axis, double x, double half,
                             axis_weights *made)
{
    const double place = (x - mesh->lower[axis]) / mesh->spacing[axis];
    const double per_spacing = 1 / mesh->spacing[axis];
    const int last = mesh->cells[axis] - 1;
    const int cell = place < last ? (int)place : last;
    const double part = place - cell;
    const bool is_low = part <= half;

    made->first = cell + mesh->extra[axis];
    made->count = 2;
    if (!mesh->gimp || (!is_low && part <= 1 - half)) {
        made->value[0] = 1 - part;
        made->value[1] = part;
        made->slope[0] = -per_spacing;
        made->slope[1] = per_spacing;
        return;
    }

    const int nearest = is_low ? cell : cell + 1;
    const double offset = place - nearest;
    const double below = 1 + half - (place - (nearest - 1)); /* how far it reaches past the node */
    const double above = 1 + half + (place - (nearest + 1));
    const double scale = 0.5 / half;
    int n = 0;
    made->first = nearest + mesh->extra[axis];
    if (below != 0) {
        made->first--;
        made->value[n] = below * below * scale / 2;
        made->slope[n++] = -below * scale * per_spacing;
    }
    made->value[n] = 1 - (offset * offset + half * half) * scale;
    made->slope[n++] = -2 * offset * scale * per_spacing;
    if (above != 0) {
        made->value[n] = above * above * scale / 2;
        made->slope[n++] = above * scale * per_spacing;
    }
    made->count = n;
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
    const node_weight made = {reach->along[0].first,
                              y->first + b,
                              z->first + c,
                              y->value[b] * z->value[c],
                              {0, y->slope[b] * z->value[c], y->value[b] * z->slope[c]}};
    return made;
}

SLV_FUNCTION node_weight weight_at(const footprint *reach, int a, int b, int c)
{
    const axis_weights *x = &reach->along[0];
    node_weight node = row_at(reach, b, c);
    node.i += a;
    node.gradient[0] = node.value * x->slope[a];
    node.gradient[1] *= x->value[a];
    node.gradient[2] *= x->value[a];
    node.value *= x->value[a];
    return node;
}

/* Unrolled, a loop of scatters takes many times as long to compile. */
#ifdef __CUDACC__
#define ROLLED _Pragma("unroll 1")
#else
#define ROLLED _Pragma("GCC unroll 1")
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared names */
#define FOR_ROWS(reach, b, c)                               \
    ROLLED for (int c = 0; c < (reach).along[2].count; c++) \
        ROLLED for (int b = 0; b < (reach).along[1].count; b++)
#define FOR_NODES_OF_ROW(reach, a) ROLLED for (int a = 0; a < (reach).along[0].count; a++)
#define FOR_NODES(reach, a, b, c) \
    FOR_ROWS (reach, b, c)        \
        FOR_NODES_OF_ROW (reach, a)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
