/* The arithmetic of the burgers app's built-in problem, at its default viscosity. */
#ifndef BENCH_BURGERS_SCHEME_H
#define BENCH_BURGERS_SCHEME_H

#define VISCOSITY 0.02
#define CFL 0.5

/* Unlike fmin and fmax, these vectorise. */
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* The exact solution, with the app's own stand-in for exp so that the answers agree. */
static inline double front(double coordinate_sum, double time)
{
    const double exponent = (coordinate_sum - 1 - 1.5 * time) * (1 / (2 * VISCOSITY));
    const double x = GREATER(-40, LESSER(exponent, 40)) / 256;
    static const double taylor[] = {1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1, 1};
    double exponential = 1.0 / 720;
    for (int n = 0; n < 6; n++)
        exponential = taylor[n] + x * exponential;
    for (int n = 0; n < 8; n++)
        exponential *= exponential;
    return 1 / (1 + exponential);
}

/* Half the monotonised central slope of the cell at `u`. */
static inline double half_slope(const double *u, long stride)
{
    const double back = u[0] - u[-stride];
    const double ahead = u[stride] - u[0];
    const double smaller = LESSER(back, ahead);
    const double larger = GREATER(back, ahead);
    const double ceiling = GREATER(smaller, 0);
    const double floor = LESSER(larger, 0);
    const double capped = LESSER((back + ahead) / 4, ceiling);
    return GREATER(floor, capped);
}

/* Godunov's flux between two face values, less the viscous flux, per cell width. */
static inline double flux(double left, double right, double jump, double per_width)
{
    const double faster = GREATER(left, -right);
    const double upwind = GREATER(faster, 0);
    return (upwind * upwind / 2 - VISCOSITY * per_width * jump) * per_width;
}

#endif
