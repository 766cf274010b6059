#include "scheduler/compile/touches.h"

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
    SLV_APPEND(arena, touches->all, (slv_touch){box, .node = node});
    set_hull(touches->all.items, touches->all.count);
}

slv_touch *slv_touch_before(const slv_touches *touches, const slv_touch *later, slv_box box)
{
    slv_touch *items = touches->all.items;
    for (int n = later ? (int)(later - items) : touches->all.count; n > 0;) {
        if (slv_box_overlaps(items[n - 1].box, box))
            return &items[n - 1];
        n -= slv_box_overlaps(items[n - 1].hull, box) ? 1 : span_of(n);
    }
    return NULL;
}
