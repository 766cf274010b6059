/* Keeps a graph's program up to date, and gives it its memory, messages and events. */
#include "scheduler/program.h"

#include "datawarehouse/variable.h"
#include "runtime/runtime.h"
#include "scheduler/compile/compiler.h"
#include "scheduler/compile/drawing.h"
#include "scheduler/refinement/rearrange.h"
#include "scheduler/refinement/support.h"
#include "scheduler/scatter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool needs_memory(const slv_reservation *reservation, slv_space space)
{
    return (reservation->spaces & slv_space_bit(space)) && !reservation->array->memory[space].data;
}

/* Other programs swap arrays with the variables, so this is needed before every run. */
static void reserve(slv_program *program)
{
    SLV_FOR_EACH (reservation, program->reservations)
        for (slv_space space = 0; space < SLV_SPACES; space++)
            if (needs_memory(reservation, space) && !slv_failure(program->rt))
                slv_array_reserve(program->rt, reservation->array, space);
}

static slv_status check_memory(const slv_program *program)
{
    double bytes[SLV_SPACES] = {0};
    SLV_FOR_EACH (reservation, program->reservations)
        for (slv_space space = 0; space < SLV_SPACES; space++)
            bytes[space] +=
                needs_memory(reservation, space) ? (double)reservation->array->bytes : 0;
    char what[SLV_MESSAGE_SIZE / 4];
    snprintf(what, sizeof what, "graph \"%s\"", program->loop->graph->name);
    return slv_memory_check(program->rt, what, bytes);
}

static void open_node(slv_program *program, slv_node *node)
{
    slv_runtime *rt = program->rt;
    if (node->kind == SLV_NODE_MESSAGE) {
        slv_post *post = node->post;
        post->buffer = slv_pool_take(rt, post->space, post->bytes);
        if (post->buffer)
            post->message = slv_message_open(rt, &program->arena, post->direction, post->buffer,
                                             post->bytes, post->peer, post->tag);
    } else if (node->kind == SLV_NODE_REDUCE) {
        slv_allreduce_open(rt, &program->arena, &node->reduce.all,
                           (slv_channel){rt->comm, node->reduce.tag});
    } else if (node->kind == SLV_NODE_COLLECTIVE) {
        slv_shipment_open(rt, &program->arena, node->shipment);
    } else if (node->kind == SLV_NODE_ARRIVAL) {
        node->segment->event = rt->device->calls->create_event(rt->device);
    } else if (node->kind == SLV_NODE_LAUNCH && rt->ledger) {
        slv_segment *segment = node->segment;
        const size_t lap_bytes = 2 * (size_t)segment->nodes.count * sizeof(uint64_t);
        segment->stamps = slv_pool_take(rt, SLV_GPU, (size_t)segment->most_laps * lap_bytes);
        segment->log = slv_pool_take(rt, SLV_HOST, (size_t)segment->logged_laps * lap_bytes);
    }
}

static void open_nodes(void *context)
{
    slv_program *program = context;
    SLV_FOR_EACH (plan, program->plans)
        SLV_FOR_EACH (node, (*plan)->nodes)
            open_node(program, *node);
}

static void open_resources(slv_program *program)
{
    slv_runtime *rt = program->rt;
    if (!slv_arena_try(&program->arena, open_nodes, program))
        slv_fail(rt, SLV_NO_MEMORY, "rank %d has no memory for its messages", rt->rank);

    slv_array *constants = &program->constants;
    if (program->constant_copies.count == 0 || !slv_array_bring(rt, constants, SLV_HOST))
        return;
    SLV_FOR_EACH (copy, program->constant_copies)
        memcpy((char *)constants->memory[SLV_HOST].data + copy->offset, copy->data, copy->size);
    if (rt->device)
        slv_array_bring(rt, constants, SLV_GPU);
}

/* Of all graphs, since the ghosts decide how levels are nested, and a restart does not run `init`.
 */
static void ask_for_room_for_orphans(const slv_runtime *rt)
{
    for (const slv_graph *graph = rt->graphs; graph; graph = graph->next)
        for (const slv_task *task = graph->first; task; task = task->next)
            if (!task->inner && task->grid->hierarchy)
                slv_ask_for_room_for_orphans(task);
}

/* Deeper ghosts or a new split between the devices move every variable, and outdate every plan. */
static void refit_stores(const slv_task *task, void *unused)
{
    (void)unused;
    slv_store_refit(task->grid->store);
    for (int n = 0; n < task->use_count; n++)
        if (task->desc.uses[n].var && task->desc.uses[n].var->grid != task->grid)
            slv_store_refit(task->desc.uses[n].var->grid->store);
}

static slv_status check_inputs(const slv_program *program)
{
    SLV_FOR_EACH (input, program->variables)
        if (input->first_reader && !input->var->has_value)
            return slv_fail(program->rt, SLV_BAD_INPUT,
                            "task \"%s\" needs \"%s\" as it was before graph \"%s\", but no graph "
                            "that has run computes it",
                            input->first_reader->desc.name, input->var->name,
                            program->loop->graph->name);
    return SLV_OK;
}

/* Ranks that declared different things would wait for each other's messages for ever. */
static void check_same_everywhere(const slv_graph *graph, uint64_t fingerprint)
{
    uint64_t both[] = {fingerprint, ~fingerprint};
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, both, 2, MPI_UINT64_T, MPI_BAND, graph->rt->comm));
    if (both[0] != ~both[1])
        slv_fail(graph->rt, SLV_BAD_INPUT,
                 "graph \"%s\" or its grid is not declared alike on every rank", graph->name);
}

slv_status slv_program_compile(slv_graph *graph)
{
    slv_runtime *rt = graph->rt;
    slv_program_free(graph->program);
    graph->program = NULL;
    ask_for_room_for_orphans(rt);
    slv_visit_tasks(graph, refit_stores, NULL);
    slv_hierarchy *hierarchy = slv_hierarchy_of(graph);
    if (hierarchy && slv_refit_levels(hierarchy))
        return slv_failure(rt);
    uint64_t fingerprint = 0;
    graph->program = slv_compile(graph, &fingerprint);
    while (graph->program && graph->program->lacks_ghosts) {
        slv_program_free(graph->program);
        slv_visit_tasks(graph, refit_stores, NULL);
        graph->program = slv_compile(graph, &fingerprint);
    }
    if (slv_agree(rt) || !graph->program)
        return slv_failure(rt);
    check_same_everywhere(graph, fingerprint);
    slv_write_drawings(rt);
    check_inputs(graph->program);
    return slv_agree(rt);
}

slv_program *slv_program_of(slv_graph *graph)
{
    slv_runtime *rt = graph->rt;
    if (slv_agree(rt))
        return NULL;
    int outdated = !graph->program || graph->program->declarations != rt->declarations;
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &outdated, 1, MPI_INT, MPI_LOR, rt->comm));
    if (outdated && !slv_program_compile(graph) && !check_memory(graph->program))
        open_resources(graph->program);
    if (!slv_failure(rt))
        reserve(graph->program);
    slv_device_status(rt);
    if (!slv_agree(rt))
        return graph->program;
    slv_program_free(graph->program);
    return graph->program = NULL;
}

slv_program *slv_program_for_once(slv_graph *graph, slv_lowering *lower, void *context)
{
    uint64_t fingerprint = 0;
    slv_program *program = slv_compile_with(graph, lower, context, &fingerprint);
    if (!slv_agree(graph->rt) && !check_memory(program)) {
        open_resources(program);
        reserve(program);
    }
    slv_device_status(graph->rt);
    if (!slv_agree(graph->rt))
        return program;
    slv_program_free(program);
    return NULL;
}

/* A run that is paused still reads its cells. */
void slv_outdate_programs(slv_runtime *rt)
{
    rt->declarations++;
    for (const slv_graph *graph = rt->graphs; graph; graph = graph->next)
        for (int n = 0; graph->program && n < graph->program->reservations.count; n++) {
            const slv_reservation *reservation = &graph->program->reservations.items[n];
            if (reservation->owned && reservation->array != &graph->program->cells)
                slv_array_free(rt, reservation->array);
        }
}

static void close_plan(slv_runtime *rt, slv_plan *plan)
{
    SLV_FOR_EACH (each, plan->nodes) {
        slv_node *node = *each;
        if (node->kind == SLV_NODE_MESSAGE) {
            slv_message_close(&node->post->message);
            slv_pool_give_back(rt, node->post->buffer);
        } else if (node->kind == SLV_NODE_REDUCE) {
            slv_allreduce_close(&node->reduce.all);
        } else if (node->kind == SLV_NODE_COLLECTIVE) {
            slv_shipment_close(rt, node->shipment);
        }
    }
    SLV_FOR_EACH (each, plan->segments) {
        const slv_segment *segment = *each;
        slv_pool_give_back(rt, segment->stamps);
        slv_pool_give_back(rt, segment->log);
        if (segment->event)
            rt->device->calls->destroy_event(rt->device, segment->event);
        for (int take = 0; take < SLV_TAKES; take++)
            if (segment->takes[take].recording)
                rt->device->calls->discard(rt->device, segment->takes[take].recording);
    }
}

void slv_program_free(slv_program *program)
{
    if (!program)
        return;
    SLV_FOR_EACH (plan, program->plans)
        close_plan(program->rt, *plan);
    SLV_FOR_EACH (site, program->scatters)
        slv_pool_give_back(program->rt, (*site)->mishaps);
    SLV_FOR_EACH (reservation, program->reservations)
        if (reservation->owned)
            slv_array_free(program->rt, reservation->array);
    slv_arena_free(&program->arena);
    free(program);
}
