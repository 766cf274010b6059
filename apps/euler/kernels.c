/* Finite volumes: primitive variables with van Leer's limited slopes, and the HLLC flux. */
#include <selvedge/kernel.h>

#include "euler/kernels.h"

/* Where the kinetic energy is nearly all, the rest can come out below 0. */
#define LEAST_PRESSURE 1e-12

typedef struct primitives {
    double density, velocity[3], pressure;
} primitives;

SLV_FUNCTION double square_of(const double v[3])
{
    return v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
}

/* Unlike v[axis], this leaves v in a GPU's registers. */
SLV_FUNCTION double along(const double v[3], int axis)
{
    return axis == 0 ? v[0] : axis == 1 ? v[1] : v[2];
}

SLV_FUNCTION double sound_speed(const ideal_gas *gas, const primitives *w)
{
    return sqrt(gas->gamma * w->pressure / w->density);
}

/* Before it is kept above LEAST_PRESSURE. */
SLV_FUNCTION double raw_pressure(const ideal_gas *gas, const double u[COMPONENTS])
{
    const double volume = 1 / u[DENSITY];
    return (gas->gamma - 1) * (u[ENERGY] - volume * square_of(u + MOMENTUM) / 2);
}

SLV_FUNCTION primitives primitives_of(const ideal_gas *gas, const double u[COMPONENTS])
{
    const double volume = 1 / u[DENSITY];
    const primitives w = {
        u[DENSITY],
        {u[MOMENTUM] * volume, u[MOMENTUM + 1] * volume, u[MOMENTUM + 2] * volume},
        fmax(raw_pressure(gas, u), LEAST_PRESSURE)};
    return w;
}

SLV_KERNEL(is_physical, SLV_IN_N(double, u, COMPONENTS), SLV_OUT(int, admissible),
           SLV_CONSTANT(ideal_gas, gas))
{
    *admissible = u[DENSITY] > 0 && raw_pressure(&gas, u) > LEAST_PRESSURE;
}

SLV_KERNEL(find_primitives, SLV_IN_N(double, u, COMPONENTS), SLV_CONSTANT(ideal_gas, gas),
           SLV_OUT_N(double, w, COMPONENTS))
{
    const primitives found = primitives_of(&gas, u);
    w[DENSITY] = found.density;
    for (int axis = 0; axis < 3; axis++)
        w[VELOCITY + axis] = found.velocity[axis];
    w[PRESSURE] = found.pressure;
}

/* Component c at a face, as seen from the cell below it (-1) or above it (0). */
SLV_FUNCTION double reconstruct(SLV_IN_PARAMETER(double, w), int axis, int cell, int c)
{
    const double mean = SLV_ALONG_N(w, axis, cell, c);
    const double behind = mean - SLV_ALONG_N(w, axis, cell - 1, c);
    const double ahead = SLV_ALONG_N(w, axis, cell + 1, c) - mean;
    const double rise = behind * ahead > 0 ? behind * ahead / (behind + ahead) : 0;
    return cell < 0 ? mean + rise : mean - rise;
}

SLV_FUNCTION primitives seen_from(SLV_IN_PARAMETER(double, w), int axis, int cell)
{
    const primitives seen = {reconstruct(SLV_IN_ARGUMENT(w), axis, cell, DENSITY),
                             {reconstruct(SLV_IN_ARGUMENT(w), axis, cell, VELOCITY),
                              reconstruct(SLV_IN_ARGUMENT(w), axis, cell, VELOCITY + 1),
                              reconstruct(SLV_IN_ARGUMENT(w), axis, cell, VELOCITY + 2)},
                             reconstruct(SLV_IN_ARGUMENT(w), axis, cell, PRESSURE)};
    return seen;
}

/* The flux is that of the state on the face, which is the upwind state `w` after the wave of speed
 * `wave` has run into it. A wave that does not reach the face is given no strength. */
SLV_FUNCTION void flux_behind_wave(const ideal_gas *gas, primitives w, int axis, double wave,
                                   double contact, double flux[COMPONENTS])
{
    const double normal = along(w.velocity, axis);
    const double speed = (wave < 0) == (contact >= 0) ? contact : normal;
    const double swept = w.density * (wave - normal);
    const double pressure = w.pressure + swept * (speed - normal);
    const double energy =
        gas->energy_per_pressure * w.pressure + w.density * square_of(w.velocity) / 2;
    const double share = speed / (wave - speed);
    flux[DENSITY] = share * swept;
    for (int d = 0; d < 3; d++)
        flux[MOMENTUM + d] =
            d == axis ? flux[DENSITY] * speed + pressure : flux[DENSITY] * w.velocity[d];
    flux[ENERGY] = share * (energy * (wave - normal) + pressure * wave - w.pressure * normal);
}

/* The outer waves have Davis's speeds. */
SLV_KERNEL(find_flux, SLV_IN_N(double, w, COMPONENTS), SLV_CONSTANT(ideal_gas, gas),
           SLV_CONSTANT(int, axis), SLV_OUT_N(double, flux, COMPONENTS))
{
    const primitives left = seen_from(SLV_IN_ARGUMENT(w), axis, -1);
    const primitives right = seen_from(SLV_IN_ARGUMENT(w), axis, 0);
    const double v_left = along(left.velocity, axis);
    const double v_right = along(right.velocity, axis);
    const double c_left = sound_speed(&gas, &left);
    const double c_right = sound_speed(&gas, &right);
    const double slowest = fmin(v_left - c_left, v_right - c_right);
    const double fastest = fmax(v_left + c_left, v_right + c_right);

    const double swept_left = left.density * (slowest - v_left);
    const double swept_right = right.density * (fastest - v_right);
    const double contact =
        ((right.pressure - left.pressure) + (swept_left * v_left - swept_right * v_right)) /
        (swept_left - swept_right);
    const bool from_left = contact >= 0;
    flux_behind_wave(&gas, from_left ? left : right, axis, from_left ? slowest : fastest, contact,
                     flux);
}

/* The rate at which component c leaves the cell through its two faces on an axis. */
#define OUTFLOW(flux, axis, c) \
    ((SLV_ALONG_N(flux, axis, 1, c) - SLV_ALONG_N(flux, axis, 0, c)) * SLV_PER_SPACING(axis))

/* A stage takes a whole step from v, and blends that with u, the start of the step. */
#define STAGE                                                                         \
    SLV_IN_N(double, u, COMPONENTS), SLV_IN_N(double, v, COMPONENTS), SLV_SCALAR(dt), \
        SLV_CONSTANT(double, share), SLV_OUT_N(double, next, COMPONENTS)
#define FLUX(name) SLV_IN_N(double, name, COMPONENTS)

SLV_KERNEL(update_1d, STAGE, FLUX(x))
{
    for (int c = 0; c < COMPONENTS; c++)
        next[c] = (1 - share) * u[c] + share * (v[c] - dt * OUTFLOW(x, 0, c));
}

SLV_KERNEL(update_2d, STAGE, FLUX(x), FLUX(y))
{
    for (int c = 0; c < COMPONENTS; c++)
        next[c] = (1 - share) * u[c] + share * (v[c] - dt * (OUTFLOW(x, 0, c) + OUTFLOW(y, 1, c)));
}

SLV_KERNEL(update_3d, STAGE, FLUX(x), FLUX(y), FLUX(z))
{
    for (int c = 0; c < COMPONENTS; c++)
        next[c] = (1 - share) * u[c] +
                  share * (v[c] - dt * (OUTFLOW(x, 0, c) + OUTFLOW(y, 1, c) + OUTFLOW(z, 2, c)));
}

SLV_KERNEL(limit_step, SLV_IN_N(double, u, COMPONENTS), SLV_CONSTANT(ideal_gas, gas),
           SLV_MIN(stable_dt))
{
    const primitives w = primitives_of(&gas, u);
    const double sound = sound_speed(&gas, &w);
    double crossings = 0;
    for (int axis = 0; axis < 3; axis++)
        crossings += gas.has_axis[axis] * SLV_PER_SPACING(axis) * (fabs(w.velocity[axis]) + sound);
    *stable_dt = 1 / crossings;
}

/* A solid wall, for both kinds of variables. */
SLV_KERNEL(reflect, SLV_IN_N(double, mirror, COMPONENTS), SLV_OUT_N(double, ghost, COMPONENTS),
           SLV_CONSTANT(int, axis))
{
    for (int c = 0; c < COMPONENTS; c++)
        ghost[c] = c == MOMENTUM + axis ? -mirror[c] : mirror[c];
}

SLV_FUNCTION primitives neighbour(SLV_IN_PARAMETER(double, u), const ideal_gas *gas, int axis,
                                  int steps)
{
    double there[COMPONENTS];
    for (int c = 0; c < COMPONENTS; c++)
        there[c] = SLV_ALONG_N(u, axis, steps, c);
    return primitives_of(gas, there);
}

SLV_FUNCTION bool jumps(SLV_IN_PARAMETER(double, u), const ideal_gas *gas, int axis, double most)
{
    const primitives a = neighbour(SLV_IN_ARGUMENT(u), gas, axis, -1);
    const primitives b = neighbour(SLV_IN_ARGUMENT(u), gas, axis, 1);
    return fmax(fabs(a.density - b.density) / (a.density + b.density),
                fabs(a.pressure - b.pressure) / (a.pressure + b.pressure)) > most;
}

/* A coarse level may miss Sedov's small start, so at first its corner is flagged too. */
SLV_KERNEL(flag_jumps, SLV_IN_N(double, u, COMPONENTS), SLV_CONSTANT(double, most),
           SLV_OUT(int, flag), SLV_CONSTANT(ideal_gas, gas), SLV_CONSTANT(initial_state, start),
           SLV_SCALAR(time))
{
    *flag = start.kind == SEDOV && time == 0 && SLV_INDEX(0) + SLV_INDEX(1) + SLV_INDEX(2) == 0;
    *flag |= jumps(SLV_IN_ARGUMENT(u), &gas, 0, most);
    *flag |= jumps(SLV_IN_ARGUMENT(u), &gas, 1, most);
    *flag |= jumps(SLV_IN_ARGUMENT(u), &gas, 2, most);
}

SLV_FUNCTION double distance(const ideal_gas *gas, const initial_state *start, double x, double y,
                             double z)
{
    const double away[3] = {x - start->centre, gas->has_axis[1] * (y - start->centre),
                            gas->has_axis[2] * (z - start->centre)};
    return start->kind == SOD ? away[0] : sqrt(square_of(away));
}

#define DISTANCE distance(&gas, &start, SLV_POSITION(0), SLV_POSITION(1), SLV_POSITION(2))
#define VOLUME (SLV_SPACING(0) * SLV_SPACING(1) * SLV_SPACING(2))

SLV_KERNEL(set_state, SLV_CONSTANT(ideal_gas, gas), SLV_CONSTANT(initial_state, start),
           SLV_OUT_N(double, u, COMPONENTS))
{
    const double s = DISTANCE / start.radius;
    const double fading = start.kind == SEDOV ? (1 - s * s) * (1 - s * s) : 1;
    const double inner = s < 1 ? fading * fading : 0;
    u[DENSITY] = s < 1 ? start.inner_density : start.outer_density;
    for (int axis = 0; axis < 3; axis++)
        u[MOMENTUM + axis] = 0;
    u[ENERGY] = gas.energy_per_pressure *
                (inner * start.inner_pressure + (1 - inner) * start.outer_pressure);
}

SLV_KERNEL(add_totals, SLV_IN_N(double, u, COMPONENTS), SLV_SUM(mass), SLV_SUM(energy))
{
    *mass = VOLUME * u[DENSITY];
    *energy = VOLUME * u[ENERGY];
}

SLV_KERNEL(find_least_pressure, SLV_IN_N(double, u, COMPONENTS), SLV_CONSTANT(ideal_gas, gas),
           SLV_MIN(pressure))
{
    *pressure = raw_pressure(&gas, u);
}

SLV_KERNEL(compare_density, SLV_IN_N(double, u, COMPONENTS), SLV_CONSTANT(ideal_gas, gas),
           SLV_CONSTANT(initial_state, start), SLV_TABLE(double, exact),
           SLV_CONSTANT(double, width), SLV_SUM(error))
{
    const int entry = (int)fmin(DISTANCE / width, PROFILE_ENTRIES - 1);
    *error = VOLUME * fabs(u[DENSITY] - exact[entry]);
}
