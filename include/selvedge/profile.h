/** @file
 * The figures behind --profile. */
#ifndef SELVEDGE_PROFILE_H
#define SELVEDGE_PROFILE_H

#include <selvedge/speculation.h>

SLV_BEGIN_C

/** The rows of the profile. */
typedef enum slv_activity {
    SLV_DOING_TASKS,      /**< their bodies */
    SLV_DOING_SCHEDULING, /**< finding the next piece of work */
    SLV_DOING_HALOS,      /**< copies within a rank and between levels, and boundary conditions */
    SLV_DOING_PACKING,    /**< and unpacking messages */
    SLV_DOING_MESSAGES,   /**< starting them and waiting for them */
    SLV_DOING_REDUCTIONS, /**< combining them, and waiting for the slowest rank */
    SLV_DOING_TRANSFERS,  /**< between the host and the GPU */
    SLV_DOING_LAUNCHES,   /**< enqueuing work, and the gaps between the GPU's kernels */
    SLV_DOING_NOTHING,    /**< waiting for other workers */

    /* Between steps. Graphs that these run count as above. */
    SLV_DOING_REGRIDS,   /**< and compiling after them */
    SLV_DOING_BALANCING, /**< choosing the ranks' shares, and moving patches */
    SLV_DOING_COMPILING, /**< and allocating */
    SLV_DOING_FILES,     /**< output, the history and checkpoints */
    SLV_DOING_CALLBACKS, /**< those of a run */
    SLV_ACTIVITIES       /**< how many there are */
} slv_activity;

/** Seconds, over the ranks. */
typedef struct slv_spread {
    double min;  /**< of the rank with least */
    double mean; /**< of all */
    double max;  /**< of the rank with most */
} slv_spread;

/** Tasks of one name count together. */
typedef struct slv_task_profile {
    const char *name;   /**< the task's */
    int64_t calls;      /**< of its body on all ranks: tiles, patches or launches */
    slv_spread seconds; /**< the mean over a rank's workers, plus the GPU's own time */

    /** On all ranks, counting each point of each use once, or twice if it is modified. */
    double bytes_per_second;

    const slv_speculation *speculation; /**< NULL unless it scatters */
} slv_task_profile;

/** What slv_profile_get gives. */
typedef struct slv_profile {
    slv_spread wall;                  /**< spent in slv_run, slv_run_once and regrids */
    slv_spread parts[SLV_ACTIVITIES]; /**< on each rank, they add up to its wall time */
    slv_spread critical_path;         /**< the longest chain of dependent work within a rank */

    const slv_task_profile *tasks; /**< valid until the next call */
    int task_count;                /**< the length of `tasks` */

    int64_t messages;      /**< halo messages that all ranks sent */
    int64_t message_bytes; /**< in those */
    int64_t pool_bytes;    /**< of message buffers, on the rank that has most */

    slv_activity largest_loss; /**< the largest part that is not the tasks */
    const char *advice;        /**< what to try about it */
} slv_profile;

/** The profile of all runs so far. False, with an empty profile, if --profile is off or there has
 *  been a failure. Collective. */
SLV_API bool slv_profile_get(slv_runtime *rt, slv_profile *profile);

/** "tasks", "scheduling", "halo_copies", "packing", "mpi_wait", "reductions", "transfers",
 *  "launches", "idle", "regrids", "balancing", "compiling", "files" or "callbacks". */
SLV_API const char *slv_activity_name(slv_activity activity);

SLV_END_C

#endif
