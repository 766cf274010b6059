/* Hooke's law in rates, for small strains and rotations. */
#ifndef APPS_MPM_MODELS_HYPO_ELASTIC_H
#define APPS_MPM_MODELS_HYPO_ELASTIC_H

#include "mpm/model.h"

/* alpha would be thermal expansion. */
#define hypo_elastic_PARAMETERS                                                   \
    {.name = "G", .range = AT_LEAST_ZERO}, {.name = "K", .range = AT_LEAST_ZERO}, \
    {                                                                             \
        .name = "alpha", .range = ONLY_ZERO, .optional = true                     \
    }

SLV_FUNCTION double hypo_elastic_first_speed(const double *given, const material_point *point)
{
    return sqrt((given[1] + 4 * given[0] / 3) / point->density);
}

/* As in Uintah, the strain energy is the work of this step alone. */
SLV_FUNCTION void hypo_elastic_respond(const double *given, material_point *point)
{
    const double shear = given[0];
    const double bulk = given[1];
    const symmetric before = point->stress;
    const symmetric change =
        plus_identity(scaled(deviator(point->rate), 2 * shear), bulk * trace(point->rate));
    point->stress = sum_of(before, scaled(change, point->dt));
    point->strain_energy =
        contraction(point->rate, sum_of(before, point->stress)) / 2 * point->volume * point->dt;
    point->wave_speed = hypo_elastic_first_speed(given, point);
    point->viscous_pressure = viscous_pressure(point, bulk);
}

#endif
