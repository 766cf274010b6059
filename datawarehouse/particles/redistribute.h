/* Brings particles to the ranks that own their positions. */
#ifndef SLV_DATAWAREHOUSE_PARTICLES_REDISTRIBUTE_H
#define SLV_DATAWAREHOUSE_PARTICLES_REDISTRIBUTE_H

#include "datawarehouse/particles/jobs.h"

/* Of this rank's particles from `first` on, removes those that died or escaped, and sends each of
 * the others to whichever rank the layout now gives its position to. A message about a lost one
 * says what it came `after`. Returns an agreed status. Collective. */
slv_status slv_particles_redistribute(const slv_particle_work *work, int64_t first,
                                      const char *after);

/* Makes a particle that this rank lost, in a step that might have been undone, a failure. */
void slv_report_loss(slv_particles *set);

#endif
