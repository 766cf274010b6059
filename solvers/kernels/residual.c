/* The residual of the solution as it stands, before and after the iteration. */
#include "solvers/kernels/row.h"

/* What the walls' values add to the right-hand side, and the operator with those values at 0. */
typedef struct balance {
    double source;
    double outflow;
} balance;

SLV_FUNCTION balance add_face(balance sum, int at_end, slv_wall_reading wall, double weight,
                              double b_on_wall, double beyond, double at, double before)
{
    const int on_wall = at_end & wall.closed;
    const double value = wall.beyond * beyond + wall.at * at + wall.before * before;
    sum.source += slv_choose(on_wall, (weight + wall.per_b * b_on_wall) * value, 0);
    sum.outflow += weight * (at - slv_choose(on_wall, 0, beyond));
    return sum;
}

/* Extrapolates by the lesser of two slopes, so that a jump near the wall counts for nothing. */
SLV_FUNCTION double b_on_wall(SLV_IN_PARAMETER(double, b), int axis, int inwards,
                              slv_wall_reading wall)
{
    const double near = *b - SLV_ALONG(b, axis, inwards);
    const double far = SLV_ALONG(b, axis, inwards) - SLV_ALONG(b, axis, 2 * inwards);
    const double slope =
        slv_choose((near > 0) == (far > 0), slv_choose(fabs(near) < fabs(far), near, far), 0);
    return *b + wall.extrapolation * slv_choose(fabs(slope) < fabs(*b), slope, 0);
}

/* Both kernels end alike. They also start the direction at 0. */
#define RESULTS                                                                          \
    SLV_OUT(double, r), SLV_OUT(float, direction), SLV_SUM(r_squared), SLV_SUM(r_total), \
        SLV_SUM(rhs_squared), SLV_SUM(rhs_total), SLV_SUM(u_total), SLV_SUM(u_squared)
#define STORE_RESULTS(rhs, residual)                                                           \
    const double volume =                                                                      \
        AT_UNKNOWN(lines.x, width, SLV_INDEX(0)) *                                             \
        (AT_UNKNOWN(lines.y, width, SLV_INDEX(1)) * AT_UNKNOWN(lines.z, width, SLV_INDEX(2))); \
    *r = (residual)-mean;                                                                      \
    *direction = 0;                                                                            \
    *r_squared = *r * *r;                                                                      \
    *r_total = volume * *r;                                                                    \
    *rhs_squared = (rhs) * (rhs);                                                              \
    *rhs_total = volume * (rhs);                                                               \
    *u_squared = *u * *u;                                                                      \
    *u_total = volume * *u

SLV_FUNCTION double wall_source(SLV_IN_PARAMETER(double, u), int axis, slv_line line, int i)
{
    return AT_UNKNOWN(line, below, i) * SLV_ALONG(u, axis, -1) + AT_UNKNOWN(line, at, i) * *u +
           AT_UNKNOWN(line, above, i) * SLV_ALONG(u, axis, 1);
}

SLV_KERNEL(slv_residual_uniform, SLV_IN(double, u), SLV_IN(double, f),
           SLV_CONSTANT(slv_lines, lines), SLV_SCALAR(a), SLV_SCALAR(b), SLV_SCALAR(mean), RESULTS)
{
    const double rhs = *f + b * (wall_source(SLV_IN_ARGUMENT(u), 0, lines.x, SLV_INDEX(0)) +
                                 wall_source(SLV_IN_ARGUMENT(u), 1, lines.y, SLV_INDEX(1)) +
                                 wall_source(SLV_IN_ARGUMENT(u), 2, lines.z, SLV_INDEX(2)));
    STORE_RESULTS(rhs, *f - APPLY_UNIFORM(double, lines, a, b, u));
}

SLV_FUNCTION balance add_axis(balance sum, SLV_IN_PARAMETER(double, u),
                              SLV_IN_PARAMETER(double, field), double b, int axis, slv_line line,
                              int i, slv_row row)
{
    const double below = SLV_ALONG(u, axis, -1);
    const double above = SLV_ALONG(u, axis, 1);
    const double low_b = b * b_on_wall(SLV_IN_ARGUMENT(field), axis, 1, line.low_wall);
    const double high_b = b * b_on_wall(SLV_IN_ARGUMENT(field), axis, -1, line.high_wall);
    sum = add_face(sum, i == line.first, line.low_wall, row.low[axis], low_b, below, *u, above);
    return add_face(sum, i == line.last, line.high_wall, row.high[axis], high_b, above, *u, below);
}

SLV_KERNEL(slv_residual_varying, SLV_IN(double, u), SLV_IN(double, f),
           SLV_CONSTANT(slv_lines, lines), SLV_IN_N(double, c, SLV_COEFFICIENTS), SLV_SCALAR(b),
           SLV_SCALAR(mean), RESULTS, SLV_IN(double, field))
{
    const double per_volume = slv_inverse_volume(lines, INDICES);
    const slv_row row = STORED_ROW(c, per_volume);
    balance sum = {0, row.mass * *u};
    sum =
        add_axis(sum, SLV_IN_ARGUMENT(u), SLV_IN_ARGUMENT(field), b, 0, lines.x, SLV_INDEX(0), row);
    sum =
        add_axis(sum, SLV_IN_ARGUMENT(u), SLV_IN_ARGUMENT(field), b, 1, lines.y, SLV_INDEX(1), row);
    sum =
        add_axis(sum, SLV_IN_ARGUMENT(u), SLV_IN_ARGUMENT(field), b, 2, lines.z, SLV_INDEX(2), row);
    const double rhs = *f + sum.source;
    STORE_RESULTS(rhs, rhs - sum.outflow);
}

/* Runs at one point. `unit` makes a squared residual relative. It is 0 if the problem is at fault,
 * so that no iteration runs. */
SLV_KERNEL(slv_gauge, SLV_IN(double, anywhere), SLV_CONSTANT(slv_totals, totals),
           SLV_SCALAR(r_squared), SLV_SCALAR(r_total), SLV_SCALAR(rhs_squared),
           SLV_SCALAR(rhs_total), SLV_SCALAR(floating), SLV_SCALAR(bad_a), SLV_SCALAR(bad_b),
           SLV_MAX(mean), SLV_MAX(scale), SLV_MAX(unit), SLV_MAX(imbalance))
{
    *mean = floating * r_total / totals.volume;
    *scale = slv_ratio_or_zero(1, sqrt(r_squared));

    const double excess = floating * fabs(rhs_total) / totals.volume;
    *imbalance = excess > totals.slack * sqrt(rhs_squared / totals.points) ? excess : 0;

    /* Squares this small are about to underflow, and count as 0. An infinite reference would pass
     * any residual, and so it becomes NaN. */
    const double least = 1e-280;
    const double reference = rhs_squared > least ? rhs_squared : r_squared;
    const bool idle = *imbalance + bad_a + bad_b > 0 || reference <= least;
    *unit = idle ? 0 : 1 / reference + 0 * reference;
}

/* Runs at one point. No solution in doubles has a residual much below `rounding`. */
SLV_KERNEL(slv_conclude, SLV_IN(double, anywhere), SLV_CONSTANT(double, tolerance),
           SLV_SCALAR(r_squared), SLV_SCALAR(u_squared), SLV_SCALAR(diagonal), SLV_SCALAR(unit),
           SLV_MAX(residual), SLV_MAX(shortfall))
{
    const double rounding = 1e-15 * diagonal * sqrt(u_squared) * sqrt(unit);
    *residual = sqrt(r_squared * unit);
    *shortfall = *residual > 10 * (tolerance + rounding) ? *residual : 0;
}

SLV_KERNEL(slv_centre, SLV_INOUT(double, u), SLV_CONSTANT(slv_totals, totals), SLV_SCALAR(u_total),
           SLV_SCALAR(floating))
{
    *u -= floating * u_total / totals.volume;
}
