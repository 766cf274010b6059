#include "scheduler/archive/state.h"

#include "datawarehouse/refinement/hierarchy.h"
#include "datawarehouse/wall.h"
#include "runtime/runtime.h"
#include "scheduler/archive/changes.h"
#include "scheduler/archive/file_settings.h"
#include "scheduler/archive/settings.h"
#include "scheduler/execute/program.h"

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

static json_t *bits_of_wall(const slv_var *var, const slv_wall_desc *wall)
{
    if (!wall->values)
        return bits_of(wall->value);
    json_t *list = json_array();
    for (int c = 0; c < var->components; c++)
        if (json_array_append_new(list, bits_of(wall->values[c])) != 0)
            slv_fail(var->grid->rt, SLV_NO_MEMORY,
                     "there is no memory for a checkpoint's manifest");
    return list;
}

/* A callback may set these, so they are state like the scalars. */
static json_t *wall_values_of(const slv_problem *problem)
{
    json_t *values = json_object();
    SLV_FOR_EACH (each, problem->vars)
        for (slv_side side = SLV_X_LOW; side < SLV_EVERY_WALL; side++)
            if (each->var->walls[side])
                slv_json_put(problem->rt, values, slv_wall_key(each, side).text,
                             bits_of_wall(each->var, each->var->walls[side]));
    return values;
}

static void load_wall(slv_var *var, slv_side side, const json_t *saved)
{
    slv_wall_desc wall = *var->walls[side];
    json_t *present = bits_of_wall(var, &wall);
    const bool same = json_equal(saved, present);
    json_decref(present);
    if (same)
        return;
    double values[SLV_MAX_COMPONENTS];
    for (int c = 0; c < var->components; c++) {
        const char *bits =
            json_string_value(json_is_array(saved) ? json_array_get(saved, c) : saved);
        values[c] = bits ? value_of(bits) : NAN;
    }
    wall.values = json_is_array(saved) ? values : NULL;
    wall.value = wall.values ? 0 : values[0];
    slv_var_set_wall(var, side, &wall);
}

static void load_wall_values(const slv_problem *problem, const json_t *values, const json_t *spared)
{
    SLV_FOR_EACH (each, problem->vars) {
        for (slv_side side = SLV_X_LOW; side < SLV_EVERY_WALL; side++) {
            const slv_path key = slv_wall_key(each, side);
            const json_t *saved = json_object_get(values, key.text);
            if (saved && slv_wall_has_value(each->var->walls[side]) &&
                !json_object_get(spared, key.text))
                load_wall(each->var, side, saved);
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
    return counts && count >= 0 && count < 2 * (json_int_t)SLV_MAX_LEVELS ? (int)count
                                                                          : SLV_MAX_LEVELS;
}

/* What neither a step nor a callback has changed. */
static json_t *inputs_of(const slv_problem *problem)
{
    slv_runtime *rt = problem->rt;
    json_t *inputs = json_object();
    SLV_FOR_EACH (each, problem->vars) {
        if (!each->var->evolved && !each->var->evolved_earlier)
            slv_json_put(rt, inputs, slv_var_key(each).text, json_true());
        for (slv_side side = SLV_X_LOW; side < SLV_EVERY_WALL; side++) {
            const slv_wall_desc *wall = each->var->walls[side];
            const slv_path key = slv_wall_key(each, side);
            const char *first = json_string_value(json_object_get(problem->first_facts, key.text));
            if (wall && first && strcmp(first, slv_wall_text(each->var, side).text) == 0)
                slv_json_put(rt, inputs, key.text, json_true());
        }
    }
    for (const slv_scalar *scalar = problem->scalars; scalar; scalar = scalar->next)
        if (scalar->role == SLV_USERS && !scalar->internal && !scalar->evolved)
            slv_json_put(rt, inputs, slv_scalar_key(scalar).text, json_true());
    return inputs;
}

static void warn_of_refusal(slv_problem *problem, const json_t *facts, const char *unsaved,
                            int64_t step)
{
    const bool changed = facts && problem->first_facts && !json_equal(facts, problem->first_facts);
    if (problem->warned || !(changed || unsaved[0]))
        return;
    problem->warned = true;
    if (unsaved[0])
        slv_tell(problem->rt, "warning",
                 "a callback has declared %s, so the checkpoint of step %" PRId64 " lacks it, and "
                 "a restart will be refused; declare it before slv_run",
                 unsaved, step);
    else
        slv_tell(problem->rt, "warning",
                 "a callback has added tasks or changed the kind of a wall, so the checkpoint of "
                 "step %" PRId64 " suits only a program that declares them before slv_run",
                 step);
}

static json_t *manifest_of(slv_problem *problem, slv_moment now)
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
        slv_json_put(rt, graphs, slv_graph_key(graph).text,
                     json_pack("{sI sI}", "passes", (json_int_t)graph->passes, "rejections",
                               (json_int_t)graph->rejections));
    json_t *facts = slv_problem_facts(problem);
    const slv_path unsaved = slv_unsaved_state(problem);
    warn_of_refusal(problem, facts, unsaved.text, now.step);
    return json_pack("{ss sI sI sI so so so ss* so so so so so so}", "selvedge", SLV_VERSION, "run",
                     (json_int_t)now.run, "step", (json_int_t)now.step, "run_start",
                     (json_int_t)now.run_start, "problem", facts, "settings",
                     slv_problem_settings(problem), "inputs", inputs_of(problem), "unsaved",
                     unsaved.text[0] ? unsaved.text : NULL, "files",
                     slv_file_settings_of(&problem->files, &rt->options.files), "walls",
                     wall_values_of(problem), "variables", variables, "scalars", scalars, "graphs",
                     graphs, "levels_heard", levels_heard_by(problem));
}

/* An infinite parameter, minimum or maximum stands for no limit. */
static void refuse_scalars_not_finite(const slv_problem *problem, int64_t step)
{
    for (const slv_scalar *scalar = problem->scalars; scalar; scalar = scalar->next)
        if (!scalar->internal && isfinite(scalar->given) &&
            (scalar->reduction == SLV_REDUCE_SUM ? !isfinite(scalar->value) : isnan(scalar->value)))
            slv_fail(problem->rt, SLV_NOT_FINITE,
                     "\"%s\" is %g after step %" PRId64
                     ", so the run ends and keeps its earlier checkpoints",
                     scalar->name, scalar->value, step);
}

slv_status slv_state_save(slv_problem *problem, const char *folder, slv_moment now, int kept)
{
    refuse_scalars_not_finite(problem, now.step);
    if (slv_agree(problem->rt))
        return slv_failure(problem->rt);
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
    const json_t *count =
        json_object_get(json_object_get(variables, slv_var_key(saved).text), "levels");
    const json_int_t levels = count ? json_integer_value(count) : 1;
    if (levels >= 1 && levels <= SLV_MAX_LEVELS)
        return slv_min((int)levels, var->grid->info.levels);
    slv_fail(var->grid->rt, SLV_SYSTEM_FAILED, "cannot read %s: it has \"%s\" on %lld levels", path,
             var->name, (long long)levels);
    return 0;
}

/* The finer levels have no values but the checkpoint's. */
static bool is_spared(const slv_saved_var *saved, const json_t *spared, const char *path)
{
    const slv_var *var = saved->var;
    if (!var->has_value || !json_object_get(spared, slv_var_key(saved).text))
        return false;
    if (var->grid->hierarchy && var->grid->rt->rank == 0)
        slv_tell(var->grid->rt, "warning",
                 "\"%s\" lies on a refined grid, so it keeps the values in %s despite the changes",
                 var->name, path);
    return !var->grid->hierarchy;
}

static slv_status load_variables(const slv_problem *problem, const slv_hdf *file,
                                 const json_t *variables, const json_t *spared)
{
    const char *path = file->path.text;
    slv_saved_vars wanted = {
        .items = slv_calloc(problem->rt, (size_t)problem->vars.count, sizeof *wanted.items),
        .particles = problem->vars.particles};
    SLV_FOR_EACH (each, problem->vars)
        if (wanted.items)
            wanted.items[wanted.count++] = (slv_saved_var){
                each->var, each->grid_number,
                is_spared(each, spared, path) ? 0 : levels_to_load(each, variables, path)};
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
        json_object_get(json_object_get(manifest, "graphs"), slv_graph_key(graph).text);
    return slv_hdf_count(file, name, json_integer_value(json_object_get(counts, name)));
}

/* The saved time step was stable for the old problem, so it yields to a shorter one from `init`. */
static void load_scalars(const slv_problem *problem, const json_t *manifest, const json_t *spared)
{
    const json_t *inputs = json_object_get(manifest, "inputs");
    for (slv_scalar *scalar = problem->scalars; scalar; scalar = scalar->next) {
        const slv_path key = slv_scalar_key(scalar);
        const char *bits = saved_bits(manifest, scalar);
        if (!bits || json_object_get(spared, key.text))
            continue;
        scalar->evolved = !json_object_get(inputs, key.text);
        const bool shortened = problem->init_has_run && scalar == problem->run->dt.from &&
                               scalar->reduction && scalar->value > 0 &&
                               scalar->value < value_of(bits);
        if (shortened)
            continue;
        scalar->value = value_of(bits);
        scalar->levels_heard = saved_levels_heard(manifest, scalar);
        scalar->levels_moved = 0;
    }
}

void slv_state_load(slv_problem *problem, const slv_hdf *file, json_t *manifest)
{
    const bool changed = slv_judge_changes(problem, manifest, file->path.text);
    const json_t *inputs = json_object_get(manifest, "inputs");
    const json_t *spared = changed ? inputs : NULL;
    for (const slv_scalar *scalar = problem->scalars; scalar; scalar = scalar->next)
        if (!saved_bits(manifest, scalar) && !scalar->internal && !changed)
            slv_fail(problem->rt, SLV_SYSTEM_FAILED, "cannot read %s: it has no value for \"%s\"",
                     file->path.text, scalar->name);
    /* Nothing is taken over until all is known to be whole. */
    for (const slv_graph *graph = problem->graphs; graph; graph = graph->next) {
        saved_count(file, manifest, graph, "passes");
        saved_count(file, manifest, graph, "rejections");
    }
    if (changed && problem->run->init && !problem->init_has_run)
        problem->init_has_run = problem->run_once(problem->run->init) == SLV_OK;
    if (load_variables(problem, file, json_object_get(manifest, "variables"), spared))
        return;
    SLV_FOR_EACH (each, problem->vars)
        each->var->evolved_earlier = !json_object_get(inputs, slv_var_key(each).text);
    load_scalars(problem, manifest, spared);
    load_wall_values(problem, json_object_get(manifest, "walls"), spared);
    for (slv_graph *graph = problem->graphs; graph; graph = graph->next) {
        graph->passes = saved_count(file, manifest, graph, "passes");
        graph->rejections = saved_count(file, manifest, graph, "rejections");
    }
}

slv_moment slv_moment_of(const json_t *manifest)
{
    const json_t *run_start = json_object_get(manifest, "run_start");
    return (slv_moment){json_integer_value(json_object_get(manifest, "run")),
                        json_integer_value(json_object_get(manifest, "step")),
                        run_start ? json_integer_value(run_start) : -1};
}
