/* Where this rank's points of a variable lie in a dataset. */
#ifndef SLV_DATAWAREHOUSE_FILES_PORTIONS_H
#define SLV_DATAWAREHOUSE_FILES_PORTIONS_H

#include "datawarehouse/mesh/ownership.h"
#include "datawarehouse/variable.h"

/* A dataset is one or more frames, each a box of points with x fastest. Every point of a frame is
 * in one portion, of one rank. */
typedef struct slv_portion {
    slv_box points;
    const slv_block *block; /* that holds them; NULL on level 0 */
    slv_box frame;          /* moved across periodic walls to where the points are */
    int64_t before;         /* points in earlier frames */
} slv_portion;

typedef SLV_LIST(slv_portion) slv_portions;

static inline bool slv_wraps(const slv_var *var, int axis)
{
    return axis < var->grid->info.dimensions && var->grid->info.periodic[axis] &&
           slv_staggered(var->stagger, axis);
}

/* The points of some patches, with those on all their sides. */
slv_box slv_frame_around(const slv_var *var, slv_box patches);

/* The one frame is the whole grid. If `closed`, it repeats the first points of periodic axes. */
slv_portions slv_portions_in_grid(slv_arena *arena, const slv_var *var, bool closed);

/* There is a frame around each box of patches, and those cover the variable's level. */
slv_portions slv_portions_in_boxes(slv_arena *arena, const slv_var *var, slv_boxes boxes);

#endif
