/* Gives a program its memory, messages and events, and takes them back. */
#include "scheduler/program.h"

#include "runtime/runtime.h"
#include "scheduler/scatter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool needs_memory(const slv_reservation *reservation, slv_space space)
{
    return (reservation->spaces & slv_space_bit(space)) && !reservation->array->memory[space].data;
}

void slv_program_reserve(slv_program *program)
{
    slv_runtime *rt = program->rt;
    SLV_FOR_EACH (reservation, program->reservations)
        for (slv_space space = 0; space < SLV_SPACES; space++)
            if (needs_memory(reservation, space) && !slv_failure(rt))
                slv_array_reserve(rt, reservation->array, space);
    slv_device_status(rt);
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

void slv_program_open(slv_program *program)
{
    slv_runtime *rt = program->rt;
    if (check_memory(program))
        return;
    if (rt->device && !rt->finding.data)
        rt->finding = slv_memory_allocate(rt, SLV_HOST, sizeof(slv_finding), 0);
    slv_work_in(rt, &program->arena, open_nodes, program, "for its messages");

    slv_array *constants = &program->constants;
    if (program->constant_copies.count == 0 || !slv_array_bring(rt, constants, SLV_HOST))
        return;
    SLV_FOR_EACH (copy, program->constant_copies)
        memcpy((char *)constants->memory[SLV_HOST].data + copy->offset, copy->data, copy->size);
    if (rt->device)
        slv_array_bring(rt, constants, SLV_GPU);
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
