#include "scheduler/compile/skew/chains.h"

#include "scheduler/compile/reductions.h"
#include "scheduler/compile/skew/rules.h"
#include "scheduler/compile/skew/tiling.h"

enum {
    LONGEST_CHAIN = 16
};

int slv_emit_chain(slv_compiler *c, slv_steps steps)
{
    for (int length = slv_chain_length(c, steps, LONGEST_CHAIN); length > 1;
         length = 2 * length / 3) {
        const slv_steps chain = {steps.items, length};
        const slv_skewing skewing = slv_skew(c, &chain, 1);
        const slv_tile_shape shape = slv_choose_shape(&skewing);
        if (!shape.pays || slv_chain_disturbs_sums(c, steps, length)) {
            slv_note_obstacle(&c->program->why_no_chain,
                              shape.pays ? "a chain would change the last bits of a later sum; "
                                           "--reproducible allows it"
                                         : SLV_TOO_LARGE_TO_SKEW);
            continue;
        }
        c->program->has_chain = true;
        SLV_FOR_EACH (step, chain)
            if (step->task)
                slv_settle_inputs(c, step->task);
        slv_emit_skewed(c, &skewing, shape, &(slv_pass_state){c->cells, c->tallies}, NULL);
        return length;
    }
    return 0;
}
