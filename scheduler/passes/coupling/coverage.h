/* Which points of a level a task covers, and which of those count in its reductions. */
#ifndef SLV_SCHEDULER_PASSES_COUPLING_COVERAGE_H
#define SLV_SCHEDULER_PASSES_COUPLING_COVERAGE_H

#include "scheduler/passes/coupling/coupling.h"

/* Sets the op's parts. */
void slv_cover_level(slv_coupling *it, slv_op *op);

#endif
