/* Emits the nodes of a fused group, and lays out its tiles' scratch memory. */
#ifndef SLV_SCHEDULER_EMIT_GROUPS_H
#define SLV_SCHEDULER_EMIT_GROUPS_H

#include "scheduler/emit/emitter.h"

void slv_emit_group(slv_emitter *e, const slv_op *op);

#endif
