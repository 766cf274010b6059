/* Makes the present plan runnable: device nodes become segments, and host nodes get tickets. */
#ifndef SLV_SCHEDULER_COMPILE_ASSEMBLE_H
#define SLV_SCHEDULER_COMPILE_ASSEMBLE_H

#include "scheduler/compile/hazards.h"

void slv_assemble(slv_compiler *c);

#endif
