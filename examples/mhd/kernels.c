/* Ideal MHD in a plane: limited slopes, the HLL flux, and constrained transport. The magnetic field
 * is in units in which its pressure is B^2 / 2. */
#include <selvedge/kernel.h>

#define GAMMA (5.0 / 3)
#define PI 3.141592653589793
#define FIRST_FIELD 0.28209479177387814 /* 1 / sqrt(4 pi) */

/* The components of the conserved variables, and those of the primitive ones. */
enum {
    DENSITY,
    MOMENTUM,
    ENERGY = MOMENTUM + 2,
    CONSERVED,

    VELOCITY = MOMENTUM,
    PRESSURE = ENERGY,
    FIELD,
    PRIMITIVE = FIELD + 2
};

/* The vortex of Orszag and Tang. As the curl of a potential, its field has no divergence. */
SLV_KERNEL(set_potential, SLV_OUT(double, potential))
{
    *potential = FIRST_FIELD * (cos(4 * PI * SLV_POSITION(0)) / (4 * PI) +
                                cos(2 * PI * SLV_POSITION(1)) / (2 * PI));
}

/* The component along an axis of the curl of a vector along z. */
#define CURL(edges, axis)                                            \
    ((axis) ? (*(edges)-SLV_AT(edges, 1, 0, 0)) * SLV_PER_SPACING(0) \
            : (SLV_AT(edges, 0, 1, 0) - *(edges)) * SLV_PER_SPACING(1))

SLV_KERNEL(set_field, SLV_CONSTANT(int, axis), SLV_IN(double, potential), SLV_OUT(double, b))
{
    *b = CURL(potential, axis);
}

#define CENTRED(faces, axis) ((*(faces) + SLV_ALONG(faces, axis, 1)) / 2)

SLV_KERNEL(set_gas, SLV_IN(double, bx), SLV_IN(double, by), SLV_OUT_N(double, u, CONSERVED))
{
    const double v[2] = {-sin(2 * PI * SLV_POSITION(1)), sin(2 * PI * SLV_POSITION(0))};
    const double b[2] = {CENTRED(bx, 0), CENTRED(by, 1)};
    u[DENSITY] = 25 / (36 * PI);
    u[ENERGY] = 5 / (12 * PI) / (GAMMA - 1);
    for (int axis = 0; axis < 2; axis++) {
        u[MOMENTUM + axis] = u[DENSITY] * v[axis];
        u[ENERGY] += (u[DENSITY] * v[axis] * v[axis] + b[axis] * b[axis]) / 2;
    }
}

/* What is left of the energy, for heat and the magnetic field. */
SLV_FUNCTION double energy_at_rest(const double u[CONSERVED])
{
    return u[ENERGY] -
           (u[MOMENTUM] * u[MOMENTUM] + u[MOMENTUM + 1] * u[MOMENTUM + 1]) / (2 * u[DENSITY]);
}

SLV_KERNEL(is_physical, SLV_IN_N(double, u, CONSERVED), SLV_OUT(int, admissible))
{
    *admissible = u[DENSITY] > 0 && energy_at_rest(u) > 0;
}

SLV_FUNCTION void primitives_of(const double u[CONSERVED], double bx, double by,
                                double w[PRIMITIVE])
{
    w[DENSITY] = u[DENSITY];
    w[VELOCITY] = u[MOMENTUM] / u[DENSITY];
    w[VELOCITY + 1] = u[MOMENTUM + 1] / u[DENSITY];
    w[PRESSURE] = (GAMMA - 1) * (energy_at_rest(u) - (bx * bx + by * by) / 2);
    w[FIELD] = bx;
    w[FIELD + 1] = by;
}

SLV_KERNEL(find_primitives, SLV_IN_N(double, u, CONSERVED), SLV_IN(double, bx), SLV_IN(double, by),
           SLV_OUT_N(double, w, PRIMITIVE))
{
    primitives_of(u, CENTRED(bx, 0), CENTRED(by, 1), w);
}

/* No wave is faster than this, relative to the gas. */
SLV_FUNCTION double fast_speed(double density, double pressure, double b_squared)
{
    return sqrt((GAMMA * pressure + b_squared) / density);
}

/* Component c at a face, with van Leer's slope in the cell below it (-1) or above it (0). */
SLV_FUNCTION double reconstruct(SLV_IN_PARAMETER(double, w), int axis, int cell, int c)
{
    const double mean = SLV_ALONG_N(w, axis, cell, c);
    const double behind = mean - SLV_ALONG_N(w, axis, cell - 1, c);
    const double ahead = SLV_ALONG_N(w, axis, cell + 1, c) - mean;
    const double rise = behind * ahead > 0 ? behind * ahead / (behind + ahead) : 0;
    return cell < 0 ? mean + rise : mean - rise;
}

/* One side of a face: the density, the normal and the other momentum, the energy, and the field
 * along the face. */
typedef struct side {
    double state[5], flux[5];
    double slowest, fastest;
} side;

SLV_FUNCTION side side_of(SLV_IN_PARAMETER(double, w), int axis, int cell, double b_n)
{
    const double density = reconstruct(SLV_IN_ARGUMENT(w), axis, cell, DENSITY);
    const double pressure = reconstruct(SLV_IN_ARGUMENT(w), axis, cell, PRESSURE);
    const double v_n = reconstruct(SLV_IN_ARGUMENT(w), axis, cell, VELOCITY + axis);
    const double v_t = reconstruct(SLV_IN_ARGUMENT(w), axis, cell, VELOCITY + 1 - axis);
    const double b_t = reconstruct(SLV_IN_ARGUMENT(w), axis, cell, FIELD + 1 - axis);
    const double b_squared = b_n * b_n + b_t * b_t;
    const double total = pressure + b_squared / 2;
    const double energy =
        pressure / (GAMMA - 1) + (density * (v_n * v_n + v_t * v_t) + b_squared) / 2;
    const double speed = fast_speed(density, pressure, b_squared);
    const side it = {
        {density, density * v_n, density * v_t, energy, b_t},
        {density * v_n, density * v_n * v_n + total - b_n * b_n, density * v_n * v_t - b_n * b_t,
         (energy + total) * v_n - b_n * (v_n * b_n + v_t * b_t), v_n * b_t - v_t * b_n},
        v_n - speed,
        v_n + speed};
    return it;
}

/* The flux of the field along the face is the electric field along z, but for its sign. */
SLV_KERNEL(find_flux, SLV_CONSTANT(int, axis), SLV_IN_N(double, w, PRIMITIVE), SLV_IN(double, b),
           SLV_OUT_N(double, flux, CONSERVED), SLV_OUT(double, electric))
{
    const side left = side_of(SLV_IN_ARGUMENT(w), axis, -1, *b);
    const side right = side_of(SLV_IN_ARGUMENT(w), axis, 0, *b);
    const double low = fmin(fmin(left.slowest, right.slowest), 0.0);
    const double high = fmax(fmax(left.fastest, right.fastest), 0.0);
    double f[5];
    for (int n = 0; n < 5; n++)
        f[n] = (high * left.flux[n] - low * right.flux[n] +
                low * high * (right.state[n] - left.state[n])) /
               (high - low);
    flux[DENSITY] = f[0];
    flux[MOMENTUM] = axis ? f[2] : f[1];
    flux[MOMENTUM + 1] = axis ? f[1] : f[2];
    flux[ENERGY] = f[3];
    *electric = axis ? f[4] : -f[4];
}

/* The mean of the four faces at an edge would damp half as much as they do. Taking away the mean of
 * the four cells from twice that makes up for it. */
SLV_KERNEL(find_emf, SLV_IN(double, on_x), SLV_IN(double, on_y), SLV_IN_N(double, w, PRIMITIVE),
           SLV_OUT(double, emf))
{
    double cells = 0;
    for (int j = -1; j <= 0; j++)
        for (int i = -1; i <= 0; i++)
            cells += SLV_AT_N(w, i, j, 0, VELOCITY + 1) * SLV_AT_N(w, i, j, 0, FIELD) -
                     SLV_AT_N(w, i, j, 0, VELOCITY) * SLV_AT_N(w, i, j, 0, FIELD + 1);
    *emf = (SLV_AT(on_x, 0, -1, 0) + *on_x + SLV_AT(on_y, -1, 0, 0) + *on_y) / 2 - cells / 4;
}

/* A stage takes a whole step from `from`, and blends that with the start of the step. */
SLV_KERNEL(advance_gas, SLV_IN_N(double, start, CONSERVED), SLV_IN_N(double, from, CONSERVED),
           SLV_IN_N(double, x, CONSERVED), SLV_IN_N(double, y, CONSERVED), SLV_SCALAR(dt),
           SLV_CONSTANT(double, share), SLV_OUT_N(double, next, CONSERVED))
{
    for (int c = 0; c < CONSERVED; c++) {
        const double outflow = (SLV_AT_N(x, 1, 0, 0, c) - x[c]) * SLV_PER_SPACING(0) +
                               (SLV_AT_N(y, 0, 1, 0, c) - y[c]) * SLV_PER_SPACING(1);
        next[c] = (1 - share) * start[c] + share * (from[c] - dt * outflow);
    }
}

SLV_KERNEL(advance_field, SLV_CONSTANT(int, axis), SLV_IN(double, start), SLV_IN(double, from),
           SLV_IN(double, emf), SLV_SCALAR(dt), SLV_CONSTANT(double, share), SLV_OUT(double, next))
{
    *next = (1 - share) * *start + share * (*from - dt * CURL(emf, axis));
}

/* The divergence is the largest of all steps so far, times the cell's width, over the first field.
 */
SLV_KERNEL(survey, SLV_IN_N(double, u, CONSERVED), SLV_IN(double, bx), SLV_IN(double, by),
           SLV_SCALAR(before), SLV_MAX(divergence), SLV_MIN(stable_dt))
{
    double w[PRIMITIVE];
    primitives_of(u, CENTRED(bx, 0), CENTRED(by, 1), w);
    const double speed =
        fast_speed(w[DENSITY], w[PRESSURE], w[FIELD] * w[FIELD] + w[FIELD + 1] * w[FIELD + 1]);
    *stable_dt = SLV_SPACING(0) / (fabs(w[VELOCITY]) + fabs(w[VELOCITY + 1]) + 2 * speed);
    const double outflow = (SLV_AT(bx, 1, 0, 0) - *bx) + (SLV_AT(by, 0, 1, 0) - *by);
    *divergence = fmax(before, fabs(outflow) / FIRST_FIELD);
}

SLV_KERNEL(flag_jumps, SLV_IN_N(double, u, CONSERVED), SLV_OUT(int, flag))
{
    const double jump = fabs(SLV_AT(u, 1, 0, 0) - SLV_AT(u, -1, 0, 0)) +
                        fabs(SLV_AT(u, 0, 1, 0) - SLV_AT(u, 0, -1, 0));
    *flag = jump > 0.3 * u[DENSITY];
}

SLV_KERNEL(add_up, SLV_IN_N(double, u, CONSERVED), SLV_SUM(kinetic))
{
    *kinetic = SLV_SPACING(0) * SLV_SPACING(1) * (u[ENERGY] - energy_at_rest(u));
}
