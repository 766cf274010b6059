/* --dry-run: one process poses as one rank of a job, compiles its graphs and says what they would
 * need. No task runs, and no field or message gets memory. */
#ifndef SLV_SCHEDULER_RUN_DRY_RUN_H
#define SLV_SCHEDULER_RUN_DRY_RUN_H

#include "scheduler/graph/graph.h"

#include <selvedge/run.h>

/* Takes the place of a run. The program's steps end the dry run, with SLV_ANSWERED: those of
 * slv_run, or a graph that it runs again. */
slv_status slv_dry_run(slv_graph *graph, const slv_run_desc *desc, bool steps);

#endif
