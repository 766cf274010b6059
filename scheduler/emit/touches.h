/* The boxes of a buffer that nodes have read, or written, in a list that is quick to search. */
#ifndef SLV_SCHEDULER_EMIT_TOUCHES_H
#define SLV_SCHEDULER_EMIT_TOUCHES_H

#include "runtime/base/box.h"

typedef struct slv_touch {
    slv_box box;  /* empty once it is forgotten */
    slv_box hull; /* around it and some before it, as in a Fenwick tree */
    struct slv_node *node;
    bool is_remnant; /* of a larger one */
} slv_touch;

typedef struct slv_touches {
    SLV_LIST(slv_touch) all;
    int room; /* the most that there have been */
    int forgotten;
    int remnants;
} slv_touches;

void slv_touches_add(slv_arena *arena, slv_touches *touches, slv_box box, struct slv_node *node);

/* Forgets what touch `n` has in a box. A search goes on unharmed. */
void slv_cut_touch(slv_arena *arena, slv_touches *touches, int n, slv_box hole);

/* The last touch before `end` that overlaps the box, or -1. Tiles come in the order of their
 * places, so the hulls skip all but a few. */
int slv_touch_before(const slv_touches *touches, int end, slv_box box);

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the variable */
#define SLV_FOR_TOUCHES_AT(n, touches, box) \
    for (int n = (touches)->all.count;      \
         (touches)->all.items && (n = slv_touch_before(touches, n, box)) >= 0;)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
