/* Tensors of rank two, for kernels. A symmetric one has xx, yy, zz, xy, yz and xz, as in VTK. */
#ifndef APPS_MPM_TENSOR_H
#define APPS_MPM_TENSOR_H

#include <selvedge/core.h>

typedef struct tensor {
    double at[9]; /* row after row */
} tensor;

typedef struct symmetric {
    double at[6];
} symmetric;

SLV_FUNCTION double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

SLV_FUNCTION tensor tensor_of(const double values[9])
{
    const tensor made = {{values[0], values[1], values[2], values[3], values[4], values[5],
                          values[6], values[7], values[8]}};
    return made;
}

SLV_FUNCTION symmetric symmetric_of(const double values[6])
{
    const symmetric made = {{values[0], values[1], values[2], values[3], values[4], values[5]}};
    return made;
}

SLV_FUNCTION tensor in_full(symmetric s)
{
    const tensor made = {
        {s.at[0], s.at[3], s.at[5], s.at[3], s.at[1], s.at[4], s.at[5], s.at[4], s.at[2]}};
    return made;
}

SLV_FUNCTION symmetric symmetric_part(tensor t)
{
    const symmetric made = {{t.at[0], t.at[4], t.at[8], (t.at[1] + t.at[3]) / 2,
                             (t.at[5] + t.at[7]) / 2, (t.at[2] + t.at[6]) / 2}};
    return made;
}

SLV_FUNCTION tensor product(tensor a, tensor b)
{
    tensor made;
    for (int row = 0; row < 9; row += 3)
        for (int j = 0; j < 3; j++)
            made.at[row + j] =
                a.at[row] * b.at[j] + a.at[row + 1] * b.at[3 + j] + a.at[row + 2] * b.at[6 + j];
    return made;
}

/* a times the transpose of b, where that is known to be symmetric. */
SLV_FUNCTION symmetric times_transpose(tensor a, tensor b)
{
    const symmetric made = {{dot(a.at, b.at), dot(a.at + 3, b.at + 3), dot(a.at + 6, b.at + 6),
                             dot(a.at, b.at + 3), dot(a.at + 3, b.at + 6), dot(a.at, b.at + 6)}};
    return made;
}

SLV_FUNCTION void apply(symmetric s, const double v[3], double result[3])
{
    const tensor t = in_full(s);
    result[0] = dot(t.at, v);
    result[1] = dot(t.at + 3, v);
    result[2] = dot(t.at + 6, v);
}

SLV_FUNCTION double determinant(tensor t)
{
    return t.at[0] * (t.at[4] * t.at[8] - t.at[5] * t.at[7]) -
           t.at[1] * (t.at[3] * t.at[8] - t.at[5] * t.at[6]) +
           t.at[2] * (t.at[3] * t.at[7] - t.at[4] * t.at[6]);
}

SLV_FUNCTION double trace(symmetric s)
{
    return s.at[0] + s.at[1] + s.at[2];
}

/* The sum of the products of all nine components. */
SLV_FUNCTION double contraction(symmetric a, symmetric b)
{
    return dot(a.at, b.at) + 2 * dot(a.at + 3, b.at + 3);
}

SLV_FUNCTION symmetric scaled(symmetric s, double factor)
{
    for (int n = 0; n < 6; n++)
        s.at[n] *= factor;
    return s;
}

SLV_FUNCTION symmetric sum_of(symmetric a, symmetric b)
{
    for (int n = 0; n < 6; n++)
        a.at[n] += b.at[n];
    return a;
}

SLV_FUNCTION symmetric plus_identity(symmetric s, double times)
{
    for (int n = 0; n < 3; n++)
        s.at[n] += times;
    return s;
}

SLV_FUNCTION symmetric deviator(symmetric s)
{
    return plus_identity(s, -trace(s) * (1.0 / 3));
}

#endif
