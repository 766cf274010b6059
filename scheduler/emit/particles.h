/* Turns a task's sweep over a block, or a level, into one over particles. */
#ifndef SLV_SCHEDULER_EMIT_PARTICLES_H
#define SLV_SCHEDULER_EMIT_PARTICLES_H

#include "scheduler/emit/hazards.h"
#include "scheduler/execute/sweep.h"

/* How many nodes share a rank's particles. */
int slv_particle_parts(const slv_emitter *e, slv_space space);

/* Brings the task's particle variables to where it runs. On a refined grid, it returns where the
 * placings of the level's blocks are among the constants. */
size_t slv_claim_particles(slv_emitter *e, const slv_task *task, slv_space space);

void slv_bind_particles(slv_emitter *e, slv_sweep_node *it, int part, size_t placings);

#endif
