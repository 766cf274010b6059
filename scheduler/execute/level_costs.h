/* What the patches of a finer level cost, for the balancer. `given` is the user's variable of
 * costs, or NULL to take the times of the program's nodes. */
#ifndef SLV_SCHEDULER_EXECUTE_LEVEL_COSTS_H
#define SLV_SCHEDULER_EXECUTE_LEVEL_COSTS_H

#include "datawarehouse/refinement/hierarchy.h"
#include "scheduler/execute/program.h"

/* This rank's total, in a step of level 0. May record a failure. */
double slv_level_cost(const slv_program *program, const slv_grid *level, slv_var *given);

/* Keeps the costs of all ranks, by which the level is dealt out from now on. Returns what the
 * highest cost of a rank would then be, as a part of the present one. Failures are agreed.
 * Collective. */
double slv_reprice_level(const slv_program *program, const slv_grid *level, slv_var *given);

#endif
