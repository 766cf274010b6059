/* Turns stages into the members of a group. */
#ifndef SLV_SCHEDULER_PASSES_SKEW_MEMBERS_H
#define SLV_SCHEDULER_PASSES_SKEW_MEMBERS_H

#include "scheduler/passes/skew/stages.h"

/* Sets the group and its bindings. This rank has one block. */
void slv_group_stages(slv_compiler *c, slv_skewing *skewing);

#endif
