/* Keeps a rank's particles ordered by member and cell, so that neighbours in memory read and add to
 * the same points of the grid. */
#ifndef SLV_DATAWAREHOUSE_PARTICLES_SORT_H
#define SLV_DATAWAREHOUSE_PARTICLES_SORT_H

#include "datawarehouse/particles/jobs.h"

/* Call it before each pass, with the number of those before. Now and then it measures the disorder,
 * and sorts if that is large. It talks to no other rank, and may record a failure. */
void slv_keep_particles_ordered(const slv_particle_work *work, int64_t passes);

#endif
