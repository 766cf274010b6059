#include "support/skewing.h"

#include "scheduler/execute/skewed_tile.h"
#include "scheduler/execute/temporal_block.h"

static void count_in_loop(const slv_loop *loop, skew_tally *tally)
{
    tally->blocked_passes += loop->temporal_block ? loop->temporal_block->made : 0;
    SLV_FOR_EACH (stage, loop->sections) {
        if (stage->loop)
            count_in_loop(stage->loop, tally);
        for (int n = 0; stage->plan && n < stage->plan->nodes.count; n++)
            tally->chain_tiles += stage->plan->nodes.items[n]->kind == &slv_skewed_node_kind;
    }
}

void count_skewing(const slv_graph *graph, skew_tally *tally)
{
    count_in_loop(graph->program->loop, tally);
}
