#include "euler/exact.h"

#include <math.h>

/* The speed that the outer gas gets from a shock that raises it to this pressure. */
static double speed_behind_shock(double gamma, const initial_state *start, double pressure)
{
    const double ahead = start->outer_pressure;
    return (pressure - ahead) *
           sqrt(2 / (start->outer_density * ((gamma + 1) * pressure + (gamma - 1) * ahead)));
}

/* The speed of sound in the inner gas, once it has expanded to this pressure. */
static double sound_in_fan(double gamma, const initial_state *start, double pressure)
{
    return sqrt(gamma * start->inner_pressure / start->inner_density) *
           pow(pressure / start->inner_pressure, (gamma - 1) / (2 * gamma));
}

/* The pressure at which both gases move alike, by bisection. */
static double contact_pressure(double gamma, const initial_state *start)
{
    const double at_rest = sound_in_fan(gamma, start, start->inner_pressure);
    double low = start->outer_pressure;
    double high = start->inner_pressure;
    for (int halving = 0; halving < 64; halving++) {
        const double middle = (low + high) / 2;
        const double behind_fan = 2 / (gamma - 1) * (at_rest - sound_in_fan(gamma, start, middle));
        if (behind_fan > speed_behind_shock(gamma, start, middle))
            low = middle;
        else
            high = middle;
    }
    return low;
}

void solve_shock_tube(double gamma, const initial_state *start, double time, density_profile *found)
{
    const double pressure = contact_pressure(gamma, start);
    const double contact = speed_behind_shock(gamma, start, pressure);
    const double shock = (pressure - start->outer_pressure) / (start->outer_density * contact);
    const double at_rest = sound_in_fan(gamma, start, start->inner_pressure);
    const double expanded = sound_in_fan(gamma, start, pressure);
    found->width = 1.0 / PROFILE_ENTRIES;
    found->shock = start->radius + shock * time;
    for (int n = 0; n < PROFILE_ENTRIES; n++) {
        const double ray = ((n + 0.5) * found->width - start->radius) / time;
        const double in_fan = (2 * at_rest - (gamma - 1) * ray) / (gamma + 1);
        const double sound = fmax(expanded, fmin(in_fan, at_rest));
        if (ray < contact)
            found->density[n] = start->inner_density * pow(sound / at_rest, 2 / (gamma - 1));
        else
            found->density[n] =
                start->outer_density * (ray < shock ? shock / (shock - contact) : 1);
    }
}

/* The flow within the shock, in units of the shock's radius and speed, and the energy outside it.
 */
enum {
    RADIUS,
    SPEED,
    LOG_DENSITY,
    LOG_PRESSURE,
    OUTER_ENERGY,
    UNKNOWNS
};

/* From the equations of mass, momentum and entropy, for a radius that grows as t^(2 / (d + 2)). */
static void find_slopes(double gamma, int d, const double at[UNKNOWNS], double slopes[UNKNOWNS])
{
    const double density = exp(at[LOG_DENSITY]);
    const double pressure = exp(at[LOG_PRESSURE]);
    const double lag = at[SPEED] - at[RADIUS];
    const double spreading = (d - 1) * at[SPEED] / at[RADIUS];
    slopes[RADIUS] = 1;
    slopes[SPEED] = (density * d * at[SPEED] * lag / 2 - pressure * (d - gamma * spreading)) /
                    (density * lag * lag - gamma * pressure);
    slopes[LOG_DENSITY] = -(slopes[SPEED] + spreading) / lag;
    slopes[LOG_PRESSURE] = d / lag + gamma * slopes[LOG_DENSITY];
    slopes[OUTER_ENERGY] =
        -(density * at[SPEED] * at[SPEED] / 2 + pressure / (gamma - 1)) * pow(at[RADIUS], d - 1);
}

/* A step of the classical Runge-Kutta method. */
static void move_by(double gamma, int d, double step, double at[UNKNOWNS])
{
    static const double reaches[4] = {0, 0.5, 0.5, 1};
    static const double weights[4] = {1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6};
    double slopes[UNKNOWNS] = {0};
    double change[UNKNOWNS] = {0};
    for (int stage = 0; stage < 4; stage++) {
        double trial[UNKNOWNS];
        for (int n = 0; n < UNKNOWNS; n++)
            trial[n] = at[n] + reaches[stage] * step * slopes[n];
        find_slopes(gamma, d, trial, slopes);
        for (int n = 0; n < UNKNOWNS; n++)
            change[n] += weights[stage] * step * slopes[n];
    }
    for (int n = 0; n < UNKNOWNS; n++)
        at[n] += change[n];
}

void solve_point_explosion(double gamma, int dimensions, double time, density_profile *found)
{
    static const double unit_spheres[] = {2, 2 * M_PI, 4 * M_PI};
    const int inside = PROFILE_ENTRIES - 1;
    const double jump = 2 / (gamma + 1);
    double at[UNKNOWNS] = {1, jump, log((gamma + 1) / (gamma - 1)), log(jump), 0};
    found->density[inside] = 1;
    for (int n = inside - 1; n >= 0; n--) {
        move_by(gamma, dimensions, (n + 0.5) / inside - at[RADIUS], at);
        found->density[n] = exp(at[LOG_DENSITY]);
    }
    const double core =
        exp(at[LOG_PRESSURE]) / (gamma - 1) * pow(at[RADIUS], dimensions) / dimensions;
    const double growth = 2.0 / (dimensions + 2);
    const double alpha = growth * growth * unit_spheres[dimensions - 1] * (at[OUTER_ENERGY] + core);
    found->shock = pow(time * time / alpha, growth / 2);
    found->width = found->shock / inside;
}
