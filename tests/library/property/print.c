/* Words a scenario, for whoever has to find out why it failed. */
#include "property/scenario.h"

#include <stdio.h>

static void print_read(const read_plan *read)
{
    if (read->variable != NONE)
        fprintf(stderr, " %s v%d(%d,%d,%d%s)", read->old ? "old" : "new", read->variable,
                read->ghosts[0], read->ghosts[1], read->ghosts[2], read->corners ? ",corners" : "");
}

static void print_task(const scenario *s, const task_plan *task)
{
    static const char *const bodies[] = {"kernel", "patch function", "merged function"};
    if (task->body == LOOP) {
        fprintf(stderr, "graph %d, %s%d passes\n", task->inner,
                task->until_negative ? "until its sum is negative, not " : "", task->passes);
        return;
    }
    const slv_box box = points_in_region(s, task->outputs[0].variable, task->region);
    fprintf(stderr, "%s%s%s%s in %d:%d,%d:%d,%d:%d", bodies[task->body],
            task->cpu_only ? ", CPU only" : "", task->gpu_only ? ", GPU only" : "",
            task->replayable ? ", replayable" : "", box.lo[0], box.hi[0], box.lo[1], box.hi[1],
            box.lo[2], box.hi[2]);
    print_read(&task->inputs[0]);
    print_read(&task->inputs[1]);
    print_read(&task->per_patch);
    fprintf(stderr, " %s s%d", task->old_scalar ? "old" : "new", task->scalar);
    for (const write_plan *out = task->outputs; out < task->outputs + 2; out++)
        if (out->variable != NONE)
            fprintf(stderr, " %s v%d", out->modifies ? "modifies" : "computes", out->variable);
    fprintf(stderr, " terms %u\n", task->terms);
}

void print_scenario(const scenario *s)
{
    for (int axis = 0; axis < s->dimensions; axis++)
        fprintf(stderr, "axis %d: %d cells, patch %d, patches %d%s\n", axis, s->cells[axis],
                s->grid.patch[axis], s->grid.patches[axis],
                s->grid.periodic[axis] ? ", periodic" : "");
    for (const variable_plan *v = s->variables; v < s->variables + s->variable_count; v++) {
        fprintf(stderr, "%s: centering %d, type %d x %d%s, walls ", v->desc.name,
                (int)v->desc.centering, (int)v->desc.type, v->desc.components,
                v->desc.temporary ? ", temporary" : "");
        for (int side = 0; side < SLV_EVERY_WALL; side++)
            fputc("-DNK0x"[v->walls[side].kind], stderr);
        fprintf(stderr, " with s%d\n", s->wall_scalar);
    }
    for (int index = 0; index < s->graph_count; index++) {
        const graph_plan *graph = &s->graphs[index];
        fprintf(stderr, "graph %d, which reduces from s%d:\n", index, reduction_of(index, 0));
        for (int n = 0; n < graph->task_count; n++) {
            fprintf(stderr, "  task %d: ", graph->order_of_adding[n]);
            print_task(s, &graph->tasks[graph->order_of_adding[n]]);
        }
    }
    for (const run_plan *run = s->runs; run < s->runs + s->run_count; run++)
        fprintf(stderr, "run graph %d for %d steps%s, callback every %d\n", run->graph, run->steps,
                run->until_negative ? " or until its sum is negative" : "", run->callback_every);
}
