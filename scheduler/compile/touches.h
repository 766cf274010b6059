/* The boxes of a buffer that nodes have read, or written, in a list that is quick to search. */
#ifndef SLV_SCHEDULER_COMPILE_TOUCHES_H
#define SLV_SCHEDULER_COMPILE_TOUCHES_H

#include "runtime/geometry/box.h"

typedef struct slv_touch {
    slv_box box; /* empty once it is forgotten */
    struct slv_node *node;
    slv_box hull; /* around it and some before it, as in a Fenwick tree */
} slv_touch;

typedef struct slv_touches {
    SLV_LIST(slv_touch) all;
    int forgotten;
} slv_touches;

void slv_touches_add(slv_arena *arena, slv_touches *touches, slv_box box, struct slv_node *node);

/* The latest touch that overlaps the box and came before `later`, which may be NULL, or else NULL.
 * Tiles come in the order of their places, so the hulls skip all but a few. */
slv_touch *slv_touch_before(const slv_touches *touches, const slv_touch *later, slv_box box);

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the variable */
#define SLV_FOR_TOUCHES_AT(touch, touches, box) \
    for (slv_touch *touch = NULL; (touch = slv_touch_before(touches, touch, box));)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void slv_forget_touch(slv_touches *touches, slv_touch *touch)
{
    touch->box = (slv_box){0};
    touches->forgotten++;
}

#endif
