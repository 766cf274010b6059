/* A compressible neo-Hookean solid, with its energy split by volume and shape. */
#ifndef APPS_MPM_MODELS_COMP_NEO_HOOK_H
#define APPS_MPM_MODELS_COMP_NEO_HOOK_H

#include "mpm/model.h"

#define comp_neo_hook_PARAMETERS                        \
    {.name = "bulk_modulus", .range = ABOVE_ZERO},      \
    {                                                   \
        .name = "shear_modulus", .range = AT_LEAST_ZERO \
    }

SLV_FUNCTION double comp_neo_hook_first_speed(const double *given, const material_point *point)
{
    return sqrt((given[0] + 4 * given[1] / 3) / point->density);
}

/* `b` is the elastic left Cauchy-Green tensor, without the change of volume. */
SLV_FUNCTION void respond_to_stretch(const double *given, symmetric b, material_point *point)
{
    const double bulk = given[0];
    const double shear = given[1];
    const double j = point->jacobian;
    point->inverted = !(j > 0);
    if (point->inverted)
        return;
    const double per_j = 1 / j;
    point->stress = plus_identity(scaled(deviator(b), shear * per_j), bulk / 2 * (j - per_j));
    point->strain_energy =
        (bulk * ((j * j - 1) / 2 - log(j)) + shear * (trace(b) - 3)) / 2 * point->volume * per_j;
    point->wave_speed = comp_neo_hook_first_speed(given, point);
    point->viscous_pressure = viscous_pressure(point, bulk);
}

SLV_FUNCTION void comp_neo_hook_respond(const double *given, material_point *point)
{
    const symmetric b = times_transpose(point->deformation, point->deformation);
    respond_to_stretch(given, scaled(b, isochoric_factor(point->jacobian)), point);
}

#endif
