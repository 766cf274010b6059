/* Two-phase I/O. A dataset is cut into large slabs that are contiguous in the file. One rank, its
 * aggregator, writes or reads each, and MPI carries the points between it and their owners.
 *
 * MPI-IO could do the same, but its collective write may report success for values that were lost.
 */
#ifndef SLV_DATAWAREHOUSE_FILES_TWO_PHASE_H
#define SLV_DATAWAREHOUSE_FILES_TWO_PHASE_H

#include "datawarehouse/files/slabs.h"

typedef struct slv_two_phase {
    const slv_var *var;
    slv_field *into; /* NULL to write */
    slv_portions portions;
    slv_slabs slabs;

    /* Writes or reads a slab. Every rank gets as many calls, with -1 where it has no slab. */
    void (*access)(void *context, int64_t slab, void *values);
    void *context;
} slv_two_phase;

/* Collective. It may leave a failure that the ranks have yet to agree on. */
void slv_move_in_two_phases(const slv_two_phase *job);

#endif
