#include "scheduler/emit/touches.h"

/* Touch n, counted from 1, has the hull of the last so many. */
static int span_of(int n)
{
    return n & -n;
}

static void set_hull(slv_touch *items, int n)
{
    slv_box hull = items[n - 1].box;
    for (int back = 1; back < span_of(n); back *= 2)
        hull = slv_box_around(hull, items[n - 1 - back].hull);
    items[n - 1].hull = hull;
}

/* The list keeps its room, which may not be what its count suggests to SLV_APPEND. */
static void append(slv_arena *arena, slv_touches *touches, slv_touch touch)
{
    if (touches->all.count < touches->room) {
        touches->all.items[touches->all.count++] = touch;
    } else {
        SLV_APPEND(arena, touches->all, touch);
        touches->room = touches->all.count;
    }
    touches->remnants += touch.is_remnant;
    set_hull(touches->all.items, touches->all.count);
}

static void drop_forgotten(slv_touches *touches)
{
    int kept = 0;
    SLV_FOR_EACH (touch, touches->all) {
        if (slv_box_empty(touch->box))
            continue;
        touches->all.items[kept++] = *touch;
        set_hull(touches->all.items, kept);
    }
    touches->all.count = kept;
    touches->forgotten = 0;
}

void slv_touches_add(slv_arena *arena, slv_touches *touches, slv_box box, struct slv_node *node)
{
    if (2 * touches->forgotten > touches->all.count)
        drop_forgotten(touches);
    if (!slv_box_empty(box))
        append(arena, touches, (slv_touch){box, .node = node});
}

void slv_cut_touch(slv_arena *arena, slv_touches *touches, int n, slv_box hole)
{
    const slv_touch cut = touches->all.items[n];
    touches->all.items[n].box = (slv_box){0};
    touches->forgotten++;
    touches->remnants -= cut.is_remnant;
    slv_box rest[6];
    const int count = slv_box_subtract(cut.box, hole, rest);
    for (int part = 0; part < count; part++)
        append(arena, touches, (slv_touch){rest[part], .node = cut.node, .is_remnant = true});
}

int slv_touch_before(const slv_touches *touches, int end, slv_box box)
{
    const slv_touch *items = touches->all.items;
    for (int n = end; n > 0;) {
        if (!slv_box_overlaps(items[n - 1].hull, box))
            n -= span_of(n);
        else if (slv_box_overlaps(items[--n].box, box))
            return n;
    }
    return -1;
}
