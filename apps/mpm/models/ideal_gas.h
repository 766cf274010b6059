/* An ideal gas, whose stress is its pressure above Pref. Compression heats it. */
#ifndef APPS_MPM_MODELS_IDEAL_GAS_H
#define APPS_MPM_MODELS_IDEAL_GAS_H

#include "mpm/model.h"

#define ideal_gas_PARAMETERS                                                                \
    {.name = "gamma", .range = ABOVE_ZERO}, {.name = "specific_heat", .range = ABOVE_ZERO}, \
    {                                                                                       \
        .name = "Pref", .optional = true, .otherwise = 101325                               \
    }

SLV_FUNCTION double ideal_gas_first_speed(const double *given, const material_point *point)
{
    return sqrt(given[0] * (given[0] - 1) * given[1] * point->temperature);
}

SLV_FUNCTION void ideal_gas_respond(const double *given, material_point *point)
{
    const double gamma = given[0];
    const double pressure = (gamma - 1) * point->density * given[1] * point->temperature;
    const symmetric none = {{0}};
    point->stress = plus_identity(none, given[2] - pressure);
    point->wave_speed = ideal_gas_first_speed(given, point);
    point->temperature *= 1 - (gamma - 1) * (point->jacobian / point->old_jacobian - 1);

    /* Uintah's gas has a coefficient of its own, and ignores those of the input. */
    const double closing = -2.5 * trace(point->rate) * point->cell_width;
    if (point->viscous && closing > 0)
        point->viscous_pressure = point->density * closing * closing;
}

#endif
