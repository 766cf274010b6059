/* Arithmetic on boxes of indices. */
#ifndef SLV_RUNTIME_BASE_BOX_H
#define SLV_RUNTIME_BASE_BOX_H

#include "runtime/base/arena.h"

#include <assert.h>
#include <limits.h>
#include <selvedge/task.h>

typedef SLV_LIST(slv_box) slv_boxes;

#define SLV_ALL_INDICES ((slv_box){{INT_MIN, INT_MIN, INT_MIN}, {INT_MAX, INT_MAX, INT_MAX}})

static inline int slv_min(int a, int b)
{
    return a < b ? a : b;
}

static inline int slv_max(int a, int b)
{
    return a > b ? a : b;
}

static inline int slv_divide_up(int64_t count, int64_t size)
{
    assert(size > 0);
    return (int)((count + size - 1) / size);
}

static inline int slv_clamp(int value, int least, int most)
{
    return slv_max(least, slv_min(value, most));
}

static inline int slv_box_length(slv_box box, int axis)
{
    return box.hi[axis] - box.lo[axis];
}

static inline bool slv_box_empty(slv_box box)
{
    return box.hi[0] <= box.lo[0] || box.hi[1] <= box.lo[1] || box.hi[2] <= box.lo[2];
}

static inline int64_t slv_box_volume(slv_box box)
{
    if (slv_box_empty(box))
        return 0;
    return (int64_t)slv_box_length(box, 0) * slv_box_length(box, 1) * slv_box_length(box, 2);
}

static inline slv_box slv_box_intersect(slv_box a, slv_box b)
{
    for (int axis = 0; axis < 3; axis++) {
        a.lo[axis] = slv_max(a.lo[axis], b.lo[axis]);
        a.hi[axis] = slv_min(a.hi[axis], b.hi[axis]);
    }
    return a;
}

static inline bool slv_box_overlaps(slv_box a, slv_box b)
{
    bool overlaps = true;
    for (int axis = 0; axis < 3; axis++)
        overlaps &= slv_max(a.lo[axis], b.lo[axis]) < slv_min(a.hi[axis], b.hi[axis]);
    return overlaps;
}

static inline bool slv_box_contains(slv_box outer, slv_box inner)
{
    bool within = true;
    for (int axis = 0; axis < 3; axis++)
        within = within && outer.lo[axis] <= inner.lo[axis] && inner.hi[axis] <= outer.hi[axis];
    return within || slv_box_empty(inner);
}

/* The smallest box around both. Empty ones do not count. */
static inline slv_box slv_box_around(slv_box a, slv_box b)
{
    if (slv_box_empty(a) || slv_box_empty(b))
        return slv_box_empty(a) ? b : a;
    for (int axis = 0; axis < 3; axis++) {
        a.lo[axis] = slv_min(a.lo[axis], b.lo[axis]);
        a.hi[axis] = slv_max(a.hi[axis], b.hi[axis]);
    }
    return a;
}

static inline slv_box slv_box_shift(slv_box box, const int by[3])
{
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] += by[axis];
        box.hi[axis] += by[axis];
    }
    return box;
}

static inline slv_box slv_box_grow(slv_box box, const int by[3])
{
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] -= by[axis];
        box.hi[axis] += by[axis];
    }
    return box;
}

/* The layer just outside one of its sides. */
slv_box slv_box_beside(slv_box box, slv_side side);

/* Part `index` of `count` nearly equal ones along an axis. */
slv_box slv_box_slice(slv_box box, int axis, int index, int count);

/* Writes what `box` has outside `hole` as at most six boxes, and returns how many. */
int slv_box_subtract(slv_box box, slv_box hole, slv_box rest[6]);

/* These keep a list's boxes disjoint and not empty. */
void slv_boxes_add(slv_arena *arena, slv_boxes *boxes, slv_box box);
void slv_boxes_remove(slv_arena *arena, slv_boxes *boxes, slv_box hole);
slv_boxes slv_one_box(slv_arena *arena, slv_box box);

/* Cuts a hole in one box that it overlaps. Only that and later ones change, so a loop over the list
 * goes backwards. */
void slv_boxes_cut(slv_arena *arena, slv_boxes *boxes, int n, const slv_box *hole);

/* The smallest box around them all. */
slv_box slv_bounds_of(slv_boxes boxes);

/* The box of one point, cell or patch. */
static inline slv_box slv_box_at(int i, int j, int k)
{
    return (slv_box){{i, j, k}, {i + 1, j + 1, k + 1}};
}

/* A point by its number, counted x fastest. Returns how many whole boxes that number has passed. */
static inline int64_t slv_point_of(slv_box box, int64_t number, int indices[3])
{
    for (int axis = 0; axis < 3; axis++) {
        indices[axis] = box.lo[axis] + (int)(number % slv_box_length(box, axis));
        number /= slv_box_length(box, axis);
    }
    return number;
}

/* Some elements of an array that has one axis. */
static inline slv_box slv_span(int first, int count)
{
    return (slv_box){{first, 0, 0}, {first + count, 1, 1}};
}

#endif
