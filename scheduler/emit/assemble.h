/* Finishes a plan: groups its device nodes into segments, and deals the rest out to the workers. */
#ifndef SLV_SCHEDULER_EMIT_ASSEMBLE_H
#define SLV_SCHEDULER_EMIT_ASSEMBLE_H

#include "scheduler/emit/emitter.h"

void slv_assemble(slv_emitter *e, int passes);

#endif
