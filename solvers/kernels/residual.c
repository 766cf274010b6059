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

SLV_FUNCTION double leak_along(SLV_IN_PARAMETER(double, b), int axis, slv_line line, int i)
{
    return slv_choose(i == line.first, line.low_wall.leak, 0) *
               b_on_wall(SLV_IN_ARGUMENT(b), axis, 1, line.low_wall) +
           slv_choose(i == line.last, line.high_wall.leak, 0) *
               b_on_wall(SLV_IN_ARGUMENT(b), axis, -1, line.high_wall);
}

/* What leaves through Robin walls grows with the point's own value, so it counts as a part of a. */
SLV_KERNEL(slv_find_leaks, SLV_IN(double, b), SLV_CONSTANT(slv_lines, lines), SLV_OUT(double, leak))
{
    *leak = leak_along(SLV_IN_ARGUMENT(b), 0, lines.x, SLV_INDEX(0)) +
            leak_along(SLV_IN_ARGUMENT(b), 1, lines.y, SLV_INDEX(1)) +
            leak_along(SLV_IN_ARGUMENT(b), 2, lines.z, SLV_INDEX(2));
}

/* Of a point, both without `mean`. */
typedef struct residuals {
    double of_zero; /* f and what the walls add to it */
    double of_u;
} residuals;

/* A survey only sums. A residual kernel also stores r. */
#define SUMS SLV_SUM(r_squared), SLV_SUM(r_total), SLV_SUM(rhs_squared)
#define SURVEY SUMS, SLV_SUM(u_total), SLV_SUM(u_squared), SLV_SUM(rhs_total)
#define RESIDUAL SUMS, SLV_OUT(double, r)
#define STORE_SUMS(found)                                    \
    const double volume = slv_volume(lines, INDICES);        \
    *r_squared = lines.volume * (found).of_u * (found).of_u; \
    *r_total = volume * (found).of_u;                        \
    *rhs_squared = lines.volume * (found).of_zero * (found).of_zero
#define STORE_SURVEY(found)                \
    STORE_SUMS(found);                     \
    *rhs_total = volume * (found).of_zero; \
    *u_squared = lines.volume * *u * *u;   \
    *u_total = volume * *u
#define STORE_RESIDUAL(found) \
    STORE_SUMS(found);        \
    *r = (found).of_u

#define INPUTS                                                                           \
    SLV_IN(double, u), SLV_IN(double, f), SLV_CONSTANT(slv_lines, lines), SLV_SCALAR(b), \
        SLV_SCALAR(mean)

SLV_FUNCTION double wall_source(SLV_IN_PARAMETER(double, u), int axis, slv_line line, int i)
{
    return AT_UNKNOWN(line, below, i) * SLV_ALONG(u, axis, -1) + AT_UNKNOWN(line, at, i) * *u +
           AT_UNKNOWN(line, above, i) * SLV_ALONG(u, axis, 1);
}

SLV_FUNCTION residuals find_uniform(SLV_IN_PARAMETER(double, u), double f, slv_lines lines,
                                    double a, double b, int i, int j, int k)
{
    const residuals found = {f + b * (wall_source(SLV_IN_ARGUMENT(u), 0, lines.x, i) +
                                      wall_source(SLV_IN_ARGUMENT(u), 1, lines.y, j) +
                                      wall_source(SLV_IN_ARGUMENT(u), 2, lines.z, k)),
                             f - APPLY_UNIFORM(CURVATURE, double, lines, a, b, u)};
    return found;
}

SLV_KERNEL(slv_survey_uniform, INPUTS, SLV_SCALAR(a), SURVEY)
{
    const residuals found = find_uniform(SLV_IN_ARGUMENT(u), *f - mean, lines, a, b, INDICES);
    STORE_SURVEY(found);
}

SLV_KERNEL(slv_residual_uniform, INPUTS, SLV_SCALAR(a), RESIDUAL)
{
    const residuals found = find_uniform(SLV_IN_ARGUMENT(u), *f - mean, lines, a, b, INDICES);
    STORE_RESIDUAL(found);
}

/* The same in half the time, for a uniform system that cannot be singular. That needs no totals,
 * and the survey of the guess has measured its right-hand side. */
#define REGULAR                                                                          \
    SLV_IN(double, u), SLV_IN(double, f), SLV_CONSTANT(slv_lines, lines), SLV_SCALAR(a), \
        SLV_SCALAR(b), SLV_SUM(r_squared)

SLV_KERNEL(slv_first_residual_regular, REGULAR, SLV_OUT(double, r))
{
    *r = *f - APPLY_UNIFORM(CURVATURE, double, lines, a, b, u);
    *r_squared = *r * *r;
}

SLV_KERNEL(slv_last_residual_regular, REGULAR, SLV_SUM(u_squared))
{
    const double r = *f - APPLY_UNIFORM(CURVATURE, double, lines, a, b, u);
    *r_squared = r * r;
    *u_squared = *u * *u;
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

SLV_FUNCTION residuals find_varying(SLV_IN_PARAMETER(double, u), SLV_IN_PARAMETER(double, c),
                                    SLV_IN_PARAMETER(double, field), double f, double inflow,
                                    slv_lines lines, double b, int i, int j, int k)
{
    const double per_volume = slv_inverse_volume(lines, i, j, k);
    const slv_row row = STORED_ROW(c, per_volume);
    balance sum = {0, row.mass * *u - slv_choose(lines.refined, inflow, 0)};
    sum = add_axis(sum, SLV_IN_ARGUMENT(u), SLV_IN_ARGUMENT(field), b, 0, lines.x, i, row);
    sum = add_axis(sum, SLV_IN_ARGUMENT(u), SLV_IN_ARGUMENT(field), b, 1, lines.y, j, row);
    sum = add_axis(sum, SLV_IN_ARGUMENT(u), SLV_IN_ARGUMENT(field), b, 2, lines.z, k, row);
    const residuals found = {f + sum.source, (f + sum.source) - sum.outflow};
    return found;
}

/* `inflow` is what comes from other levels, if there are any. */
#define FIELDS SLV_IN_N(double, c, SLV_COEFFICIENTS), SLV_IN(double, field), SLV_IN(double, inflow)

SLV_KERNEL(slv_survey_varying, INPUTS, FIELDS, SURVEY)
{
    const residuals found =
        find_varying(SLV_IN_ARGUMENT(u), SLV_IN_ARGUMENT(c), SLV_IN_ARGUMENT(field), *f - mean,
                     *inflow, lines, b, INDICES);
    STORE_SURVEY(found);
}

SLV_KERNEL(slv_residual_varying, INPUTS, FIELDS, RESIDUAL)
{
    const residuals found =
        find_varying(SLV_IN_ARGUMENT(u), SLV_IN_ARGUMENT(c), SLV_IN_ARGUMENT(field), *f - mean,
                     *inflow, lines, b, INDICES);
    STORE_RESIDUAL(found);
}

SLV_KERNEL(slv_discard, SLV_INOUT(double, u), SLV_SCALAR(discard))
{
    *u = slv_choose(discard > 0, 0, *u);
}

SLV_KERNEL(slv_centre, SLV_INOUT(double, u), SLV_CONSTANT(slv_totals, totals), SLV_SCALAR(u_total),
           SLV_SCALAR(floating))
{
    *u -= floating * u_total / totals.volume;
}
