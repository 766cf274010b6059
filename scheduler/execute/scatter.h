/* Runs the host's nodes of a task that scatters, and reports the updates that went wrong. */
#ifndef SLV_SCHEDULER_EXECUTE_SCATTER_H
#define SLV_SCHEDULER_EXECUTE_SCATTER_H

#include "scheduler/program.h"
#include "scheduler/scatter.h"

/* These go around the body of a node that has a job, after its pointers are resolved. */
void slv_open_targets(slv_scatter_job *job, int worker);
void slv_close_targets(slv_scatter_job *job, int worker);

/* Makes a mishap a failure of the runtime. None of the program's nodes may be running. */
void slv_report_mishaps(const slv_program *program);

/* For --check of a kernel. Until this is called again with NULL, each update of a check is judged
 * against the patch of the point that `fault` is at. `rules` are those of any of the targets. */
void slv_rehearse_targets(const slv_scatter *rules, const slv_fault *fault);

/* For --check of a patch function: limits the reach of a use to this call's cells. */
void slv_narrow_target(const slv_patch *patch, int use);

#endif
