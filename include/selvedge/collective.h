/** @file
 * Barriers and other collectives that do not block: on buffers, or as tasks of a graph. */
#ifndef SELVEDGE_COLLECTIVE_H
#define SELVEDGE_COLLECTIVE_H

#include <selvedge/task.h>

SLV_BEGIN_C

/** The longest block of a collective. */
#define SLV_MAX_BLOCK_BYTES ((size_t)1 << 36)

/** A collective that can be started any number of times. */
typedef struct slv_collective slv_collective;

/** A buffer holds one block, or one for each rank in the order of the ranks. */
typedef enum slv_collective_kind {
    SLV_COLLECTIVE_BARRIER,    /**< no data: it ends once all have started it */
    SLV_COLLECTIVE_BROADCAST,  /**< the root's block goes to every rank */
    SLV_COLLECTIVE_GATHER,     /**< every rank's block goes to the root */
    SLV_COLLECTIVE_SCATTER,    /**< the root's block r goes to rank r */
    SLV_COLLECTIVE_ALL_GATHER, /**< every rank's block goes to every rank */
    SLV_COLLECTIVE_ALL_TO_ALL, /**< block r of rank s becomes block s of rank r */
    SLV_COLLECTIVE_ALL_REDUCE  /**< every rank gets the blocks, merged element by element */
} slv_collective_kind;

/** A task needs only `kind`, `root` and `reduction`. */
typedef struct slv_collective_desc {
    slv_collective_kind kind; /**< a barrier by default */
    int root;                 /**< the rank at the centre of a broadcast, gather or scatter */
    slv_reduction reduction;  /**< of an all-reduce */

    /* The rest is for slv_collective_create. */
    size_t bytes;  /**< of a block */
    slv_type type; /**< of an all-reduce's elements */

    /** Both buffers must last until slv_collective_free or slv_finish, after a failure too. One
     * that this rank has no use for may be NULL. A broadcast or an all-reduce may use one for both.
     */
    const void *send;
    void *receive; /**< gets the result */
    bool on_gpu;   /**< both are memory of this rank's GPU */

    /** How many threads of each rank take part in a barrier, or an all-reduce on the host. Each has
     *  a block of both buffers, and a handle from slv_collective_member. */
    int threads;
} slv_collective_desc;

/** Sets up a collective, to be started any number of times. Collective. */
SLV_API slv_collective *slv_collective_create(slv_runtime *rt, const slv_collective_desc *desc);

/** The handle for one of the descriptor's `threads`; the collective itself is that of thread 0.
 *  Any thread may start, test and wait with it, one at a time. Only the thread that called
 *  slv_start reaches other ranks, so it must take part or be in slv_run meanwhile. */
SLV_API slv_collective *slv_collective_member(slv_collective *collective, int thread);

/** Starts it and returns. The data to send must be complete, on the GPU too, and both buffers are
 *  the runtime's until the end. Ranks may start different collectives in different orders. */
SLV_API slv_status slv_collective_start(slv_collective *collective);

/** Moves all started collectives along, as slv_run does too. True once a wait would return. */
SLV_API bool slv_collective_test(slv_collective *collective);

/** Waits until this rank's part is done, or until it learns that some rank has failed. */
SLV_API slv_status slv_collective_wait(slv_collective *collective);

/** Ends it, with its members, before slv_finish would. Collective. */
SLV_API void slv_collective_free(slv_collective *collective);

/** Adds a collective as a task. Its buffers are each rank's points of two variables: x fastest,
 *  then y, z and components. `from` reads one, old or new and without ghosts, and `to` computes or
 *  modifies the other. They have one type, and may be on different grids. On a rank that receives
 *  nothing, a computed variable is 0. */
SLV_API slv_status slv_graph_add_collective(slv_graph *graph, const slv_collective_desc *desc,
                                            slv_use from, slv_use to);

SLV_END_C

#endif
