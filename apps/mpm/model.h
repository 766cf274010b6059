/* What a constitutive model is given, and what it finds. models.h lists the models. */
#ifndef APPS_MPM_MODEL_H
#define APPS_MPM_MODEL_H

#include <math.h>

#include "mpm/tensor.h"

#define MAX_PARAMETERS 8
#define HISTORY_LENGTH 7

typedef enum parameter_range {
    ANY_NUMBER,
    AT_LEAST_ZERO,
    ABOVE_ZERO,
    ONLY_ZERO /* Uintah has it, and any other value is not supported */
} parameter_range;

/* An element of <constitutive_model>. */
typedef struct model_parameter {
    const char *name;
    parameter_range range;
    bool optional;
    double otherwise;
} model_parameter;

/* One particle in one step. */
typedef struct material_point {
    double dt;
    tensor deformation; /* F, after the step */
    tensor increment;   /* F after the step, times the inverse of F before it */
    symmetric rate;     /* of deformation: the symmetric part of the velocity's gradient */
    double jacobian;    /* det F, after the step */
    double old_jacobian;
    double density; /* after the step, like the volume */
    double volume;
    double cell_width;           /* the mean over the axes */
    bool viscous;                /* artificial viscosity is on */
    double viscosity_factors[2]; /* its linear and quadratic coefficients */

    /* A model updates these. */
    symmetric stress; /* Cauchy's */
    double temperature;
    double history[HISTORY_LENGTH]; /* the model's own; zeros at birth */

    /* A model sets these, which start as zeros. */
    double wave_speed;
    double strain_energy;
    double viscous_pressure;
    bool inverted; /* ends the run */
    bool removed;
} material_point;

/* The power -2/3, which takes the change of volume out of a squared stretch. Near 1, two of
 * Newton's steps from a series give all the bits, in a third of libm's time. */
SLV_FUNCTION double isochoric_factor(double jacobian)
{
    const double change = jacobian - 1;
    double root = 1 + change * (change * (2.0 / 9) - 1.0 / 3);
    for (int step = 0; step < 2; step++)
        root += root * (1.0 / 3) * (1 - jacobian * root * (root * root));
    if (!(fabs(change) < 0.05))
        root = 1 / cbrt(jacobian);
    return root * root;
}

/* The artificial viscosity of von Neumann and Richtmyer, with a linear term. */
SLV_FUNCTION double viscous_pressure(const material_point *point, double bulk_modulus)
{
    const double closing = -trace(point->rate) * point->cell_width;
    if (!point->viscous || closing <= 0)
        return 0;
    return point->density * closing *
           (point->viscosity_factors[0] * sqrt(bulk_modulus / point->density) +
            point->viscosity_factors[1] * closing);
}

#endif
