/* The neo-Hookean solid with von Mises plasticity and linear hardening, by radial return. */
#ifndef APPS_MPM_MODELS_COMP_NEO_HOOK_PLASTIC_H
#define APPS_MPM_MODELS_COMP_NEO_HOOK_PLASTIC_H

#include "mpm/models/comp_neo_hook.h"

#define comp_neo_hook_plastic_PARAMETERS                                                           \
    {.name = "bulk_modulus", .range = ABOVE_ZERO}, {.name = "shear_modulus", .range = ABOVE_ZERO}, \
        {.name = "yield_stress", .range = AT_LEAST_ZERO}, {.name = "hardening_modulus"},           \
    {                                                                                              \
        .name = "alpha", .range = AT_LEAST_ZERO, .optional = true                                  \
    }

SLV_FUNCTION double comp_neo_hook_plastic_first_speed(const double *given,
                                                      const material_point *point)
{
    return comp_neo_hook_first_speed(given, point);
}

/* The history is the elastic b less the identity, and then the plastic strain since the start. */
SLV_FUNCTION void comp_neo_hook_plastic_respond(const double *given, material_point *point)
{
    const double shear = given[1];
    const double hardening = given[3];
    const double root_two_thirds = sqrt(2.0 / 3);
    const double radius = root_two_thirds * (given[2] + hardening * (given[4] + point->history[6]));

    const tensor old_b = in_full(plus_identity(symmetric_of(point->history), 1));
    symmetric b = scaled(times_transpose(product(point->increment, old_b), point->increment),
                         isochoric_factor(point->jacobian / point->old_jacobian));

    const symmetric distortion = deviator(b);
    const double trial = shear * sqrt(contraction(distortion, distortion));
    if (trial > radius) {
        const double mean = trace(b) / 3;
        const double slip = (trial - radius) / (2 * (shear * mean + hardening / 3));
        b = plus_identity(scaled(distortion, 1 - 2 * shear * mean * slip / trial), mean);
        point->history[6] += root_two_thirds * slip;
    }
    const symmetric kept = plus_identity(b, -1);
    for (int n = 0; n < 6; n++)
        point->history[n] = kept.at[n];
    respond_to_stretch(given, b, point);
}

#endif
