#include "mistake_kernels.h"

#include <selvedge/kernel.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): an argument is a type */
#define SLIP(type, in, out)                                                             \
    const slip_kind kind = (double)in[0] >= made.from ? made.kind : NO_SLIP;            \
    out[0] = kind == READS_INDEX ? (type)in[made.index] : (type)in[0];                  \
    if (kind == READS_AT)                                                               \
        out[1] = (type)SLV_AT_N(in, made.offset[0], made.offset[1], made.offset[2], 1); \
    else if (kind == ADDS)                                                              \
        out[1] += 1;                                                                    \
    else if (kind == KEEPS_MOST)                                                        \
        out[1] = fmax(out[1] / 2, (type)in[1]);                                         \
    else if (kind != LEAVES_ONE)                                                        \
        out[1] = kind == GIVES_NAN ? (type)NAN : (type)in[1];                           \
    if (kind == WRITES_INDEX)                                                           \
        out[made.index] = 1;
/* NOLINTEND(bugprone-macro-parentheses) */

SLV_KERNEL(slip_up, SLV_IN_N(double, u, 2), SLV_OUT_N(double, v, 2),
           SLV_CONSTANT(slip, made)){SLIP(double, u, v)}

SLV_PARTICLE_KERNEL(slip_a_particle, SLV_IN_N(double, x, 3), SLV_OUT_N(float, v, 2),
                    SLV_CONSTANT(slip, made)){SLIP(float, x, v)}

SLV_KERNEL(slv_lookalike, SLV_IN_N(double, u, 2), SLV_OUT_N(double, v, 2))
{
    v[0] = u[0];
}

SLV_KERNEL(read_nested, SLV_CONSTANT(nested_constant, nested), SLV_OUT(double, found))
{
    *found = nested.many[0].numbers[0];
}

SLV_KERNEL(scatter_index, SLV_IN_N(double, u, 2), SLV_SCATTER(double, v), SLV_CONSTANT(slip, made))
{
    slv_add(v, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2), u[made.index]);
}

SLV_KERNEL(fill_pair, SLV_OUT_N(double, u, 2))
{
    u[0] = 1;
    u[1] = 2;
}

SLV_KERNEL(grow_pair, SLV_INOUT_N(double, u, 2))
{
    u[0] += 1;
}

SLV_FUNCTION double weigh(SLV_IN_PARAMETER(double, x))
{
    return 10 * x[1] + 100 * SLV_AT_N(x, 0, 0, 0, 2);
}

SLV_KERNEL(weigh_components, SLV_IN_N(double, x, 3), SLV_OUT(double, weight))
{
    *weight = x[0] + weigh(SLV_IN_ARGUMENT(x)) + 1000 * x[SLV_INDEX(0) % 3];
}

SLV_PARTICLE_KERNEL(weigh_cell, SLV_IN_N(double, x, 3), SLV_OUT(double, error))
{
    *error =
        fabs(x[0] - SLV_POSITION(0)) + fabs(x[1] - SLV_POSITION(1)) + fabs(x[2] - SLV_POSITION(2));
}

SLV_KERNEL(find_divergence, SLV_IN(double, u), SLV_IN(double, v), SLV_MAX(most))
{
    *most = fabs(SLV_AT(u, 1, 0, 0) - *u + SLV_AT(v, 0, 1, 0) - *v);
}

/* Each function here is exact, or rounds correctly, on both devices. */
SLV_KERNEL(float_math, SLV_OUT_N(float, out, MATH_RESULTS), SLV_MAX(error))
{
    const float x = (float)SLV_POSITION(0) - 0.3F + (float)SLV_POSITION(1) / 7;
    const float y = 1.7F * x + 0.1F;
    out[0] = x - 0.01F * fabs(x) * x;
    out[1] = y * sqrt(abs(x)) + x;
    out[2] = y * fmax(x, 0.2F) / 3 + copysign(x, y) * floor(9 * x) * x;
    out[3] = x * fma(x, y, x) + x * fmod(y, 0.3F);
    out[4] = (float)(abs((double)x) + fmax(x, 0) * sqrt(2) + abs(-3));
    out[5] = (float)(signbit(x) + isinf(-1 / fmax(x, 0.0F)));
    const double wide = (double)x;
    *error = (out[0] != x - 0.01F * fabsf(x) * x) + (out[1] != y * sqrtf(fabsf(x)) + x) +
             (out[4] != (float)(fabs(wide) + (x > 0 ? wide : 0) * sqrt(2.0) + 3)) +
             (out[5] != (x < 0 ? 2.0F : 0.0F));
}

SLV_KERNEL(scale_by_float, SLV_INOUT(double, u), SLV_CONSTANT(float, factor))
{
    *u *= (double)factor;
}
