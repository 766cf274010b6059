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
    static const char *const bodies[] = {"kernel", "patch function", "merged function", "birth",
                                         "move"};
    if (task->body == LOOP) {
        fprintf(stderr, "graph %d, %s%d passes\n", task->inner,
                task->until_negative ? "until its sum is negative, not " : "", task->passes);
        return;
    }
    const slv_box box = points_in_region(s, task->mesh, leader_of(task, 0), task->region);
    fprintf(stderr, "%s%s%s%s in (kind %d) %d:%d,%d:%d,%d:%d", bodies[task->body],
            task->cpu_only ? ", CPU only" : "", task->gpu_only ? ", GPU only" : "",
            task->replayable ? ", replayable" : "", (int)task->region.kind, box.lo[0], box.hi[0],
            box.lo[1], box.hi[1], box.lo[2], box.hi[2]);
    print_read(&task->inputs[0]);
    print_read(&task->inputs[1]);
    print_read(&task->per_patch);
    fprintf(stderr, " %s s%d", task->old_scalar ? "old" : "new", task->scalar);
    for (const write_plan *out = task->outputs; out < task->outputs + 2; out++)
        if (out->variable != NONE)
            fprintf(stderr, " %s v%d", out->modifies ? "modifies" : "computes", out->variable);
    if (task->scatters)
        fprintf(stderr, " by a scatter(%d,%d,%d)", task->scatter_ghosts[0], task->scatter_ghosts[1],
                task->scatter_ghosts[2]);
    fprintf(stderr, " terms %u\n", task->terms);
}

static void print_refinement(const scenario *s)
{
    const refinement_plan *plan = &s->refinement;
    fprintf(stderr,
            "from run %d, %s, patch %d, %d spots, %d regions, every %d; cells:", plan->first_run,
            plan->desc.lock_step ? "lock step" : "substeps", plan->desc.patch, plan->spot_count,
            plan->desc.region_count, (int)plan->desc.every);
    for (int level = 0; level < plan->desc.levels; level++)
        fprintf(stderr, " %dx%dx%d", s->cells[level][0], s->cells[level][1], s->cells[level][2]);
    fprintf(stderr, "%s\n", s->sums_over_substeps ? "; sums over substeps" : "");
}

static void print_variable(const scenario *s, const variable_plan *v)
{
    fprintf(stderr, "%s: centering %d, type %d x %d%s, ", v->desc.name, (int)v->desc.centering,
            (int)v->desc.type, v->desc.components, v->desc.temporary ? ", temporary" : "");
    if (v->mesh == RELATIVE)
        fprintf(stderr, "on %d cells along x, ", s->cells[RELATIVE][0]);
    if (v != &s->variables[v->whole])
        fprintf(stderr, "v%d at %g, ", v->whole, v->desc.stage_time);
    fputs("walls ", stderr);
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        fputc("-DNK0x"[v->walls[side].kind], stderr);
    fprintf(stderr, " with s%d\n", s->wall_scalar);
}

void print_scenario(const scenario *s)
{
    for (int axis = 0; axis < s->dimensions; axis++)
        fprintf(stderr, "axis %d: %d cells, patch %d, patches %d%s\n", axis, s->cells[0][axis],
                s->grid.patch[axis], s->grid.patches[axis],
                s->grid.periodic[axis] ? ", periodic" : "");
    if (s->kind == REFINED)
        print_refinement(s);
    for (int variable = 0; variable < s->variable_count; variable++)
        print_variable(s, &s->variables[variable]);
    for (int index = 0; index < s->graph_count; index++) {
        const graph_plan *graph = &s->graphs[index];
        fprintf(stderr, "graph %d, which reduces from s%d:\n", index, reduction_of(index, 0));
        for (int n = 0; n < graph->task_count; n++) {
            fprintf(stderr, "  task %d: ", graph->order_of_adding[n]);
            print_task(s, &graph->tasks[graph->order_of_adding[n]]);
        }
        for (const law_plan *law = graph->laws; law < graph->laws + graph->law_count; law++)
            fprintf(stderr, "  conserves v%d by v%d, v%d, v%d, weight %g\n", law->variable,
                    law->fluxes[0], law->fluxes[1], law->fluxes[2], law->weight);
    }
    for (const run_plan *run = s->runs; run < s->runs + s->run_count; run++)
        fprintf(stderr, "run graph %d for %d steps%s, callback every %d\n", run->graph, run->steps,
                run->once             ? " by slv_run_once"
                : run->until_negative ? " or until its sum is negative"
                                      : "",
                run->callback_every);
}
