#include "scheduler/execute/check.h"

#include "datawarehouse/variable.h"
#include "runtime/runtime.h"
#include "scheduler/execute/scatter.h"

slv_status slv_check_fail(const slv_grid *grid, const char *task, const int point[3],
                          const char *format, ...)
{
    slv_box cell;
    for (int axis = 0; axis < 3; axis++) {
        cell.lo[axis] = slv_clamp(point[axis], 0, grid->info.cells[axis] - 1);
        cell.hi[axis] = cell.lo[axis] + 1;
    }
    const slv_box patch = slv_patches_under(grid, cell);
    char prefix[SLV_MESSAGE_SIZE / 4];
    char level[32] = "";
    if (grid->hierarchy)
        snprintf(level, sizeof level, " of level %d", grid->depth);
    snprintf(prefix, sizeof prefix,
             "--check: task \"%s\", at (%d, %d, %d) in patch (%d, %d, %d)%s, ", task, point[0],
             point[1], point[2], patch.lo[0], patch.lo[1], patch.lo[2], level);
    va_list values;
    va_start(values, format);
    slv_vfail(grid->rt, SLV_TASK_FAILED, prefix, format, values);
    va_end(values);
    return SLV_TASK_FAILED;
}

static slv_watch watch_for(const slv_inspection *inspection, int arg, slv_fault *fault)
{
    const slv_var *var = inspection->uses[arg].var;
    slv_watch watch = {
        .fault = fault, .arg = arg, .components = var->components, .readable = slv_var_box(var)};
    SLV_FOR_EACH (stencil, inspection->stencils[arg]) {
        watch.far = stencil->far;
        watch.near = stencil->near;
        memcpy(watch.finer, stencil->finer, sizeof watch.finer);
        for (int axis = var->grid->info.dimensions; axis < 3; axis++)
            watch.far.below[axis] = watch.far.above[axis] = watch.near.below[axis] =
                watch.near.above[axis] = SLV_MAX_GHOSTS;
    }
    for (int side = 0; side < SLV_EVERY_WALL; side++) {
        const bool filled = !var->walls[side] || var->walls[side]->kind != SLV_NEVER_READ;
        if (filled || inspection->stencils[arg].count == 0)
            *(side % 2 ? &watch.readable.hi[side / 2] : &watch.readable.lo[side / 2]) =
                side % 2 ? INT32_MAX : INT32_MIN;
    }
    return watch;
}

static void report(const slv_inspection *inspection, const slv_fault *fault)
{
    const slv_use *use = &inspection->uses[fault->arg];
    const char *name = use->var ? use->var->name : use->scalar->name;
    char component[32] = "";
    if (fault->component != 0 || (use->var && use->var->components > 1))
        snprintf(component, sizeof component, "component %d of ", fault->component);
    const int *offset = fault->offset;
    if (fault->kind == SLV_FAULT_UNWRITTEN || fault->kind == SLV_FAULT_NAN)
        slv_check_fail(inspection->grid, inspection->name, fault->point,
                       fault->kind == SLV_FAULT_NAN ? "makes %s\"%s\" NaN"
                                                    : "leaves %s\"%s\" unwritten",
                       component, name);
    else
        slv_check_fail(
            inspection->grid, inspection->name, fault->point,
            "reads %s\"%s\" at offset (%d, %d, %d), %s", component, name, offset[0], offset[1],
            offset[2],
            fault->kind == SLV_FAULT_BEYOND_GHOSTS ? "beyond the ghosts that it declares"
            : fault->kind == SLV_FAULT_CORNER ? "an edge or corner, which needs slv_with_corners"
            : fault->kind == SLV_FAULT_BEYOND_WALL ? "beyond a wall that is SLV_NEVER_READ"
                                                   : "but there is no such component");
}

bool slv_check_sweep(const slv_node *node)
{
    const slv_inspection *inspection = node->inspection;
    slv_fault fault = {0};
    slv_watch watches[SLV_MAX_USES];
    for (int arg = 0; arg < node->kernel->arg_count; arg++)
        if (node->kernel->args[arg].kind == SLV_ARG_IN)
            watches[arg] = watch_for(inspection, arg, &fault);
    slv_rehearse_targets(node->scatter, &fault);
    for (int piece = 0; piece < node->sweep.piece_count && !fault.kind; piece++)
        node->kernel->check(&node->sweep.geometry, &node->sweep.pieces[piece], watches, &fault);
    slv_rehearse_targets(node->scatter, NULL);
    if (fault.kind)
        report(inspection, &fault);
    return !fault.kind;
}
