#include "scheduler/diagnostics/diagnostic.h"

#include "datawarehouse/operations/read.h"

#include <stdio.h>

enum {
    LONGEST_NAME = 64
};

bool slv_may_declare(const slv_grid *grid, const void *desc, const char *call, bool is_written)
{
    if (grid && slv_given(grid->rt, desc, call, "descriptor") && is_written && grid->rt->stepping)
        slv_fail(grid->rt, SLV_BAD_INPUT, "%s: call it before slv_run, not in a callback", call);
    return grid && desc && !slv_failure(grid->rt);
}

slv_vars slv_listed_fields(slv_runtime *rt, slv_var *const *fields, const char *title)
{
    slv_vars listed = {(slv_var **)fields, 0};
    while (listed.count < SLV_MAX_OUTPUT_FIELDS && fields[listed.count])
        listed.count++;
    if (fields[SLV_MAX_OUTPUT_FIELDS])
        slv_fail(rt, SLV_BAD_INPUT, "%s: it takes at most %d fields", title, SLV_MAX_OUTPUT_FIELDS);
    return listed;
}

static void check_var(const slv_grid *grid, const slv_var *var, const char *title)
{
    if (var && (var->grid != grid || var->particles || var->centering == SLV_PER_PATCH))
        slv_fail(grid->rt, SLV_BAD_INPUT,
                 "%s: \"%s\" is not on the cells, nodes, faces or edges of this grid", title,
                 var->name);
}

static void check_name(slv_runtime *rt, const slv_diagnostic_desc *desc, const char *label)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.";
    const size_t length = strlen(desc->name);
    if (length == 0 || length > LONGEST_NAME || desc->name[strspn(desc->name, allowed)])
        slv_fail(rt, SLV_BAD_INPUT,
                 "%s: the name \"%s\" goes into those of files, so it takes 1 to %d letters, "
                 "digits and _-+=.",
                 desc->title, desc->name, LONGEST_NAME);
    for (const slv_diagnostic *other = rt->diagnostics; other; other = other->next)
        if (other->label && strcmp(other->label, label) == 0)
            slv_fail(rt, SLV_BAD_INPUT, "%s: the output has a %s already", desc->title, label);
}

static void check(slv_grid *grid, const slv_diagnostic_desc *desc)
{
    SLV_FOR_EACH (var, desc->fields) {
        check_var(grid, *var, desc->title);
        for (slv_var *const *earlier = desc->fields.items; earlier < var; earlier++)
            if (*var && *earlier == *var)
                slv_fail(grid->rt, SLV_BAD_INPUT, "%s: \"%s\" is listed twice", desc->title,
                         (*var)->name);
    }
    for (int n = 0; n < SLV_LENGTH(desc->others); n++)
        check_var(grid, desc->others[n], desc->title);
    if (desc->every.steps < 0 || !(desc->every.time >= 0))
        slv_fail(grid->rt, SLV_BAD_INPUT, "%s: its interval is negative or NaN", desc->title);
}

void *slv_declare_diagnostic(slv_grid *grid, const slv_diagnostic_desc *desc, size_t size,
                             void (*release)(void *object))
{
    slv_runtime *rt = grid->rt;
    check(grid, desc);
    char label[2 * LONGEST_NAME] = "";
    if (desc->name) {
        snprintf(label, sizeof label, "%s%s", desc->prefix, desc->name);
        check_name(rt, desc, label);
    }
    slv_diagnostic made = {.kind = desc->kind,
                           .grid = grid,
                           .title = slv_adopt_text(rt, desc->name ? label : desc->title),
                           .every = desc->every,
                           .last_step = -1};
    made.label = desc->name ? made.title : NULL;
    made.inputs.items = (slv_var **)slv_adopt(
        rt, sizeof desc->others + (size_t)desc->fields.count * sizeof(slv_var *), NULL);
    slv_diagnostic *it = slv_failure(rt) ? NULL : slv_adopt(rt, size, release);
    if (!it)
        return NULL;
    SLV_FOR_EACH (var, desc->fields)
        made.inputs.items[made.inputs.count++] = *var;
    made.fields = made.inputs;
    for (int n = 0; n < SLV_LENGTH(desc->others); n++)
        if (desc->others[n])
            made.inputs.items[made.inputs.count++] = desc->others[n];
    *it = made;
    slv_diagnostic **link = &rt->diagnostics;
    while (*link)
        link = &(*link)->next;
    return *link = it;
}

slv_status slv_require_inputs(const slv_diagnostic *it, const char *call)
{
    SLV_FOR_EACH (var, it->inputs)
        slv_require_value(*var);
    int older = 0;
    for (const slv_diagnostic *other = it->grid->rt->diagnostics; other != it; other = other->next)
        older++;
    return slv_begin_call(it->grid->rt,
                          (slv_public_call){call, it->label, &older, .size = sizeof older});
}

void slv_check_position(const slv_grid *grid, int axis, double position, const char *title)
{
    const slv_grid_info *info = &grid->info;
    const double slack = SLV_POSITION_SLACK * info->spacing[axis];
    if (!(position >= info->lower[axis] - slack && position <= info->upper[axis] + slack))
        slv_fail(grid->rt, SLV_BAD_INPUT, "%s: %c = %g is outside the domain, from %g to %g", title,
                 "xyz"[axis], position, info -> lower[axis], info -> upper[axis]);
}
