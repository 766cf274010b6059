/* Gives birth to particles whose values come from outside any graph. */
#ifndef SLV_DATAWAREHOUSE_PARTICLES_IMPORT_H
#define SLV_DATAWAREHOUSE_PARTICLES_IMPORT_H

#include "datawarehouse/particles/set.h"

/* Gives the set's newborn their values, on the host. It may record a failure. */
typedef void slv_particle_filler(slv_particles *set, const void *context);

/* `count` are born on this rank. After a failure the set is as it was, and a message about a lost
 * particle says that it came after `what`. Returns an agreed status. Collective. */
slv_status slv_particles_import(slv_particles *set, int64_t count, slv_particle_filler *fill,
                                const void *context, const char *what);

#endif
