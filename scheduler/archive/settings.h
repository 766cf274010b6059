/* The numbers that a program gives its problem, apart from its limits and its layout: the rule for
 * the time step, the parameters, the tasks' uses and regions, the fluxes, and the values that it
 * loads. */
#ifndef SLV_SCHEDULER_ARCHIVE_SETTINGS_H
#define SLV_SCHEDULER_ARCHIVE_SETTINGS_H

#include "scheduler/archive/problem.h"

/* Left out of a job that injects faults, since it then chooses those. */
#define SLV_SEED_KEY "--seed"

/* Compared only if both have it, so components may gain names. */
#define SLV_COMPONENT_KEY "the name of component "

/* The starts of keys that some checkpoints lack, and that are compared only if both have them. */
#define SLV_SUBJECT_KEY "the subject of use "
#define SLV_SOURCE_KEY "the source of the temporary in use "
#define SLV_FLUX_KEY "the flux "

/* A new object, whose members are texts, numbers, and records of constants. */
json_t *slv_problem_settings(const slv_problem *problem);

#endif
