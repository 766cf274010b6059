#include "scheduler/graph/graph.h"

#include "datawarehouse/mesh/family.h"
#include "datawarehouse/refinement/hierarchy.h"
#include "datawarehouse/use.h"
#include "datawarehouse/variable.h"
#include "runtime/runtime.h"
#include "scheduler/graph/level_task.h"
#include "scheduler/graph/near_task.h"
#include "scheduler/graph/particle_task.h"

#include <stdio.h>
#include <stdlib.h>

static void release_graph(void *object)
{
    free(((slv_graph *)object)->drawing);
}

slv_graph *slv_graph_create(slv_runtime *rt, const char *name)
{
    if (slv_failure(rt) || !slv_given(rt, name, "slv_graph_create", "name"))
        return NULL;
    name = slv_adopt_text(rt, name);
    slv_graph *graph = name ? slv_adopt(rt, sizeof *graph, release_graph) : NULL;
    if (!graph)
        return NULL;
    *graph = (slv_graph){.rt = rt, .next = rt->graphs, .name = name};
    return rt->graphs = graph;
}

slv_runtime *slv_graph_runtime(const slv_graph *graph)
{
    return graph ? graph->rt : NULL;
}

int64_t slv_graph_passes(const slv_graph *graph)
{
    return graph ? graph->passes : 0;
}

int64_t slv_graph_rejections(const slv_graph *graph)
{
    return graph ? graph->rejections : 0;
}

int slv_graph_history(const slv_graph *inner, double *values, int capacity)
{
    if (inner && capacity > 0 &&
        !slv_given(inner->rt, values, "slv_graph_history", "place for the values"))
        return 0;
    int count = 0;
    for (; inner && count < inner->history_count && count < capacity; count++)
        values[count] = inner->history[count];
    return count;
}

void slv_visit_tasks(const slv_graph *graph, void (*visit)(const slv_task *task, void *context),
                     void *context)
{
    for (const slv_task *task = graph->first; task; task = task->next) {
        if (task->inner)
            slv_visit_tasks(task->inner, visit, context);
        else
            visit(task, context);
    }
}

static void note_grid(const slv_task *task, void *context)
{
    const slv_grid **largest = context;
    if (!*largest || task->grid->info.cell_count > (*largest)->info.cell_count)
        *largest = task->grid;
}

const slv_grid *slv_largest_grid(const slv_graph *graph)
{
    const slv_grid *largest = NULL;
    slv_visit_tasks(graph, note_grid, (void *)&largest);
    return largest;
}

bool slv_graph_reduces(const slv_graph *graph, const slv_scalar *scalar)
{
    for (const slv_task *task = graph->first; task; task = task->next)
        if (slv_task_reduces(task, scalar))
            return true;
    return false;
}

bool slv_graph_conserves(const slv_graph *graph, const slv_var *var)
{
    for (const slv_conservation *law = graph->conservations; law; law = law->next)
        if (law->desc.var == var)
            return true;
    return false;
}

bool slv_law_has_flux(const slv_conservation *law, const slv_var *var)
{
    const int axis = slv_face_axis(var->stagger & ~law->desc.var->stagger);
    return axis >= 0 && law->desc.fluxes[axis] == slv_users_var(var);
}

bool slv_is_flux(const slv_graph *graph, const slv_var *var)
{
    for (const slv_conservation *law = graph->conservations; law; law = law->next)
        if (slv_law_has_flux(law, var))
            return true;
    return false;
}

static void note_hierarchy(const slv_task *task, void *context)
{
    struct slv_hierarchy **found = context;
    if (task->grid->hierarchy)
        *found = task->grid->hierarchy;
    for (int n = 0; n < task->use_count; n++)
        if (task->desc.uses[n].var && task->desc.uses[n].var->grid->hierarchy)
            *found = task->desc.uses[n].var->grid->hierarchy;
}

struct slv_hierarchy *slv_hierarchy_of(const slv_graph *graph)
{
    struct slv_hierarchy *found = NULL;
    slv_visit_tasks(graph, note_hierarchy, (void *)&found);
    return found;
}

slv_status slv_graph_append(slv_graph *graph, const slv_task *declared)
{
    slv_runtime *rt = graph->rt;
    if (graph->task_count == SLV_MAX_TASKS)
        return slv_fail(rt, SLV_BAD_INPUT, "graph \"%s\" has %d tasks, which is the limit",
                        graph->name, SLV_MAX_TASKS);
    const char *name = slv_adopt_text(rt, declared->desc.name);
    slv_task *task = name ? slv_adopt(rt, sizeof *task, NULL) : NULL;
    if (!task)
        return SLV_NO_MEMORY;
    *task = *declared;
    task->desc.name = name;
    task->stage = graph->open_stage;
    slv_link_task(graph, task);
    graph->task_count++;
    rt->declarations++;
    return SLV_OK;
}

static int rank_of_use(const slv_task *task, int n)
{
    const slv_use *use = &task->desc.uses[n];
    if (!use->var)
        return 0;
    if (use->var->centering == SLV_PER_PATCH ||
        (task->desc.kernel && task->desc.kernel->args[n].across))
        return 1;
    return slv_use_scatters(use) ? 2 : 3 + slv_use_writes(use);
}

/* The variable whose points the task covers. */
static const slv_var *leading_variable(const slv_task *task)
{
    if (task->particles)
        return slv_particles_position(task->particles->set);
    const slv_var *best = NULL;
    int best_rank = 0;
    for (int n = 0; n < task->use_count; n++) {
        const int rank = rank_of_use(task, n);
        if (rank > best_rank) {
            best = task->desc.uses[n].var;
            best_rank = rank;
        }
    }
    return best;
}

static const char *mistake_across_grids(const slv_task *task, int n)
{
    const slv_use *use = &task->desc.uses[n];
    const char *unrelated = slv_why_unrelated(task->grid, use->var->grid);
    if (unrelated)
        return unrelated;
    if (!slv_use_reads(use))
        return "a task writes on one grid only";
    if (use->var->centering == SLV_PER_PATCH)
        return "has a value per patch";
    if (task->particles)
        return "particles read only their own grid";
    return task->desc.kernel && !task->desc.kernel->args[n].across ? "so needs SLV_IN_ACROSS"
                                                                   : NULL;
}

static slv_status check_variable(slv_runtime *rt, const char *who, const slv_task *task, int n)
{
    const slv_task_desc *desc = &task->desc;
    const slv_var *var = desc->uses[n].var;
    const bool writes = slv_use_writes(&desc->uses[n]);
    const char *mistake = var->grid == task->grid ? NULL : mistake_across_grids(task, n);
    if (mistake)
        return slv_fail(rt, SLV_BAD_INPUT, "%s: \"%s\" is on another grid than \"%s\", and %s", who,
                        var->name, leading_variable(task)->name, mistake);
    if (var->centering == SLV_PER_PATCH && desc->any_box)
        return slv_fail(rt, SLV_BAD_INPUT,
                        "%s: merged patches (any_box) cannot use the per-patch \"%s\"", who,
                        var->name);
    if (writes && var->centering != SLV_PER_PATCH && var->stagger != task->stagger &&
        (desc->kernel || desc->region.kind != SLV_EVERYWHERE))
        return slv_fail(rt, SLV_BAD_INPUT,
                        "%s writes \"%s\" and \"%s\", which lie at different points; only a patch "
                        "function without a region can",
                        who, leading_variable(task)->name, var->name);
    for (int earlier = 0; earlier < n && !slv_use_reads(&desc->uses[n]); earlier++)
        if (desc->uses[earlier].var == var && !slv_use_reads(&desc->uses[earlier]))
            return slv_fail(rt, SLV_BAD_INPUT, "%s writes \"%s\" twice", who, var->name);
    return SLV_OK;
}

static slv_status check_region(slv_runtime *rt, const char *who, const slv_task *task)
{
    const slv_region region = task->desc.region;
    if (region.kind > SLV_AT_INTERFACE || region.layers[0] < 0 || region.layers[1] < 0 ||
        region.layers[2] < 0)
        return slv_fail(rt, SLV_BAD_INPUT, "%s: its region has an unknown kind or negative layers",
                        who);
    if (region.kind == SLV_AT_WALL &&
        (region.side >= SLV_EVERY_WALL || !slv_has_walls(task->grid, (int)region.side / 2)))
        return slv_fail(rt, SLV_BAD_INPUT, "%s: its region must be at one wall that the grid has",
                        who);
    return SLV_OK;
}

/* Known early, the depth spares the variables a move to larger arrays. */
static void ask_for_ghosts(const slv_task *task)
{
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        if (use->var && use->var->centering != SLV_PER_PATCH)
            slv_ask_for_ghosts(use, task->grid, task->stagger);
    }
}

slv_status slv_graph_add(slv_graph *graph, const slv_task_desc *task)
{
    if (!graph)
        return SLV_BAD_INPUT;
    slv_runtime *rt = graph->rt;
    if (slv_failure(rt) || !slv_given(rt, task, "slv_graph_add", "task"))
        return slv_failure(rt);
    slv_task declared = {.desc = *task, .use_count = slv_count_uses(task->uses, SLV_MAX_USES)};
    char unnamed[32];
    snprintf(unnamed, sizeof unnamed, "task %d", graph->task_count + 1);
    declared.desc.name = task->name ? task->name : task->kernel ? task->kernel->name : unnamed;
    char who[SLV_MESSAGE_SIZE / 4];
    snprintf(who, sizeof who, "task \"%s\"", declared.desc.name);

    if (task->uses[SLV_MAX_USES].access != SLV_UNUSED)
        return slv_fail(rt, SLV_BAD_INPUT, "%s has more than %d uses, which is the limit", who,
                        SLV_MAX_USES);
    if (!task->kernel == !(task->function || task->gpu_function))
        return slv_fail(rt, SLV_BAD_INPUT, "%s needs a kernel or patch functions, and not both",
                        who);
    if (slv_wrap_particle_function(rt, who, &declared) ||
        slv_accept_uses(rt, who, declared.desc.kernel, declared.desc.uses, declared.use_count) ||
        slv_accept_particle_task(rt, who, &declared))
        return slv_failure(rt);
    const slv_var *leader = leading_variable(&declared);
    if (!leader)
        return slv_fail(rt, SLV_BAD_INPUT, "%s uses no variable, so it has no grid to run on", who);
    declared.grid = leader->grid;
    declared.stagger = leader->stagger;
    for (int n = 0; n < declared.use_count; n++)
        if (declared.desc.uses[n].var && check_variable(rt, who, &declared, n))
            return SLV_BAD_INPUT;
    if (check_region(rt, who, &declared) || slv_accept_level_task(rt, who, &declared) ||
        slv_accept_near_task(rt, who, &declared))
        return SLV_BAD_INPUT;
    ask_for_ghosts(&declared);
    return slv_graph_append(graph, &declared);
}

static bool contains(const slv_graph *within, const slv_graph *sought)
{
    for (const slv_task *task = within->first; task && within != sought; task = task->next)
        if (task->inner && contains(task->inner, sought))
            return true;
    return within == sought;
}

static const char *mistake_in_repeat(const slv_runtime *rt, const slv_repeat_desc *desc)
{
    const slv_scalar *counter = desc->counter;
    if (desc->max_passes < 0 || (!desc->until && !desc->max_passes) || isnan(desc->below))
        return "until and below, or a positive max_passes";
    if ((desc->initial || desc->history) && !desc->until)
        return "until, if it has initial or a history";
    if (desc->history < 0 || desc->history > SLV_MAX_HISTORY)
        return "a history of 0 to 1000 values";
    if ((desc->initial && desc->initial->rt != rt) || (counter && counter->rt != rt))
        return "scalars of its own runtime";
    if (counter && (counter->reduction || counter->role != SLV_USERS || counter == desc->initial))
        return "a parameter of its own as its counter";
    return NULL;
}

slv_status slv_graph_repeat(slv_graph *graph, slv_graph *inner, const slv_repeat_desc *desc)
{
    if (!graph)
        return SLV_BAD_INPUT;
    slv_runtime *rt = graph->rt;
    if (slv_failure(rt) || !slv_given(rt, inner, "slv_graph_repeat", "inner graph") ||
        !slv_given(rt, desc, "slv_graph_repeat", "descriptor"))
        return slv_failure(rt);
    if (inner->rt != rt || contains(inner, graph))
        return slv_fail(rt, SLV_BAD_INPUT, "graph \"%s\" cannot repeat \"%s\", which %s",
                        graph->name, inner->name,
                        inner->rt == rt ? "contains it" : "belongs to another runtime");
    const char *mistake = mistake_in_repeat(rt, desc);
    if (mistake)
        return slv_fail(rt, SLV_BAD_INPUT, "repeating \"%s\" needs %s", inner->name, mistake);
    if (desc->history && !inner->history)
        inner->history = slv_adopt(rt, SLV_MAX_HISTORY * sizeof(double), NULL);
    if (slv_failure(rt))
        return slv_failure(rt);
    slv_task declared = {.desc.name = inner->name, .inner = inner, .repeat = *desc};
    if (!desc->max_passes)
        declared.repeat.max_passes = SLV_DEFAULT_MAX_PASSES;
    return slv_graph_append(graph, &declared);
}
