/* --inject-faults: decides which steps, nodes and points the faults strike. */
#ifndef SLV_SCHEDULER_EXECUTE_STRIKES_H
#define SLV_SCHEDULER_EXECUTE_STRIKES_H

#include "scheduler/program.h"

/* Call this once a program's clock is set. Collective. */
void slv_strikes_prepare(slv_program *program);

/* Aims the faults of the coming step. True while any are left, so that steps go one at a time. */
bool slv_strikes_aim(slv_program *program);

/* Call this after a guarded node has run, or was skipped. */
void slv_strikes_spend(slv_guarded *guarded);

#endif
