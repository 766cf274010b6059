#include "scheduler/run/demand.h"

#include "scheduler/execute/messages.h"
#include "scheduler/execute/reduce.h"

static void add_traffic(slv_traffic *sum, const slv_plan *plan, int times)
{
    const size_t most = (size_t)plan->rt->options.max_message_bytes;
    SLV_FOR_EACH (node, plan->nodes) {
        const slv_message_node *message = SLV_NODE_AS(slv_message_node, *node);
        sum->all_reduces += times * ((*node)->kind == &slv_reduce_node_kind);
        sum->collectives += times * ((*node)->kind == &slv_collective_node_kind);
        if (!message)
            continue;
        sum->messages[message->direction] += times * (int64_t)((message->bytes + most - 1) / most);
        sum->bytes[message->direction] += times * (double)message->bytes;
    }
}

slv_traffic slv_traffic_of_plan(const slv_plan *plan)
{
    slv_traffic sum = {0};
    add_traffic(&sum, plan, 1);
    return sum;
}

static void add_pass(slv_traffic *sum, const slv_loop *loop, int times)
{
    SLV_FOR_EACH (section, loop->sections) {
        if (section->plan)
            add_traffic(sum, section->plan, times);
        else if (section->loop && section->loop->substeps)
            add_pass(sum, section->loop, times * section->loop->substeps);
    }
}

slv_traffic slv_traffic_of_pass(const slv_loop *loop)
{
    slv_traffic sum = {0};
    add_pass(&sum, loop, 1);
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
        SLV_FOR_EACH (node, (*plan)->nodes) {
            const slv_message_node *message = SLV_NODE_AS(slv_message_node, *node);
            if (message && message->bytes > 0)
                add_peer(&program->arena, &peers, message->peer);
        }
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

static void add_arrays(slv_memory_demand *sum, const slv_graph *graph)
{
    SLV_FOR_EACH (each, graph->program->reservations)
        for (slv_space space = 0; space < SLV_SPACES; space++)
            if (is_placed(graph->program, each, space) &&
                (each->owned || !is_counted(graph, each->array, space)))
                sum->arrays[space] += (double)each->array->bytes;
}

static void add_buffers(slv_memory_demand *sum, const slv_plan *plan)
{
    SLV_FOR_EACH (node, plan->nodes) {
        const slv_message_node *message = SLV_NODE_AS(slv_message_node, *node);
        const slv_collective_node *collective = SLV_NODE_AS(slv_collective_node, *node);
        if (message)
            sum->buffers[message->space] += (double)message->bytes;
        for (int end = 0; collective && end < SLV_ENDS; end++)
            sum->buffers[slv_space_of_call(collective->call)] +=
                (double)collective->call->bytes[end];
    }
}

slv_memory_demand slv_memory_demand_of(const slv_runtime *rt)
{
    slv_memory_demand sum = {0};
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
