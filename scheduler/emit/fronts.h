/* Plans how a front moves through the tiles of a fused group on the CPU. Each member runs so far
 * ahead of it as its readers need, so that nothing is computed twice along that axis. */
#ifndef SLV_SCHEDULER_EMIT_FRONTS_H
#define SLV_SCHEDULER_EMIT_FRONTS_H

#include "scheduler/execute/group.h"
#include "scheduler/ir/compiler.h"

/* Sets the lags, the kept planes, the run-up and the room, for the group's size of tile. */
void slv_plan_front(slv_compiler *c, slv_group *group);

/* The most that the list of a member's own calls takes, for some of its points. */
size_t slv_bytes_of_calls(const slv_group *group, const slv_member *member, slv_box points);

/* The same for all the calls and copies of a fused tile. */
size_t slv_bytes_of_list(const slv_group *group);

#endif
