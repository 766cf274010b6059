/* What the fake device does with particles. */
#ifndef TESTS_SUPPORT_FAKE_PARTICLES_H
#define TESTS_SUPPORT_FAKE_PARTICLES_H

#include "runtime/device/device.h"

/* A swarm as it was when its sweep was enqueued. */
typedef struct fake_swarm {
    slv_range all;
    slv_swarm swarm;
} fake_swarm;

/* Both take the case without particles too. */
fake_swarm fake_keep_swarm(const slv_swarm *swarm);
const slv_swarm *fake_reach_swarm(fake_swarm *kept);

void fake_enqueue_particles(slv_device *device, int queue, const slv_particle_job *job);

#endif
