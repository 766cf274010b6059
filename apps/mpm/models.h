/* The constitutive models. One named NAME has a file that defines
 *
 *     NAME_PARAMETERS   its elements in an input file, whose values `given` holds in that order
 *     NAME_first_speed  the speed of its fastest wave at the start
 *     NAME_respond      its response to a step
 */
#ifndef APPS_MPM_MODELS_H
#define APPS_MPM_MODELS_H

#include "mpm/models/comp_mooney_rivlin.h"
#include "mpm/models/comp_neo_hook.h"
#include "mpm/models/comp_neo_hook_plastic.h"
#include "mpm/models/hypo_elastic.h"
#include "mpm/models/ideal_gas.h"
#include "mpm/models/water.h"

#define FOR_EACH_MODEL(DO)    \
    DO(comp_mooney_rivlin)    \
    DO(comp_neo_hook)         \
    DO(comp_neo_hook_plastic) \
    DO(hypo_elastic)          \
    DO(ideal_gas)             \
    DO(water)

#define MODEL_NUMBER(name) MODEL_##name,
typedef enum model_number {
    FOR_EACH_MODEL(MODEL_NUMBER) MODEL_COUNT
} model_number;

#endif
