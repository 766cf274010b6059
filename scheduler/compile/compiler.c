#include "scheduler/compile/compiler.h"

#include "datawarehouse/variable.h"
#include "runtime/runtime.h"
#include "scheduler/compile/drawing.h"
#include "scheduler/compile/hazards.h"
#include "scheduler/compile/levels/levels.h"
#include "scheduler/compile/levels/support.h"
#include "scheduler/compile/lower.h"
#include "scheduler/compile/nesting.h"

#include <stdio.h>
#include <string.h>

_Noreturn void slv_refuse(slv_compiler *c, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    slv_vfail(c->rt, SLV_BAD_INPUT, "", format, values);
    va_end(values);
    longjmp(c->escape, 1);
}

const char *slv_phrase(slv_compiler *c, const char *format, ...)
{
    char text[SLV_MESSAGE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    const size_t size = strlen(text) + 1;
    return memcpy(SLV_NEW(c->arena, char, size), text, size);
}

void slv_fingerprint(slv_compiler *c, const void *data, size_t size)
{
    for (size_t n = 0; n < size; n++)
        c->fingerprint = c->fingerprint * 1000003 + ((const unsigned char *)data)[n];
}

int slv_cell_of(const slv_compiler *c, const slv_scalar *scalar, bool old)
{
    return c->program->cell_of[scalar->id] + (old && c->reducers[scalar->id] == c->loop->graph);
}

static int take_cells(slv_compiler *c, size_t bytes)
{
    const int first = c->cell_count;
    c->cell_count += (int)((bytes + sizeof(double) - 1) / sizeof(double));
    if (c->cell_count > SLV_MAX_CLOCK_CELLS)
        slv_refuse(
            c,
            "the graph has too many loops: their state, with their histories, is limited to %d KiB",
            (int)(SLV_MAX_CLOCK_CELLS * sizeof(double) / 1024));
    return first;
}

int slv_take_tag(slv_compiler *c)
{
    if (c->next_tag > SLV_MAX_TAG)
        slv_refuse(c, "graph \"%s\" needs more than %d exchanges and reductions in a pass",
                   c->loop->graph->name, SLV_MAX_TAG);
    return c->next_tag++;
}

/* A graph's reductions get neighbouring pairs of cells, which is how its clock finds them. */
static void place_own_reductions(slv_compiler *c, const slv_graph *graph, bool alarms)
{
    for (const slv_task *task = graph->first; task; task = task->next) {
        for (int n = 0; n < task->use_count; n++) {
            const slv_scalar *scalar = task->desc.uses[n].scalar;
            if (task->desc.uses[n].access != SLV_REDUCES || c->reducers[scalar->id] == graph ||
                !scalar->failure == alarms)
                continue;
            if (c->reducers[scalar->id])
                slv_refuse(
                    c, "\"%s\" is reduced both in graph \"%s\" and by task \"%s\" of graph \"%s\"",
                    scalar->name, c->reducers[scalar->id]->name, task->desc.name, graph->name);
            c->reducers[scalar->id] = graph;
            c->program->cell_of[scalar->id] = take_cells(c, 2 * sizeof(double));
        }
    }
}

static void place_reductions(slv_compiler *c, const slv_graph *graph)
{
    place_own_reductions(c, graph, true);
    place_own_reductions(c, graph, false);
    for (const slv_task *task = graph->first; task; task = task->next)
        if (task->inner)
            place_reductions(c, task->inner);
}

/* A rejected pass puts back every scalar, since inner loops change them too. */
static void keep_room_to_undo(slv_compiler *c)
{
    for (const slv_scalar *scalar = c->rt->scalars; scalar; scalar = scalar->next)
        if (scalar->role == SLV_REJECTION && c->reducers[scalar->id])
            c->program->saved_count = c->cell_count;
    c->program->first_saved = take_cells(c, (size_t)c->program->saved_count * sizeof(double));
}

static slv_reservation *reservation_of(const slv_program *program, const slv_array *array)
{
    slv_reservation *reservation = program->reservations.items;
    while (reservation->array != array)
        reservation++;
    return reservation;
}

static void list_reservations(slv_compiler *c)
{
    slv_program *program = c->program;
    SLV_FOR_EACH (each, c->buffers)
        SLV_APPEND(c->arena, program->reservations,
                   (slv_reservation){(*each)->array, (*each)->spaces, (*each)->owned});

    /* Arrays that trade memory need the same kinds of it. */
    for (bool changed = true; changed;) {
        changed = false;
        SLV_FOR_EACH (swap, c->swaps) {
            slv_reservation *a = reservation_of(program, swap->old_array);
            slv_reservation *b = reservation_of(program, swap->new_array);
            changed = changed || a->spaces != b->spaces;
            a->spaces = b->spaces = a->spaces | b->spaces;
        }
    }
}

static void compile(slv_compiler *c, slv_graph *graph, slv_lowering *lower, void *context)
{
    slv_program *program = c->program;
    const int subjects = c->rt->subjects;
    c->home_slots = SLV_NEW(c->arena, slv_slot *, subjects);
    c->computed = SLV_NEW(c->arena, bool, subjects);
    c->first_readers = SLV_NEW(c->arena, const slv_task *, subjects);
    c->reducers = SLV_NEW(c->arena, const slv_graph *, subjects);
    program->cell_of = SLV_NEW(c->arena, int, subjects);
    c->cells = slv_buffer_new(c, &program->cells, "scalars", true);
    c->constants = slv_buffer_new(c, &program->constants, "constants", true);
    c->cells->spaces = slv_space_bit(SLV_HOST);
    c->first_spots = slv_first_spots_in(graph);
    slv_sketch_begin(c);

    place_reductions(c, graph);
    for (const slv_scalar *scalar = c->rt->scalars; scalar; scalar = scalar->next)
        if (!c->reducers[scalar->id])
            program->cell_of[scalar->id] = take_cells(c, sizeof(double));
    keep_room_to_undo(c);
    program->substep_cell = take_cells(c, sizeof(double));
    c->next_clock = take_cells(c, (size_t)slv_count_clock_cells(graph, NULL) * sizeof(double));
    program->cells = slv_array_packed(SLV_DOUBLE, 1, (slv_box){.hi = {c->cell_count, 1, 1}});

    program->loop = lower(c, graph, context);
    SLV_FOR_EACH (each, program->variables) {
        each->written = c->computed[each->var->id];
        each->first_reader = c->first_readers[each->var->id];
    }
    list_reservations(c);
    slv_sketch_end(c, graph);
}

/* The compiler is the caller's, since a jump leaves this function's own variables undefined. */
static bool try_compiling(slv_compiler *c, slv_graph *graph, slv_lowering *lower, void *context)
{
    if (setjmp(c->escape))
        return false;
    c->arena->escape = c->scratch.escape = &c->escape;
    compile(c, graph, lower, context);
    return true;
}

slv_program *slv_compile_with(slv_graph *graph, slv_lowering *lower, void *context,
                              uint64_t *fingerprint)
{
    slv_runtime *rt = graph->rt;
    slv_program *program = slv_calloc(rt, 1, sizeof *program);
    if (!program)
        return NULL;
    slv_compiler compiler = {.rt = rt, .program = program, .arena = &program->arena};
    program->rt = rt;
    program->declarations = rt->declarations;
    const bool compiled = try_compiling(&compiler, graph, lower, context);
    slv_arena_free(&compiler.scratch);
    if (!compiled) {
        slv_fail(rt, SLV_NO_MEMORY, "rank %d has no memory to compile graph \"%s\"", rt->rank,
                 graph->name);
        slv_program_free(program);
        return NULL;
    }
    program->arena.escape = NULL;
    *fingerprint = compiler.fingerprint;
    return program;
}

slv_program *slv_compile(slv_graph *graph, uint64_t *fingerprint)
{
    slv_hierarchy *hierarchy = slv_hierarchy_of(graph);
    return slv_compile_with(graph, hierarchy ? slv_lower_levels : slv_lower, hierarchy,
                            fingerprint);
}
