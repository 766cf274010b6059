/* A fused group: kernels that run as one, so that what they hand to each other needs no array.
 *
 * A member whose results are read with ghosts is also evaluated at those, around each tile. So no
 * tile waits for another, and each point gets the bits that it would get from the plain tasks. */
#ifndef SLV_SCHEDULER_EXECUTE_GROUP_H
#define SLV_SCHEDULER_EXECUTE_GROUP_H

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
    bool cleared; /* it is 0 outside its writer's region */
    int first_member, last_member;
    int last_writer; /* -1 if there is none */
    slv_box points;
    slv_box offsets;            /* from a point of a tile to those at which it is used */
    int depths[SLV_EVERY_WALL]; /* how far what members wrote is read beyond each wall */

    /* The emitter's part. */
    slv_view array;
    slv_box array_box;
    bool in_scratch;
    slv_view scratch; /* for a tile that starts at index 0 */
    size_t scratch_offset;
    slv_callee *walls[SLV_EVERY_WALL]; /* NULL unless the group runs a wall's kernel */
} slv_operand;

typedef struct slv_member {
    const slv_task *task;
    slv_box region;
    slv_box offsets; /* from a point of a tile to those at which it is evaluated */
    int *subjects;   /* by use: an operand's number, or for a reduction its scalar's */
    bool is_first;   /* of members that do not depend on any earlier ones */
    slv_callee callee;
} slv_member;

typedef struct slv_group {
    const slv_grid *grid;
    SLV_LIST(slv_member) members;
    SLV_LIST(slv_operand) operands;
    SLV_LIST(const slv_scalar *) scalars; /* minima and maxima, which a point may count in twice */
    slv_box offsets;                      /* around those of all the members */

    /* On the GPU. */
    bool marches;      /* threads share their values, and do not evaluate them again */
    int shared_values; /* the most that one then hands to its neighbours */
    bool wraps;        /* it reads across periodic walls itself, so no ghosts are filled there */

    int tile[3]; /* the most cells that the scratch has room for */
} slv_group;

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

/* The points of any centering that some offsets lead to from a tile. */
static inline slv_box slv_points_near(const slv_grid *grid, slv_box cells, slv_box offsets)
{
    return slv_box_plus(slv_points_of(grid, slv_stagger_of(grid, SLV_NODE), cells), offsets);
}

static inline slv_stencil slv_member_stencil(const slv_task *task, const slv_use *use)
{
    return slv_stencil_of(use, task->grid, task->stagger, task->desc.region);
}

static inline slv_box slv_offsets_in(slv_reach it)
{
    return (slv_box){{-it.below[0], -it.below[1], -it.below[2]},
                     {it.above[0] + 1, it.above[1] + 1, it.above[2] + 1}};
}

#endif
