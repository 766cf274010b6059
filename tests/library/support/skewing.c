#include "support/skewing.h"

#include "scheduler/execute/leap.h"

static void count_in_loop(const slv_loop *loop, skew_tally *tally)
{
    tally->leapt_passes += loop->leap ? loop->leap->made : 0;
    SLV_FOR_EACH (stage, loop->stages) {
        if (stage->loop)
            count_in_loop(stage->loop, tally);
        for (int n = 0; stage->plan && n < stage->plan->nodes.count; n++)
            tally->chain_tiles += stage->plan->nodes.items[n]->kind == SLV_NODE_SKEWED;
    }
}

void count_skewing(const slv_graph *graph, skew_tally *tally)
{
    count_in_loop(graph->program->loop, tally);
}
