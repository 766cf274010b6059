/* A task that scatters, as it lies in a plan.
 *
 * On the CPU its tiles run side by side, after a gate that picks their strategy and before a join.
 * One merge per worker then adds up the private copies, if any were used: a tile needs one only
 * while another worker may be adding to the same elements. The GPU has only tiles. */
#ifndef SLV_SCHEDULER_EXECUTE_SCATTER_H
#define SLV_SCHEDULER_EXECUTE_SCATTER_H

#include "datawarehouse/mesh/layout.h"
#include "datawarehouse/scatter_use.h"
#include "runtime/profile/speculation.h"
#include "runtime/scatter/commit.h"
#include "runtime/scatter/tuning.h"
#include "scheduler/execute/program.h"

#include <pthread.h>

/* The elements that some tiles may add to. */
typedef struct slv_scatter_place {
    const slv_block *block; /* NULL for all the patches of all the level's */
    slv_box patches;
    slv_box reach;                /* of those patches, in any target */
    int first_member, end_member; /* of a family of particles; otherwise both are 0 */
    int copy;                     /* 0 for the targets themselves */
} slv_scatter_place;

/* What one worker has done in the present pass. */
typedef struct slv_scatter_workspace {
    _Alignas(SLV_CACHE_LINE) slv_committer committer; /* first: see there */
    const struct slv_scatter_tile *tile;
    const slv_mistake *rehearsal; /* says which point --check is at */
    slv_cost at_start;
    slv_pass pass;
    SLV_LIST(slv_scatter_place) dirty; /* in private copies; with room for every tile */
} slv_scatter_workspace;

typedef struct slv_scatter_target {
    int use;
    slv_array *array;
    slv_array *copies;     /* from 1, and one fewer than the workers; NULL if there are none */
    slv_scatter *by_block; /* the rules for particles on a refined grid */
} slv_scatter_target;

/* A task on one array of its level. */
typedef struct slv_scatter_site {
    const slv_task *task;
    SLV_LIST(slv_scatter_target) targets;
    slv_mishap *mishaps; /* by target */

    /* On the CPU. */
    slv_scatter_workspace *workspaces;
    int workspace_count;
    int tile_count;
    slv_scatter_tuner tuner;
    slv_scatter_place *reserved; /* by worker, until its next tile; NULL without copies */
    pthread_mutex_t reserving;
} slv_scatter_site;

/* What a body on the host has of a site. */
typedef struct slv_scatter_tile {
    slv_scatter_site *site;
    slv_scatter_place place;
    slv_view *views;                /* by use */
    slv_scatter *rules;             /* by target */
    const struct slv_swarm *family; /* the tile's particles, if each gets its own member */
} slv_scatter_tile;

/* A gate, a join, or the clearing or the merge of the points in a box. */
typedef struct slv_scatter_node {
    slv_node node;
    slv_scatter_site *site;
    slv_box box;
} slv_scatter_node;

extern const slv_node_kind slv_clear_kind, slv_gate_kind, slv_join_kind, slv_merge_kind;

static inline const slv_use *slv_use_behind(const slv_scatter_site *site, int target)
{
    return &site->task->desc.uses[site->targets.items[target].use];
}

/* Call these before and after the tile's body. */
void slv_open_targets(slv_scatter_tile *tile, int worker);
void slv_close_targets(slv_scatter_tile *tile, int worker);

/* Makes the first update that went wrong a failure of the runtime. */
void slv_report_mishaps(const slv_program *program);

/* For --check. While `mistake` is set, a kernel's updates are judged against its point's patch. */
void slv_rehearse_targets(const slv_scatter *rules, const slv_mistake *mistake);

/* For --check: holds a patch function's updates to the reach of this call. */
void slv_narrow_target(const slv_patch *patch, int use);

#endif
