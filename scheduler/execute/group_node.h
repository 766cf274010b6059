/* The node that runs a group: on the CPU some of its tiles, and on the GPU all of a level, in one
 * launch of a kernel that was linked for it. */
#ifndef SLV_SCHEDULER_EXECUTE_GROUP_NODE_H
#define SLV_SCHEDULER_EXECUTE_GROUP_NODE_H

#include "runtime/device/modules.h"
#include "scheduler/execute/body.h"
#include "scheduler/execute/group.h"

/* A box of cells as a linked kernel sees it. Places are counted from its first cell. The kernel of
 * a whole grid has all but that as literals, while a refined level's must outlast regrids. */
#define SLV_LAUNCH_PART                                                                         \
    int first[3], size[3]; /* of the points that are stored */                                  \
    int room[3], last[3];  /* the end of the block's cells, and the last place in its arrays */ \
    int tile[3], tiles[3],                                                                      \
        width; /* of a march: a thread block's points, and its threads along x */               \
    int first_block, counts, row;                                                               \
    long long plane, origin, component;                                                         \
    long long first_cell; /* those of the earlier parts, for injected faults */

typedef struct slv_launch_part {
    SLV_LAUNCH_PART
} slv_launch_part;

/* The linked kernel's one argument. */
#define SLV_GROUP_ARGUMENTS                                                  \
    slv_launch_part only;                                                    \
    const slv_launch_part *parts; /* on an adapted grid, in place of that */ \
    const int *part_of_block, *halted;                                       \
    slv_guard guard;

typedef struct slv_group_arguments {
    SLV_GROUP_ARGUMENTS
    void *pointers[];
} slv_group_arguments;

typedef struct slv_group_launch {
    slv_source source;
    slv_launch_shape shape;
    SLV_LIST(void *const *) pointers; /* where the values of the arguments' are found */
    slv_group_arguments *arguments;
    slv_module *module;
    char *scratch; /* for the checks */
} slv_group_launch;

/* A member that reaches into a skewed tile. */
typedef struct slv_visit {
    const slv_member *member;
    slv_box box; /* around its points there */
    int delay;   /* a point is due when the front is this far past its index */
    double bytes_used;
} slv_visit;

/* A front moves through it along the grid's last axis, and each member follows at its lag. */
typedef struct slv_skewed_tile {
    SLV_LIST(slv_visit) visits;
    const int *passes; /* how many to make this time; NULL for all */
    int first_front, end_front;
} slv_skewed_tile;

typedef struct slv_group_node {
    slv_body body;
    const slv_group *group;
    slv_group_parts parts;
    const slv_skewed_tile *skewed; /* within its one part; NULL unless the group is skewed */
    int first_spots;               /* as in slv_sampler */
    slv_countdown tiles_to_check;
    const int *halted;        /* on the CPU, in the second run of a region */
    double **partials;        /* on the CPU, by the group's reductions */
    slv_group_launch *launch; /* on the GPU */
} slv_group_node;

extern const slv_node_kind slv_group_node_kind;

#endif
