#include "property/declare.h"

#include "property/kernels.h"
#include "property/oracle.h"
#include "support/streams.h"

#include <stdio.h>

#define LIST_KERNELS(to) \
    {{&compute_##to, &compute_and_reduce_##to}, {&modify_##to, &modify_and_sum_##to}},
#define LIST_WALL(type) &wall_##type,

static const slv_kernel *const kernels[][2][2] = {FOR_TYPES(LIST_KERNELS)};
static const slv_kernel *const wall_kernels[] = {FOR_TYPES(LIST_WALL)};

static operand operand_of(const slv_patch *patch, int use, int variable)
{
    const use_numbers *numbers = patch->user;
    if (use == NONE)
        return (operand){0};
    const slv_var_desc *desc = &numbers->s->variables[variable].desc;
    return (operand){patch->views[use], desc->type, desc->components, NULL};
}

static patch_job job_of(const slv_patch *patch, int output)
{
    const use_numbers *at = patch->user;
    const task_plan *task = at->task;
    const write_plan *write = &task->outputs[output];
    patch_job job = {
        .box = output == 0 && !is_per_patch(at->s, write->variable)
                   ? patch->box
                   : slv_patch_box(patch, at->outputs[output]),
        .patch = {patch->index[0], patch->index[1], patch->index[2]},
        .inputs = {operand_of(patch, at->inputs[0], task->inputs[0].variable),
                   operand_of(patch, at->inputs[1], task->inputs[1].variable)},
        .per_patch = operand_of(patch, at->per_patch, task->per_patch.variable),
        .output = operand_of(patch, at->outputs[output], write->variable),
        .modifies = write->modifies,
        .recipe = (const recipe *)patch->views[at->recipes].data + output,
        .scalar = patch->views[at->scalar].data,
    };
    for (int term = 0; term < TERMS && output == 0; term++)
        job.terms[term] = at->terms[term] == NONE ? NULL : patch->views[at->terms[term]].data;
    return job;
}

static slv_status on_cpu(const slv_patch *patch)
{
    const use_numbers *at = patch->user;
    for (int output = 0; output < 2 && at->outputs[output] != NONE; output++) {
        const patch_job job = job_of(patch, output);
        run_whole_job(&job);
    }
    return SLV_OK;
}

static slv_status on_gpu(const slv_patch *patch)
{
    const use_numbers *at = patch->user;
    for (int output = 0; output < 2 && at->outputs[output] != NONE; output++) {
        const patch_job job = job_of(patch, output);
        enqueue_job(patch->stream, &job);
    }
    return SLV_OK;
}

static void declare_walls(const declared *d, int variable)
{
    const variable_plan *plan = &d->s->variables[variable];
    for (slv_side side = 0; side < SLV_EVERY_WALL; side++) {
        const wall_plan *wall = &plan->walls[side];
        slv_wall_desc desc = {.kind = wall->kind, .value = wall->value / 4.0};
        if (wall->kind == SLV_WALL_KERNEL) {
            desc.kernel = wall_kernels[plan->desc.type];
            desc.uses[0] = slv_reads_old_scalar(d->scalars[d->s->wall_scalar]);
            desc.uses[1] = slv_constant(&wall->value, sizeof wall->value);
        }
        if (wall->kind != SLV_NO_CONDITION)
            slv_var_set_wall(d->variables[variable], side, &desc);
    }
}

void declare_data(declared *d, const scenario *s, slv_runtime *rt)
{
    *d = (declared){.s = s, .rt = rt, .grid = slv_grid_create(rt, &s->grid)};
    d->scalars[PARAMETER] = slv_scalar_create(rt, &(slv_scalar_desc){.name = "parameter"});
    d->scalars[TIME] = slv_time(rt);
    for (int scalar = FIRST_REDUCTION; scalar < SCALARS; scalar++) {
        char name[16];
        snprintf(name, sizeof name, "s%d", scalar);
        const slv_reduction reduction = reduction_of_term((scalar - FIRST_REDUCTION) % TERMS);
        d->scalars[scalar] =
            slv_scalar_create(rt, &(slv_scalar_desc){name, reduction, .value = scalar});
    }
    for (int variable = 0; variable < s->variable_count; variable++) {
        d->variables[variable] = slv_var_create(d->grid, &s->variables[variable].desc);
        declare_walls(d, variable);
    }
}

static int add_use(slv_task_desc *desc, slv_use use)
{
    int number = 0;
    while (desc->uses[number].access != SLV_UNUSED)
        number++;
    desc->uses[number] = use;
    return number;
}

static int add_read(const declared *d, slv_task_desc *desc, const read_plan *read)
{
    if (read->variable == NONE)
        return NONE;
    slv_use use = (read->old ? slv_reads_old : slv_reads_new)(d->variables[read->variable], 0);
    use = slv_with_ghosts(use, read->ghosts[0], read->ghosts[1], read->ghosts[2]);
    return add_use(desc, read->corners ? slv_with_corners(use) : use);
}

static int add_write(const declared *d, slv_task_desc *desc, const write_plan *write)
{
    if (write->variable == NONE)
        return NONE;
    return add_use(desc,
                   (write->modifies ? slv_modifies : slv_computes)(d->variables[write->variable]));
}

static void choose_body(const declared *d, const task_plan *task, slv_task_desc *desc)
{
    if (task->body == KERNEL) {
        const slv_type to = d->s->variables[task->outputs[0].variable].desc.type;
        desc->kernel = kernels[to][task->outputs[0].modifies][task->terms != 0];
        desc->cpu_only = task->cpu_only;
        return;
    }
    const bool has_gpu = strcmp(slv_runtime_describe(d->rt).device, "cpu") != 0;
    desc->function = task->gpu_only && has_gpu ? NULL : on_cpu;
    desc->gpu_function = task->cpu_only ? NULL : on_gpu;
    desc->any_box = task->body == MERGED_FUNCTION;
    desc->replayable = task->replayable;
    desc->repeatable = true;
}

static void declare_task(declared *d, int graph, int number)
{
    const task_plan *task = &d->s->graphs[graph].tasks[number];
    const recipe recipes[] = {recipe_of(d->s, task, 0), recipe_of(d->s, task, 1)};
    char name[32];
    snprintf(name, sizeof name, "task %d.%d", graph, number);
    use_numbers *at = &d->numbers[graph][number];
    *at = (use_numbers){.s = d->s, .task = task};
    slv_task_desc desc = {.name = name, .region = task->region, .user = at};
    choose_body(d, task, &desc);
    for (int n = 0; n < 2; n++)
        at->inputs[n] = add_read(d, &desc, &task->inputs[n]);
    at->per_patch = add_read(d, &desc, &task->per_patch);
    for (int n = 0; n < 2; n++)
        at->outputs[n] = add_write(d, &desc, &task->outputs[n]);
    at->scalar = add_use(&desc, (task->old_scalar ? slv_reads_old_scalar
                                                  : slv_reads_scalar)(d->scalars[task->scalar]));
    at->recipes =
        add_use(&desc, slv_constant(recipes, desc.kernel ? sizeof *recipes : sizeof recipes));
    for (int term = 0; term < TERMS; term++)
        at->terms[term] = task->terms >> term & 1
                              ? add_use(&desc, slv_reduces(d->scalars[reduction_of(graph, term)]))
                              : NONE;
    slv_graph_add(d->graphs[graph], &desc);
}

slv_graph *declare_graph(declared *d, int index)
{
    if (d->graphs[index])
        return d->graphs[index];
    char name[32];
    snprintf(name, sizeof name, "graph %d", index);
    d->graphs[index] = slv_graph_create(d->rt, name);
    const graph_plan *graph = &d->s->graphs[index];
    for (int n = 0; n < graph->task_count; n++) {
        const task_plan *task = &graph->tasks[graph->order_of_adding[n]];
        if (task->body != LOOP) {
            declare_task(d, index, graph->order_of_adding[n]);
            continue;
        }
        const slv_repeat_desc fixed = {.max_passes = task->passes};
        const slv_repeat_desc until = {d->scalars[reduction_of(task->inner, 0)], .below = -1,
                                       .max_passes = MOST_PASSES_UNTIL};
        slv_graph_repeat(d->graphs[index], declare_graph(d, task->inner),
                         task->until_negative ? &until : &fixed);
    }
    return d->graphs[index];
}
