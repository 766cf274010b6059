/* A temporal block makes several passes of a loop in one plan, of skewed tiles or of fused groups.
 * Afterwards the clock ticks through them one by one, with each one's reductions. */
#ifndef SLV_SCHEDULER_EXECUTE_TEMPORAL_BLOCK_H
#define SLV_SCHEDULER_EXECUTE_TEMPORAL_BLOCK_H

#include "scheduler/execute/program.h"

/* From a pass on, it gets what would be written to `kept`. They trade memory if the temporal block
 * stands. */
typedef struct slv_stand_in {
    slv_array *kept;
    slv_array *array;
    int from_pass;
} slv_stand_in;

typedef struct slv_temporal_block {
    slv_plan *plan;
    int fewest_passes; /* that pay */
    int most_passes;
    int at_once; /* passes of a group, between two trades of old and new arrays; 1 if it is skewed
                  */
    int passes;  /* of the present one */
    slv_array *tables; /* each pass has its own copy of the program's entries */
    SLV_LIST(slv_stand_in) stand_ins;
    bool has_room; /* they have their memory */

    /* For a loop that ends on a reduction: that, as it was when the last round began. */
    int64_t seen_after;
    double seen_value;
    bool nearly_converged; /* the next pass may be the last */

    int64_t made; /* passes, in all temporal blocks so far */
} slv_temporal_block;

/* Of this rank's stand-ins. */
double slv_spare_bytes_of(const slv_temporal_block *temporal_block);

/* The clock has begun a pass. Makes it and some more, before pass `pause_at`, if the loop has a
 * temporal block and that is worth it. The clock is then halted, and otherwise as it was. False is
 * a failure on every rank. */
bool slv_try_temporal_block(slv_program *program, const slv_loop *loop, int64_t pause_at);

#endif
