/* Refuses --protect and --skew-steps where they would not do what they say. */
#ifndef SLV_SCHEDULER_RUN_MODES_H
#define SLV_SCHEDULER_RUN_MODES_H

#include "scheduler/archive/archive.h"
#include "scheduler/execute/program.h"

#include <selvedge/run.h>

/* Tells the graph's outlook how it is about to be run. That may outdate programs. */
void slv_expect_run(slv_graph *graph, const slv_run_desc *desc);

/* `archive` is NULL except for the step of an outermost slv_run. That is refused at once.
 * Other graphs may be small helpers, so those are only noted for slv_finish.
 * False after a failure. Collective. */
bool slv_review_modes(const slv_program *program, const slv_run_desc *desc,
                      const slv_archive *archive);

#endif
