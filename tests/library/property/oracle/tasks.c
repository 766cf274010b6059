/* Evaluates one task on one mesh, with the ghosts that it reads. */
#include "property/oracle/pass.h"

#include <stdlib.h>

typedef struct evaluation {
    pass *p;
    const scenario *s;
    int mesh;
    int number;
    const task_plan *task;
    int output;
    recipe given;
    field spilt; /* the updates of a scatter that land beyond its level's edge */
} evaluation;

static evaluation evaluation_of(pass *p, int mesh, int number, int output)
{
    const scenario *s = p->w->s;
    const task_plan *task = &s->graphs[p->graph].tasks[number];
    return (evaluation){p, s, mesh, number, task, output, .given = recipe_of(s, task, output)};
}

static field *input_of(const evaluation *e, int input)
{
    return &e->p->inputs[e->mesh][e->number][input];
}

void take_inputs(pass *p, int mesh, int number)
{
    const scenario *s = p->w->s;
    const task_plan *task = &s->graphs[p->graph].tasks[number];
    const read_plan reads[INPUTS] = {task->inputs[0], task->inputs[1], task->per_patch};
    p->scalars_read[number] = (task->old_scalar ? p->old_scalars : p->w->scalars)[task->scalar];
    for (int n = 0; n < INPUTS; n++) {
        const int variable = reads[n].variable;
        if (variable == NONE)
            continue;
        const int home = s->variables[variable].mesh;
        const int from = home == task->mesh ? mesh : home;
        free_field(&p->inputs[mesh][number][n]);
        p->inputs[mesh][number][n] =
            copy_of(&(reads[n].old ? p->old : p->w->fields)[from][variable]);
    }
}

static uint64_t hash_at(const evaluation *e, const int point[3]);

static uint64_t compute_point(const evaluation *e, const int point[3], double *values)
{
    const write_plan *write = &e->task->outputs[e->output];
    const slv_var_desc *desc = &e->s->variables[write->variable].desc;
    uint64_t hash = hash_at(e, point);
    for (int c = 0; c < desc->components; c++) {
        if (write->modifies)
            hash = mix(hash, values[c]);
        values[c] = value_of(hash, c, desc->type);
    }
    return hash;
}

/* The tasks that have written a variable so far run on this ghost too. */
static void compute_afresh(const evaluation *e, const field *f, const int point[3], double *values)
{
    if (!desc_of(f)->temporary)
        interpolate(&e->p->coarser->old[e->mesh - 1][f->variable], point, values);
    pin(f, point, values);
    for (int number = 0; number < e->number; number++) {
        const task_plan *task = &e->s->graphs[e->p->graph].tasks[number];
        const slv_box region = points_in_region(e->s, e->mesh, f->variable, task->region);
        if (task->outputs[0].variable != f->variable ||
            axes_outside(&region, point[0], point[1], point[2]))
            continue;
        const evaluation writer = evaluation_of(e->p, e->mesh, number, 0);
        compute_point(&writer, point, values);
        pin(f, point, values);
    }
}

static int count_writers(const evaluation *e, int variable, int first, int end)
{
    const task_plan *tasks = e->s->graphs[e->p->graph].tasks;
    int count = 0;
    for (const task_plan *task = tasks + first; task < tasks + end; task++)
        count += task->outputs[0].variable == variable || task->outputs[1].variable == variable;
    return count;
}

/* On the line between the old and new values of the coarser level's step. */
static void blend(const evaluation *e, int input, int whole, const int point[3], double *values)
{
    const read_plan *read = &e->task->inputs[input];
    const pass *coarser = e->p->coarser;
    const slv_var_desc *desc = desc_of(input_of(e, input));
    const bool is_stage = whole != read->variable;
    const bool begun = !read->old && count_writers(e, whole, 0, e->number) > 0;
    const bool done =
        begun && count_writers(e, whole, e->number, e->s->graphs[e->p->graph].task_count) == 0;
    const double ratio = ratio_to_coarser(e->s, e->mesh, 0);
    const double part = (e->p->substep + (is_stage ? desc->stage_time : done)) / ratio;

    double before[MOST_COMPONENTS];
    double after[MOST_COMPONENTS];
    interpolate(&coarser->old[e->mesh - 1][whole], point, before);
    interpolate(&e->p->w->fields[e->mesh - 1][whole], point, after);
    for (int c = 0; c < desc->components; c++)
        values[c] = rounded_to(desc->type, before[c] + part * (after[c] - before[c]));
    if (is_stage || !begun || done)
        return;
    interpolate(&coarser->inputs[e->mesh - 1][e->number][input], point, after);
    for (int c = 0; c < desc->components; c++)
        values[c] += rounded_to(desc->type, after[c] - before[c]) / ratio;
}

static void fill_border(const evaluation *e, int input, const int point[3])
{
    const field *f = input_of(e, input);
    const bool old = e->task->inputs[input].old;
    const int whole = old ? f->variable : e->s->variables[f->variable].whole;
    const bool subcycles = e->p->coarser != e->p;
    const bool evolves = e->p->evolving & variable_bit(whole);
    double values[MOST_COMPONENTS] = {0};
    if (subcycles && !evolves && !old)
        compute_afresh(e, f, point, values);
    else if (subcycles && evolves && desc_of(f)->type != SLV_INT)
        blend(e, input, whole, point, values);
    else
        interpolate(&e->p->coarser->inputs[e->mesh - 1][e->number][input], point, values);
    set_point(f, point, values);
}

static double value_at(const evaluation *e, int input, const int point[3], int c);

static int mirror_image(const field *f, int axis, int index)
{
    return (index < 0 ? 0 : 2 * f->s->cells[f->mesh][axis]) - index -
           !is_staggered(f->s, f->variable, axis);
}

static double beyond_wall(const evaluation *e, int input, const int point[3], int c, int axis)
{
    const scenario *s = e->s;
    const field *f = input_of(e, input);
    const variable_plan *plan = &s->variables[f->variable];
    const wall_plan *wall = &plan->walls[2 * axis + (point[axis] >= 0)];
    if (wall->kind == SLV_ZERO_GHOSTS)
        return 0;
    const slv_type type = plan->desc.type;
    int image[3] = {point[0], point[1], point[2]};
    image[axis] = mirror_image(f, axis, point[axis]);
    const double mirror = value_at(e, input, image, c);
    const double distance = abs(point[axis] - image[axis]) * spacing_of(s, f->mesh, axis);
    const double value = wall->value / 4.0;
    if (wall->kind == SLV_DIRICHLET)
        return rounded_to(type, 2 * value - mirror);
    if (wall->kind == SLV_NEUMANN)
        return rounded_to(type, mirror + value * distance);
    const double leak = 3 * distance / 2;
    if (wall->kind == SLV_ROBIN)
        return rounded_to(type, (1 - leak) / (1 + leak) * mirror + value * (distance / (1 + leak)));
    const hash_key key = key_of(s, plan->mesh, wall->value);
    const uint64_t hash = first_hash(&key, s->cells[f->mesh][0], e->p->old_scalars[s->wall_scalar],
                                     point[0], point[1], point[2]);
    return value_of(mix(hash, mirror), c, type);
}

static double value_at(const evaluation *e, int input, const int point[3], int c)
{
    const field *f = input_of(e, input);
    int inside[3] = {point[0], point[1], point[2]};
    for (int axis = 2; axis >= 0; axis--) {
        if (point[axis] >= 0 && point[axis] < f->box.hi[axis])
            continue;
        if (has_walls(e->s, axis))
            return beyond_wall(e, input, point, c, axis);
        inside[axis] = wrapped(point[axis], f->box.hi[axis]);
    }
    const double *value = element(f, inside, c);
    if (isnan(*value))
        fill_border(e, input, inside);
    return *value;
}

static uint64_t mix_input(uint64_t hash, const evaluation *e, int input, const int point[3])
{
    int anchor[3] = {point[0], point[1], point[2]};
    const reach r = reach_at(&e->given, input, e->s->cells[e->mesh][0], anchor);
    const int components = desc_of(input_of(e, input))->components;
    SLV_FOR_BOX (r.offsets, di, dj, dk) {
        const int at[3] = {anchor[0] + di, anchor[1] + dj, anchor[2] + dk};
        if (axes_outside(&r.hub, di, dj, dk) > 1 || axes_outside(&r.readable, at[0], at[1], at[2]))
            continue;
        for (int c = 0; c < components; c++)
            hash = mix(hash, value_at(e, input, at, c));
    }
    return hash;
}

/* A face or a node goes with the first cell around it that the level has, from above. */
static void find_patch(const evaluation *e, int leader, const int point[3], int patch[3])
{
    slv_box around = {0};
    for (int axis = 0; axis < 3; axis++)
        around.hi[axis] = 1 + is_staggered(e->s, leader, axis);
    SLV_FOR_BOX (around, x, y, z) {
        const int cell[3] = {point[0] - x, point[1] - y, point[2] - z};
        if (!has_cell(e->p->w, e->mesh, cell))
            continue;
        for (int axis = 0; axis < 3; axis++)
            patch[axis] = patch_of_point(e->s, e->mesh, axis,
                                         wrapped(cell[axis], e->s->cells[e->mesh][axis]));
        return;
    }
}

static uint64_t mix_patch_value(uint64_t hash, const evaluation *e, const int point[3])
{
    const field *f = input_of(e, PER_PATCH_INPUT);
    const int leader = leader_of(e->task, e->output);
    int patch[3] = {point[0], point[1], point[2]};
    if (!is_per_patch(e->s, leader))
        find_patch(e, leader, point, patch);
    for (int c = 0; c < desc_of(f)->components; c++)
        hash = mix(hash, *element(f, patch, c));
    return hash;
}

static uint64_t hash_at(const evaluation *e, const int point[3])
{
    uint64_t hash = first_hash(&e->given.key, e->s->cells[e->mesh][0],
                               e->p->scalars_read[e->number], point[0], point[1], point[2]);
    for (int n = 0; n < 2; n++)
        if (input_of(e, n)->values)
            hash = mix_input(hash, e, n, point);
    return input_of(e, PER_PATCH_INPUT)->values ? mix_patch_value(hash, e, point) : hash;
}

static void contribute(const evaluation *e, uint64_t hash)
{
    for (int term = 0; term < TERMS; term++) {
        double *total = &e->p->w->scalars[reduction_of(e->p->graph, term)];
        const double value = term_of(hash, term);
        if (e->task->terms >> term & 1)
            *total = term == 0   ? *total + value
                     : term == 1 ? fmin(*total, value)
                                 : fmax(*total, value);
    }
}

/* A task that writes a per-patch variable takes whole patches, and all its terms count. */
static bool gives_terms(const evaluation *e, const int point[3])
{
    const int second = e->task->outputs[1].variable;
    return e->output == 0 && e->task->terms &&
           ((second != NONE && is_per_patch(e->s, second)) || counts(e->p->w, e->mesh, point));
}

static slv_box points_covered(const evaluation *e)
{
    const int leader = leader_of(e->task, e->output);
    if (e->output == 0 || !is_per_patch(e->s, leader))
        return points_in_region(e->s, e->mesh, leader, e->task->region);
    slv_box box = points_in_region(e->s, e->mesh, leader_of(e->task, 0), e->task->region);
    if (volume_of(box) == 0)
        return box;
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] = patch_of_point(e->s, e->mesh, axis, box.lo[axis]);
        box.hi[axis] = patch_of_point(e->s, e->mesh, axis, box.hi[axis] - 1) + 1;
    }
    return box;
}

static const field *output_of(const evaluation *e, int mesh)
{
    return &e->p->w->fields[mesh][e->task->outputs[e->output].variable];
}

/* A face or a node stands for the cell above it, or at a high wall for the one below. */
static bool stands_for_own_cell(const evaluation *e, int mesh, const int point[3])
{
    int cell[3];
    for (int axis = 0; axis < 3; axis++)
        cell[axis] =
            has_walls(e->s, axis) ? smaller(point[axis], e->s->cells[mesh][axis] - 1) : point[axis];
    return has_cell(e->p->w, mesh, cell);
}

static bool has_finer_level(const evaluation *e)
{
    return e->mesh != RELATIVE && e->mesh + 1 < e->p->w->levels;
}

static bool finer_level_has(const evaluation *e, int variable, const int point[3])
{
    if (!has_finer_level(e))
        return false;
    int child[3];
    for (int axis = 0; axis < 3; axis++)
        child[axis] = point[axis] * ratio_to_coarser(e->s, e->mesh + 1, axis);
    return has_point(&e->p->w->fields[e->mesh + 1][variable], child);
}

static void scatter(const evaluation *e, uint64_t hash, const int from[3])
{
    const field *f = output_of(e, e->mesh);
    for (int n = 0; n < UPDATES; n++) {
        update it = update_of(hash, n, &e->given, desc_of(f)->type, desc_of(f)->components, from);
        for (int axis = 0; axis < 3; axis++)
            while (has_walls(e->s, axis) && (it.at[axis] < 0 || it.at[axis] >= f->box.hi[axis]))
                it.at[axis] = mirror_image(f, axis, it.at[axis]);
        *element(stands_for_own_cell(e, e->mesh, it.at) ? f : &e->spilt, it.at, it.component) +=
            it.term;
    }
}

static void begin_scatter(evaluation *e)
{
    const field *f = output_of(e, e->mesh);
    e->spilt = copy_of(f);
    SLV_FOR_BOX (f->box, i, j, k) {
        const int point[3] = {i, j, k};
        const bool keeps = e->task->outputs[0].modifies &&
                           (e->mesh == RELATIVE || counts(e->p->w, e->mesh, point));
        for (int c = 0; c < desc_of(f)->components; c++) {
            double *value = element(f, point, c);
            *element(&e->spilt, point, c) = 0;
            if (!keeps && !isnan(*value))
                *value = 0;
            else if (e->task->rounds)
                *value = rint(*value / RESOLUTION) * RESOLUTION + 0.0;
        }
    }
}

/* The points of the next level that stand for cells within this point's. */
static slv_box children_of(const field *coarse, const int point[3])
{
    slv_box children;
    for (int axis = 0; axis < 3; axis++) {
        const int ratio = ratio_to_coarser(coarse->s, coarse->mesh + 1, axis);
        children.lo[axis] = point[axis] * ratio;
        children.hi[axis] = children.lo[axis] + ratio;
    }
    return children;
}

static double sum_in(const field *f, slv_box box, int c)
{
    double sum = 0;
    box = common_part(box, f->box);
    SLV_FOR_BOX (box, i, j, k)
        sum += *element(f, (int[3]){i, j, k}, c);
    return sum;
}

/* Ints are counts, and other values densities. Orphans end with the coarse value. */
static void trade_under(const evaluation *e, const int point[3], int c)
{
    const field *coarse = output_of(e, e->mesh - 1);
    const field *fine = output_of(e, e->mesh);
    const slv_type type = desc_of(fine)->type;
    const slv_box all = children_of(coarse, point);
    const slv_box children = common_part(all, fine->box);
    const double share = type == SLV_INT ? 1 : 1.0 / volume_of(all);
    double *parent = element(coarse, point, c);
    *parent = rounded_to(type, *parent + share * sum_in(&e->spilt, children, c));
    const bool covered = stands_for_own_cell(e, e->mesh, children.lo);
    double gift = type == SLV_INT ? *parent : *parent * volume_of(all) / volume_of(children);
    SLV_FOR_BOX (children, i, j, k) {
        double *child = element(fine, (int[3]){i, j, k}, c);
        if (!isnan(*child))
            *child = covered ? rounded_to(type, *child + gift) : *parent;
        gift = type == SLV_INT ? 0 : gift;
    }
}

static void trade_with_coarser(const evaluation *e)
{
    const field *coarse = output_of(e, e->mesh - 1);
    SLV_FOR_BOX (coarse->box, i, j, k) {
        const int point[3] = {i, j, k};
        for (int c = 0; has_point(coarse, point) && c < desc_of(coarse)->components; c++)
            trade_under(e, point, c);
    }
}

static void count_down(const evaluation *e, int level)
{
    const field *coarse = output_of(e, level);
    SLV_FOR_BOX (coarse->box, i, j, k) {
        const int cell[3] = {i, j, k};
        for (int c = 0; is_covered(e->p->w, level, cell) && c < desc_of(coarse)->components; c++)
            *element(coarse, cell, c) =
                sum_in(output_of(e, level + 1), children_of(coarse, cell), c);
    }
}

static void pin_output(const evaluation *e, int mesh)
{
    const field *f = output_of(e, mesh);
    SLV_FOR_BOX (f->box, i, j, k) {
        const int point[3] = {i, j, k};
        if (!has_point(f, point))
            continue;
        double values[MOST_COMPONENTS];
        get_point(f, point, values);
        pin(f, point, values);
        set_point(f, point, values);
    }
}

/* The result is whole once the finest level has made its updates. */
static void finish_scatter(evaluation *e)
{
    const int variable = e->task->outputs[0].variable;
    const int first = e->mesh == RELATIVE ? RELATIVE : 0;
    const bool on_cells = !is_staggered(e->s, variable, 0) && !is_staggered(e->s, variable, 1) &&
                          !is_staggered(e->s, variable, 2);
    if (e->mesh > first)
        trade_with_coarser(e);
    free_field(&e->spilt);
    if (has_finer_level(e))
        return;
    for (int level = e->mesh - 1; level >= first; level--) {
        if (on_cells && e->s->variables[variable].desc.type == SLV_INT)
            count_down(e, level);
        else
            average_down(e->p->w, level, variable_bit(variable));
    }
    for (int mesh = first; mesh <= e->mesh; mesh++)
        pin_output(e, mesh);
}

static void run_on_points(const evaluation *e)
{
    const field *leader = &e->p->w->fields[e->mesh][leader_of(e->task, e->output)];
    const bool writes = e->task->outputs[e->output].variable != NONE && !e->task->scatters;
    const slv_box box = points_covered(e);
    SLV_FOR_BOX (box, i, j, k) {
        const int point[3] = {i, j, k};
        if (!has_point(leader, point))
            continue;
        double values[MOST_COMPONENTS];
        get_point(leader, point, values);
        const uint64_t hash = writes ? compute_point(e, point, values) : hash_at(e, point);
        if (writes)
            set_point(leader, point, values);
        if (e->task->scatters && !finer_level_has(e, leader->variable, point))
            scatter(e, hash, point);
        if (gives_terms(e, point))
            contribute(e, hash);
    }
}

/* Counts those that die or escape. */
static void keep_particle(world *w, particle_state it)
{
    const slv_geometry domain = domain_of(w->s);
    bool stays = it.alive;
    for (int axis = 0; axis < w->s->dimensions; axis++) {
        const int inside = wrapped(it.cell[axis], domain.cells[axis]);
        stays = stays && (inside == it.cell[axis] || !has_walls(w->s, axis));
        it.cell[axis] = inside;
    }
    w->census.died += !it.alive;
    w->census.escaped += it.alive && !stays;
    if (stays)
        w->particles[w->census.count++] = it;
}

static void bear_particles(const evaluation *e)
{
    world *w = e->p->w;
    const slv_geometry domain = domain_of(e->s);
    if (e->mesh > 0)
        return;
    particle_state *more =
        realloc(w->particles, (size_t)(w->census.count + BORN_AT_ONCE) * sizeof *more);
    if (!more)
        abort();
    w->particles = more;
    w->census.born += BORN_AT_ONCE;
    for (int number = 0; number < BORN_AT_ONCE; number++)
        keep_particle(w, particle_after(hash_at(e, (int[3]){number}), &domain, NULL));
}

/* The finest level over a particle, and its cell there. */
static int home_of(const world *w, const particle_state *it, int cell[3])
{
    const slv_geometry domain = domain_of(w->s);
    for (int level = 0;; level++) {
        for (int axis = 0; axis < 3; axis++)
            cell[axis] = it->cell[axis] / larger(domain.cells[axis] / w->s->cells[level][axis], 1);
        if (!is_covered(w, level, cell))
            return level;
    }
}

/* They move once all levels have run. */
static void move_particles(const evaluation *e)
{
    world *w = e->p->w;
    const slv_geometry domain = domain_of(e->s);
    const int64_t count = w->census.count;
    w->census.count = has_finer_level(e) ? count : 0;
    for (int64_t n = 0; n < count; n++) {
        const particle_state it = w->particles[n];
        int cell[3];
        const evaluation at_home = evaluation_of(e->p, home_of(w, &it, cell), e->number, 0);
        if (at_home.mesh > e->mesh)
            continue;
        const uint64_t hash = mix(hash_at(&at_home, cell), it.charge);
        if (at_home.mesh == e->mesh) {
            scatter(e, hash, cell);
            contribute(e, hash);
        }
        if (!has_finer_level(e))
            keep_particle(w, particle_after(hash, &domain, it.cell));
    }
}

void run_task(pass *p, int mesh, int number)
{
    const task_plan *task = &p->w->s->graphs[p->graph].tasks[number];
    for (int output = 0; output < 1 + (task->outputs[1].variable != NONE); output++) {
        evaluation e = evaluation_of(p, mesh, number, output);
        if (task->scatters)
            begin_scatter(&e);
        (task->body == BIRTH  ? bear_particles
         : task->body == MOVE ? move_particles
                              : run_on_points)(&e);
        if (task->scatters)
            finish_scatter(&e);
        else if (task->outputs[output].variable != NONE)
            pin_output(&e, mesh);
    }
}
