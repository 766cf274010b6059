#include "datawarehouse/variable.h"

#include "runtime/runtime.h"

#include <search.h>
#include <selvedge/particles.h>
#include <stdio.h>
#include <string.h>

const char *slv_type_name(slv_type type)
{
    return type == SLV_DOUBLE ? "double" : type == SLV_FLOAT ? "float" : "int";
}

const char *slv_centering_name(slv_centering centering)
{
    static const char *const names[] = {"cells",   "nodes",   "x faces", "y faces", "z faces",
                                        "x edges", "y edges", "z edges", "patches"};
    return names[centering];
}

static void release_var(void *object)
{
    slv_var *var = object;
    slv_field_free(var->grid->rt, &var->field);
}

static int compare_names(const void *one, const void *other)
{
    return strcmp(one, other);
}

/* Counts no further than one past the limit. */
static int count_names(slv_runtime *rt, const slv_var_desc *desc)
{
    const char *const *names = desc->component_names;
    int count = 0;
    for (; count <= SLV_MAX_COMPONENTS && names[count]; count++) {
        if (!names[count][0])
            slv_fail(rt, SLV_BAD_INPUT, "variable \"%s\": the name of component %d is empty",
                     desc->name, count);
        for (int earlier = 0; earlier < count; earlier++)
            if (strcmp(names[earlier], names[count]) == 0)
                slv_fail(rt, SLV_BAD_INPUT,
                         "variable \"%s\": components %d and %d are both named \"%s\"", desc->name,
                         earlier, count, names[count]);
    }
    return count;
}

bool slv_resolve_components(slv_runtime *rt, slv_var_desc *desc)
{
    const int named = desc->component_names ? count_names(rt, desc) : 1;
    desc->components = desc->components ? desc->components : named;
    if (desc->components < 1 || desc->components > SLV_MAX_COMPONENTS)
        slv_fail(rt, SLV_BAD_INPUT, "variable \"%s\": %d components; it takes 1 to %d", desc->name,
                 desc->components, SLV_MAX_COMPONENTS);
    if (desc->component_names && named != desc->components)
        slv_fail(rt, SLV_BAD_INPUT, "variable \"%s\" has %d components, but names for %d",
                 desc->name, desc->components, named);
    if (desc->component_names && !slv_failure(rt)) {
        const char **copies = (const char **)slv_adopt(rt, (named + 1U) * sizeof(char *), NULL);
        for (int n = 0; copies && n < named; n++)
            copies[n] = slv_adopt_text(rt, desc->component_names[n]);
        desc->component_names = copies;
    }
    return !slv_failure(rt);
}

slv_component_text slv_component_label(const slv_var *var, int component)
{
    slv_component_text made;
    if (var->component_names)
        snprintf(made.text, sizeof made.text, "%s[%s]", var->name, var->component_names[component]);
    else
        snprintf(made.text, sizeof made.text, var->components > 1 ? "%s[%d]" : "%s", var->name,
                 component);
    return made;
}

static slv_status resolve_var(slv_grid *grid, slv_var_desc *desc)
{
    slv_runtime *rt = grid->rt;
    const int dimensions = grid->info.dimensions;
    if (!desc->name || !desc->name[0])
        return slv_fail(rt, SLV_BAD_INPUT, "a variable needs a name");
    if (desc->centering > SLV_PER_PATCH || desc->type > SLV_INT)
        return slv_fail(rt, SLV_BAD_INPUT, "variable \"%s\": unknown centering %d or type %d",
                        desc->name, (int)desc->centering, (int)desc->type);
    if (desc->centering <= SLV_FACE_Z && (int)desc->centering - SLV_FACE_X >= dimensions)
        return slv_fail(rt, SLV_BAD_INPUT, "variable \"%s\": a %d-D grid has no %c faces",
                        desc->name, dimensions, "xyz"[desc->centering - SLV_FACE_X]);
    if (!slv_resolve_components(rt, desc))
        return slv_failure(rt);
    const slv_var *whole = desc->stage_of;
    if (whole && (whole->grid != grid || whole->particles || whole->stage_of ||
                  whole->centering != desc->centering || whole->type != desc->type ||
                  whole->components != desc->components))
        return slv_fail(rt, SLV_BAD_INPUT,
                        "variable \"%s\" is a stage of \"%s\", so that must have its grid, "
                        "centering, type and components, and be no stage itself",
                        desc->name, whole->name);
    if (!(desc->stage_time >= 0 && desc->stage_time <= (whole != NULL)))
        return slv_fail(rt, SLV_BAD_INPUT,
                        "variable \"%s\": stage_time is %g; it needs stage_of, and takes 0 to 1",
                        desc->name, desc->stage_time);
    if (tfind(desc->name, &grid->names, compare_names))
        return slv_fail(rt, SLV_BAD_INPUT, "the grid has a variable \"%s\" already", desc->name);
    return SLV_OK;
}

slv_var *slv_var_create(slv_grid *grid, const slv_var_desc *desc)
{
    if (!grid || slv_failure(grid->rt) ||
        !slv_given(grid->rt, desc, "slv_var_create", "descriptor"))
        return NULL;
    slv_var_desc resolved = *desc;
    if (!slv_lay_out(grid) || resolve_var(grid, &resolved))
        return NULL;
    const char *name = slv_adopt_text(grid->rt, desc->name);
    if (name && !tsearch(name, &grid->names, compare_names))
        slv_fail(grid->rt, SLV_NO_MEMORY, "there is no memory for variable \"%s\"", name);
    slv_var *var = slv_failure(grid->rt) ? NULL : slv_adopt(grid->rt, sizeof *var, release_var);
    if (!var)
        return NULL;
    *var = (slv_var){
        .grid = grid,
        .next = grid->vars,
        .id = grid->rt->subjects++,
        .name = name,
        .centering = desc->centering,
        .stagger = slv_stagger_of(grid, desc->centering),
        .type = desc->type,
        .components = resolved.components,
        .component_names = resolved.component_names,
        .temporary = desc->temporary,
        .stage_of = desc->stage_of,
        .stage_time = desc->stage_time,
        .allows_not_finite = desc->allows_not_finite,
    };
    var->field = slv_field_in(grid->layout, var);
    return grid->vars = var;
}

slv_var_info slv_var_describe(const slv_var *var)
{
    if (!var)
        return (slv_var_info){0};
    slv_var_info info = {.desc = {.name = var->name,
                                  .centering = var->centering,
                                  .type = var->type,
                                  .components = var->components,
                                  .temporary = var->temporary,
                                  .stage_of = var->stage_of,
                                  .stage_time = var->stage_time,
                                  .allows_not_finite = var->allows_not_finite,
                                  .component_names = var->component_names},
                         .grid = var->grid};
    for (int side = 0; side < SLV_EVERY_WALL; side++) {
        info.walls[side] = var->walls[side] ? var->walls[side]->kind : SLV_NO_CONDITION;
        info.wall_coefficients[side] = var->walls[side] ? var->walls[side]->coefficient : 0;
    }
    return info;
}

slv_box slv_var_box(const slv_var *var)
{
    if (!var)
        return (slv_box){0};
    if (var->particles) {
        const int64_t count = *var->particle_count;
        return (slv_box){.hi = {count < INT32_MAX ? (int)count : INT32_MAX, 1, 1}};
    }
    return var->centering == SLV_PER_PATCH ? slv_all_patches(var->grid)
                                           : slv_all_points(var->grid, var->stagger);
}

bool slv_var_bring_to_host(slv_var *var)
{
    if (var->particles)
        return slv_array_bring(var->grid->rt, var->field.arrays, SLV_HOST);
    bool brought = true;
    for (int array = 0; array < var->grid->layout->array_count && brought; array++)
        brought = slv_array_bring(var->grid->rt, &var->field.arrays[array], SLV_HOST);
    return brought;
}

slv_scalar *slv_add_scalar(slv_runtime *rt, const slv_scalar_desc *desc, slv_scalar_role role)
{
    const char *name = slv_adopt_text(rt, desc->name);
    const char *failure = desc->failure ? slv_adopt_text(rt, desc->failure) : NULL;
    slv_scalar *scalar = !slv_failure(rt) ? slv_adopt(rt, sizeof *scalar, NULL) : NULL;
    if (!scalar)
        return NULL;
    *scalar = (slv_scalar){rt,
                           rt->scalars,
                           rt->subjects++,
                           name,
                           role,
                           desc->reduction,
                           desc->value,
                           failure,
                           .listed = desc->reduction && !desc->unlisted,
                           .binned = desc->reduction == SLV_REDUCE_SUM &&
                                     (desc->reproducible || rt->options.reproducible),
                           .over_substeps = desc->over_substeps,
                           .internal = desc->internal,
                           .given = desc->value};
    rt->declarations++;
    return rt->scalars = scalar;
}

slv_scalar *slv_scalar_create(slv_runtime *rt, const slv_scalar_desc *desc)
{
    if (slv_failure(rt) || !slv_given(rt, desc, "slv_scalar_create", "descriptor"))
        return NULL;
    if (!desc->name || !desc->name[0]) {
        slv_fail(rt, SLV_BAD_INPUT, "a scalar needs a name");
        return NULL;
    }
    if (desc->reduction > SLV_REDUCE_MAX)
        slv_fail(rt, SLV_BAD_INPUT, "scalar \"%s\": unknown reduction %d", desc->name,
                 (int)desc->reduction);
    if (desc->failure && !desc->reduction)
        slv_fail(rt, SLV_BAD_INPUT, "scalar \"%s\": only a reduction can have a failure",
                 desc->name);
    int count = 0;
    for (const slv_scalar *other = rt->scalars; other && !slv_failure(rt); other = other->next) {
        if (other->role == SLV_USERS && strcmp(other->name, desc->name) == 0)
            slv_fail(rt, SLV_BAD_INPUT, "there is a scalar \"%s\" already", desc->name);
        if (other->role == SLV_USERS && ++count == SLV_MAX_SCALARS)
            slv_fail(rt, SLV_BAD_INPUT, "scalar \"%s\": at most %d can be declared", desc->name,
                     SLV_MAX_SCALARS);
    }
    return slv_failure(rt) ? NULL : slv_add_scalar(rt, desc, SLV_USERS);
}

double slv_scalar_get(const slv_scalar *scalar)
{
    return scalar ? scalar->value : (double)NAN;
}

void slv_scalar_set(slv_scalar *scalar, double value)
{
    if (!scalar)
        return;
    scalar->value = value;
    scalar->fresh = true;
    if (scalar->rt->stepping)
        scalar->evolved = true;
    else
        scalar->given = value;
    if (scalar->role == SLV_DT)
        slv_dt_cut(scalar->rt)->value = 0;
}

static slv_scalar *built_in(slv_runtime *rt, slv_scalar_role role, const char *name,
                            slv_reduction reduction)
{
    for (slv_scalar *scalar = rt ? rt->scalars : NULL; scalar; scalar = scalar->next)
        if (scalar->role == role)
            return scalar;
    return !rt || slv_failure(rt)
               ? NULL
               : slv_add_scalar(rt,
                                &(slv_scalar_desc){.name = name,
                                                   .reduction = reduction,
                                                   .internal = role == SLV_DT_CUT},
                                role);
}

slv_scalar *slv_time(slv_runtime *rt)
{
    return built_in(rt, SLV_TIME, "time", SLV_NO_REDUCTION);
}

slv_scalar *slv_dt_cut(slv_runtime *rt)
{
    return built_in(rt, SLV_DT_CUT, "cut of dt", SLV_NO_REDUCTION);
}

slv_scalar *slv_dt(slv_runtime *rt)
{
    return slv_dt_cut(rt) ? built_in(rt, SLV_DT, "dt", SLV_NO_REDUCTION) : NULL;
}

slv_scalar *slv_rejection(slv_runtime *rt)
{
    return built_in(rt, SLV_REJECTION, "rejection", SLV_REDUCE_MAX);
}
