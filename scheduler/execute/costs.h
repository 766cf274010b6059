/* What this rank's part of a step costs, patch by patch of a family's root.
 *
 * Both functions return the rank's total, and add to `costs`, which has one for each patch, unless
 * that is NULL. */
#ifndef SLV_SCHEDULER_EXECUTE_COSTS_H
#define SLV_SCHEDULER_EXECUTE_COSTS_H

#include "scheduler/execute/program.h"

/* So much of a tile's time is spread evenly, so that an estimate can recover when the load moves.
 */
#define SLV_EVEN_PART 0.1

/* A negative or non-finite value is a recorded failure. */
double slv_cost_of_patch(slv_var *var, const slv_view *view, slv_box patch);
double slv_given_costs(slv_var *var, double *costs);

/* In seconds since slv_forget_costs. A tile's time is shared among its patches by the times of
 * their calls, or else by the `earlier` costs, which may be NULL. That of a task on particles is
 * shared by their numbers. */
double slv_measured_costs(const slv_program *program, const slv_grid *root, const int64_t *earlier,
                          double *costs);

void slv_forget_costs(const slv_program *program, const slv_grid *root);

/* Shares a cost equally among this rank's particles on a level, and hands each one's part to `take`
 * with the patch that it is in. May record a failure. */
typedef void slv_cost_taker(void *context, slv_box patch, double cost);
void slv_spread_over_particles(struct slv_particles *set, const slv_grid *level, double cost,
                               slv_cost_taker *take, void *context);

/* Of the tasks over a set's particles, on a root's family or on a refined level. */
double slv_seconds_on_particles(const slv_program *program, const slv_grid *root,
                                const struct slv_particles *set);

#endif
