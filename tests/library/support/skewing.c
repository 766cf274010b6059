#include "support/skewing.h"

#include "scheduler/execute/group_node.h"
#include "scheduler/execute/temporal_block.h"

bool is_skewed_tile(const slv_node *node)
{
    return node->kind == &slv_group_node_kind && ((const slv_group_node *)node)->skewed;
}

static void count_in_loop(const slv_loop *loop, skew_tally *tally)
{
    tally->blocked_passes += loop->temporal_block ? loop->temporal_block->made : 0;
    SLV_FOR_EACH (stage, loop->sections) {
        if (stage->loop)
            count_in_loop(stage->loop, tally);
        for (int n = 0; stage->plan && n < stage->plan->nodes.count; n++)
            tally->chain_tiles += is_skewed_tile(stage->plan->nodes.items[n]);
    }
}

void count_skewing(const slv_graph *graph, skew_tally *tally)
{
    count_in_loop(graph->program->loop, tally);
}
