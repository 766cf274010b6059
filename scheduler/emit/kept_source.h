/* Remembers which source a level's fused group had in the program before. That suits any blocks,
 * and writing it again would take longer than all the rest of a regrid. */
#ifndef SLV_SCHEDULER_EMIT_KEPT_SOURCE_H
#define SLV_SCHEDULER_EMIT_KEPT_SOURCE_H

#include "scheduler/emit/source/source.h"

/* As slv_write_source, for the program's next launch. */
slv_all_block_results slv_source_for(slv_compiler *c, const slv_group *group,
                                     const slv_launch_plan *plan, slv_group_launch *launch);

#endif
