/* The boxes around a set's particles, for tasks that need run only near them. */
#ifndef SLV_DATAWAREHOUSE_PARTICLES_BOUNDS_H
#define SLV_DATAWAREHOUSE_PARTICLES_BOUNDS_H

#include "datawarehouse/particles/jobs.h"

#define SLV_ALL_MEMBERS (-1)

/* Notes where the particles of all ranks are now. They must be on the host. Collective. */
void slv_bound_particles(const slv_particle_work *work);

/* The indices within `ghosts` of the box that then held a member's cells, or those of all members.
 */
slv_box slv_box_near(const slv_particles *set, int member, int ghosts);

#endif
