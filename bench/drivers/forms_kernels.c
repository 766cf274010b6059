/* Two jobs, in the forms that people write them: the HLLC flux across y between states from van
 * Leer's limiter, and a lookup in an equation of state. */
#include <selvedge/kernel.h>

#include "drivers/forms_kernels.h"

#define GAMMA 1.4

/* In a flux, these are those of mass, momentum and energy. */
typedef struct gas {
    double density, normal, second, third, pressure;
} gas;

SLV_FUNCTION double lesser(double a, double b)
{
    return a < b ? a : b;
}

SLV_FUNCTION double greater(double a, double b)
{
    return a > b ? a : b;
}

/* Component c at the face, from the cell below it (side -1) or above it (side 0). */
SLV_FUNCTION double at_face(SLV_IN_PARAMETER(double, w), int axis, int side, int c)
{
    const double own = SLV_ALONG_N(w, axis, side, c);
    const double below = own - SLV_ALONG_N(w, axis, side - 1, c);
    const double above = SLV_ALONG_N(w, axis, side + 1, c) - own;
    const double rise = below * above > 0 ? below * above / (below + above) : 0;
    return side < 0 ? own + rise : own - rise;
}

SLV_FUNCTION gas gas_at_face(SLV_IN_PARAMETER(double, w), int axis, int side)
{
    const gas found = {at_face(SLV_IN_ARGUMENT(w), axis, side, DENSITY),
                       at_face(SLV_IN_ARGUMENT(w), axis, side, VELOCITY + axis),
                       at_face(SLV_IN_ARGUMENT(w), axis, side, VELOCITY + (axis + 1) % 3),
                       at_face(SLV_IN_ARGUMENT(w), axis, side, VELOCITY + (axis + 2) % 3),
                       at_face(SLV_IN_ARGUMENT(w), axis, side, PRESSURE)};
    return found;
}

SLV_FUNCTION double sound_speed(gas g)
{
    return sqrt(GAMMA * g.pressure / g.density);
}

SLV_FUNCTION double energy_of(gas g)
{
    return g.pressure * (1 / (GAMMA - 1)) +
           g.density * (g.normal * g.normal + g.second * g.second + g.third * g.third) / 2;
}

SLV_FUNCTION gas flux_of(gas g)
{
    const double mass = g.density * g.normal;
    const gas flux = {mass, mass * g.normal + g.pressure, mass * g.second, mass * g.third,
                      (energy_of(g) + g.pressure) * g.normal};
    return flux;
}

SLV_FUNCTION double contact_speed(gas left, gas right, double slowest, double fastest)
{
    const double into_left = left.density * (slowest - left.normal);
    const double into_right = right.density * (fastest - right.normal);
    return (right.pressure - left.pressure + into_left * left.normal - into_right * right.normal) /
           (into_left - into_right);
}

/* The flux between the contact and the wave that runs into `g`. */
SLV_FUNCTION gas star_flux(gas g, double wave, double contact)
{
    const gas outer = flux_of(g);
    const double squeeze = (contact - g.normal) * wave / (wave - contact);
    const double mass = squeeze * g.density;
    const double work = g.pressure + g.density * (wave - g.normal) * contact;
    const gas flux = {outer.density + mass, outer.normal + mass * wave,
                      outer.second + mass * g.second, outer.third + mass * g.third,
                      outer.pressure + squeeze * (energy_of(g) + work)};
    return flux;
}

SLV_FUNCTION gas choose(bool first, gas a, gas b)
{
    const gas chosen = {first ? a.density : b.density, first ? a.normal : b.normal,
                        first ? a.second : b.second, first ? a.third : b.third,
                        first ? a.pressure : b.pressure};
    return chosen;
}

/* A wave of speed 0 leaves the flux of the upwind state. */
#define HLLC_WITHOUT_BRANCHES(name, min, max)                                                    \
    SLV_FUNCTION gas name(gas left, gas right)                                                   \
    {                                                                                            \
        const double slowest =                                                                   \
            min(left.normal - sound_speed(left), right.normal - sound_speed(right));             \
        const double fastest =                                                                   \
            max(left.normal + sound_speed(left), right.normal + sound_speed(right));             \
        const double contact = contact_speed(left, right, slowest, fastest);                     \
        const double leftward = min(slowest, 0.0);                                               \
        const double rightward = max(fastest, 0.0);                                              \
        return star_flux(choose(contact >= 0, left, right), contact >= 0 ? leftward : rightward, \
                         contact);                                                               \
    }
HLLC_WITHOUT_BRANCHES(hllc_by_hand, lesser, greater)
HLLC_WITHOUT_BRANCHES(hllc_with_fmin, fmin, fmax)

SLV_FUNCTION gas textbook_hllc(gas left, gas right)
{
    const double slowest = fmin(left.normal - sound_speed(left), right.normal - sound_speed(right));
    const double fastest = fmax(left.normal + sound_speed(left), right.normal + sound_speed(right));
    if (slowest >= 0)
        return flux_of(left);
    if (fastest <= 0)
        return flux_of(right);
    const double contact = contact_speed(left, right, slowest, fastest);
    if (contact >= 0)
        return star_flux(left, slowest, contact);
    return star_flux(right, fastest, contact);
}

SLV_FUNCTION void put_flux(double *flux, int axis, gas found)
{
    flux[DENSITY] = found.density;
    flux[VELOCITY + axis] = found.normal;
    flux[VELOCITY + (axis + 1) % 3] = found.second;
    flux[VELOCITY + (axis + 2) % 3] = found.third;
    flux[PRESSURE] = found.pressure;
}

#define SIDES(w, axis) \
    gas_at_face(SLV_IN_ARGUMENT(w), axis, -1), gas_at_face(SLV_IN_ARGUMENT(w), axis, 0)

SLV_KERNEL(flux_by_hand, SLV_IN_N(double, w, COMPONENTS), SLV_OUT_N(double, flux, COMPONENTS))
{
    put_flux(flux, 1, hllc_by_hand(SIDES(w, 1)));
}

SLV_KERNEL(flux_with_fmin, SLV_IN_N(double, w, COMPONENTS), SLV_OUT_N(double, flux, COMPONENTS))
{
    put_flux(flux, 1, hllc_with_fmin(SIDES(w, 1)));
}

SLV_KERNEL(flux_with_branches, SLV_IN_N(double, w, COMPONENTS), SLV_OUT_N(double, flux, COMPONENTS))
{
    put_flux(flux, 1, textbook_hllc(SIDES(w, 1)));
}

SLV_KERNEL(flux_with_axis, SLV_IN_N(double, w, COMPONENTS), SLV_OUT_N(double, flux, COMPONENTS),
           SLV_CONSTANT(int, axis))
{
    put_flux(flux, axis, hllc_by_hand(SIDES(w, axis)));
}

/* It flows both ways, both slower and faster than sound. */
SLV_KERNEL(stir_gas, SLV_OUT_N(double, w, COMPONENTS))
{
    const double phase = 6 * SLV_POSITION(0) + 12 * SLV_POSITION(1) + 18 * SLV_POSITION(2);
    for (int c = 0; c < COMPONENTS; c++)
        w[c] = c == DENSITY || c == PRESSURE ? 1 + sin(phase + c) / 2 : 2 * sin(phase + c);
}

SLV_FUNCTION double look_up(const double *table, double density)
{
    const double place = density * (1 / DENSITY_STEP);
    const int below = (int)place;
    return table[below] + (place - below) * (table[below + 1] - table[below]);
}

SLV_KERNEL(pressure_by_formula, SLV_IN_N(double, w, COMPONENTS), SLV_OUT(double, pressure))
{
    *pressure = pressure_at(w[DENSITY]);
}

SLV_KERNEL(pressure_from_table, SLV_IN_N(double, w, COMPONENTS), SLV_OUT(double, pressure),
           SLV_TABLE(double, table))
{
    *pressure = look_up(table, w[DENSITY]);
}

SLV_KERNEL(pressure_from_constant, SLV_IN_N(double, w, COMPONENTS), SLV_OUT(double, pressure),
           SLV_CONSTANT(pressure_table, table))
{
    *pressure = look_up(table.entries, w[DENSITY]);
}
