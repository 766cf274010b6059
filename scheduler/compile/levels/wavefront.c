#include "scheduler/compile/levels/wavefront.h"

#include "runtime/runtime.h"

#include <stdlib.h>

int slv_home_of_chunk(const slv_mosaic *mosaic, int chunk)
{
    return (int)((int64_t)chunk * mosaic->grid->rt->placement.threads / slv_max(mosaic->chunks, 1));
}

float slv_position_of_chunk(const slv_mosaic *mosaic, int chunk)
{
    return (float)chunk / (float)slv_max(mosaic->chunks, 1);
}

static int compare_nodes(const void *one, const void *other)
{
    const slv_node *a = *(slv_node *const *)one;
    const slv_node *b = *(slv_node *const *)other;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return a->ticket.place - b->ticket.place;
}

void slv_order_as_wavefront(slv_compiler *c)
{
    const slv_nodes nodes = c->plan->nodes;
    if (c->rt->device || nodes.count == 0)
        return;
    float last_chore = 0;
    for (int n = 0; n < nodes.count; n++) {
        slv_node *node = nodes.items[n];
        node->ticket.place = n;
        SLV_FOR_EACH (before, node->predecessors)
            node->position = fmaxf(node->position, (*before)->position);
        if (node->ticket.home == SLV_MAIN_THREAD)
            node->position = last_chore = fmaxf(node->position, last_chore);
    }
    qsort((void *)nodes.items, (size_t)nodes.count, sizeof(slv_node *), compare_nodes);
}
