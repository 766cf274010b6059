#include "scheduler/passes/coupling/totals.h"

#include "scheduler/ir/effects.h"
#include "scheduler/ir/interpolation.h"
#include "scheduler/ir/parts.h"
#include "scheduler/ir/where.h"

extern const slv_kernel slv_total_of_doubles, slv_total_of_floats;

static slv_use volumes_of(slv_compiler *c, const slv_grid *grid)
{
    const double *measures = slv_measures_for(c, grid);
    if (measures)
        return slv_constant(measures, (size_t)measures[0] * sizeof *measures);
    double *uniform = SLV_NEW(c->arena, double, 2);
    uniform[1] = 1;
    for (int axis = 0; axis < grid->info.dimensions; axis++)
        uniform[1] *= grid->info.spacing[axis];
    return slv_constant(uniform, 2 * sizeof *uniform);
}

static const slv_task *task_for_total(slv_compiler *c, slv_var *var, slv_scalar *total)
{
    slv_task *task = SLV_NEW(c->arena, slv_task, 1);
    *task = (slv_task){
        .desc = {.name = total->name,
                 .kernel = var->type == SLV_FLOAT ? &slv_total_of_floats : &slv_total_of_doubles,
                 .uses = {slv_reads_new(var, 0), volumes_of(c, var->grid), slv_reduces(total)},
                 .internal = true},
        .use_count = 3,
        .grid = var->grid};
    return task;
}

void slv_add_totals(slv_compiler *c, slv_ops *ops, slv_var *var, slv_slot *slot)
{
    for (int component = 0; var->totals && component < var->components; component++) {
        const slv_task *task = task_for_total(c, var, var->totals[component]);
        slv_op *op = slv_task_op(c, task);
        op->where = slv_where_of(c, task);
        op->parts = slv_own_parts(c, var->grid, 0);
        op->bindings.items = SLV_NEW(&c->scratch, slv_binding, task->use_count);
        op->bindings.count = task->use_count;
        op->bindings.items[0] = (slv_binding){
            var, slot, component, .stencils = slv_stencils_of(&c->scratch, task, task->desc.uses)};
        slv_keep_op(c, ops, op);
    }
}
