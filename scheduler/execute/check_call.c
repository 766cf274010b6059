/* A patch function's accesses cannot be watched, so it gets private copies in which all that it did
 * not declare is poison: NaNs that say where they came from, and survive arithmetic. */
#include "scheduler/execute/check.h"

#include "datawarehouse/use.h"
#include "datawarehouse/variable.h"
#include "runtime/runtime.h"
#include "scheduler/execute/calls.h"
#include "scheduler/execute/scatter.h"

#include <stdlib.h>

enum {
    GUARD = 4,
    INT_POISON = INT32_MIN + 0x5EED
};

/* A NaN's payload, from the top: the use in 6 bits, a mark in 16, and 29 that a float drops. */
enum {
    MARK = 0xBEE5,
    MARK_SHIFT = 29,
    USE_SHIFT = 45,
    POSITIONS = 1 << MARK_SHIFT
};

typedef struct checked_call {
    const slv_patch *patch;
    const slv_task *task;
    slv_view views[SLV_MAX_USES];

    /* One more stands behind all the views that are not declared. */
    slv_array copies[SLV_MAX_USES + 1];
    slv_array originals[SLV_MAX_USES + 1];
} checked_call;

static char *element(const slv_array *array, int64_t position)
{
    return (char *)array->memory[SLV_HOST].data + position * (int64_t)slv_type_size(array->type);
}

static int64_t elements_in(const slv_array *array)
{
    return (int64_t)(array->bytes / slv_type_size(array->type));
}

static void poison(const slv_array *array, int use)
{
    const int64_t count = elements_in(array);
    for (int64_t position = 0; position < count; position++) {
        const uint64_t bits = UINT64_C(0x7FF8) << 48 | (uint64_t)use << USE_SHIFT |
                              (uint64_t)MARK << MARK_SHIFT |
                              (uint64_t)(count < POSITIONS ? position + 1 : 0);
        double value = 0;
        memcpy(&value, &bits, sizeof bits);
        void *to = element(array, position);
        if (array->type == SLV_DOUBLE)
            *(double *)to = value;
        else if (array->type == SLV_FLOAT)
            *(float *)to = (float)value;
        else
            *(int *)to = INT_POISON;
    }
}

static slv_array array_behind(const slv_view *view, const slv_var *var)
{
    return (slv_array){.type = var->type,
                       .components = var->components,
                       .origin = view->origin,
                       .strides = view->strides,
                       .memory[SLV_HOST].data = view->data};
}

static slv_box without_unfilled_ghosts(const slv_var *var, slv_box box)
{
    const slv_box all = slv_var_box(var);
    for (int axis = 0, side = 0; axis < 3; axis++, side += 2) {
        if (var->walls[side] && var->walls[side]->kind == SLV_NEVER_READ)
            box.lo[axis] = slv_max(box.lo[axis], all.lo[axis]);
        if (var->walls[side + 1] && var->walls[side + 1]->kind == SLV_NEVER_READ)
            box.hi[axis] = slv_min(box.hi[axis], all.hi[axis]);
    }
    return box;
}

/* What the call may read by reaching along one axis. On a refined level, only the call knows
 * whether it takes the points above its cells. */
static slv_box declared_arm(const checked_call *it, slv_stencil stencil, int axis)
{
    const slv_grid *grid = it->task->grid;
    if (grid->depth == 0)
        return slv_stencil_arm(grid, &stencil, axis, it->patch->cells);
    const slv_box points = slv_points_of_call(it->patch->call, stencil.stagger, it->patch->cells);
    stencil.stagger = 0;
    return slv_stencil_arm(grid, &stencil, axis, points);
}

static void copy_declared_data(checked_call *it, int n)
{
    const slv_use *use = &it->task->desc.uses[n];
    const slv_stencils stencils = it->patch->call->stencils[n];
    const slv_array real = array_behind(&it->patch->views[n], use->var);
    if (stencils.count == 0 && use->access != SLV_COMPUTES)
        slv_array_copy(&it->copies[n], &real, slv_patch_box(it->patch, n));
    SLV_FOR_EACH (stencil, stencils)
        for (int axis = 0; axis < 3; axis++)
            slv_array_copy(&it->copies[n], &real,
                           without_unfilled_ghosts(use->var, declared_arm(it, *stencil, axis)));
}

static slv_array shape_for(const checked_call *it, const slv_use *use)
{
    const slv_grid *grid = it->task->grid;
    const bool per_patch = use && use->var->centering == SLV_PER_PATCH;
    slv_box box = per_patch ? slv_patches_under(grid, it->patch->cells) : it->patch->cells;
    if (use && use->var->grid != grid)
        box = slv_window_of(use->var->grid, use->var->stagger, grid,
                            it->patch->call->stencils[use - it->task->desc.uses], box);
    for (int axis = 0; axis < 3; axis++) {
        const int margin = axis < grid->info.dimensions ? GUARD + (use ? use->ghosts[axis] : 0) : 1;
        box.lo[axis] -= margin;
        box.hi[axis] += margin;
    }
    return use ? slv_array_packed(use->var->type, use->var->components, box)
               : slv_array_packed(SLV_DOUBLE, 1, box);
}

static bool prepare_copy(checked_call *it, int n)
{
    const slv_use *use = n < it->task->use_count ? &it->task->desc.uses[n] : NULL;
    if (use && slv_use_scatters(use))
        slv_narrow_target(it->patch, n);
    if (use && (!use->var || slv_use_scatters(use))) {
        it->views[n] = it->patch->views[n];
        return true;
    }
    slv_array *copy = &it->copies[n];
    *copy = it->originals[n] = shape_for(it, use);
    char *memory = copy->memory[SLV_HOST].data = slv_calloc(it->task->grid->rt, 2, copy->bytes);
    if (!memory)
        return false;
    poison(copy, n);
    if (use)
        copy_declared_data(it, n);
    it->originals[n].memory[SLV_HOST].data = memcpy(memory + copy->bytes, memory, copy->bytes);
    for (int view = n; view < (use ? n + 1 : SLV_MAX_USES); view++)
        it->views[view] = slv_array_view(copy, SLV_HOST);
    return true;
}

static slv_status blame_undeclared(const checked_call *it, const int point[3])
{
    return slv_check_fail(it->task->grid, it->task->desc.name, point,
                          "uses a view beyond the %d that it declares", it->task->use_count);
}

/* `read` is NULL if the poison has lost its position. */
static const char *why_poisoned(const checked_call *it, int n, const int *read)
{
    const slv_use *use = &it->task->desc.uses[n];
    if (use->access == SLV_COMPUTES)
        return "which it computes and has not written";
    if (read) {
        const slv_box at = slv_box_at(read[0], read[1], read[2]);
        if (slv_box_empty(without_unfilled_ghosts(use->var, at)))
            return "beyond a wall that is SLV_NEVER_READ";
        SLV_FOR_EACH (stencil, it->patch->call->stencils[n])
            if (slv_box_contains(slv_stencil_bounds(it->task->grid, stencil, it->patch->cells), at))
                return "an edge or corner, which needs slv_with_corners";
    }
    return "beyond the ghosts that it declares";
}

static slv_status blame_nan(const checked_call *it, const int point[3], const char *name,
                            double value)
{
    const slv_grid *grid = it->task->grid;
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const int source = (int)(bits >> USE_SHIFT & 63);
    if ((bits >> MARK_SHIFT & 0xFFFF) != MARK || source > it->task->use_count ||
        !it->copies[source].bytes)
        return slv_check_fail(grid, it->task->desc.name, point, "makes \"%s\" NaN", name);
    if (source == it->task->use_count)
        return blame_undeclared(it, point);

    char where[64] = "";
    int read[3];
    if (bits % POSITIONS) {
        slv_point_of(it->copies[source].box, (int64_t)(bits % POSITIONS) - 1, read);
        snprintf(where, sizeof where, " at (%d, %d, %d)", read[0], read[1], read[2]);
    }
    return slv_check_fail(grid, it->task->desc.name, point, "makes \"%s\" from \"%s\"%s, %s", name,
                          it->task->desc.uses[source].var->name, where,
                          why_poisoned(it, source, where[0] ? read : NULL));
}

static slv_status judge_element(const checked_call *it, int n, slv_box own, int64_t position)
{
    const slv_array *copy = &it->copies[n];
    const slv_use *use = n < it->task->use_count ? &it->task->desc.uses[n] : NULL;
    const void *now = element(copy, position);
    const bool changed =
        memcmp(now, element(&it->originals[n], position), slv_type_size(copy->type)) != 0;
    int point[3];
    slv_point_of(copy->box, position, point);

    if (!use)
        return changed ? blame_undeclared(it, point) : SLV_OK;
    const char *name = use->var->name;
    if (!slv_box_overlaps(own, slv_box_at(point[0], point[1], point[2])))
        return !changed ? SLV_OK
                        : slv_check_fail(it->task->grid, it->task->desc.name, point,
                                         "writes \"%s\", %s", name,
                                         slv_use_writes(use) ? "outside its own points"
                                                             : "which it declares only as read");
    if (!changed && use->access == SLV_COMPUTES)
        return slv_check_fail(it->task->grid, it->task->desc.name, point, "leaves \"%s\" unwritten",
                              name);
    const double value = slv_load(copy->type, now, 0);
    return isnan(value) ? blame_nan(it, point, name, value) : SLV_OK;
}

static slv_status judge(const checked_call *it, int n)
{
    const slv_use *use = n < it->task->use_count ? &it->task->desc.uses[n] : NULL;
    if (use && use->access == SLV_REDUCES && isnan(SLV_VALUE(double, it->views[n])))
        return blame_nan(it, it->patch->box.lo, use->scalar->name, SLV_VALUE(double, it->views[n]));
    const bool writes = use && slv_use_writes(use);
    const slv_array *copy = &it->copies[n];
    if (!copy->bytes ||
        (!writes && memcmp(element(copy, 0), element(&it->originals[n], 0), copy->bytes) == 0))
        return SLV_OK;
    const slv_box own = writes ? slv_patch_box(it->patch, n) : (slv_box){0};
    for (int64_t position = 0; position < elements_in(copy); position++)
        if (judge_element(it, n, own, position))
            return SLV_TASK_FAILED;
    if (writes) {
        slv_array real = array_behind(&it->patch->views[n], use->var);
        slv_array_copy(&real, copy, own);
    }
    return SLV_OK;
}

slv_status slv_check_call(const slv_patch *patch)
{
    checked_call it = {.patch = patch, .task = patch->call->task};
    slv_status status = SLV_OK;
    for (int n = 0; n <= it.task->use_count && !status; n++)
        status = prepare_copy(&it, n) ? SLV_OK : SLV_NO_MEMORY;
    slv_patch stand_in = *patch;
    stand_in.views = it.views;
    status = status ? status : it.task->desc.function(&stand_in);
    for (int n = 0; n <= it.task->use_count && !status; n++)
        status = judge(&it, n);
    for (int n = 0; n <= it.task->use_count; n++)
        free(it.copies[n].memory[SLV_HOST].data);
    return status;
}
