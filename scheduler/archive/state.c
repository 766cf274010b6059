#include "scheduler/archive/state.h"

#include "datawarehouse/files/names.h"
#include "datawarehouse/refinement/hierarchy.h"
#include "runtime/runtime.h"
#include "scheduler/program.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* JSON has no infinities, and a minimum over nothing is one. */
static json_t *bits_of(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return json_sprintf("%016" PRIx64, bits);
}

static double value_of(const char *digits)
{
    const uint64_t bits = strtoull(digits, NULL, 16);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Graphs may share a name; those are told apart by how many came before. */
static slv_path graph_key(const slv_graph *graph)
{
    int namesakes = 0;
    for (const slv_graph *older = graph->next; older; older = older->next)
        namesakes += strcmp(older->name, graph->name) == 0;
    return slv_path_of(graph->rt, "%s/%d", slv_escape(graph->name, "").text, namesakes);
}

static json_t *layout_of(const slv_var *var)
{
    const slv_grid *grid = var->grid;
    if (var->centering != SLV_PER_PATCH)
        return json_string("any");
    return json_sprintf("%d x %d x %d patches, the first of %d x %d x %d cells",
                        grid->info.patches[0], grid->info.patches[1], grid->info.patches[2],
                        slv_patch_start(grid, 0, 1), slv_patch_start(grid, 1, 1),
                        slv_patch_start(grid, 2, 1));
}

static bool step_needs(const slv_problem *problem, const slv_var *var)
{
    const slv_program *program = problem->step->program; /* NULL if a device died in its making */
    for (int n = 0; program && n < program->variables.count; n++)
        if (program->variables.items[n].var == var)
            return program->variables.items[n].first_reader != NULL;
    return true; /* another graph may */
}

static json_t *entry_of(const slv_problem *problem, const slv_var *var)
{
    json_t *entry =
        json_pack("{so sb}", "layout", layout_of(var), "needed", step_needs(problem, var));
    if (var->grid->hierarchy)
        slv_json_put(problem->rt, entry, "levels", json_integer(slv_levels_with_value(var)));
    return entry;
}

/* A callback may set these, so they are state like the scalars. */
static json_t *wall_values_of(const slv_problem *problem)
{
    json_t *values = json_object();
    SLV_FOR_EACH (each, problem->vars)
        for (slv_side side = SLV_X_LOW; side < SLV_EVERY_WALL; side++)
            if (each->var->walls[side])
                slv_json_put(problem->rt, values, slv_wall_key(each, side).text,
                             bits_of(each->var->walls[side]->value));
    return values;
}

static void load_wall_values(const slv_problem *problem, const json_t *values)
{
    SLV_FOR_EACH (each, problem->vars) {
        for (slv_side side = SLV_X_LOW; side < SLV_EVERY_WALL; side++) {
            const char *bits =
                json_string_value(json_object_get(values, slv_wall_key(each, side).text));
            if (!bits || !each->var->walls[side] || each->var->walls[side]->value == value_of(bits))
                continue;
            slv_wall_desc wall = *each->var->walls[side];
            wall.value = value_of(bits);
            slv_var_set_wall(each->var, side, &wall);
        }
    }
}

static json_t *levels_heard_by(const slv_problem *problem)
{
    json_t *counts = json_object();
    for (const slv_scalar *scalar = problem->scalars; scalar; scalar = scalar->next)
        if (scalar->levels_heard > 0)
            slv_json_put(problem->rt, counts, slv_scalar_key(scalar).text,
                         json_integer(scalar->levels_heard));
    return counts;
}

static int saved_levels_heard(const json_t *manifest, const slv_scalar *scalar)
{
    const json_t *counts = json_object_get(manifest, "levels_heard");
    const json_int_t count =
        json_integer_value(json_object_get(counts, slv_scalar_key(scalar).text));
    return counts && count >= 0 && count <= SLV_MAX_LEVELS ? (int)count : SLV_MAX_LEVELS;
}

static json_t *manifest_of(const slv_problem *problem, slv_moment now)
{
    slv_runtime *rt = problem->rt;
    json_t *variables = json_object();
    SLV_FOR_EACH (each, problem->vars)
        if (each->var->has_value)
            slv_json_put(rt, variables, slv_var_key(each).text, entry_of(problem, each->var));
    json_t *scalars = json_object();
    for (const slv_scalar *scalar = problem->scalars; scalar; scalar = scalar->next)
        slv_json_put(rt, scalars, slv_scalar_key(scalar).text, bits_of(scalar->value));
    json_t *graphs = json_object();
    for (const slv_graph *graph = problem->graphs; graph; graph = graph->next)
        slv_json_put(rt, graphs, graph_key(graph).text,
                     json_pack("{sI sI}", "passes", (json_int_t)graph->passes, "rejections",
                               (json_int_t)graph->rejections));
    json_t *facts = slv_problem_facts(problem);
    if (facts && problem->first_facts && !json_equal(facts, problem->first_facts))
        slv_tell(rt, "warning",
                 "a callback has added tasks or changed the kind of a wall, so the checkpoint of "
                 "step %" PRId64 " suits only a program that declares them before slv_run",
                 now.step);
    return json_pack("{ss sI sI sI so so so so so so}", "selvedge", SLV_VERSION, "run",
                     (json_int_t)now.run, "step", (json_int_t)now.step, "run_start",
                     (json_int_t)now.run_start, "problem", facts, "walls", wall_values_of(problem),
                     "variables", variables, "scalars", scalars, "graphs", graphs, "levels_heard",
                     levels_heard_by(problem));
}

slv_status slv_state_save(const slv_problem *problem, const char *folder, slv_moment now, int kept)
{
    json_t *manifest = problem->rt->rank == 0 ? manifest_of(problem, now) : NULL;
    slv_checkpoint_write(problem->rt, folder, now.step, manifest, problem->vars, kept);
    json_decref(manifest);
    return slv_failure(problem->rt);
}

/* A value for each patch means nothing on other patches. It is left out, unless it is needed. */
static bool is_to_be_loaded(const slv_saved_var *saved, const json_t *variables, const char *path)
{
    const json_t *entry = json_object_get(variables, slv_var_key(saved).text);
    const json_t *saved_layout = json_object_get(entry, "layout");
    json_t *layout = layout_of(saved->var);
    const bool fits = json_equal(layout, saved_layout);
    if (!layout)
        slv_fail(saved->var->grid->rt, SLV_NO_MEMORY, "there is no memory to read %s", path);
    else if (!fits && json_is_string(saved_layout) &&
             json_is_true(json_object_get(entry, "needed")))
        slv_fail(saved->var->grid->rt, SLV_BAD_INPUT,
                 "\"%s\" has a value for each patch, so %s needs %s, not %s", saved->var->name,
                 path, json_string_value(saved_layout), json_string_value(layout));
    json_decref(layout);
    return fits;
}

static int levels_to_load(const slv_saved_var *saved, const json_t *variables, const char *path)
{
    const slv_var *var = saved->var;
    if (!is_to_be_loaded(saved, variables, path))
        return 0;
    if (!var->grid->hierarchy || !slv_is_refinable(var))
        return 1;
    const json_int_t levels = json_integer_value(
        json_object_get(json_object_get(variables, slv_var_key(saved).text), "levels"));
    if (levels >= 1 && levels <= var->grid->info.levels)
        return (int)levels;
    slv_fail(var->grid->rt, SLV_SYSTEM_FAILED, "cannot read %s: it has \"%s\" on %lld levels", path,
             var->name, (long long)levels);
    return 0;
}

static slv_status load_variables(const slv_problem *problem, const slv_hdf *file,
                                 const json_t *variables)
{
    slv_saved_vars wanted = {
        .items = slv_calloc(problem->rt, (size_t)problem->vars.count, sizeof *wanted.items),
        .particles = problem->vars.particles};
    SLV_FOR_EACH (each, problem->vars)
        if (wanted.items)
            wanted.items[wanted.count++] = (slv_saved_var){
                each->var, each->grid_number, levels_to_load(each, variables, file->path.text)};
    if (!slv_agree(problem->rt))
        slv_checkpoint_load(file, wanted);
    free(wanted.items);
    return slv_failure(problem->rt);
}

static const char *saved_bits(const json_t *manifest, const slv_scalar *scalar)
{
    return json_string_value(
        json_object_get(json_object_get(manifest, "scalars"), slv_scalar_key(scalar).text));
}

static int64_t saved_count(const slv_hdf *file, const json_t *manifest, const slv_graph *graph,
                           const char *name)
{
    const json_t *counts =
        json_object_get(json_object_get(manifest, "graphs"), graph_key(graph).text);
    return slv_hdf_count(file, name, json_integer_value(json_object_get(counts, name)));
}

static void load(const slv_problem *problem, const slv_hdf *file, json_t *manifest)
{
    slv_problem_compare(problem, json_object_get(manifest, "problem"), file->path.text);
    for (const slv_scalar *scalar = problem->scalars; scalar; scalar = scalar->next)
        if (!saved_bits(manifest, scalar))
            slv_fail(problem->rt, SLV_SYSTEM_FAILED, "cannot read %s: it has no value for \"%s\"",
                     file->path.text, scalar->name);
    /* Nothing is taken over until all is known to be whole. */
    for (const slv_graph *graph = problem->graphs; graph; graph = graph->next) {
        saved_count(file, manifest, graph, "passes");
        saved_count(file, manifest, graph, "rejections");
    }
    if (load_variables(problem, file, json_object_get(manifest, "variables")))
        return;
    for (slv_scalar *scalar = problem->scalars; scalar; scalar = scalar->next) {
        scalar->value = value_of(saved_bits(manifest, scalar));
        scalar->levels_heard = saved_levels_heard(manifest, scalar);
    }
    load_wall_values(problem, json_object_get(manifest, "walls"));
    for (slv_graph *graph = problem->graphs; graph; graph = graph->next) {
        graph->passes = saved_count(file, manifest, graph, "passes");
        graph->rejections = saved_count(file, manifest, graph, "rejections");
    }
}

static slv_moment try_checkpoint(const slv_problem *problem, const char *folder, int64_t step,
                                 int64_t run)
{
    slv_runtime *rt = problem->rt;
    slv_hdf file;
    slv_hdf_open(&file, rt, slv_checkpoint_path(rt, folder, step).text);
    json_t *manifest = slv_checkpoint_manifest(&file);
    const json_t *run_start = json_object_get(manifest, "run_start");
    const slv_moment made = {json_integer_value(json_object_get(manifest, "run")),
                             json_integer_value(json_object_get(manifest, "step")),
                             run_start ? json_integer_value(run_start) : -1};
    if (manifest && made.step != step)
        slv_fail(rt, SLV_SYSTEM_FAILED, "cannot read %s: it holds step %" PRId64, file.path.text,
                 made.step);
    if (!slv_agree(rt) && made.run == run)
        load(problem, &file, manifest);
    json_decref(manifest);
    slv_hdf_close(&file);
    return made;
}

slv_moment slv_state_restore(const slv_problem *problem, const char *folder, int64_t run,
                             int64_t *oldest_damaged)
{
    slv_runtime *rt = problem->rt;
    for (int64_t step = 0; (step = slv_checkpoint_before(rt, folder, *oldest_damaged)) >= 0;) {
        const slv_moment made = try_checkpoint(problem, folder, step, run);
        if (slv_agree(rt) != SLV_SYSTEM_FAILED)
            return made;
        if (rt->rank == 0)
            slv_tell(rt, "warning", "the checkpoint of step %" PRId64 " is damaged: %s", step,
                     slv_failure_message(rt));
        slv_failure_clear(rt);
        *oldest_damaged = step;
    }
    slv_fail(rt, SLV_BAD_INPUT, "--restart: %s holds no checkpoint%s",
             slv_checkpoint_folder(rt, folder).text,
             *oldest_damaged == INT64_MAX ? "" : " that is whole");
    slv_agree(rt);
    return (slv_moment){0};
}
