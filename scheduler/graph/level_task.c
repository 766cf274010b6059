#include "scheduler/graph/level_task.h"

#include "datawarehouse/use.h"
#include "datawarehouse/variable.h"
#include "runtime/runtime.h"
#include "scheduler/graph/graph.h"

slv_region slv_on_level(int level, slv_region region)
{
    region.one_level = true;
    region.level = level;
    return region;
}

slv_region slv_at_interface(int level)
{
    return slv_on_level(level, (slv_region){.kind = SLV_AT_INTERFACE});
}

slv_use slv_with_border(slv_use read, slv_var *coarser)
{
    read.own_border = true;
    read.border = coarser;
    return read;
}

static bool hold_the_same(const slv_var *a, const slv_var *b)
{
    return a->grid == b->grid && a->type == b->type && a->components == b->components &&
           !a->particles && !b->particles;
}

static const char *mistake_in_use(const slv_task *task, const slv_use *use)
{
    const slv_var *var = use->var;
    const bool one_level = task->desc.region.one_level;
    if (use->own_border && !(one_level && var && slv_use_reads(use) && var->grid == task->grid))
        return "slv_with_border is for a task on one level, and for its reads of its own grid";
    if (use->border && !(hold_the_same(var, use->border) && var->centering == SLV_CELL &&
                         use->border->centering == SLV_CELL))
        return "a border must come from cells, with the grid, type and components of the read";
    if (one_level && var &&
        (slv_use_scatters(use) || (use->access == SLV_COMPUTES && !var->temporary)))
        return "a task on one level may compute only temporaries, and may not scatter";
    return NULL;
}

static const char *mistake_in_task(const slv_task *task)
{
    const slv_region region = task->desc.region;
    if (region.one_level && (region.level < 0 || region.level >= task->grid->info.levels))
        return "its grid lacks that level; add it after slv_grid_adapt, or by slv_graph_add_stage";
    if (region.kind == SLV_AT_INTERFACE &&
        !(region.one_level && region.level > 0 && task->desc.kernel &&
          __builtin_popcount(task->stagger) == 1))
        return "slv_at_interface is for a kernel on faces, on a level from 1";
    const char *mistake = NULL;
    for (int n = 0; n < task->use_count && !mistake; n++)
        mistake = mistake_in_use(task, &task->desc.uses[n]);
    return mistake;
}

slv_status slv_accept_level_task(slv_runtime *rt, const char *who, const slv_task *task)
{
    const char *mistake = mistake_in_task(task);
    return mistake ? slv_fail(rt, SLV_BAD_INPUT, "%s: %s", who, mistake) : SLV_OK;
}

static const char *mistake_in_source(const slv_transfer_desc *desc, int n)
{
    const slv_use *from = &desc->from[n];
    const bool refluxes = desc->kind == SLV_REFLUX;
    if (n >= (refluxes ? desc->to->grid->info.dimensions : 1))
        return from->access == SLV_UNUSED ? NULL
                                          : "it has more reads than its kind or its grid takes";
    if (!from->var || !slv_use_reads(from) || slv_most_ghosts(from) > 0)
        return "from must read a variable without ghosts, and for SLV_REFLUX one for each axis";
    if (!hold_the_same(from->var, desc->to))
        return "from and to must have the same grid, type and components";
    if ((int)from->var->centering != (refluxes ? SLV_FACE_X + n : (int)desc->to->centering))
        return "from must have the centering of to, or for SLV_REFLUX lie on the faces of its axis";
    return NULL;
}

static const char *mistake_in_transfer(const slv_runtime *rt, const slv_transfer_desc *desc)
{
    const slv_var *to = desc->to;
    if (!to || to->grid->rt != rt || to->centering == SLV_PER_PATCH)
        return "to must be a variable on the points of a grid of this runtime";
    if (desc->kind > SLV_REFLUX || (desc->both_sides && desc->kind != SLV_REFLUX))
        return "its kind is unknown, or takes no both_sides";
    if (desc->kind != SLV_AVERAGE_DOWN && (to->centering != SLV_CELL || to->type == SLV_INT))
        return "to must be doubles or floats on cells";
    const char *mistake = desc->level < 1 ? "level is the finer of the two, so at least 1" : NULL;
    for (int n = 0; n < 3 && !mistake; n++)
        mistake = mistake_in_source(desc, n);
    return mistake;
}

static void add_end(slv_task *task, slv_use use, bool on_coarser)
{
    task->coarser_uses |= (unsigned)on_coarser << task->use_count;
    task->desc.uses[task->use_count++] = use;
}

slv_status slv_graph_transfer(slv_graph *graph, const slv_transfer_desc *desc)
{
    static const char *const names[] = {"average down", "add coarser", "reflux"};
    if (!graph)
        return SLV_BAD_INPUT;
    slv_runtime *rt = graph->rt;
    if (slv_failure(rt) || !slv_given(rt, desc, "slv_graph_transfer", "descriptor"))
        return slv_failure(rt);
    const char *mistake = mistake_in_transfer(rt, desc);
    if (mistake)
        return slv_fail(rt, SLV_BAD_INPUT, "slv_graph_transfer: %s", mistake);
    slv_task task = {.desc = {.name = desc->name ? desc->name : names[desc->kind],
                              .region = slv_on_level(desc->level, (slv_region){0}),
                              .internal = desc->internal},
                     .grid = desc->to->grid,
                     .stagger = desc->to->stagger,
                     .transfers = true,
                     .transfer = desc->kind};
    add_end(&task, slv_modifies(desc->to), desc->kind != SLV_ADD_COARSER);
    for (int n = 0; n < 3 && desc->from[n].var; n++)
        add_end(&task, desc->from[n], desc->kind == SLV_ADD_COARSER);
    if (desc->both_sides)
        add_end(&task, slv_modifies(desc->to), false);
    return slv_accept_level_task(rt, "slv_graph_transfer", &task) ? SLV_BAD_INPUT
                                                                  : slv_graph_append(graph, &task);
}

typedef struct slv_declared_stage {
    const slv_grid *grid;
    slv_stage_function *add;
    void *user;
} slv_declared_stage;

static void call(slv_graph *graph, const slv_declared_stage *stage)
{
    graph->open_stage = stage;
    stage->add(graph, stage->user);
    graph->open_stage = NULL;
}

slv_status slv_graph_add_stage(slv_graph *graph, slv_grid *grid, slv_stage_function *add,
                               void *user)
{
    if (!graph)
        return SLV_BAD_INPUT;
    slv_runtime *rt = graph->rt;
    if (slv_failure(rt))
        return slv_failure(rt);
    if (!grid || grid->rt != rt || !add || graph->open_stage)
        return slv_fail(rt, SLV_BAD_INPUT,
                        "slv_graph_add_stage needs a grid of this runtime and a function, and "
                        "stages of one graph do not nest");
    slv_declared_stage *stage = slv_adopt(rt, sizeof *stage, NULL);
    if (!stage)
        return SLV_NO_MEMORY;
    *stage = (slv_declared_stage){grid, add, user};
    const slv_task *before = graph->last;
    call(graph, stage);
    if (graph->last == before)
        slv_fail(rt, SLV_BAD_INPUT,
                 "slv_graph_add_stage: the function added no task to graph \"%s\", so the stage "
                 "has no place in it",
                 graph->name);
    return slv_failure(rt);
}

static void add_again(slv_graph *graph, const slv_grid *grid)
{
    slv_task *rest = graph->first;
    graph->first = graph->last = NULL;
    while (rest) {
        slv_task *task = rest;
        if (task->stage && task->stage->grid == grid) {
            for (; rest && rest->stage == task->stage; rest = rest->next)
                graph->task_count--;
            call(graph, task->stage);
        } else {
            rest = task->next;
            slv_link_task(graph, task);
        }
    }
}

void slv_add_stages_again(const slv_grid *grid)
{
    for (slv_graph *graph = grid->rt->graphs; graph; graph = graph->next)
        add_again(graph, grid);
}
