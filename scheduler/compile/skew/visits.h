/* Makes the node of one skewed tile. */
#ifndef SLV_SCHEDULER_COMPILE_SKEW_VISITS_H
#define SLV_SCHEDULER_COMPILE_SKEW_VISITS_H

#include "scheduler/compile/skew/pieces.h"
#include "scheduler/execute/skewed_tile.h"

/* Each pass has its own scalars and reductions. */
typedef struct slv_pass_state {
    slv_buffer *cells;
    slv_tallies tallies;
} slv_pass_state;

static inline void slv_enter_pass(slv_compiler *c, const slv_pass_state *pass)
{
    c->cells = pass->cells;
    c->tallies = pass->tallies;
}

/* A side of a tile. For a stroke it lies at `at + lean * lag`. */
typedef struct slv_tile_side {
    int at;
    int lean;
} slv_tile_side;

typedef struct slv_outline {
    slv_tile_side lo[3];
    slv_tile_side hi[3];
} slv_outline;

/* What all the tiles have in common. */
typedef struct slv_tiling {
    const slv_skewing *skewing;
    slv_stroke_pieces pieces;
    const slv_pass_state *passes;
    slv_skewed_tile blank;
} slv_tiling;

/* Adds nothing if no piece reaches into the outline. */
void slv_emit_tile(slv_compiler *c, const slv_tiling *tiling, const slv_outline *outline, int home);

#endif
