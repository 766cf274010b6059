/* Turns routes into remaps and messages. */
#ifndef SLV_SCHEDULER_COMPILE_LEVELS_FREIGHT_H
#define SLV_SCHEDULER_COMPILE_LEVELS_FREIGHT_H

#include "scheduler/compile/levels/tier.h"

/* One variable's trip along a route. A buffer is NULL on a rank that has no bricks for it. */
typedef struct slv_haul {
    const slv_var *var;
    slv_route *route;
    slv_buffer *to;
    slv_buffer *from;
    slv_buffer *later;
    slv_zone zone; /* that is written */
    bool discards; /* nothing that `to` held is needed again */

    /* As in slv_remap. */
    slv_remap_kind kind;
    bool adds;
    double factor, offset;
    const int *cell; /* its number, or NULL */
} slv_haul;

typedef SLV_LIST(slv_haul) slv_hauls;

/* The hauls share one message for each pair of ranks, so none may read what another writes. Where
 * several write a point, they do so in their order. */
void slv_emit_hauls(slv_compiler *c, slv_hauls hauls, slv_space space, const char *name);

static inline void slv_emit_haul(slv_compiler *c, slv_haul haul, slv_space space, const char *name)
{
    slv_emit_hauls(c, (slv_hauls){&haul, 1}, space, name);
}

#endif
