/* What this rank's part of a step costs, patch by patch, for the balancer. `given` is the user's
 * variable of costs, or NULL to take the seconds of the program's nodes since slv_forget_costs. */
#ifndef SLV_SCHEDULER_RUN_COSTS_H
#define SLV_SCHEDULER_RUN_COSTS_H

#include "datawarehouse/mesh/deal.h"
#include "scheduler/execute/program.h"

/* Where the costs go. With only a grid, they are just added up. */
typedef struct slv_patch_costs {
    const slv_grid *grid; /* the root of a family, which stands for all of that, or a finer level */

    /* Of a root, by the patches' numbers. */
    double *all;
    const int64_t *earlier; /* as the last review had them, or NULL */

    slv_dealt_patches own; /* of a finer level; sorted */
} slv_patch_costs;

/* Adds to them, and returns the rank's total for a step of level 0. May record a failure. */
double slv_add_costs(slv_patch_costs to, const slv_program *program, slv_var *given);

void slv_forget_costs(const slv_program *program, const slv_grid *root);

/* Keeps the costs of all ranks, by which a finer level is dealt out from now on. Returns what the
 * highest cost of a rank would then be, as a part of the present one. Failures are agreed.
 * Collective. */
double slv_reprice_level(const slv_program *program, const slv_grid *level, slv_var *given);

#endif
