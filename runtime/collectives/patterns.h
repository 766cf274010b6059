/* Who sends what to whom in each kind of collective. */
#ifndef SLV_RUNTIME_COLLECTIVES_PATTERNS_H
#define SLV_RUNTIME_COLLECTIVES_PATTERNS_H

#include "runtime/comm/rounds.h"

#include <selvedge/collective.h>

/* The blocks in a rank's two buffers. */
typedef struct slv_block_counts {
    int sent;
    int received;
} slv_block_counts;

slv_block_counts slv_blocks_of(const slv_collective_desc *desc, int rank, int ranks);

/* Such as "all-gather". */
const char *slv_collective_name(slv_collective_kind kind);

/* Checks the fields that a task has too. `who` starts the message. */
slv_status slv_check_pattern(slv_runtime *rt, const char *who, const slv_collective_desc *desc);

/* Adds this rank's rounds, for any kind but a barrier. Returns the copy of its own block that it
 * must make meanwhile, which may have no bytes. */
slv_operation slv_add_pattern(slv_rounds *rounds, const slv_collective_desc *desc);

/* Makes the rounds of the whole collective on GPU memory, for slv_enqueue_rounds. */
void slv_plan_on_links(slv_runtime *rt, slv_arena *arena, slv_rounds *rounds,
                       const slv_collective_desc *desc);

#endif
