/* A particle variable as slv_var_read sees it: one row, with the ranks' particles in turn. */
#ifndef SLV_DATAWAREHOUSE_PARTICLES_GATHER_H
#define SLV_DATAWAREHOUSE_PARTICLES_GATHER_H

#include "datawarehouse/particles/set.h"

/* Copies this rank's part of a box, on the host. Collective. */
void slv_particles_gather(slv_var *var, slv_array *wanted);

#endif
