/** @file
 * What --protect and --inject-faults have counted. */
#ifndef SELVEDGE_FAULTS_H
#define SELVEDGE_FAULTS_H

#include <selvedge/core.h>

SLV_BEGIN_C

/** Counts are of all ranks and runs, and times are those of the rank that spent most. */
typedef struct slv_faults {
    int64_t injected;         /**< flipped bits */
    int64_t detected;         /**< times that the twins of a tile disagreed */
    int64_t recovered;        /**< of those, how many were mended */
    int64_t recomputed_tiles; /**< tiles that were computed again */

    /** Time spent verifying tiles, divided by how many run at once. */
    double detection_seconds;
    double recovery_seconds; /**< the same for computing them again */
} slv_faults;

/** The counts so far. They are all 0 after a failure of slv_start. Collective, even after a
 *  failure. */
SLV_API slv_faults slv_faults_get(slv_runtime *rt);

SLV_END_C

#endif
