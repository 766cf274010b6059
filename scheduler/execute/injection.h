/* --inject-faults: decides which steps, nodes and points the faults strike. */
#ifndef SLV_SCHEDULER_EXECUTE_INJECTION_H
#define SLV_SCHEDULER_EXECUTE_INJECTION_H

#include "scheduler/execute/program.h"

/* Call this once a program's clock is set. Collective. */
void slv_prepare_injection(slv_program *program);

/* Aims the faults of the coming step. True while any are left, so that steps go one at a time. */
bool slv_aim_faults(slv_program *program);

/* Call it before a node runs, since particles may have come and gone since the faults were aimed.
 */
void slv_fit_faults_to_particles(slv_guarded *guarded);

/* Call this after a guarded node has run, or was skipped. */
void slv_spend_faults(slv_guarded *guarded);

#endif
