/* A viscous liquid, with Tait's equation of state. */
#ifndef APPS_MPM_MODELS_WATER_H
#define APPS_MPM_MODELS_WATER_H

#include "mpm/model.h"

#define water_PARAMETERS                                                                          \
    {.name = "bulk_modulus", .range = ABOVE_ZERO}, {.name = "viscosity", .range = AT_LEAST_ZERO}, \
    {                                                                                             \
        .name = "gamma", .range = ABOVE_ZERO                                                      \
    }

SLV_FUNCTION double water_first_speed(const double *given, const material_point *point)
{
    return sqrt(given[0] / point->density);
}

SLV_FUNCTION void water_respond(const double *given, material_point *point)
{
    const double bulk = given[0];
    const double gamma = given[2];
    point->removed = !(point->jacobian > 0 && point->jacobian <= 1e5);
    if (point->removed) { /* it still limits the next step, as if at rest */
        point->wave_speed = sqrt(gamma * bulk / (point->density * point->jacobian));
        return;
    }
    const double compression = pow(point->jacobian, -gamma);
    point->stress =
        plus_identity(scaled(deviator(point->rate), 2 * given[1]), bulk * (1 - compression));
    point->wave_speed = sqrt(gamma * compression * bulk / point->density);
    point->viscous_pressure = viscous_pressure(point, bulk);
}

#endif
