#include "property/declare.h"

#include "property/kernels.h"
#include "support/streams.h"

#include <stdio.h>

#define LIST_KERNELS(to) \
    {{&compute_##to, &compute_and_reduce_##to}, {&modify_##to, &modify_and_sum_##to}},
#define LIST_SCATTER(to) &scatter_##to,
#define LIST_BOUND(to) &compute_and_bound_##to,
#define LIST_WALL(type) &wall_##type,

static const slv_kernel *const kernels[][2][2] = {FOR_TYPES(LIST_KERNELS)};
static const slv_kernel *const scatter_kernels[] = {FOR_TYPES(LIST_SCATTER)};
static const slv_kernel *const bounding_kernels[] = {FOR_TYPES(LIST_BOUND)};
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
        .box = output == 0 && !is_per_patch(at->s, leader_of(task, 0))
                   ? patch->box
                   : slv_patch_box(patch, at->outputs[output]),
        .patch = {patch->index[0], patch->index[1], patch->index[2]},
        .cells = patch->geometry->cells[0],
        .inputs = {operand_of(patch, at->inputs[0], task->inputs[0].variable),
                   operand_of(patch, at->inputs[1], task->inputs[1].variable)},
        .per_patch = operand_of(patch, at->per_patch, task->per_patch.variable),
        .output = operand_of(patch, at->outputs[output], write->variable),
        .modifies = write->modifies,
        .scatters = task->scatters,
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
    for (int output = 0; output < 1 + (at->outputs[1] != NONE); output++) {
        const patch_job job = job_of(patch, output);
        run_whole_job(&job);
    }
    return SLV_OK;
}

static slv_status on_gpu(const slv_patch *patch)
{
    const use_numbers *at = patch->user;
    for (int output = 0; output < 1 + (at->outputs[1] != NONE); output++) {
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
        slv_wall_desc desc = {.kind = wall->kind,
                              .value = wall->value / 4.0,
                              .coefficient = wall->kind == SLV_ROBIN ? 3 : 0};
        const hash_key key = key_of(d->s, plan->mesh, wall->value);
        if (wall->kind == SLV_WALL_KERNEL) {
            desc.kernel = wall_kernels[plan->desc.type];
            desc.uses[0] = slv_reads_old_scalar(d->scalars[d->s->wall_scalar]);
            desc.uses[1] = slv_constant(&key, sizeof key);
        }
        if (wall->kind != SLV_NO_CONDITION)
            slv_var_set_wall(d->variables[variable], side, &desc);
    }
}

static void declare_scalars(declared *d)
{
    slv_runtime *rt = d->rt;
    d->scalars[PARAMETER] = slv_scalar_create(rt, &(slv_scalar_desc){.name = "parameter"});
    d->scalars[TIME] = slv_time(rt);
    d->scalars[DT] = slv_dt(rt);
    d->scalars[BIRTHS] = slv_scalar_create(rt, &(slv_scalar_desc){"births", .value = BORN_AT_ONCE});
    for (int scalar = FIRST_REDUCTION; scalar < SCALARS; scalar++) {
        char name[16];
        snprintf(name, sizeof name, "s%d", scalar);
        const slv_reduction reduction = reduction_of_term((scalar - FIRST_REDUCTION) % TERMS);
        const bool over_substeps = reduction == SLV_REDUCE_SUM && d->s->sums_over_substeps;
        d->scalars[scalar] = slv_scalar_create(
            rt, &(slv_scalar_desc){name, reduction, scalar, .over_substeps = over_substeps});
    }
}

static slv_grid *declare_relative(const declared *d)
{
    const int own = d->s->cells[0][0];
    const int other = d->s->cells[RELATIVE][0];
    int ratios[3] = {0};
    for (int axis = 0; axis < d->s->dimensions; axis++)
        ratios[axis] = larger(own, other) / smaller(own, other);
    return (other > own ? slv_grid_create_finer : slv_grid_create_coarser)(d->grid, ratios);
}

void declare_data(declared *d, const scenario *s, slv_runtime *rt)
{
    *d = (declared){.s = s, .rt = rt, .grid = slv_grid_create(rt, &s->grid)};
    declare_scalars(d);
    if (s->cells[RELATIVE][0])
        d->relative = declare_relative(d);
    for (int variable = 0; variable < s->variable_count; variable++) {
        const variable_plan *plan = &s->variables[variable];
        slv_var_desc desc = plan->desc;
        desc.stage_of = d->variables[plan->whole];
        d->variables[variable] = slv_var_create(plan->mesh ? d->relative : d->grid, &desc);
        declare_walls(d, variable);
    }
    if (!s->has_particles)
        return;
    d->particles = slv_particles_create(d->grid, &(slv_particles_desc){"dust", .may_escape = true});
    d->charge = slv_particles_add_var(d->particles, &(slv_var_desc){.name = "charge"});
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

static slv_use scatter_of(const task_plan *task, slv_var *var)
{
    const int *ghosts = task->scatter_ghosts;
    slv_use use = slv_with_ghosts(slv_scatters(var, 0), ghosts[0], ghosts[1], ghosts[2]);
    use = task->rounds ? slv_with_resolution(use, RESOLUTION) : use;
    return task->outputs[0].modifies ? use : slv_from_zero(use);
}

static int add_write(const declared *d, slv_task_desc *desc, const task_plan *task, int output)
{
    const write_plan *write = &task->outputs[output];
    if (write->variable == NONE)
        return NONE;
    slv_var *var = d->variables[write->variable];
    return add_use(desc, task->scatters    ? scatter_of(task, var)
                         : write->modifies ? slv_modifies(var)
                                           : slv_computes(var));
}

static void add_particles(const declared *d, const task_plan *task, slv_task_desc *desc,
                          const slv_geometry *domain)
{
    add_use(desc, slv_constant(domain, sizeof *domain));
    add_use(desc, slv_modifies(slv_particles_position(d->particles)));
    add_use(desc, slv_modifies(d->charge));
    add_use(desc, slv_modifies(slv_particles_alive(d->particles)));
    if (task->body == MOVE)
        return;
    add_use(desc, slv_reads_new(slv_particles_number(d->particles), 0));
    desc->births = slv_reads_scalar(d->scalars[BIRTHS]);
}

static const slv_kernel *kernel_of(const scenario *s, const task_plan *task)
{
    if (task->body != KERNEL)
        return task->body == BIRTH ? &bear_particles : task->body == MOVE ? &move_particles : NULL;
    const write_plan *write = &task->outputs[0];
    if (write->variable == NONE)
        return &only_reduce;
    const slv_type to = s->variables[write->variable].desc.type;
    if (task->terms == EXTREMES)
        return bounding_kernels[to];
    return task->scatters ? scatter_kernels[to] : kernels[to][write->modifies][task->terms != 0];
}

static void choose_body(const declared *d, const task_plan *task, slv_task_desc *desc)
{
    desc->kernel = kernel_of(d->s, task);
    if (desc->kernel) {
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
        at->outputs[n] = add_write(d, &desc, task, n);
    at->scalar = add_use(&desc, (task->old_scalar ? slv_reads_old_scalar
                                                  : slv_reads_scalar)(d->scalars[task->scalar]));
    at->recipes =
        add_use(&desc, slv_constant(recipes, desc.kernel ? sizeof *recipes : sizeof recipes));
    for (int term = 0; term < TERMS; term++)
        at->terms[term] = task->terms >> term & 1
                              ? add_use(&desc, slv_reduces(d->scalars[reduction_of(graph, term)]))
                              : NONE;
    const slv_geometry domain = domain_of(d->s);
    if (task->body == BIRTH || task->body == MOVE)
        add_particles(d, task, &desc, &domain);
    slv_graph_add(d->graphs[graph], &desc);
}

static void declare_law(const declared *d, slv_graph *graph, const law_plan *law)
{
    slv_flux_desc desc = {d->variables[law->variable], .weight = law->weight};
    for (int axis = 0; axis < 3; axis++)
        desc.fluxes[axis] = law->fluxes[axis] == NONE ? NULL : d->variables[law->fluxes[axis]];
    slv_graph_conserve(graph, &desc);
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
    for (int n = 0; n < graph->law_count; n++)
        declare_law(d, d->graphs[index], &graph->laws[n]);
    return d->graphs[index];
}
