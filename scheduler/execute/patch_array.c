/* A patch function's views for other languages: their bounds, and scatters into them. */
#include "datawarehouse/use.h"
#include "scheduler/execute/calls.h"

#include <selvedge/patch_array.h>
#include <selvedge/scatter.h>

/* A task that writes several centerings reads from the points of each. */
static slv_box reach_of(const slv_patch *patch, const slv_use *read)
{
    const slv_task *task = patch->call->task;
    const unsigned staggers = slv_staggers_written(task);
    slv_box box = {0};
    for (unsigned stagger = 0; staggers >> stagger; stagger++)
        if (staggers >> stagger & 1) {
            const slv_stencil stencil =
                slv_stencil_of(read, task->grid, stagger, task->desc.region);
            const slv_box points = slv_points_of_call(patch->call, stagger, patch->cells);
            box = slv_box_around(box, slv_reach_from(&stencil, points));
        }
    return box;
}

static slv_status get_variable(const slv_patch *patch, int n, int component, slv_type type,
                               slv_patch_array *array)
{
    const slv_use *use = &patch->call->task->desc.uses[n];
    const slv_var *var = use->var;
    if (patch->call->task->particles || slv_use_scatters(use))
        return slv_patch_fail(
            patch, "use %d is a scatter, or of a task over particles, and so no array", n);
    if (type != var->type)
        return slv_patch_fail(patch, "use %d, \"%s\", has the type %s, but the array is of %s", n,
                              var->name, slv_type_name(var->type), slv_type_name(type));
    if (component < 0 || component >= var->components)
        return slv_patch_fail(patch, "use %d, \"%s\", has the components 0 to %d, and not %d", n,
                              var->name, var->components - 1, component);
    const slv_view *view = &patch->views[n];
    const slv_box box = slv_use_reads(use) && var->centering != SLV_PER_PATCH
                            ? reach_of(patch, use)
                            : slv_patch_box(patch, n);
    if (slv_box_empty(box))
        return SLV_OK;
    const int64_t first =
        slv_offset(view, box.lo[0], box.lo[1], box.lo[2]) + component * view->strides.component;
    *array = (slv_patch_array){(char *)view->data + first * (int64_t)slv_type_size(type), box,
                               view->strides.row, view->strides.plane / view->strides.row};
    return SLV_OK;
}

slv_status slv_patch_get_array(const slv_patch *patch, int n, int component, slv_type type,
                               slv_patch_array *array)
{
    static double nothing; /* Fortran wants an address for an empty array too */
    *array = (slv_patch_array){.first = &nothing};
    const slv_task *task = patch->call->task;
    if (n < 0 || n >= slv_count_own_uses(task) || type > SLV_INT)
        return slv_patch_fail(patch, "it has the uses 0 to %d, and not use %d of type %d",
                              slv_count_own_uses(task) - 1, n, (int)type);
    const slv_use *use = &task->desc.uses[n];
    if (use->var)
        return get_variable(patch, n, component, type, array);
    if (use->access == SLV_REDUCES)
        return slv_patch_fail(patch, "use %d is a reduction, and so no array", n);

    static const slv_number numbers[] = {SLV_NUMBER_DOUBLE, SLV_NUMBER_FLOAT, SLV_NUMBER_INT};
    const size_t size = use->scalar ? sizeof(double) : use->constant_size;
    const slv_number number = use->scalar ? SLV_NUMBER_DOUBLE : use->constant_number;
    if ((number != SLV_NO_NUMBER && number != numbers[type]) || size % slv_type_size(type) != 0 ||
        component != 0)
        return slv_patch_fail(patch, "use %d does not hold one component of the type %s", n,
                              slv_type_name(type));
    const int count = (int)(size / slv_type_size(type));
    *array = (slv_patch_array){patch->views[n].data, {.hi = {count, 1, 1}}, count, 1};
    return SLV_OK;
}

slv_status slv_patch_add(const slv_patch *patch, int use, const int *points, const double *terms,
                         int64_t count)
{
    const slv_task *task = patch->call->task;
    if (use < 0 || use >= task->use_count || !slv_use_scatters(&task->desc.uses[use]) ||
        patch->stream)
        return slv_patch_fail(patch, "slv_patch_add: use %d is not a scatter on the CPU", use);
    const slv_target target = slv_target_of(patch->views[use]);
    const int components = task->desc.uses[use].var->components;
    for (int64_t n = 0; n < count; n++, points += 3, terms += components) {
        slv_add_all(target, points[0], points[1], points[2], terms, components);
        slv_commit(target);
    }
    return SLV_OK;
}
