/* Emits an op's moves, as copies and one message to and from each peer. This is the one way in
 * which values go between arrays: ghosts, walls, levels, scatters and new layouts alike. */
#ifndef SLV_SCHEDULER_EMIT_TRANSFERS_H
#define SLV_SCHEDULER_EMIT_TRANSFERS_H

#include "scheduler/emit/hazards.h"

/* An op whose messages are on their way. */
typedef struct slv_exchange {
    const slv_op *op;
    int tag;
    SLV_LIST(struct slv_envelope *) envelopes[2]; /* by slv_direction */
    SLV_LIST(struct slv_bundle_move) parts;
    int end_phase;
} slv_exchange;

/* The first packs, sends, and emits the phases that come before unpacking. Other nodes may go
 * between it and the second, and run while the messages fly. */
slv_exchange slv_begin_exchange(slv_emitter *e, const slv_op *op);
void slv_end_exchange(slv_emitter *e, slv_exchange *exchange);

/* A copy within a flat buffer, into a span. It reads `to_source` further on, if it reads at all.
 * An affine one scales by its factor. */
slv_node *slv_emit_span(slv_emitter *e, slv_copy copy, slv_buffer *buffer, slv_space space,
                        slv_box span, int to_source);

#endif
