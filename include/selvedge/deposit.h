/** @file
 * A particle's deposit on the points around it, by shape functions that are a product over the
 * axes.
 *
 *     slv_axis_weights along[3] = ...;
 *     const double amounts[] = {*charge, *charge * velocity[0]};
 *     slv_deposit(sums, along, amounts, 2, NULL, 0);
 *
 * It is a scatter like those of selvedge/scatter.h, and several times as fast as their calls for
 * each point. A file of kernels includes this header itself.
 */
#ifndef SELVEDGE_DEPOSIT_H
#define SELVEDGE_DEPOSIT_H

#include <selvedge/scatter.h>

/** The shape functions of the points that a particle reaches along one axis. */
typedef struct slv_axis_weights {
    int first;       /**< the global index of the first point */
    int count;       /**< of points, from 1 to 3; any other ends the run */
    double value[3]; /**< of each one's function, at the particle */
    double slope[3]; /**< of the same */
} slv_axis_weights;

/** The product of a point's three functions, at the particle. */
typedef struct slv_weight {
    int i;              /**< the point's global index along x */
    int j;              /**< along y */
    int k;              /**< along z */
    double value;       /**< of the product */
    double gradient[3]; /**< of the product */
} slv_weight;

/** @cond */
/* On the GPU an index would move the array from registers to memory. */
SLV_FUNCTION double slv_one_of_(const double values[3], int n)
{
#ifdef __CUDA_ARCH__
    return n == 0 ? values[0] : n == 1 ? values[1] : values[2];
#else
    return values[n];
#endif
}
/** @endcond */

/** The weight of the point that is number `a`, `b` and `c` along the axes, counted from 0. */
SLV_FUNCTION slv_weight slv_weight_at(const slv_axis_weights along[3], int a, int b, int c)
{
    const double x = slv_one_of_(along[0].value, a);
    const double y = slv_one_of_(along[1].value, b);
    const double z = slv_one_of_(along[2].value, c);
    const slv_weight made = {along[0].first + a,
                             along[1].first + b,
                             along[2].first + c,
                             x * (y * z),
                             {slv_one_of_(along[0].slope, a) * (y * z),
                              x * (slv_one_of_(along[1].slope, b) * z),
                              x * (y * slv_one_of_(along[2].slope, c))}};
    return made;
}

/** What slv_deposit, given the same last arguments, adds to one component of that point. */
SLV_FUNCTION double slv_deposit_term(slv_weight weight, int component, const double *amounts,
                                     int count, const double *vectors)
{
    if (component < count)
        return amounts[component] * weight.value;
    const double *const vector = vectors + (ptrdiff_t)3 * (component - count);
    return vector[0] * weight.gradient[0] + vector[1] * weight.gradient[1] +
           vector[2] * weight.gradient[2];
}

#include <selvedge/detail/deposit.h>

/** Adds to each point that the particle reaches. Its first `count` components get `amounts` times
 *  its weight. Its next `vector_count` each get the dot product of its weight's gradient with 3
 *  doubles of `vectors`. Give both counts as constants.
 *
 *  On the GPU a warp whose 32 threads call it together sums their deposits first, if each has at
 * most 14 amounts and doubles of vectors in all, and the target has doubles and no resolution. */
SLV_FUNCTION void slv_deposit(slv_target target, const slv_axis_weights along[3],
                              const double *amounts, int count, const double *vectors,
                              int vector_count)
{
    const slv_load_ load = {amounts, count, vectors, count + vector_count};
    if (!slv_deposit_at_once_(target, along, load))
        slv_deposit_by_points_(target, along, load);
}

#endif
