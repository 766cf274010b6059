/* Runs a group on one tile, member by member, with the kernels' own loops. What the members hand to
 * each other lies in scratch memory, or in arrays.
 *
 * This is how the CPU runs a group. The GPU does it only to check the kernels, and stores nothing.
 */
#ifndef SLV_SCHEDULER_EXECUTE_GROUP_TILE_H
#define SLV_SCHEDULER_EXECUTE_GROUP_TILE_H

#include "scheduler/execute/group.h"

/* The scratch starts with room for the partial results of one call on the GPU. */
enum {
    SLV_TILE_TERM_BYTES = 16 << 10
};

enum {
    SLV_MOST_IMAGES = 8
};

typedef struct slv_group_tile {
    const slv_group *group;
    const slv_block *block;
    slv_box cells; /* in a skewed group, all of the block's */
    char *scratch;
    bool checks;

    /* On the CPU. */
    bool streaming;
    double *const *partials; /* by the group's reductions; NULL if its terms do not count */
    int first_spots;         /* as in slv_sampler */
    uint64_t seed;
    const slv_view *outputs;     /* by operand and image, in place of the arrays; may be NULL */
    struct slv_tile_calls *list; /* unless it is NULL, gets the calls, and none is made */

    /* On the GPU. */
    slv_device *device;
    int queue;
    const int *halted;
} slv_group_tile;

/* The points of an operand that the tile stores, in each image of the domain that it touches. */
typedef struct slv_stored_boxes {
    slv_box items[SLV_MOST_IMAGES];
    int count;
} slv_stored_boxes;

slv_stored_boxes slv_stored_by(const slv_group_tile *tile, const slv_operand *operand);

slv_view slv_array_of_tile(const slv_group_tile *tile, const slv_operand *operand);

/* False after a recorded failure. */
bool slv_run_group_tile(const slv_group_tile *tile);

/* The same for one member, on those of its points that lie in a box. */
bool slv_run_member(const slv_group_tile *tile, const slv_member *member, slv_box within);

#endif
