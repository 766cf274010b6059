/* Emits the tiles of skewed ops. */
#ifndef SLV_SCHEDULER_EMIT_SKEWED_H
#define SLV_SCHEDULER_EMIT_SKEWED_H

#include "scheduler/emit/emitter.h"
#include "scheduler/ir/skewing.h"

void slv_emit_skewed(slv_emitter *e, const slv_op *op);

/* A side of a tile. For a stage it lies at `at + lean * lag`. */
typedef struct slv_tile_side {
    int at;
    int lean;
} slv_tile_side;

typedef struct slv_outline {
    slv_tile_side lo[3];
    slv_tile_side hi[3];
} slv_outline;

/* One tile. Adds nothing if no stage reaches into the outline. */
void slv_emit_skewed_tile(slv_emitter *e, const slv_skewing *skewing, const slv_outline *outline,
                          int home);

#endif
