#include "scheduler/archive/problem.h"

#include "datawarehouse/files/names.h"
#include "datawarehouse/particles/set.h"
#include "datawarehouse/wall.h"
#include "runtime/runtime.h"
#include "scheduler/archive/level_facts.h"

#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_grid(slv_saved_vars *vars, const slv_grid *grid)
{
    SLV_FOR_EACH (each, *vars)
        if (each->var->grid == grid)
            return;
    const int number = vars->count ? vars->items[vars->count - 1].grid_number + 1 : 0;
    for (slv_var *var = grid->vars; var; var = var->next)
        if (!var->temporary)
            vars->items[vars->count++] = (slv_saved_var){var, .grid_number = number};
}

slv_problem slv_problem_of(slv_graph *step, const slv_run_desc *run)
{
    slv_runtime *rt = step->rt;
    slv_problem problem = {rt, step, run, run->files, .scalars = rt->scalars, .graphs = rt->graphs};
    problem.vars.items = slv_calloc(rt, (size_t)rt->subjects, sizeof *problem.vars.items);
    for (const slv_graph *graph = rt->graphs; graph && problem.vars.items; graph = graph->next)
        for (const slv_task *task = graph->first; task; task = task->next)
            if (!task->inner)
                add_grid(&problem.vars, task->grid);
    problem.vars.particles = rt->particles;
    if (rt->rank == 0)
        problem.first_facts = slv_problem_facts(&problem);
    return problem;
}

void slv_problem_free(slv_problem *problem)
{
    free(problem->vars.items);
    json_decref(problem->first_facts);
    *problem = (slv_problem){0};
}

slv_path slv_var_key(const slv_saved_var *saved)
{
    return slv_path_of(saved->var->grid->rt, "variable \"%s\" of grid %d",
                       slv_escape(saved->var->name, "").text, saved->grid_number);
}

slv_path slv_wall_key(const slv_saved_var *saved, slv_side side)
{
    return slv_path_of(saved->var->grid->rt, "wall %s of %s", slv_side_name(side),
                       slv_var_key(saved).text);
}

slv_path slv_scalar_key(const slv_scalar *scalar)
{
    return slv_path_of(scalar->rt, scalar->role == SLV_USERS ? "scalar \"%s\"" : "%s",
                       slv_escape(scalar->name, "").text);
}

/* Graphs may share a name; those are told apart by how many came before. */
slv_path slv_graph_key(const slv_graph *graph)
{
    int namesakes = 0;
    for (const slv_graph *older = graph->next; older; older = older->next)
        namesakes += strcmp(older->name, graph->name) == 0;
    return slv_path_of(graph->rt, "%s/%d", slv_escape(graph->name, "").text, namesakes);
}

void slv_json_put(slv_runtime *rt, json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) != 0)
        slv_fail(rt, SLV_NO_MEMORY, "there is no memory for a checkpoint's manifest");
}

static const char *const wall_kinds[] = {"none",        "Dirichlet",  "Neumann", "kernel",
                                         "zero ghosts", "never read", "Robin",   "symmetry"};

/* A checksum stands for what would not fit. */
slv_short_text slv_wall_text(const slv_var *var, slv_side side)
{
    const slv_wall_desc *wall = var->walls[side];
    const int count = wall->values || wall->directions ? var->components : slv_wall_has_value(wall);
    slv_short_text made = {""};
    bool fits = slv_append_text(made.text, sizeof made.text, "%s", wall_kinds[wall->kind]);
    uint32_t crc = 0;
    for (int c = 0; c < count; c++) {
        const slv_short_text word =
            wall->directions ? (slv_short_text){{wall->directions[c]}}
                             : slv_number_text(wall->values ? wall->values[c] : wall->value);
        crc = libdeflate_crc32(crc, word.text, strlen(word.text) + 1);
        fits = fits && slv_append_text(made.text, sizeof made.text, " %s", word.text);
    }
    if (!fits)
        snprintf(made.text, sizeof made.text, "%s with the checksum %08x", wall_kinds[wall->kind],
                 crc);
    return made;
}

static void describe_grid(json_t *facts, const slv_grid *grid, const char *name)
{
    const slv_grid_info *info = &grid->info;
    for (int axis = 0; axis < info->dimensions; axis++)
        slv_json_put(grid->rt, facts,
                     slv_path_of(grid->rt, "axis %c of %s", "xyz"[axis], name).text,
                     json_sprintf("%d cells from %s to %s%s", info->cells[axis],
                                  slv_number_text(info->lower[axis]).text,
                                  slv_number_text(info->upper[axis]).text,
                                  info->periodic[axis] ? ", periodic" : ""));
}

static void describe_variable(json_t *facts, const slv_saved_var *saved, const json_t *first_facts)
{
    const slv_var *var = saved->var;
    slv_runtime *rt = var->grid->rt;
    const slv_path key = slv_var_key(saved);
    slv_json_put(rt, facts, key.text,
                 json_sprintf("%d %s on %s", var->components, slv_type_name(var->type),
                              slv_centering_name(var->centering)));
    for (slv_side side = SLV_X_LOW; side < SLV_EVERY_WALL; side++) {
        const slv_wall_desc *wall = var->walls[side];
        if (!wall)
            continue;
        const char *kind = wall_kinds[wall->kind];
        const char *first =
            json_string_value(json_object_get(first_facts, slv_wall_key(saved, side).text));
        const bool same_kind = first && slv_starts_with(first, kind);
        slv_json_put(rt, facts, slv_wall_key(saved, side).text,
                     json_string(same_kind ? first : slv_wall_text(var, side).text));
    }
}

static void describe_particles(json_t *facts, const slv_particles *set)
{
    slv_runtime *rt = set->grid->rt;
    const slv_path name = slv_path_of(rt, "particles \"%s\"", set->name);
    describe_grid(facts, set->grid, name.text);
    for (int n = 0; n < set->var_count; n++) {
        const slv_var *var = set->vars[n];
        slv_json_put(
            rt, facts,
            slv_path_of(rt, "variable \"%s\" of %s", slv_escape(var->name, "").text, name.text)
                .text,
            json_sprintf("%d %s", var->components, slv_type_name(var->type)));
    }
}

bool slv_is_internal(const slv_task *task)
{
    if (!task->inner)
        return task->desc.internal;
    const slv_task *within = task->inner->first;
    while (within && slv_is_internal(within))
        within = within->next;
    return task->inner->first && !within;
}

static slv_path task_key(slv_runtime *rt, int number)
{
    return slv_path_of(rt, "task %d of the step", number);
}

static slv_path task_text(slv_runtime *rt, const slv_task *task)
{
    return slv_path_of(rt, "%s\"%s\"", task->inner ? "a loop over " : "",
                       slv_escape(task->desc.name, "").text);
}

static void describe_tasks(json_t *facts, const slv_graph *graph, int *count)
{
    for (const slv_task *task = graph->first; task; task = task->next) {
        if (slv_is_internal(task))
            continue;
        slv_json_put(graph->rt, facts, task_key(graph->rt, ++*count).text,
                     json_string(task_text(graph->rt, task).text));
        if (task->inner)
            describe_tasks(facts, task->inner, count);
    }
}

json_t *slv_problem_facts(const slv_problem *problem)
{
    static const char *const kinds[] = {"a parameter", "a sum", "a minimum", "a maximum"};
    slv_runtime *rt = problem->rt;
    json_t *facts = json_object();
    if (problem->files.problem)
        slv_json_put(rt, facts, "the problem",
                     json_string(slv_escape(problem->files.problem, "").text));
    for (int n = 0; n < problem->vars.count; n++) {
        const slv_saved_var *each = &problem->vars.items[n];
        const slv_path name = slv_path_of(rt, "grid %d", each->grid_number);
        describe_grid(facts, each->var->grid, name.text);
        if (slv_opens_levels(problem->vars, n))
            slv_describe_levels(facts, each->var->grid, name.text);
        describe_variable(facts, each, problem->first_facts);
    }
    for (const slv_particles *set = problem->vars.particles; set; set = set->next)
        describe_particles(facts, set);
    for (const slv_scalar *scalar = problem->scalars; scalar; scalar = scalar->next)
        if (!scalar->internal)
            slv_json_put(rt, facts, slv_scalar_key(scalar).text,
                         json_string(kinds[scalar->reduction]));
    int tasks = 0;
    describe_tasks(facts, problem->step, &tasks);
    return facts;
}

static bool names_a_task(const slv_graph *graph, const char *text, bool internal)
{
    for (const slv_task *task = graph->first; task && text; task = task->next)
        if ((slv_is_internal(task) == internal &&
             strcmp(task_text(graph->rt, task).text, text) == 0) ||
            (task->inner && names_a_task(task->inner, text, internal)))
            return true;
    return false;
}

/* A solver's own tasks and scalars change from release to release. But their names all begin as
 * that of its one task that is not internal does. */
static bool names_part_of_a_solve(const slv_graph *graph, const char *text)
{
    const char *name = text ? strchr(text, '"') : NULL;
    for (const slv_task *task = graph->first; task && name; task = task->next) {
        if (task->inner && names_part_of_a_solve(task->inner, text))
            return true;
        if (!task->desc.kernel || !task->desc.kernel->of_library || task->desc.internal)
            continue;
        const slv_path own = task_text(graph->rt, task);
        const char *last_word = strrchr(own.text, ' ');
        if (last_word && strncmp(name, own.text, (size_t)(last_word + 1 - own.text)) == 0)
            return true;
    }
    return false;
}

static bool is_internal_scalar(const slv_problem *problem, const char *key)
{
    for (const slv_scalar *scalar = problem->scalars; scalar; scalar = scalar->next)
        if (strcmp(slv_scalar_key(scalar).text, key) == 0)
            return scalar->internal;
    return slv_starts_with(key, "scalar ") && names_part_of_a_solve(problem->step, key);
}

static bool is_internal_task(const slv_graph *step, const char *text)
{
    return names_a_task(step, text, true) ||
           (names_part_of_a_solve(step, text) && !names_a_task(step, text, false));
}

void slv_drop_internal_facts(const slv_problem *problem, json_t *facts)
{
    slv_runtime *rt = problem->rt;
    const char *key = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe(facts, next, key, value) if (is_internal_scalar(problem, key))
        json_object_del(facts, key);
    json_t *task = NULL;
    for (int number = 1, kept = 0;
         (task = json_incref(json_object_get(facts, task_key(rt, number).text))); number++) {
        json_object_del(facts, task_key(rt, number).text);
        if (is_internal_task(problem->step, json_string_value(task)))
            json_decref(task);
        else
            slv_json_put(rt, facts, task_key(rt, ++kept).text, task);
    }
}

static bool is_saved(const slv_problem *problem, const slv_var *var)
{
    SLV_FOR_EACH (each, problem->vars)
        if (each->var == var)
            return true;
    return false;
}

static const slv_var *unsaved_variable(const slv_problem *problem, const slv_graph *graph)
{
    for (const slv_task *task = graph->first; task; task = task->next) {
        for (int n = 0; n < task->use_count; n++) {
            const slv_var *var = task->desc.uses[n].var;
            if (var && !var->temporary && var->has_value && var->evolved && !is_saved(problem, var))
                return var;
        }
    }
    return NULL;
}

/* A reduction starts afresh in each pass, so it is state only if something else reads it. */
static bool is_state(const slv_scalar *scalar)
{
    if (scalar->role != SLV_USERS || scalar->internal)
        return false;
    for (const slv_graph *graph = scalar->rt->graphs; graph; graph = graph->next)
        for (const slv_task *task = graph->first; task; task = task->next)
            for (int n = 0; n < task->use_count; n++)
                if (task->desc.uses[n].scalar == scalar &&
                    (task->desc.uses[n].access == SLV_READS_OLD ||
                     !slv_graph_reduces(graph, scalar)))
                    return true;
    return !scalar->reduction;
}

slv_path slv_unsaved_state(const slv_problem *problem)
{
    slv_runtime *rt = problem->rt;
    if (rt->particles != problem->vars.particles)
        return slv_path_of(rt, "particles \"%s\"", slv_escape(rt->particles->name, "").text);
    for (const slv_graph *graph = rt->graphs; graph; graph = graph->next) {
        const slv_var *var = unsaved_variable(problem, graph);
        if (var)
            return slv_path_of(rt, "variable \"%s\"", slv_escape(var->name, "").text);
    }
    for (const slv_scalar *scalar = rt->scalars; scalar != problem->scalars; scalar = scalar->next)
        if (is_state(scalar))
            return slv_scalar_key(scalar);
    return (slv_path){""};
}
