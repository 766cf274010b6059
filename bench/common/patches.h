/* The patches of a cube, for the drivers that make their own. */
#ifndef BENCH_PATCHES_H
#define BENCH_PATCHES_H

#include "common/case.h"
#include "common/relax_box.h"

static inline int patches_per_axis(const bench_case *given)
{
    if (given->cells % given->patch != 0 || given->patch < 2)
        bench_die("patch=%d must be at least 2 and divide cells=%d", given->patch, given->cells);
    return given->cells / given->patch;
}

/* Narrows a sweep whose pointers are at node (0, 0, 0) to the interior nodes of one patch. */
static inline box_sweep patch_sweep(box_sweep whole, int per_axis, int width, int patch)
{
    const int64_t strides[3] = {1, whole.row, whole.plane};
    for (int axis = 0; axis < 3; axis++, patch /= per_axis) {
        const int at_wall = patch % per_axis == 0;
        const int64_t offset = (patch % per_axis * width + at_wall) * strides[axis];
        whole.u += offset;
        whole.next += offset;
        whole.size[axis] = width - at_wall;
    }
    return whole;
}

#endif
