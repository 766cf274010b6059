/* Runs a kernel's CPU loop a few rows at a time, to verify them or to inject faults.
 * Sums keep the bits that they have when the loop runs alone. */
#ifndef SLV_RUNTIME_GUARD_CAREFUL_H
#define SLV_RUNTIME_GUARD_CAREFUL_H

#include "runtime/guard/turns.h"

#include <selvedge/detail/sweep.h>

int64_t slv_careful_tiles(const slv_sweep *sweep);
size_t slv_careful_scratch(const slv_kernel *kernel);

/* `turns` has all but its guard, which is the sweep's. */
void slv_sweep_carefully(const slv_kernel *kernel, const slv_sweep *sweep, slv_turns turns);

#endif
