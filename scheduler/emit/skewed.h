/* Cuts a skewed group into tiles, and emits a node for each. */
#ifndef SLV_SCHEDULER_EMIT_SKEWED_H
#define SLV_SCHEDULER_EMIT_SKEWED_H

#include "scheduler/emit/emitter.h"
#include "scheduler/ir/skewing.h"

void slv_emit_skewed(slv_emitter *e, const slv_op *op);

#endif
