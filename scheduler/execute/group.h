/* A group: kernels that run as one, tile by tile. Each point gets the bits that it would get from
 * the plain tasks.
 *
 * On the CPU a front moves through a tile, and a member that reads ghosts of another's results lags
 * behind that one. At the tile's sides it finds them in one of two ways. In a fused group the
 * writer is also evaluated around the tile, so that its results need no array. In a skewed group
 * the tile leans on its neighbours, so that nothing is computed twice. */
#ifndef SLV_SCHEDULER_EXECUTE_GROUP_H
#define SLV_SCHEDULER_EXECUTE_GROUP_H

#include "datawarehouse/mesh/layout.h"
#include "datawarehouse/use.h"
#include "datawarehouse/wall.h"
#include "scheduler/execute/sampler.h"

/* A kernel as a group calls it. The emitter binds the views of its scalars and constants. */
typedef struct slv_callee {
    slv_view *views;
    slv_sampler sampler;
} slv_callee;

/* A variable, or its old version, as the members use it. */
typedef struct slv_operand {
    const slv_var *var;
    bool old;
    bool loaded;  /* from its array, as it was before the group */
    bool stored;  /* to its array, at `points` */
    bool cleared; /* it is 0 outside its writer's region, or else as operand `carried` */
    bool in_ring; /* on the GPU, producers hand it to consumers */
    int carried;  /* -1 if there is none */
    int first_member, last_member;
    int last_writer; /* -1 if there is none */
    slv_box points;
    slv_box offsets;            /* from a point of a tile to those at which it is used */
    int depths[SLV_EVERY_WALL]; /* how far what members wrote is read beyond each wall */

    /* The emitter's part. */
    slv_view array;
    const slv_array *storage; /* its shape */
    bool in_scratch;
    slv_view scratch; /* for a tile that starts at index 0 */
    size_t scratch_offset;
    int lag;                           /* as in slv_member, of its newest plane */
    int kept;                          /* planes before that one, which members still need */
    int reach[2];                      /* of the reads of it, along x and y */
    slv_callee *walls[SLV_EVERY_WALL]; /* NULL unless the group runs a wall's kernel */
} slv_operand;

/* What a member without a task writes into its first subject: a layer of ghosts if that has a wall,
 * or else its second subject, or `value` if that is -1. A fill takes the layer's components. */
typedef struct slv_member_copy {
    slv_wall_layer layer;
    int to_place[3]; /* from ghosts beyond walls to their mirror images, whose tiles fill them */
    double value;
} slv_member_copy;

typedef struct slv_member {
    const slv_task *task; /* NULL for a copy, which only a skewed group has */
    slv_box region;
    slv_box offsets; /* from a point of a tile to those at which it is evaluated */
    int beyond[3];   /* on an adapted grid: how far that goes past a block's last cell */
    int *subjects;   /* by use: the number of an operand, or of a reduction */
    int pass;        /* within a temporal block */
    bool is_first;   /* of members that do not depend on any earlier ones */
    slv_callee callee;

    int lag[3]; /* behind the CPU's front. In a fused group it is ahead, so this is at most 0 */

    /* In a skewed group. */
    int64_t ahead; /* it prefetches this much further than its operands' views say */
    slv_member_copy *copy;
    const char *name;
    struct slv_account *account; /* NULL without a ledger */
} slv_member;

typedef struct slv_group_reduction {
    const slv_scalar *scalar;
    int pass;
} slv_group_reduction;

typedef struct slv_group {
    const slv_grid *grid;
    SLV_LIST(slv_member) members;
    SLV_LIST(slv_operand) operands;
    SLV_LIST(slv_group_reduction) reductions;
    slv_box offsets; /* around those of all the members */

    /* On the GPU. */
    bool marches;      /* threads share their values, and do not evaluate them again */
    int rows;          /* along y, that each of them takes */
    int shared_values; /* the most that one then hands to its neighbours */
    int producers;     /* without a march, the first so many members may fill a ring for the rest */
    bool wraps;        /* it reads across periodic walls itself, so no ghosts are filled there */

    bool is_protected;

    /* On the CPU, in a fused group. */
    bool spans[2]; /* each tile goes all around a periodic axis, so its margins there are copies */
    bool may_stream;   /* its results may bypass the cache, if the plan finds that faster */
    bool has_front;    /* a tile is as long as its part, and the scratch holds only a few planes */
    int run_up;        /* the front starts so far before the tile */
    int room;          /* it moves so far before the kept planes are shifted back */
    size_t list_bytes; /* the most that its calls take, after the operands */
    size_t first_kept; /* where the operands with such planes start in the scratch */

    int tile[3];          /* the most cells that a member takes at a time */
    size_t scratch_bytes; /* of the operands. A protected tile's results follow them */
} slv_group;

/* A reduction's place in the group's list, to which it is added if it is new. */
static inline int slv_number_reduction(slv_arena *arena, slv_group *group, slv_group_reduction it)
{
    int n = group->reductions.count - 1;
    while (n >= 0 && (group->reductions.items[n].scalar != it.scalar ||
                      group->reductions.items[n].pass != it.pass))
        n--;
    if (n < 0)
        SLV_APPEND(arena, group->reductions, it);
    return n < 0 ? group->reductions.count - 1 : n;
}

/* Some cells of a block. */
typedef struct slv_group_part {
    const slv_block *block;
    slv_box cells;
    bool counts; /* in the reductions */
} slv_group_part;

typedef SLV_LIST(slv_group_part) slv_group_parts;

/* Beyond any index, yet safe to add to. */
#define SLV_FAR (3 << 29)

#define SLV_NO_OFFSET ((slv_box){.hi = {1, 1, 1}})

/* All that these offsets lead to from these points. */
static inline slv_box slv_box_plus(slv_box points, slv_box offsets)
{
    for (int axis = 0; axis < 3; axis++) {
        points.lo[axis] += offsets.lo[axis];
        points.hi[axis] += offsets.hi[axis] - 1;
    }
    return points;
}

/* Those whose results a tile stores. On an adapted grid, a block takes all the points around it.
 * Those that another block owns land among the ghosts. */
static inline slv_box slv_points_of_tile(const slv_block *block, unsigned stagger, slv_box cells)
{
    const slv_grid *grid = block->layout->grid;
    if (!grid->hierarchy)
        return slv_points_of(grid, stagger, cells);
    for (int axis = 0; axis < 3; axis++)
        cells.hi[axis] += slv_staggered(stagger, axis) && cells.hi[axis] == block->cells.hi[axis];
    return cells;
}

/* The points of any centering that some offsets lead to from a tile. */
static inline slv_box slv_points_near(const slv_block *block, slv_box cells, slv_box offsets)
{
    const unsigned nodes = slv_stagger_of(block->layout->grid, SLV_NODE);
    return slv_box_plus(slv_points_of_tile(block, nodes, cells), offsets);
}

/* The box with its images across periodic walls. */
static inline slv_box slv_with_images(const slv_grid *grid, slv_box box)
{
    for (int axis = 0; axis < 3 && !slv_box_empty(box); axis++) {
        box.lo[axis] = grid->info.periodic[axis] ? -SLV_FAR : box.lo[axis];
        box.hi[axis] = grid->info.periodic[axis] ? SLV_FAR : box.hi[axis];
    }
    return box;
}

/* The sets of members that have nothing to do with each other. */
static inline int slv_count_components(const slv_group *group)
{
    int count = 1;
    for (int n = 1; n < group->members.count; n++)
        count += group->members.items[n].is_first;
    return count;
}

/* Injected faults strike the values that every cell stores. */
static inline bool slv_can_be_struck(const slv_operand *operand)
{
    return operand->stored && slv_box_contains(operand->points, operand->var->grid->all_cells);
}

static inline int slv_front_axis(const slv_group *group)
{
    return group->grid->info.dimensions - 1;
}

/* In the scratch, counted from the tile's first, while the front is at its start. */
static inline int slv_first_plane_of(const slv_group *group, const slv_operand *operand)
{
    return -group->run_up - operand->lag - operand->kept;
}

/* How many there are along each axis, on the CPU. */
static inline slv_box slv_tiles_in(const slv_group *group, slv_box cells)
{
    slv_box tiles = {0};
    for (int axis = 0; axis < 3; axis++)
        tiles.hi[axis] = slv_divide_up(slv_box_length(cells, axis), group->tile[axis]);
    if (group->has_front)
        tiles.hi[slv_front_axis(group)] = 1;
    return tiles;
}

/* Any other member is evaluated only as far as its readers need it. */
static inline bool slv_has_own_results(const slv_group *group, const slv_member *member)
{
    for (int n = 0; n < member->task->use_count; n++) {
        const slv_use *use = &member->task->desc.uses[n];
        if (use->access == SLV_REDUCES ||
            (slv_use_writes(use) && group->operands.items[member->subjects[n]].stored))
            return true;
    }
    return false;
}

static inline slv_box slv_offsets_in(slv_reach it)
{
    return (slv_box){{-it.below[0], -it.below[1], -it.below[2]},
                     {it.above[0] + 1, it.above[1] + 1, it.above[2] + 1}};
}

#endif
