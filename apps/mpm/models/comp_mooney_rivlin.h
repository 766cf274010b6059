/* A compressible Mooney-Rivlin rubber. */
#ifndef APPS_MPM_MODELS_COMP_MOONEY_RIVLIN_H
#define APPS_MPM_MODELS_COMP_MOONEY_RIVLIN_H

#include "mpm/model.h"

#define comp_mooney_rivlin_PARAMETERS                     \
    {.name = "he_constant_1"}, {.name = "he_constant_2"}, \
    {                                                     \
        .name = "he_PR"                                   \
    }

SLV_FUNCTION double comp_mooney_rivlin_first_speed(const double *given, const material_point *point)
{
    const double shear = 2 * (given[0] + given[1]);
    const double poisson = given[2];
    return sqrt(2 * shear * (1 - poisson) / ((1 - 2 * poisson) * point->density));
}

SLV_FUNCTION void comp_mooney_rivlin_respond(const double *given, material_point *point)
{
    const double c1 = given[0];
    const double c2 = given[1];
    const double poisson = given[2];
    const double c3 = c1 / 2 + c2;
    const double c4 = (c1 * (5 * poisson - 2) + c2 * (11 * poisson - 5)) / (2 - 4 * poisson);

    const symmetric b = times_transpose(point->deformation, point->deformation);
    const symmetric b_squared = times_transpose(in_full(b), in_full(b));
    const double i1 = trace(b);
    const double i2 = (i1 * i1 - trace(b_squared)) / 2;
    const double i3 = point->jacobian * point->jacobian;
    const double per_i3_cubed = 1 / (i3 * i3 * i3);
    const double per_jacobian = 1 / point->jacobian;

    const double slope_in_i3 = 2 * c4 * (i3 - 1) - 2 * c3 * per_i3_cubed;
    const symmetric shape = sum_of(scaled(b, c1 + i1 * c2), scaled(b_squared, -c2));
    point->stress = scaled(plus_identity(shape, i3 * slope_in_i3), 2 * per_jacobian);
    point->strain_energy =
        (c1 * (i1 - 3) + c2 * (i2 - 3) + c3 * (i3 * per_i3_cubed - 1) + c4 * (i3 - 1) * (i3 - 1)) *
        point->volume * per_jacobian;

    const double bulk = 4 * (c1 + c2 * i2) * per_jacobian;
    const double least = fmin(point->stress.at[0], fmin(point->stress.at[1], point->stress.at[2]));
    const double stiffness =
        bulk + 8 * (2 * c3 * per_i3_cubed + c4 * (2 * i3 - 1)) - least * per_jacobian;
    point->wave_speed = sqrt(stiffness / point->density);
    point->viscous_pressure = viscous_pressure(point, bulk);
}

#endif
