#include "datawarehouse/coarse_fine_rules.h"

#include "datawarehouse/use.h"
#include "runtime/runtime.h"

#include <stdio.h>
#include <string.h>

/* The kernel's arguments are `count` of the library's own, and then the user's constants. */
static slv_status accept_kernel(const slv_var *var, const char *rule, const slv_kernel *kernel,
                                const slv_use *own, int count, slv_use *constants)
{
    slv_runtime *rt = var->grid->rt;
    char who[SLV_MESSAGE_SIZE / 4];
    snprintf(who, sizeof who, "the %s of \"%s\"", rule, var->name);
    for (int n = 0; n < slv_count_uses(constants, SLV_MAX_RULE_USES); n++)
        if (constants[n].access != SLV_READS_CONSTANT)
            return slv_fail(rt, SLV_BAD_INPUT, "%s: its uses may only be constants", who);
    return slv_accept_last_uses(rt, who, kernel, own, count, constants, SLV_MAX_RULE_USES);
}

static const char *mistake_in_var(const slv_var *var)
{
    if (var->particles || var->centering == SLV_PER_PATCH)
        return "it has no value at the grid's points";
    return var->stage_of ? "it is a stage, and so follows the variable that it stands for" : NULL;
}

static const char *mistake_in_interpolation(const slv_var *var, const slv_interpolation_desc *desc)
{
    if (desc->kind > SLV_INTERPOLATION_KERNEL)
        return "the kind is unknown";
    if ((desc->kind == SLV_INTERPOLATION_KERNEL) != (desc->kernel != NULL))
        return "give both SLV_INTERPOLATION_KERNEL and a kernel, or neither";
    if (desc->kind >= SLV_QUADRATIC && var->centering != SLV_CELL)
        return "that kind is only for variables on cells";
    if (desc->kind == SLV_QUADRATIC && var->type == SLV_INT)
        return "ints take the coarse value, or that of a kernel";
    return mistake_in_var(var);
}

slv_status slv_var_set_interpolation(slv_var *var, const slv_interpolation_desc *desc)
{
    if (!var)
        return SLV_BAD_INPUT;
    slv_runtime *rt = var->grid->rt;
    if (slv_failure(rt) || !slv_given(rt, desc, "slv_var_set_interpolation", "descriptor"))
        return slv_failure(rt);
    const char *mistake = mistake_in_interpolation(var, desc);
    if (mistake)
        return slv_fail(rt, SLV_BAD_INPUT, "the interpolation of \"%s\": %s", var->name, mistake);
    slv_interpolation_desc *kept = slv_adopt(rt, sizeof *kept, NULL);
    if (!kept)
        return SLV_NO_MEMORY;
    *kept = *desc;
    const int ratios[3] = {0};
    const slv_use own[] = {slv_reads_new(var, 0), slv_computes(var),
                           slv_constant(ratios, sizeof ratios)};
    if (kept->kernel &&
        accept_kernel(var, "interpolation", kept->kernel, own, SLV_LENGTH(own), kept->uses))
        return slv_failure(rt);
    var->interpolation = kept;
    rt->declarations++;
    return SLV_OK;
}

slv_status slv_var_set_admissible(slv_var *var, const slv_admissible_desc *desc)
{
    if (!var)
        return SLV_BAD_INPUT;
    slv_runtime *rt = var->grid->rt;
    if (slv_failure(rt) || !slv_given(rt, desc, "slv_var_set_admissible", "descriptor"))
        return slv_failure(rt);
    const char *mistake = !desc->kernel ? "give a kernel"
                          : var->centering != SLV_CELL || var->type == SLV_INT
                              ? "it must be doubles or floats on cells"
                              : mistake_in_var(var);
    if (mistake)
        return slv_fail(rt, SLV_BAD_INPUT, "the admissible states of \"%s\": %s", var->name,
                        mistake);
    slv_admissible_desc *kept = slv_adopt(rt, sizeof *kept, NULL);
    if (!kept)
        return SLV_NO_MEMORY;
    *kept = *desc;
    slv_var verdict = slv_verdict_on(var);
    const slv_use own[] = {slv_reads_new(var, 0), slv_computes(&verdict)};
    if (accept_kernel(var, "admissible states", kept->kernel, own, SLV_LENGTH(own), kept->uses))
        return slv_failure(rt);
    var->admissible = kept;
    rt->declarations++;
    return SLV_OK;
}

static const char *mistake_in_field(slv_var *const faces[3])
{
    const slv_var *first = faces[0];
    for (int axis = 0; axis < 3; axis++) {
        const slv_var *var = faces[axis];
        if (!var != (axis >= first->grid->info.dimensions))
            return "give one variable for each of the grid's axes, and no more";
        if (!var)
            continue;
        if (var->grid != first->grid || (int)var->centering != SLV_FACE_X + axis ||
            var->type != first->type || var->components != first->components)
            return "each variable must lie on the faces of its axis, with the grid, type and "
                   "components of the first";
        if (var->type == SLV_INT || var->temporary)
            return "the faces must be doubles or floats, and no temporaries";
        if (var->face_field[0] &&
            memcmp((const void *)var->face_field, (const void *)faces, sizeof var->face_field) != 0)
            return "one of the faces is part of another field";
    }
    return NULL;
}

slv_status slv_declare_face_field(slv_var *const faces[3], const char *who)
{
    slv_runtime *rt = faces[0]->grid->rt;
    const char *mistake = mistake_in_field(faces);
    if (mistake)
        return slv_fail(rt, SLV_BAD_INPUT, "%s, for \"%s\": %s", who, faces[0]->name, mistake);
    for (int axis = 0; axis < 3 && faces[axis]; axis++)
        memcpy((void *)faces[axis]->face_field, (const void *)faces, sizeof faces[0]->face_field);
    return SLV_OK;
}

slv_status slv_faces_keep_divergence(slv_var *const faces[3])
{
    const slv_var *any = NULL;
    for (int axis = 2; axis >= 0 && faces; axis--)
        any = faces[axis] ? faces[axis] : any;
    if (!any)
        return SLV_BAD_INPUT;
    slv_runtime *rt = any->grid->rt;
    if (slv_failure(rt))
        return slv_failure(rt);
    if (!faces[0])
        return slv_fail(rt, SLV_BAD_INPUT, "slv_faces_keep_divergence: the x faces are NULL");
    return slv_declare_face_field(faces, "slv_faces_keep_divergence");
}
