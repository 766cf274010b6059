#include "scheduler/archive/settings.h"

#include "datawarehouse/files/names.h"
#include "datawarehouse/metric.h"
#include "datawarehouse/particles/set.h"
#include "datawarehouse/use.h"
#include "runtime/runtime.h"
#include "scheduler/archive/constants.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* JSON has no infinities. */
static json_t *number_of(double value)
{
    return isfinite(value) ? json_real(value) : json_string(slv_number_text(value).text);
}

/* Whether the run lands on its end goes with its limits. */
static void describe_time_step(json_t *settings, slv_runtime *rt, const slv_dt_rule *dt)
{
    const struct {
        const char *name;
        double value;
    } parts[] = {{"dt.value", dt->from ? 0 : dt->value},
                 {"dt.factor", dt->factor != 0 ? dt->factor : 1},
                 {"dt.max_growth", dt->max_growth},
                 {"dt.min", dt->min},
                 {"dt.max", dt->max},
                 {"dt.early_max", dt->early_max},
                 {"dt.early_until", dt->early_until}};
    for (int n = 0; n < SLV_LENGTH(parts); n++)
        slv_json_put(rt, settings, slv_path_of(rt, "the time step's %s", parts[n].name).text,
                     number_of(parts[n].value));
    if (dt->from)
        slv_json_put(rt, settings, "the time step's dt.from",
                     json_string(slv_scalar_key(dt->from).text));
}

static void describe_constants(json_t *settings, slv_runtime *rt, const slv_use *uses, int count,
                               const slv_arg *args, const char *owner)
{
    for (int n = 0; n < count; n++)
        if (uses[n].access == SLV_READS_CONSTANT)
            slv_json_put(rt, settings,
                         slv_path_of(rt, "the constant in use %d of %s", n, owner).text,
                         slv_constant_record(&uses[n], args ? &args[n] : NULL));
}

static slv_path name_of(const slv_var *var)
{
    return slv_path_of(var->grid->rt, "\"%s\"", slv_escape(var->name, "").text);
}

static slv_path subject_of(slv_runtime *rt, const slv_use *use)
{
    if (use->scalar && use->scalar->internal)
        return slv_path_of(rt, "an internal scalar");
    return slv_path_of(rt, "%s%s", use->access == SLV_READS_OLD ? "the old " : "",
                       use->scalar           ? slv_scalar_key(use->scalar).text
                       : use->var->temporary ? "temporary"
                                             : name_of(use->var).text);
}

/* The facts have the kinds and values of the walls of all but temporaries. */
static void describe_walls(json_t *settings, const slv_problem *problem, slv_var *var)
{
    slv_runtime *rt = problem->rt;
    slv_saved_var named = {var, .grid_number = -1};
    SLV_FOR_EACH (each, problem->vars)
        if (each->var->grid == var->grid)
            named.grid_number = each->grid_number;
    for (slv_side side = SLV_X_LOW; side < SLV_EVERY_WALL; side++) {
        const slv_wall_desc *wall = var->walls[side];
        const slv_path key = slv_wall_key(&named, side);
        if (wall && (wall->kind == SLV_ROBIN || wall->coefficient != 0))
            slv_json_put(rt, settings, slv_path_of(rt, "the coefficient at %s", key.text).text,
                         json_string(slv_number_text(wall->coefficient).text));
        if (!wall || !(wall->kernel || var->temporary))
            continue;
        slv_json_put(rt, settings, slv_path_of(rt, "the condition at %s", key.text).text,
                     wall->kernel
                         ? json_sprintf("kernel %s", slv_escape(wall->kernel->name, "").text)
                         : json_string(slv_wall_text(var, side).text));
        if (wall->kernel)
            describe_constants(settings, rt, wall->uses, SLV_MAX_WALL_USES, wall->kernel->args + 2,
                               key.text); /* after the mirror image and the ghost */
        for (int n = 0; wall->kernel && n < SLV_MAX_WALL_USES; n++)
            if (wall->uses[n].var || wall->uses[n].scalar)
                slv_json_put(rt, settings,
                             slv_path_of(rt, SLV_SUBJECT_KEY "%d of %s", n, key.text).text,
                             json_string(subject_of(rt, &wall->uses[n]).text));
    }
}

/* `uses` are the kernel's last arguments. */
static void describe_rule(json_t *settings, slv_runtime *rt, slv_path key, const slv_kernel *kernel,
                          const slv_use *uses)
{
    int count = 0;
    while (uses[count].access != SLV_UNUSED)
        count++;
    slv_json_put(rt, settings, key.text,
                 json_sprintf("kernel %s", slv_escape(kernel->name, "").text));
    describe_constants(settings, rt, uses, count, kernel->args + kernel->arg_count - count,
                       key.text);
}

/* How it goes between levels, unless that is the default. */
static void describe_transfers(json_t *settings, const slv_saved_var *saved)
{
    const slv_var *var = saved->var;
    slv_runtime *rt = var->grid->rt;
    const slv_interpolation_desc *given = var->interpolation;
    const slv_path key = slv_path_of(rt, "the interpolation of %s", slv_var_key(saved).text);
    if (given && given->kind == SLV_INTERPOLATION_KERNEL)
        describe_rule(settings, rt, key, given->kernel, given->uses);
    else if (given && given->kind != SLV_LIMITED_LINEAR)
        slv_json_put(rt, settings, key.text,
                     json_string(given->kind == SLV_QUADRATIC ? "quadratic" : "constant"));
    if (var->admissible)
        describe_rule(settings, rt,
                      slv_path_of(rt, "what is admissible for %s", slv_var_key(saved).text),
                      var->admissible->kernel, var->admissible->uses);
    if (var->face_field[0])
        slv_json_put(rt, settings,
                     slv_path_of(rt, "the divergence of %s", slv_var_key(saved).text).text,
                     json_string("kept"));
}

static void describe_components(json_t *settings, const slv_var *var, slv_path key)
{
    slv_runtime *rt = var->grid->rt;
    for (int n = 0; var->component_names && n < var->components; n++)
        slv_json_put(rt, settings, slv_path_of(rt, SLV_COMPONENT_KEY "%d of %s", n, key.text).text,
                     json_sprintf("\"%s\"", slv_escape(var->component_names[n], "").text));
}

static void describe_particles(json_t *settings, const slv_particles *set)
{
    slv_runtime *rt = set->grid->rt;
    for (int n = 0; n < set->var_count; n++)
        describe_components(
            settings, set->vars[n],
            slv_path_of(rt, "%s of particles \"%s\"", name_of(set->vars[n]).text, set->name));
    const int *extra = set->extra_cells;
    if (extra[0] || extra[1] || extra[2])
        slv_json_put(rt, settings,
                     slv_path_of(rt, "extra_cells of particles \"%s\"", set->name).text,
                     json_sprintf("%d, %d, %d", extra[0], extra[1], extra[2]));
}

static slv_path region_text(slv_runtime *rt, slv_region region)
{
    const int *layers = region.layers;
    const slv_box box = region.box;
    switch (region.kind) {
    case SLV_INTERIOR:
        return slv_path_of(rt, "within %d, %d, %d layers", layers[0], layers[1], layers[2]);
    case SLV_AT_WALL:
        return slv_path_of(rt, "on %d layers at %s", layers[region.side / 2],
                           slv_side_name(region.side));
    case SLV_IN_BOX:
        return slv_path_of(rt, "from (%d, %d, %d) to (%d, %d, %d)", box.lo[0], box.lo[1], box.lo[2],
                           box.hi[0], box.hi[1], box.hi[2]);
    case SLV_AT_INTERFACE:
        return slv_path_of(rt, "at the interface");
    default:
        return slv_path_of(rt, "everywhere");
    }
}

/* With `until`, a loop's passes are only a limit. */
static json_t *work_of(slv_runtime *rt, const slv_task *task)
{
    if (task->inner)
        return task->repeat.until ? json_string("a loop that converges")
                                  : json_sprintf("%" PRId64 " passes", task->repeat.max_passes);
    const slv_kernel *kernel = task->desc.kernel;
    const slv_region region = task->desc.region;
    return json_sprintf("%s%s %s%s",
                        kernel            ? "kernel "
                        : task->transfers ? "a transfer"
                                          : "a function",
                        kernel ? slv_escape(kernel->name, "").text : "",
                        region_text(rt, region).text,
                        region.one_level ? slv_path_of(rt, " on level %d", region.level).text : "");
}

/* A temporary's name is no part of the problem, so it is known by a use that computes it. */
typedef struct source {
    int task; /* from 1; 0 if only internal tasks compute it, or those of another graph */
    int use;
} source;

/* By id, from malloc. NULL is a recorded failure. */
static source *find_sources(const slv_graph *graph)
{
    source *sources = slv_calloc(graph->rt, (size_t)graph->rt->subjects + 1, sizeof *sources);
    int number = 0;
    for (const slv_task *task = graph->first; task && sources; task = task->next) {
        if (slv_is_internal(task))
            continue;
        number++;
        for (int n = 0; n < task->use_count; n++) {
            const slv_use *use = &task->desc.uses[n];
            if (slv_access_of(use) == SLV_COMPUTES && use->var->temporary)
                sources[use->var->id] = (source){number, n};
        }
    }
    return sources;
}

static void describe_subjects(json_t *settings, slv_runtime *rt, const source *sources,
                              const slv_task *task, const char *owner)
{
    for (int n = 0; n < slv_count_own_uses(task); n++) {
        const slv_use *use = &task->desc.uses[n];
        if (use->var || use->scalar)
            slv_json_put(rt, settings, slv_path_of(rt, SLV_SUBJECT_KEY "%d of %s", n, owner).text,
                         json_string(subject_of(rt, use).text));
        const source from = use->var && slv_use_reads(use) ? sources[use->var->id] : (source){0};
        if (from.task)
            slv_json_put(rt, settings, slv_path_of(rt, SLV_SOURCE_KEY "%d of %s", n, owner).text,
                         json_sprintf("use %d of task %d", from.use, from.task));
    }
}

static void describe_fluxes(json_t *settings, const slv_graph *graph, const char *name)
{
    slv_runtime *rt = graph->rt;
    int count = 0;
    for (const slv_conservation *law = graph->conservations; law; law = law->next)
        slv_json_put(rt, settings,
                     slv_path_of(rt, SLV_FLUX_KEY "%d of graph %s", count++, name).text,
                     json_sprintf("that of %s with the weight %s", name_of(law->desc.var).text,
                                  slv_number_text(law->desc.weight).text));
    slv_json_put(rt, settings, slv_path_of(rt, SLV_FLUX_KEY "count of graph %s", name).text,
                 json_real(count));
}

static void describe_graph(json_t *settings, const slv_problem *problem, const slv_graph *graph)
{
    slv_runtime *rt = problem->rt;
    const slv_path name = slv_graph_key(graph);
    describe_fluxes(settings, graph, name.text);
    source *sources = find_sources(graph);
    int count = 0;
    for (const slv_task *task = graph->first; task && sources; task = task->next) {
        if (slv_is_internal(task))
            continue;
        const slv_path key = slv_path_of(rt, "task %d (\"%s\") of graph %s", ++count,
                                         slv_escape(task->desc.name, "").text, name.text);
        slv_json_put(rt, settings, key.text, work_of(rt, task));
        describe_subjects(settings, rt, sources, task, key.text);
        describe_constants(settings, rt, task->desc.uses, task->use_count,
                           task->desc.kernel ? task->desc.kernel->args : NULL, key.text);
        for (int n = 0; n < slv_count_own_uses(task); n++)
            if (task->desc.uses[n].var && task->desc.uses[n].var->temporary &&
                task->desc.uses[n].access == SLV_READS_NEW)
                describe_walls(settings, problem, task->desc.uses[n].var);
    }
    free(sources);
}

json_t *slv_problem_settings(const slv_problem *problem)
{
    slv_runtime *rt = problem->rt;
    json_t *settings = json_object();
    if (rt->options.faults.count == 0)
        slv_json_put(rt, settings, SLV_SEED_KEY, json_sprintf("%" PRId64, rt->options.seed));
    describe_time_step(settings, rt, &problem->run->dt);
    for (const slv_scalar *scalar = problem->scalars; scalar; scalar = scalar->next)
        if (scalar->role == SLV_USERS && !scalar->reduction && !scalar->internal)
            slv_json_put(rt, settings,
                         slv_path_of(rt, "the value of %s", slv_scalar_key(scalar).text).text,
                         number_of(scalar->given));
    for (const slv_graph *graph = problem->graphs; graph; graph = graph->next)
        describe_graph(settings, problem, graph);
    SLV_FOR_EACH (each, problem->vars) {
        describe_walls(settings, problem, each->var);
        describe_transfers(settings, each);
        describe_components(settings, each->var, slv_var_key(each));
        if (each->var->grid->metric)
            slv_json_put(
                rt, settings,
                slv_path_of(rt, "the moment of the metric of grid %d", each->grid_number).text,
                number_of(slv_moment_of_metric(each->var->grid)));
        if (each->var->loaded)
            slv_json_put(
                rt, settings,
                slv_path_of(rt, "what is loaded into %s", slv_var_key(each).text).text,
                json_sprintf("data with the checksum %016" PRIx64, each->var->loaded_checksum));
    }
    for (const slv_particles *set = problem->vars.particles; set; set = set->next)
        describe_particles(settings, set);
    return settings;
}
