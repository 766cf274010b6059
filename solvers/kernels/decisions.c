/* What a solve decides from its sums. Each kernel runs at one point. */
#include "solvers/kernels/row.h"

/* Squares this small are about to underflow, and count as 0. */
#define LEAST_SQUARE 1e-280

/* The square of a residual's norm, less that of a mean which no iteration can remove. */
SLV_FUNCTION double without_mean(double squared, double mean, slv_totals totals)
{
    const double left = squared - totals.points * mean * mean;
    return left < 0 ? 0 : left;
}

/* Rounding is relative to the largest term of a residual. So a guess that is worse than 0 goes, and
 * so does a mean that a singular problem would drop from u or from f in the end. */
SLV_KERNEL(slv_review, SLV_IN(double, anywhere), SLV_CONSTANT(slv_totals, totals),
           SLV_SCALAR(r_squared), SLV_SCALAR(rhs_squared), SLV_SCALAR(rhs_total),
           SLV_SCALAR(u_squared), SLV_SCALAR(u_total), SLV_SCALAR(floating), SLV_MAX(discard),
           SLV_MAX(mean), SLV_MAX(imbalance))
{
    const double u_mean = floating * u_total / totals.volume;
    const bool all_mean = without_mean(u_squared, u_mean, totals) < 1e-4 * u_squared;
    *discard = r_squared > 4 * rhs_squared || all_mean;
    *mean = floating * rhs_total / totals.volume;
    *imbalance = fabs(*mean) > totals.slack * sqrt(rhs_squared / totals.points) ? fabs(*mean) : 0;
}

/* `unit` makes a squared residual relative, and `weight` makes it the tolerance's square where the
 * iteration is to stop. A weight of 0 lets no iteration run. */
SLV_KERNEL(slv_gauge, SLV_IN(double, anywhere), SLV_CONSTANT(slv_totals, totals),
           SLV_CONSTANT(double, tolerance), SLV_SCALAR(r_squared), SLV_SCALAR(r_total),
           SLV_SCALAR(measured_rhs), SLV_SCALAR(discard), SLV_SCALAR(source_mean),
           SLV_SCALAR(last_residual), SLV_SCALAR(floating), SLV_SCALAR(imbalance),
           SLV_SCALAR(bad_a), SLV_SCALAR(bad_b), SLV_MAX(mean), SLV_MAX(scale), SLV_MAX(unit),
           SLV_MAX(weight))
{
    /* The rounding of a guess that was discarded may have hidden the walls' values. */
    const double rhs_squared = discard > 0 ? r_squared : measured_rhs;
    *mean = floating * r_total / totals.volume;
    *scale = slv_ratio_or_zero(1, sqrt(r_squared));
    const double guess = without_mean(r_squared, *mean, totals);

    /* f is not known any better than this, so it is the least that is asked for. */
    const double noise = 1e-16 / tolerance;
    const double rounding =
        noise * noise * (rhs_squared + totals.points * source_mean * source_mean);
    const double reference = fmax(rhs_squared, rounding);

    /* An infinite reference would pass any residual, and so it becomes NaN. */
    const bool idle = imbalance + bad_a + bad_b > 0 || reference <= LEAST_SQUARE;
    *unit = (idle ? 0 : 1 / reference) + 0 * rhs_squared;

    /* In a time step, the guess's residual is the whole change, however small beside f. But if it
     * is just what the last solve left, nothing has changed. */
    const double relative = sqrt(guess * *unit);
    const bool unchanged = fabs(relative - last_residual) < 1e-6 * relative;
    const double change = fmin(1e4, 1 / tolerance) * guess;
    const double goal = unchanged ? reference : fmax(fmin(reference, change), rounding);
    *weight = idle ? 0 : 1 / goal;
}

/* The residual need not fall in each pass, so the least so far is kept, and the pass that had it.
 */
SLV_KERNEL(slv_watch_progress, SLV_IN(double, anywhere), SLV_CONSTANT(double, patience),
           SLV_SCALAR(pass), SLV_SCALAR(squared), SLV_SCALAR(old_least), SLV_SCALAR(old_least_pass),
           SLV_MAX(least), SLV_MAX(least_pass), SLV_MAX(stalled))
{
    const bool better = pass == 0 || squared < old_least;
    *least = better ? squared : old_least;
    *least_pass = better ? pass : old_least_pass;
    *stalled = pass - *least_pass > patience || squared > 1e24 * *least ? pass : 0;
}

/* No solution in doubles has a residual much below `rounding`. */
SLV_KERNEL(slv_conclude, SLV_IN(double, anywhere), SLV_CONSTANT(slv_totals, totals),
           SLV_CONSTANT(double, tolerance), SLV_SCALAR(r_squared), SLV_SCALAR(r_total),
           SLV_SCALAR(u_squared), SLV_SCALAR(floating), SLV_SCALAR(diagonal), SLV_SCALAR(unit),
           SLV_MAX(residual), SLV_MAX(shortfall))
{
    const double rounding = 1e-15 * totals.stiffness * diagonal * sqrt(u_squared) * sqrt(unit);
    *residual = sqrt(without_mean(r_squared, floating * r_total / totals.volume, totals) * unit);
    *shortfall = *residual > 10 * (tolerance + rounding) ? *residual : 0;
}
