/* A task that scatters, as it lies in a plan.
 *
 * On the CPU its tiles run side by side, after a gate that picks their strategy and before a join.
 * One merge per worker then adds up the private copies, if there are any. The GPU has only tiles.
 */
#ifndef SLV_SCHEDULER_SCATTER_H
#define SLV_SCHEDULER_SCATTER_H

#include "datawarehouse/scatter_use.h"
#include "runtime/profile/speculation.h"
#include "runtime/scatter/commit.h"
#include "runtime/scatter/contest.h"
#include "scheduler/plan.h"

enum {
    SLV_MOST_DIRTY_BOXES = 8
};

/* What one worker has done in the present pass. */
typedef struct slv_scatter_lane {
    _Alignas(SLV_CACHE_LINE) slv_committer committer; /* first: see there */
    const struct slv_scatter_job *job;
    const slv_fault *rehearsal; /* says which point --check is at */
    slv_cost at_start;
    slv_pass pass;
    slv_box dirty[SLV_MOST_DIRTY_BOXES]; /* patches whose reach it added to in its private copies */
    int dirty_count;
} slv_scatter_lane;

typedef struct slv_scatter_target {
    int use;
    struct slv_buffer *buffer; /* for the compiler */
    slv_array *array;
    slv_array *copies; /* by worker, but worker 0 has the array itself; NULL if there are none */
} slv_scatter_target;

/* A task on one block. */
typedef struct slv_scatter_site {
    const slv_task *task;
    const slv_block *block;
    slv_space space;
    SLV_LIST(slv_scatter_target) targets;
    slv_mishap *mishaps; /* by target, from the pool */

    /* On the CPU. */
    slv_scatter_lane *lanes;
    int lane_count;
    slv_contest contest;
} slv_scatter_site;

typedef enum slv_scatter_role {
    SLV_SCATTER_GATE,
    SLV_SCATTER_TILE,
    SLV_SCATTER_JOIN,
    SLV_SCATTER_MERGE
} slv_scatter_role;

/* A host node's part in a site. */
typedef struct slv_scatter_job {
    slv_scatter_site *site;
    slv_scatter_role role;
    slv_box box;        /* a tile's patches, or the points that a merge covers */
    slv_view *views;    /* a tile's, by use */
    slv_scatter *rules; /* a tile's, by target */
} slv_scatter_job;

static inline const slv_use *slv_use_behind(const slv_scatter_site *site, int target)
{
    return &site->task->desc.uses[site->targets.items[target].use];
}

/* The points that bodies in the patches under these cells can change. */
static inline slv_box slv_reach_of(const slv_scatter_site *site, int target, slv_box cells)
{
    const slv_use *use = slv_use_behind(site, target);
    return slv_inside_walls(use->var->grid, use->var->stagger,
                            slv_scatter_rules(use, site->task->stagger, cells, NULL).reach);
}

#endif
