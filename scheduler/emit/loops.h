/* Emits loops, as plans that end where the host must step in. */
#ifndef SLV_SCHEDULER_EMIT_LOOPS_H
#define SLV_SCHEDULER_EMIT_LOOPS_H

#include "scheduler/emit/emitter.h"

void slv_emit_loop(slv_emitter *e, const slv_op *op);

/* Adds the nodes of some ops to the present plan. */
void slv_emit_ops(slv_emitter *e, slv_ops ops);

#endif
