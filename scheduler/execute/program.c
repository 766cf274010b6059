/* Gives a program its memory, messages and events, and takes them back. */
#include "scheduler/execute/program.h"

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
    snprintf(what, sizeof what, program->runs_once ? "%s" : "graph \"%s\"",
             program->loop->graph->name);
    return slv_memory_check(program->rt, what, bytes);
}

static void open_nodes(void *context)
{
    slv_program *program = context;
    SLV_FOR_EACH (plan, program->plans)
        SLV_FOR_EACH (node, (*plan)->nodes)
            if ((*node)->kind->open)
                (*node)->kind->open(*node, program);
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
    if (program->constant_copies.count == 0)
        return;
    constants->memory[SLV_HOST] = slv_memory_unset(rt, constants->bytes);
    if (!constants->memory[SLV_HOST].data || !slv_array_bring(rt, constants, SLV_HOST))
        return;
    SLV_FOR_EACH (copy, program->constant_copies)
        memcpy((char *)constants->memory[SLV_HOST].data + copy->offset, copy->data, copy->size);
    if (rt->device)
        slv_array_bring(rt, constants, SLV_GPU);
}

/* A run that is paused still reads its entries. */
void slv_outdate_programs(slv_runtime *rt)
{
    rt->declarations++;
    for (const slv_graph *graph = rt->graphs; graph; graph = graph->next)
        for (int n = 0; graph->program && n < graph->program->reservations.count; n++) {
            const slv_reservation *reservation = &graph->program->reservations.items[n];
            if (reservation->owned && reservation->array != &graph->program->entries)
                slv_array_free(rt, reservation->array);
        }
}

void slv_program_free(slv_program *program)
{
    if (!program)
        return;
    SLV_FOR_EACH (plan, program->plans)
        SLV_FOR_EACH (node, (*plan)->nodes)
            if ((*node)->kind->close)
                (*node)->kind->close(*node, program->rt);
    SLV_FOR_EACH (scatter, program->scatters)
        slv_pool_give_back(program->rt, scatter->mishaps);
    SLV_FOR_EACH (reservation, program->reservations)
        if (reservation->owned)
            slv_array_free(program->rt, reservation->array);
    slv_arena_free(&program->arena);
    free(program);
}
