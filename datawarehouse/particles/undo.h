/* Keeps particles as they are, and goes back to that: after a rejected step, or before `init` runs
 * again on new levels. It also keeps a variable's old values for a task that follows its writer.
 * Nothing here talks to other ranks, and any of it may record a failure. */
#ifndef SLV_DATAWAREHOUSE_PARTICLES_UNDO_H
#define SLV_DATAWAREHOUSE_PARTICLES_UNDO_H

#include "datawarehouse/particles/set.h"

/* `only` has a bit for each variable that may change, or is 0 if particles may also come and go. */
void slv_particles_back_up(slv_particles *set, slv_occasion occasion, slv_space space,
                           uint64_t only);
void slv_particles_roll_back(slv_particles *set, slv_occasion occasion);

/* Between these, `copy` is a column that starts as `var`, and moves with the particles. */
void slv_keep_old_values(slv_var *var, slv_var *copy, slv_space space);
void slv_drop_old_values(slv_var *copy);

/* These take all the runtime's sets. The last frees what the first has kept. */
void slv_keep_particles_before_init(slv_runtime *rt);
void slv_undo_init_of_particles(slv_runtime *rt);
void slv_accept_init_of_particles(slv_runtime *rt);

#endif
