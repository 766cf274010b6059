#include "runtime/base/box.h"

slv_box slv_box_beside(slv_box box, slv_side side)
{
    const int axis = (int)side / 2;
    box.lo[axis] = side % 2 ? box.hi[axis] : box.lo[axis] - 1;
    box.hi[axis] = box.lo[axis] + 1;
    return box;
}

slv_box slv_box_slice(slv_box box, int axis, int index, int count)
{
    const int64_t length = slv_box_length(box, axis);
    box.hi[axis] = box.lo[axis] + (int)(length * (index + 1) / count);
    box.lo[axis] += (int)(length * index / count);
    return box;
}

static inline int subtract_overlap(slv_box box, const slv_box *hole, slv_box rest[6])
{
    int count = 0;
    /* z first, so that most of what is left has whole rows. */
    for (int axis = 2; axis >= 0; axis--) {
        if (box.lo[axis] < hole->lo[axis]) {
            rest[count] = box;
            rest[count++].hi[axis] = box.lo[axis] = hole->lo[axis];
        }
        if (box.hi[axis] > hole->hi[axis]) {
            rest[count] = box;
            rest[count++].lo[axis] = box.hi[axis] = hole->hi[axis];
        }
    }
    return count;
}

int slv_box_subtract(slv_box box, slv_box hole, slv_box rest[6])
{
    if (slv_box_overlaps(box, hole))
        return subtract_overlap(box, &hole, rest);
    rest[0] = box;
    return slv_box_empty(box) ? 0 : 1;
}

void slv_boxes_cut(slv_arena *arena, slv_boxes *boxes, int n, const slv_box *hole)
{
    slv_box rest[6];
    const int count = subtract_overlap(boxes->items[n], hole, rest);
    boxes->items[n] = boxes->items[--boxes->count];
    for (int part = 0; part < count; part++)
        SLV_APPEND(arena, *boxes, rest[part]);
}

void slv_boxes_remove(slv_arena *arena, slv_boxes *boxes, slv_box hole)
{
    for (int n = boxes->count - 1; n >= 0; n--)
        if (slv_box_overlaps(boxes->items[n], hole))
            slv_boxes_cut(arena, boxes, n, &hole);
}

void slv_boxes_add(slv_arena *arena, slv_boxes *boxes, slv_box box)
{
    if (slv_box_empty(box))
        return;
    slv_boxes_remove(arena, boxes, box);
    SLV_APPEND(arena, *boxes, box);
}

slv_boxes slv_one_box(slv_arena *arena, slv_box box)
{
    slv_boxes boxes = {0};
    slv_boxes_add(arena, &boxes, box);
    return boxes;
}

slv_box slv_bounds_of(slv_boxes boxes)
{
    slv_box bounds = {0};
    SLV_FOR_EACH (box, boxes)
        bounds = slv_box_around(bounds, *box);
    return bounds;
}
