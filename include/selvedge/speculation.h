/** @file
 * What --profile finds out about a task that scatters. */
#ifndef SELVEDGE_SPECULATION_H
#define SELVEDGE_SPECULATION_H

#include <selvedge/core.h>

/** How many contended points are reported. */
#define SLV_HOT_SPOTS 3

/** What a part of a task took. */
typedef struct slv_cost {
    double seconds; /**< a part of the task's mean */

    /** On all the CPU's workers, in user mode. NaN if they could not be counted. */
    double cycles;
    double cache_misses; /**< likewise */
} slv_cost;

/** A point at which updates met. */
typedef struct slv_hot_spot {
    char variable[64]; /**< its name */
    int point[3];      /**< its global indices */
    int64_t conflicts; /**< at least this many; 0 if the entry is unused */
} slv_hot_spot;

/** Counts are over all ranks, and leave out the GPU. */
typedef struct slv_speculation {
    const char *strategy; /**< the choice of --scatter that ran the most passes */
    int64_t updates;      /**< that the body made */
    int64_t conflicts; /**< aborts, waits for a lock, and atomic updates that had to be repeated */
    int64_t commits;   /**< of transactions */
    int64_t aborts;    /**< attempts that found a lock taken */
    int64_t fallbacks; /**< transactions that gave up, and waited for their locks */

    slv_cost successful;         /**< attempts that committed */
    slv_cost unsuccessful;       /**< attempts that aborted, and the pauses after them */
    slv_cost none;               /**< the rest of the task */
    const char *why_not_counted; /**< "" if cycles and cache misses were counted */

    slv_hot_spot hot_spots[SLV_HOT_SPOTS]; /**< the most contended first */
} slv_speculation;

#endif
