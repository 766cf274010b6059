/* Works out the lags and margins with which a sequence of ops can share tiles. */
#ifndef SLV_SCHEDULER_PASSES_SKEW_STAGES_H
#define SLV_SCHEDULER_PASSES_SKEW_STAGES_H

#include "scheduler/ir/skewing.h"

/* `passes` has the ops of each pass. They are kernels and copies, on one grid. */
slv_skewing slv_skew(slv_compiler *c, const slv_ops *passes, int count);

#endif
