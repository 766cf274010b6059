/** @file
 * Tasks and transfers on single levels of a refined grid, for methods that go from level to level
 * in an order of their own, as multigrid does. docs/guides/refinement.md has the rules. */
#ifndef SELVEDGE_LEVELS_H
#define SELVEDGE_LEVELS_H

#include <selvedge/graph.h>

SLV_BEGIN_C

/** The region's points on one level. The task is left out while that level has no cells. It may
 *  compute only temporaries, and what it writes is not averaged down. */
SLV_API slv_region slv_on_level(int level, slv_region region);

/** The faces at which a level, from 1, ends within the domain. What a task computes there can be
 *  read only there, and by SLV_REFLUX. */
SLV_API slv_region slv_at_interface(int level);

/** The same read, by a task on one level. A ghost that the level lacks has the value of the cell of
 *  `coarser` that it lies in, or is 0 if that is NULL. */
SLV_API slv_use slv_with_border(slv_use read, slv_var *coarser);

/** What a transfer does. */
typedef enum slv_transfer_kind {
    SLV_AVERAGE_DOWN, /**< covered points of `to`, on the level before, take the mean of `from` */
    SLV_ADD_COARSER,  /**< each cell of `to` grows by the cell of `from` on the level before */

    /** `from` has the level's fluxes through its x, y and z faces. The cells of `to` that lie just
     *  outside it, on the level before, change by minus the divergence of those at its interface.
     */
    SLV_REFLUX
} slv_transfer_kind;

/** The argument of slv_graph_transfer. */
typedef struct slv_transfer_desc {
    const char *name;       /**< for messages and the profile */
    slv_transfer_kind kind; /**< SLV_AVERAGE_DOWN by default */
    int level;              /**< the finer of the two */

    /** slv_reads_old or slv_reads_new, with no ghosts. Only SLV_REFLUX takes more than one. */
    slv_use from[3];
    slv_var *to; /**< is modified */

    bool both_sides; /**< SLV_REFLUX changes the level's own cells at the interface too */
    bool internal;   /**< as for a task */
} slv_transfer_desc;

/** Adds a transfer between two levels. To the graph it is a task on one level that modifies `to`.
 */
SLV_API slv_status slv_graph_transfer(slv_graph *graph, const slv_transfer_desc *desc);

/** Adds tasks to the graph, for the levels that the grid may have. */
typedef void slv_stage_function(slv_graph *graph, void *user);

/** Calls `add`, which adds tasks that depend on the grid's levels. If the grid is adapted later,
 *  `add` is called again, and its new tasks take the place of those. */
SLV_API slv_status slv_graph_add_stage(slv_graph *graph, slv_grid *grid, slv_stage_function *add,
                                       void *user);

SLV_END_C

#endif
