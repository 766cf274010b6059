/* What each pass of the compiler does for a task over particles.
 *
 * A particle variable has one version, and its old readers run before its writers. A plan's sizes
 * are fixed, so whatever changes the number of particles on a rank is a turnover between two plans.
 */
#ifndef SLV_SCHEDULER_COMPILE_PARTICLES_H
#define SLV_SCHEDULER_COMPILE_PARTICLES_H

#include "scheduler/compile/order.h"
#include "scheduler/compile/step.h"
#include "scheduler/particle_task.h"

void slv_add_particle_effects(slv_compiler *c, slv_entry *entry);

/* Call these before and after appending the task's steps. */
void slv_lower_before_particles(slv_compiler *c, slv_steps *body, const slv_step *step);
void slv_lower_after_particles(slv_compiler *c, slv_steps *body, const slv_step *step);

/* Gives a turnover what is known only once the plans before it are. */
const struct slv_turnover *slv_emit_turnover(slv_compiler *c, const slv_step *step);

/* How many nodes share a rank's particles. */
int slv_particle_parts(const slv_compiler *c, slv_space space);

/* Turns a sweep over a whole block into one over a part of its particles. */
void slv_bind_particles(slv_compiler *c, slv_node *node, const slv_task *task, int part);

#endif
