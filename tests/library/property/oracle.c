#include "property/oracle.h"

#include "runtime/geometry/box.h"

#include <stdlib.h>

/* One variable of one world. */
typedef struct field {
    const scenario *s;
    int variable;
    slv_box box;
    double *values;
    double wall_scalar;
} field;

static world copy_of(const world *original)
{
    world copy = *original;
    const size_t count = original->starts[MOST_VARIABLES];
    copy.values = calloc(count + 1, sizeof(double));
    if (!copy.values)
        abort();
    if (original->values)
        memcpy(copy.values, original->values, count * sizeof(double));
    return copy;
}

static field field_of(const scenario *s, const world *w, int variable)
{
    return (field){s, variable, points_of(s, variable), w->values + w->starts[variable], 0};
}

static const variable_plan *plan_of(const field *f)
{
    return &f->s->variables[f->variable];
}

static double *element(const field *f, int i, int j, int k, int c)
{
    const int *n = f->box.hi;
    return &f->values[((c * n[2] + k) * n[1] + j) * n[0] + i];
}

static double rounded_to(slv_type type, double value)
{
    return type == SLV_INT ? (double)(int)value : type == SLV_FLOAT ? (double)(float)value : value;
}

static double value_at(const field *f, const int point[3], int c);

static double ghost_at(const field *f, const int point[3], int c, int axis)
{
    const scenario *s = f->s;
    const bool high = point[axis] >= 0;
    const wall_plan *wall = &plan_of(f)->walls[2 * axis + high];
    if (wall->kind == SLV_ZERO_GHOSTS)
        return 0;
    const slv_type type = plan_of(f)->desc.type;
    int image[3] = {point[0], point[1], point[2]};
    image[axis] =
        (high ? 2 * s->cells[axis] : 0) - point[axis] - !is_staggered(s, f->variable, axis);
    const double mirror = value_at(f, image, c);
    const double spacing = (s->grid.upper[axis] - s->grid.lower[axis]) / s->cells[axis];
    const double value = wall->value / 4.0;
    if (wall->kind == SLV_DIRICHLET)
        return rounded_to(type, 2 * value - mirror);
    if (wall->kind == SLV_NEUMANN)
        return rounded_to(type, mirror + value * (abs(point[axis] - image[axis]) * spacing));
    const uint64_t hash = first_hash(wall->value, f->wall_scalar, point[0], point[1], point[2]);
    return value_of(mix(hash, mirror), c, type);
}

static double value_at(const field *f, const int point[3], int c)
{
    int wrapped[3] = {point[0], point[1], point[2]};
    for (int axis = 2; axis >= 0; axis--) {
        const int count = f->box.hi[axis];
        if (point[axis] >= 0 && point[axis] < count)
            continue;
        if (has_walls(f->s, axis))
            return ghost_at(f, point, c, axis);
        wrapped[axis] = (point[axis] % count + count) % count;
    }
    return *element(f, wrapped[0], wrapped[1], wrapped[2], c);
}

static void pin_walls(const field *f)
{
    for (int side = 0; side < SLV_EVERY_WALL; side++) {
        const wall_plan *wall = &plan_of(f)->walls[side];
        if (wall->kind != SLV_DIRICHLET || !is_staggered(f->s, f->variable, side / 2))
            continue;
        const slv_region on_wall = {SLV_AT_WALL, {1, 1, 1}, .side = (slv_side)side};
        const slv_box box = points_in_region(f->s, f->variable, on_wall);
        for (int c = 0; c < plan_of(f)->desc.components; c++)
            SLV_FOR_BOX (box, i, j, k)
                *element(f, i, j, k, c) = wall->value / 4.0;
    }
}

static uint64_t mix_input(uint64_t hash, const field *f, const reach *r, int i, int j, int k)
{
    SLV_FOR_BOX (r->offsets, di, dj, dk) {
        const int point[3] = {i + di, j + dj, k + dk};
        if (axes_outside(&r->hub, di, dj, dk) > 1 ||
            axes_outside(&r->readable, point[0], point[1], point[2]))
            continue;
        for (int c = 0; c < plan_of(f)->desc.components; c++)
            hash = mix(hash, value_at(f, point, c));
    }
    return hash;
}

/* A task, with the worlds before its pass and before itself. */
typedef struct evaluation {
    const scenario *s;
    int graph;
    const task_plan *task;
    const world *old;
    const world *before;
    world *now;
} evaluation;

static field input_of(const evaluation *e, const read_plan *read)
{
    if (read->variable == NONE)
        return (field){0};
    field f = field_of(e->s, read->old ? e->old : e->before, read->variable);
    f.wall_scalar = e->old->scalars[e->s->wall_scalar];
    return f;
}

static slv_box points_written(const evaluation *e, int output)
{
    const int variable = e->task->outputs[output].variable;
    if (output == 0 || !is_per_patch(e->s, variable))
        return points_in_region(e->s, variable, e->task->region);
    slv_box box = points_written(e, 0);
    if (slv_box_empty(box))
        return box;
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] = patch_of_point(e->s, axis, box.lo[axis]);
        box.hi[axis] = patch_of_point(e->s, axis, box.hi[axis] - 1) + 1;
    }
    return box;
}

static uint64_t mix_patch_value(uint64_t hash, const field *f, bool by_patch, int i, int j, int k)
{
    int patch[3] = {i, j, k};
    for (int axis = 0; axis < 3 && !by_patch; axis++)
        patch[axis] = patch_of_point(f->s, axis, patch[axis]);
    for (int c = 0; c < plan_of(f)->desc.components; c++)
        hash = mix(hash, *element(f, patch[0], patch[1], patch[2], c));
    return hash;
}

static void contribute(const evaluation *e, uint64_t hash)
{
    for (int term = 0; term < TERMS; term++) {
        double *total = &e->now->scalars[reduction_of(e->graph, term)];
        const double value = term_of(hash, term);
        if (e->task->terms >> term & 1)
            *total = term == 0   ? *total + value
                     : term == 1 ? fmin(*total, value)
                                 : fmax(*total, value);
    }
}

static void evaluate_output(const evaluation *e, int output)
{
    const task_plan *task = e->task;
    const field out = field_of(e->s, e->now, task->outputs[output].variable);
    const field inputs[] = {input_of(e, &task->inputs[0]), input_of(e, &task->inputs[1])};
    const field per_patch = input_of(e, &task->per_patch);
    const recipe given = recipe_of(e->s, task, output);
    const double scalar = (task->old_scalar ? e->old : e->before)->scalars[task->scalar];
    const slv_box box = points_written(e, output);
    SLV_FOR_BOX (box, i, j, k) {
        uint64_t hash = first_hash(given.salt, scalar, i, j, k);
        for (int n = 0; n < 2; n++)
            if (inputs[n].values)
                hash = mix_input(hash, &inputs[n], &given.reaches[n], i, j, k);
        if (per_patch.values)
            hash = mix_patch_value(hash, &per_patch, is_per_patch(e->s, out.variable), i, j, k);
        for (int c = 0; c < plan_of(&out)->desc.components; c++) {
            double *value = element(&out, i, j, k, c);
            if (task->outputs[output].modifies)
                hash = mix(hash, *value);
            *value = value_of(hash, c, plan_of(&out)->desc.type);
        }
        if (output == 0)
            contribute(e, hash);
    }
    pin_walls(&out);
}

static void begin_pass(const scenario *s, int index, world *now)
{
    const graph_plan *graph = &s->graphs[index];
    for (int term = 0; term < TERMS; term++)
        if (graph->terms >> term & 1)
            now->scalars[reduction_of(index, term)] = slv_identity(reduction_of_term(term));
    for (const task_plan *task = graph->tasks; task < graph->tasks + graph->task_count; task++) {
        for (int n = 0; n < 2 && task->body != LOOP; n++) {
            const int v = task->outputs[n].variable;
            if (v != NONE && s->variables[v].desc.temporary && !task->outputs[n].modifies)
                memset(now->values + now->starts[v], 0,
                       (now->starts[v + 1] - now->starts[v]) * sizeof(double));
        }
    }
}

static bool run_pass(const scenario *s, int index, world *now);

static bool run_loop(const scenario *s, const task_plan *loop, world *now)
{
    for (int pass = 0; pass < (loop->until_negative ? MOST_PASSES_UNTIL : loop->passes); pass++) {
        if (!run_pass(s, loop->inner, now))
            return false;
        if (loop->until_negative && now->scalars[reduction_of(loop->inner, 0)] <= -1)
            return true;
    }
    return !loop->until_negative;
}

static bool run_pass(const scenario *s, int index, world *now)
{
    const graph_plan *graph = &s->graphs[index];
    const world old = copy_of(now);
    begin_pass(s, index, now);
    bool converges = true;
    for (int n = 0; n < graph->task_count && converges; n++) {
        const task_plan *task = &graph->tasks[n];
        if (task->body == LOOP) {
            converges = run_loop(s, task, now);
            continue;
        }
        const world before = copy_of(now);
        for (int output = 0; output < 2; output++)
            if (task->outputs[output].variable != NONE)
                evaluate_output(&(evaluation){s, index, task, &old, &before, now}, output);
        free(before.values);
    }
    free(old.values);
    now->passes[index]++;
    return converges;
}

static bool run_steps(const scenario *s, const run_plan *run, world *now)
{
    for (int step = 1; step <= run->steps; step++) {
        if (!run_pass(s, run->graph, now))
            return false;
        now->scalars[TIME] += STEP_LENGTH;
        if (run->callback_every && step % run->callback_every == 0)
            now->scalars[PARAMETER]++;
        if (run->until_negative && now->scalars[reduction_of(run->graph, 0)] <= -1)
            break;
    }
    return true;
}

bool predict(const scenario *s, world after[MOST_RUNS])
{
    world empty = {0};
    for (int v = 0; v < MOST_VARIABLES; v++)
        empty.starts[v + 1] = empty.starts[v] + (size_t)(slv_box_volume(points_of(s, v)) *
                                                         s->variables[v].desc.components);
    for (int scalar = FIRST_REDUCTION; scalar < SCALARS; scalar++)
        empty.scalars[scalar] = scalar;
    for (int run = 0; run < s->run_count; run++) {
        after[run] = copy_of(run ? &after[run - 1] : &empty);
        after[run].scalars[PARAMETER] = 100 * run;
        if (!run_steps(s, &s->runs[run], &after[run]))
            return false;
    }
    return true;
}

void free_worlds(world worlds[MOST_RUNS])
{
    for (int run = 0; run < MOST_RUNS; run++) {
        free(worlds[run].values);
        worlds[run].values = NULL;
    }
}
