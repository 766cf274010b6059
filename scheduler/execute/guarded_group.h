/* Verifies a tile of a protected group on the CPU. All its members are computed twice, and what the
 * tile stores is compared. */
#ifndef SLV_SCHEDULER_EXECUTE_GUARDED_GROUP_H
#define SLV_SCHEDULER_EXECUTE_GUARDED_GROUP_H

#include "runtime/guard/turns.h"
#include "scheduler/execute/group_tile.h"

/* The scratch memory that it takes beyond the operands'. */
size_t slv_guarded_tile_bytes(const slv_group *group);

/* False after a recorded failure. */
bool slv_run_guarded_tile(slv_group_tile tile, slv_turns *turns);

#endif
