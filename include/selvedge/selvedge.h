/* The whole host API. Kernel files include <selvedge/kernel.h> instead.
 *
 * Conventions, stated once:
 *
 * - Handles are opaque and belong to the runtime; slv_finish frees them all.
 * - In a descriptor, zero means the default. Descriptors and their strings are copied.
 * - Every rank makes the same calls in the same order, from one thread. Calls marked
 *   "collective" communicate, and fail if the ranks are in different ones.
 * - The first failure sticks to the runtime. Later calls do nothing and return a failure or
 *   NULL, and they accept the NULL handles that result. So a program may check nothing but the
 *   value of slv_finish, which prints the message. Collective calls fail on every rank or none.
 * - Indices are global and start at 0. A grid with fewer than three axes has one point, index 0,
 *   on the others.
 */
#ifndef SELVEDGE_SELVEDGE_H
#define SELVEDGE_SELVEDGE_H

#include <selvedge/adapt.h>
#include <selvedge/blocks.h>
#include <selvedge/coarse_fine.h>
#include <selvedge/collective.h>
#include <selvedge/core.h>
#include <selvedge/diagnostics.h>
#include <selvedge/faults.h>
#include <selvedge/files.h>
#include <selvedge/graph.h>
#include <selvedge/grid.h>
#include <selvedge/levels.h>
#include <selvedge/particles.h>
#include <selvedge/patch.h>
#include <selvedge/profile.h>
#include <selvedge/report.h>
#include <selvedge/run.h>
#include <selvedge/runtime.h>
#include <selvedge/scatter.h>
#include <selvedge/solve.h>
#include <selvedge/task.h>
#include <selvedge/variable.h>
#include <selvedge/wall.h>

#endif
