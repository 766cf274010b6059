#include "scheduler/ir/entries.h"

#include "runtime/device/edits.h"

int slv_entry_of(const slv_compiler *c, const slv_graph *graph, const slv_scalar *scalar, bool old)
{
    return c->program->entry_of[scalar->id] + (old && c->reducers[scalar->id] == graph);
}

static int entry_count(const slv_compiler *c)
{
    return c->program->entries.box.hi[0];
}

static int take_entries(slv_compiler *c, int count)
{
    const int first = entry_count(c);
    if (first + count > SLV_MAX_CLOCK_ENTRIES)
        slv_refuse(
            c,
            "the graph has too many loops: their state, with their histories, is limited to %d KiB",
            (int)(SLV_MAX_CLOCK_ENTRIES * sizeof(double) / 1024));
    c->program->entries = slv_array_packed(SLV_DOUBLE, 1, slv_span(0, first + count));
    return first;
}

/* A graph's reductions get neighbouring pairs of entries, which is how its clock finds them. */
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
            c->program->entry_of[scalar->id] = take_entries(c, 2);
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

void slv_place_scalars(slv_compiler *c)
{
    slv_program *program = c->program;
    c->reducers = SLV_BY_ID(c, const slv_graph *);
    program->entry_of = SLV_NEW(c->arena, int, c->rt->subjects);
    program->reduces = SLV_NEW(c->arena, bool, c->rt->subjects);
    place_reductions(c, c->graph);
    bool can_reject = false;
    for (const slv_scalar *scalar = c->rt->scalars; scalar; scalar = scalar->next) {
        can_reject = can_reject || (scalar->role == SLV_REJECTION && c->reducers[scalar->id]);
        if (!c->reducers[scalar->id])
            program->entry_of[scalar->id] = take_entries(c, 1);
    }
    /* A rejected pass puts back every scalar, since inner loops change them too. */
    program->saved_count = can_reject ? entry_count(c) : 0;
    program->first_saved = take_entries(c, program->saved_count);
    program->substep_entry = take_entries(c, 1);
}

void slv_place_substeps(slv_compiler *c)
{
    slv_program *program = c->program;
    program->first_step_entry = take_entries(c, SLV_STEP_ENTRIES * program->levels);
    for (slv_scalar *scalar = c->rt->scalars; scalar; scalar = scalar->next)
        if (c->reducers[scalar->id] == c->graph)
            SLV_APPEND(c->arena, program->totals, (slv_total){scalar, take_entries(c, 1)});
}

slv_loop *slv_new_loop(slv_compiler *c, slv_graph *graph, const slv_repeat_desc *repeat)
{
    if (repeat && repeat->until && !slv_graph_reduces(graph, repeat->until))
        slv_refuse(
            c, "graph \"%s\" is repeated until \"%s\" is small, but none of its tasks reduces that",
            graph->name, repeat->until->name);
    slv_loop *loop = SLV_NEW(c->arena, slv_loop, 1);
    const int clock = take_entries(c, SLV_CLOCK_ENTRIES + (repeat ? repeat->history : 0));
    *loop = (slv_loop){.graph = graph,
                       .repeat = repeat,
                       .clock_entry = clock,
                       .rejection_entry = SLV_NO_ENTRY,
                       .first_reduction = clock};
    for (const slv_scalar *scalar = c->rt->scalars; scalar; scalar = scalar->next) {
        if (c->reducers[scalar->id] != graph)
            continue;
        loop->first_reduction = slv_min(loop->first_reduction, c->program->entry_of[scalar->id]);
        loop->reduction_count++;
        loop->alarm_count += scalar->failure != NULL;
        if (scalar->role == SLV_REJECTION && repeat)
            slv_refuse(c,
                       "graph \"%s\" is repeated inside another, so its tasks cannot reject a step",
                       graph->name);
        if (scalar->role == SLV_REJECTION)
            loop->rejection_entry = c->program->entry_of[scalar->id];
    }
    loop->reads_clock = loop->alarm_count > 0 || (repeat && repeat->counter);
    return loop;
}
