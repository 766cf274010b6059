/* The exchange of particles between ranks, whose messages are sized as it goes. */
#ifndef SLV_DATAWAREHOUSE_PARTICLES_MIGRATE_H
#define SLV_DATAWAREHOUSE_PARTICLES_MIGRATE_H

#include "datawarehouse/particles/jobs.h"

/* If the work is on the device, copies some particles from there or back, and waits. Where the
 * arrays are valid does not change. False is a recorded failure. */
bool slv_particles_copy(const slv_particle_work *work, slv_space to, slv_range range);

/* Sends the emigrants among `left`, which lies beyond the set's end, to their owners, and appends
 * those that arrive in the order of their senders. Returns an agreed status. Collective. */
slv_status slv_particles_migrate(const slv_particle_work *work, slv_range left, int64_t emigrants);

#endif
