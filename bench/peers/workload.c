#include "peers/workload.h"

#include <stdlib.h>

#include "common/patches.h"

static void empty_task(const workload *self, int step, int patch)
{
    (void)step;
    self->values[0][patch].value++;
}

static void task_in_row(const workload *self, int step, int patch)
{
    const patch_value *old = self->values[step % 2];
    self->values[1 - step % 2][patch].value =
        row_task(old[patch - (patch > 0)].value, old[patch].value,
                 old[patch + (patch < ROW_PATCHES - 1)].value, self->given.work);
}

static void jacobi_task(const workload *self, int step, int patch)
{
    const slab *fields = &self->fields;
    double residual = 0;
    for (int variable = 0; variable < fields->variables; variable++) {
        const box_sweep whole = {.u = slab_plane(fields, variable, step % 2, 0),
                                 .next = slab_plane(fields, variable, 1 - step % 2, 0),
                                 .row = fields->row,
                                 .plane = fields->plane};
        const box_sweep box = patch_sweep(whole, self->per_axis, self->given.patch, patch);
        residual += relax_box(&box);
    }
    self->values[1 - step % 2][patch].value = residual;
}

static task_inputs find_inputs(const workload *self, int patch)
{
    task_inputs found = {1, {patch}};
    for (int stride = 1; stride < self->patches; stride *= self->per_axis) {
        const int place = patch / stride % self->per_axis;
        if (place > 0)
            found.patches[found.count++] = patch - stride;
        if (place < self->per_axis - 1)
            found.patches[found.count++] = patch + stride;
    }
    return found;
}

workload workload_create(const bench_case *given)
{
    workload made = {
        .task = task_in_row, .patches = ROW_PATCHES, .per_axis = ROW_PATCHES, .given = *given};
    if (!bench_is(given, "row")) {
        made.has_residual = bench_is(given, "jacobi");
        if (!made.has_residual && !bench_is(given, "empty"))
            bench_die("the variants are jacobi, empty and row, not \"%s\"", given->variant);
        made.task = made.has_residual ? jacobi_task : empty_task;
        made.per_axis = patches_per_axis(given);
        made.patches = made.per_axis * made.per_axis * made.per_axis;
    }
    if (made.has_residual)
        made.fields = slab_create(given, 0, 1);
    for (int version = 0; version < 2; version++)
        made.values[version] = bench_allocate(made.patches, sizeof(patch_value));
    made.inputs = bench_allocate(made.patches, sizeof(task_inputs));
    for (int patch = 0; patch < made.patches; patch++)
        made.inputs[patch] = find_inputs(&made, patch);
    return made;
}

void workload_add_residual(workload *self, int step)
{
    self->residual = mean_value(self->values[1 - step % 2], self->patches) * self->patches;
}

double workload_answer(const workload *self)
{
    return self->has_residual ? self->residual : mean_value(self->values[0], self->patches);
}

void workload_destroy(workload *self)
{
    free(self->inputs);
    free(self->values[0]);
    free(self->values[1]);
    slab_destroy(&self->fields);
}
