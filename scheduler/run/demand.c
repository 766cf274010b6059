#include "scheduler/run/demand.h"

#include "runtime/runtime.h"

static void add_traffic(slv_traffic *sum, const slv_plan *plan)
{
    SLV_FOR_EACH (each, plan->nodes) {
        const slv_node *node = *each;
        sum->all_reduces += node->kind == SLV_NODE_REDUCE;
        sum->collectives += node->kind == SLV_NODE_COLLECTIVE;
        if (node->kind != SLV_NODE_MESSAGE)
            continue;
        const size_t most = (size_t)plan->rt->options.max_message_bytes;
        sum->messages[node->post->direction] += (int64_t)((node->post->bytes + most - 1) / most);
        sum->bytes[node->post->direction] += (double)node->post->bytes;
    }
}

slv_traffic slv_traffic_of_plan(const slv_plan *plan)
{
    slv_traffic sum = {0};
    add_traffic(&sum, plan);
    return sum;
}

slv_traffic slv_traffic_of_pass(const slv_loop *loop)
{
    slv_traffic sum = {0};
    SLV_FOR_EACH (stage, loop->stages)
        if (stage->plan)
            add_traffic(&sum, stage->plan);
    return sum;
}

static void add_peer(slv_arena *arena, slv_ranks *peers, int peer)
{
    SLV_FOR_EACH (known, *peers)
        if (*known == peer)
            return;
    SLV_APPEND(arena, *peers, peer);
    int *place = &peers->items[peers->count - 1];
    for (; place > peers->items && place[-1] > peer; place--)
        place[0] = place[-1];
    *place = peer;
}

slv_ranks slv_peers_of(slv_program *program)
{
    slv_ranks peers = {0};
    SLV_FOR_EACH (plan, program->plans)
        SLV_FOR_EACH (node, (*plan)->nodes)
            if ((*node)->kind == SLV_NODE_MESSAGE && (*node)->post->bytes > 0)
                add_peer(&program->arena, &peers, (*node)->post->peer);
    return peers;
}

/* Graphs share the variables' arrays, so each counts for the first that needs it there. */
static bool is_counted(const slv_graph *counting, const slv_array *array, slv_space space)
{
    for (const slv_graph *graph = counting->rt->graphs; graph != counting; graph = graph->next)
        for (int n = 0; graph->program && n < graph->program->reservations.count; n++) {
            const slv_reservation *other = &graph->program->reservations.items[n];
            if (other->array == array && (other->spaces & slv_space_bit(space)))
                return true;
        }
    return false;
}

/* Constants go to the GPU by way of the host. */
static bool is_placed(const slv_program *program, const slv_reservation *it, slv_space space)
{
    return (it->spaces & slv_space_bit(space)) ||
           (it->array == &program->constants && (space == SLV_HOST || program->rt->device));
}

static void add_arrays(slv_footprint *sum, const slv_graph *graph)
{
    SLV_FOR_EACH (each, graph->program->reservations)
        for (slv_space space = 0; space < SLV_SPACES; space++)
            if (is_placed(graph->program, each, space) &&
                (each->owned || !is_counted(graph, each->array, space)))
                sum->arrays[space] += (double)each->array->bytes;
}

static void add_buffers(slv_footprint *sum, const slv_plan *plan)
{
    SLV_FOR_EACH (each, plan->nodes) {
        const slv_node *node = *each;
        if (node->kind == SLV_NODE_MESSAGE)
            sum->buffers[node->post->space] += (double)node->post->bytes;
        for (int end = 0; node->kind == SLV_NODE_COLLECTIVE && end < SLV_ENDS; end++)
            sum->buffers[slv_shipment_space(node->shipment)] += (double)node->shipment->bytes[end];
    }
}

slv_footprint slv_footprint_of(const slv_runtime *rt)
{
    slv_footprint sum = {0};
    for (const slv_graph *graph = rt->graphs; graph; graph = graph->next) {
        if (!graph->program)
            continue;
        add_arrays(&sum, graph);
        SLV_FOR_EACH (plan, graph->program->plans)
            add_buffers(&sum, *plan);
        sum.plans += (double)slv_arena_bytes(&graph->program->arena);
    }
    return sum;
}
