/* Makes random programs that the library must accept. */
#include "property/kernels.h"
#include "property/scenario.h"
#include "runtime/geometry/box.h"
#include "support/random.h"

enum {
    ATTEMPTS = 20,
    DEEPEST_LOOP = 2
};

/* Sets of variables and scalars. */
typedef uint64_t subjects;

typedef struct effects {
    subjects reads_old;
    subjects reads_new;
    subjects produces;
    subjects modifies;
} effects;

typedef struct generator {
    scenario *s;
    dice dice;
    bool kernels_only; /* so that loops stay on the GPU */
    bool skewable;     /* nearly all is of the kinds that can share skewed tiles */
    subjects claimed;  /* temporaries that some graph computes */
} generator;

/* A graph that is being made. */
typedef struct draft {
    int index;
    graph_plan *graph;
    subjects readable;
    subjects own_temporaries;
    const task_plan *disturbed; /* the next task is to echo it */
    effects so_far;
    effects of_task[MOST_TASKS];
} draft;

static subjects variable_bit(int variable)
{
    return variable == NONE ? 0 : (subjects)1 << variable;
}

static subjects scalar_bit(int scalar)
{
    return (subjects)1 << (MOST_VARIABLES + scalar);
}

static void generate_grid(generator *g)
{
    /* Wide rows are aligned and have a core beside their rim; large grids get several tiles. */
    enum {
        SMALL,
        WIDE,
        LARGE
    };
    static const int most_cells[][3][3] = {
        [SMALL] = {{40}, {14, 14}, {7, 7, 7}},
        [WIDE] = {{160}, {80, 6}, {70, 3, 3}},
        [LARGE] = {{9000}, {110, 70}, {44, 14, 14}},
    };
    scenario *s = g->s;
    dice *d = &g->dice;
    const int size = one_in(d, 8) ? LARGE : one_in(d, 3) ? WIDE : SMALL;
    s->dimensions = roll(d, 1, 3);
    s->cells[1] = s->cells[2] = 1;
    for (int axis = 0; axis < s->dimensions; axis++) {
        const int most = most_cells[size][s->dimensions - 1][axis];
        const int cells = s->cells[axis] = s->grid.cells[axis] =
            roll(d, size == SMALL ? 1 : most / 2, most);
        const int patches = roll(d, 1, slv_min(cells, s->dimensions == 3 ? 4 : 8));
        if (one_in(d, 2))
            s->grid.patches[axis] = patches;
        else
            s->grid.patch[axis] = cells / patches + roll(d, 0, 1);
        s->grid.periodic[axis] = one_in(d, 3);
        s->grid.lower[axis] = roll(d, -2, 0);
        s->grid.upper[axis] = roll(d, 1, 3);
    }
}

static bool suits_kernels(const scenario *s, int variable)
{
    const slv_var_desc *desc = &s->variables[variable].desc;
    return !is_per_patch(s, variable) && desc->components == COMPONENTS_OF(desc->type);
}

static void generate_variable(generator *g, int index)
{
    static const char *const names[MOST_VARIABLES] = {"v0", "v1", "v2", "v3",
                                                      "v4", "v5", "v6", "v7"};
    dice *d = &g->dice;
    variable_plan *made = &g->s->variables[index];
    slv_var_desc *desc = &made->desc;
    const bool plain = index == 0 || g->kernels_only;
    desc->name = names[index];
    desc->type = index == 0 || one_in(d, 3) ? SLV_DOUBLE : (slv_type)roll(d, SLV_DOUBLE, SLV_INT);
    desc->components = !plain && one_in(d, 6) ? roll(d, 1, 3) : COMPONENTS_OF(desc->type);
    desc->centering = (slv_centering)roll(d, SLV_CELL, SLV_NODE + g->s->dimensions);
    if (!plain && one_in(d, 6))
        desc->centering = SLV_PER_PATCH;
    desc->temporary = index > 0 && one_in(d, 3);
    for (int side = 0; side < SLV_EVERY_WALL && desc->centering != SLV_PER_PATCH; side++) {
        wall_plan *wall = &made->walls[side];
        if (!has_walls(g->s, side / 2))
            continue;
        wall->kind = (slv_wall_kind)roll(d, SLV_DIRICHLET, SLV_NEVER_READ);
        const bool *periodic = g->s->grid.periodic;
        const bool hinders = g->skewable && (periodic[0] || periodic[1] || periodic[2]);
        if (wall->kind == SLV_WALL_KERNEL &&
            (!suits_kernels(g->s, index) || (hinders && !one_in(d, 30))))
            wall->kind = SLV_NEUMANN;
        wall->value = roll(d, -40, 40) * (desc->type == SLV_INT ? 4 : 1);
    }
}

/* NONE if the set has no variable. */
static int pick(generator *g, subjects among)
{
    int found[MOST_VARIABLES];
    int count = 0;
    for (int variable = 0; variable < g->s->variable_count; variable++)
        if (among & variable_bit(variable))
            found[count++] = variable;
    return count ? found[roll(&g->dice, 0, count - 1)] : NONE;
}

static subjects per_patch_variables(const scenario *s)
{
    subjects found = 0;
    for (int variable = 0; variable < s->variable_count; variable++)
        found |= is_per_patch(s, variable) ? variable_bit(variable) : 0;
    return found;
}

static subjects temporaries(const scenario *s)
{
    subjects found = 0;
    for (int variable = 0; variable < s->variable_count; variable++)
        found |= s->variables[variable].desc.temporary ? variable_bit(variable) : 0;
    return found;
}

/* The variables that a kernel takes in the same place as `like`, or in any place. */
static subjects kernel_variables(const scenario *s, int like)
{
    subjects found = 0;
    for (int variable = 0; variable < s->variable_count; variable++)
        if (suits_kernels(s, variable) &&
            (like == NONE || s->variables[variable].desc.type == s->variables[like].desc.type))
            found |= variable_bit(variable);
    return found;
}

static slv_region generate_region(generator *g)
{
    const scenario *s = g->s;
    dice *d = &g->dice;
    const int side = roll(d, 0, 2 * s->dimensions - 1);
    slv_box box = {{0, 0, 0}, {s->cells[0] + 1, s->cells[1] + 1, s->cells[2] + 1}};
    switch (roll(d, 0, 7)) {
    case 0:
        return slv_interior(roll(d, 0, 2));
    case 1:
        return has_walls(s, side / 2) ? slv_at_wall((slv_side)side, roll(d, 1, 2))
                                      : slv_interior(1);
    case 2:
        for (int axis = 0; axis < 3; axis++) {
            box.lo[axis] = roll(d, -1, s->cells[axis] - 1);
            box.hi[axis] = roll(d, box.lo[axis] + 1, s->cells[axis] + 2);
        }
        return slv_in_box(box);
    case 3:
    case 4: /* halves, which let two tasks compute one variable */
        (side % 2 ? box.lo : box.hi)[s->dimensions - 1] = s->cells[s->dimensions - 1] / 2;
        return slv_in_box(box);
    default:
        return (slv_region){.kind = SLV_EVERYWHERE};
    }
}

static read_plan generate_read(generator *g, const draft *in, subjects among)
{
    const scenario *s = g->s;
    dice *d = &g->dice;
    read_plan read = {.variable = pick(g, among & in->readable)};
    read.old = !(in->own_temporaries & variable_bit(read.variable)) && one_in(d, 2);
    if (read.variable == NONE || is_per_patch(s, read.variable) || one_in(d, 4))
        return read;
    const int wide_axis = roll(d, 0, 8);
    read.corners = one_in(d, 2);
    for (int axis = 0; axis < 3; axis++) {
        read.ghosts[axis] = axis == wide_axis ? roll(d, 2, 6) : slv_min(roll(d, 0, 3), 1);
        if (has_walls(s, axis))
            read.ghosts[axis] = slv_min(read.ghosts[axis], s->cells[axis]);
    }
    return read;
}

static bool may_compute(const generator *g, const draft *in, const task_plan *task, int variable)
{
    const scenario *s = g->s;
    const subjects bit = variable_bit(variable);
    if ((in->so_far.reads_new | in->so_far.modifies | (g->claimed & ~in->own_temporaries)) & bit)
        return false;
    for (const task_plan *other = in->graph->tasks; other < task; other++)
        for (int n = 0; n < 2 && other->body != LOOP; n++)
            if (other->outputs[n].variable == variable &&
                (is_per_patch(s, variable) ||
                 slv_box_overlaps(points_in_region(s, variable, other->region),
                                  points_in_region(s, variable, task->region))))
                return false;
    return true;
}

static write_plan generate_write(generator *g, const draft *in, const task_plan *task,
                                 subjects among)
{
    const int variable = pick(g, among & (in->readable | ~g->claimed));
    if (variable == NONE)
        return (write_plan){NONE, false};
    const bool has_value = in->readable & variable_bit(variable);
    return (write_plan){variable,
                        !may_compute(g, in, task, variable) || (has_value && one_in(&g->dice, 5))};
}

static void add_read(effects *all, subjects bit, bool old)
{
    *(old ? &all->reads_old : &all->reads_new) |= bit;
}

static effects effects_of(const task_plan *task, int graph)
{
    effects all = {0};
    add_read(&all, variable_bit(task->per_patch.variable), task->per_patch.old);
    add_read(&all, scalar_bit(task->scalar), task->old_scalar);
    for (int n = 0; n < 2; n++) {
        add_read(&all, variable_bit(task->inputs[n].variable), task->inputs[n].old);
        *(task->outputs[n].modifies ? &all.modifies : &all.produces) |=
            variable_bit(task->outputs[n].variable);
    }
    all.produces |= task->terms * scalar_bit(reduction_of(graph, 0));
    return all;
}

static task_plan plain_task(generator *g, body_kind body)
{
    task_plan task = {.body = body,
                      .inputs = {{.variable = NONE}, {.variable = NONE}},
                      .per_patch.variable = NONE,
                      .outputs = {{.variable = NONE}, {.variable = NONE}}};
    task.cpu_only = !g->kernels_only && one_in(&g->dice, 4);
    task.gpu_only = !task.cpu_only && one_in(&g->dice, 4);
    task.replayable = g->kernels_only || one_in(&g->dice, 2);
    task.salt = roll(&g->dice, 0, 1 << 20);
    return task;
}

static void add_second_output(generator *g, const draft *in, task_plan *task)
{
    const scenario *s = g->s;
    const int first = task->outputs[0].variable;
    subjects among = task->body == MERGED_FUNCTION ? 0 : per_patch_variables(s);
    for (int variable = 0; variable < s->variable_count; variable++)
        if (!is_per_patch(s, variable) &&
            (task->region.kind == SLV_EVERYWHERE ||
             s->variables[variable].desc.centering == s->variables[first].desc.centering))
            among |= variable_bit(variable);
    task->outputs[1] = generate_write(g, in, task, among & ~variable_bit(first));
}

static void invent_task(generator *g, const draft *in, task_plan *task)
{
    const scenario *s = g->s;
    dice *d = &g->dice;
    const bool kernel = !one_in(d, g->skewable ? 30 : g->kernels_only ? 10 : 2);
    *task = plain_task(g, kernel ? KERNEL : one_in(d, 3) ? MERGED_FUNCTION : PATCH_FUNCTION);
    task->region = generate_region(g);
    const subjects usable = kernel ? kernel_variables(s, NONE) : ~per_patch_variables(s);
    task->outputs[0] = generate_write(g, in, task, usable);
    task->inputs[0] = generate_read(g, in, kernel ? kernel_variables(s, 0) : usable);
    task->inputs[1] =
        generate_read(g, in, kernel ? kernel_variables(s, task->outputs[0].variable) : usable);
    if (!kernel && one_in(d, 2))
        add_second_output(g, in, task);
    if (task->body == PATCH_FUNCTION)
        task->per_patch = generate_read(g, in, per_patch_variables(s));
    if (one_in(d, 2))
        task->terms = !kernel ? (unsigned)roll(d, 1, 7) : task->outputs[0].modifies ? 1 : 7;
    task->scalar = one_in(d, 3) ? reduction_of(in->index, roll(d, 0, TERMS - 1))
                                : roll(d, 0, reduction_of(s->graph_count, 0) - 1);
    task->old_scalar = one_in(d, 2);
    if (g->skewable && !one_in(d, 12))
        task->scalar = roll(d, PARAMETER, TIME);
}

/* It reads the same ghosts again, which must be filled again if they have changed since. */
static void echo_task(const task_plan *earlier, task_plan *task)
{
    *task = *earlier;
    task->salt++;
    task->terms = 0;
    task->outputs[0].modifies = task->outputs[1].modifies = true;
}

/* Changes what an earlier task read, for an echo of that task to see. */
static void disturb_input(generator *g, const task_plan *earlier, task_plan *task)
{
    *task = plain_task(g, MERGED_FUNCTION);
    task->outputs[0] = (write_plan){earlier->inputs[0].variable, true};
    task->inputs[1] = (read_plan){.variable = task->outputs[0].variable};
    if (g->skewable && earlier->body == KERNEL) {
        task->body = KERNEL;
        task->inputs[0] = task->inputs[1];
    }
}

/* False if what the dice gave cannot follow the graph's other tasks. */
static bool generate_task(generator *g, draft *in, task_plan *task)
{
    const int count = in->graph->task_count;
    const bool after_a_task = count >= 1 && task[-1].body != LOOP;
    const task_plan *disturbed = in->disturbed;
    in->disturbed = NULL;
    if (disturbed) {
        echo_task(disturbed, task);
    } else if (after_a_task && task[-1].inputs[0].variable != NONE && one_in(&g->dice, 6)) {
        in->disturbed = &task[-1];
        disturb_input(g, in->disturbed, task);
    } else {
        invent_task(g, in, task);
    }

    const effects own = in->of_task[in->graph->task_count] = effects_of(task, in->index);
    const bool lost_in_a_loop =
        task->old_scalar && (in->so_far.modifies & scalar_bit(task->scalar));
    return task->inputs[1].variable != NONE &&
           (task->body != KERNEL || task->inputs[0].variable != NONE) && !lost_in_a_loop &&
           !(own.produces & (own.reads_new | in->so_far.reads_new));
}

static effects generate_graph(generator *g, subjects readable, int depth);

static void generate_loop(generator *g, draft *in, task_plan *task, int depth)
{
    *task = (task_plan){
        .body = LOOP, .inner = g->s->graph_count, .passes = roll(&g->dice, 1, g->skewable ? 6 : 3)};
    const effects inside = generate_graph(g, in->readable, depth + 1);
    task->until_negative = g->s->graphs[task->inner].terms & 1;
    in->of_task[in->graph->task_count] =
        (effects){.reads_new = inside.reads_old | inside.reads_new | scalar_bit(g->s->wall_scalar),
                  .modifies = inside.produces | inside.modifies};
}

/* Only the order between a task that modifies something and its other users has a meaning. */
static void shuffle(generator *g, const draft *in)
{
    int *order = in->graph->order_of_adding;
    for (int n = 0; n < in->graph->task_count; n++) {
        const effects *late = &in->of_task[n];
        int place = n;
        for (; place > 0 && !one_in(&g->dice, 4); place--) {
            const effects *early = &in->of_task[order[place - 1]];
            if ((late->modifies & (early->modifies | early->reads_new)) ||
                (late->reads_new & early->modifies))
                break;
            order[place] = order[place - 1];
        }
        order[place] = n;
    }
}

/* What a graph does not write, it can only read as old. */
static void age_unwritten_reads(const draft *in)
{
    const subjects written = in->so_far.produces | in->so_far.modifies;
    for (int n = 0; n < in->graph->task_count; n++) {
        task_plan *task = &in->graph->tasks[n];
        read_plan *reads[3] = {&task->inputs[0], &task->inputs[1], &task->per_patch};
        for (int r = 0; r < 3; r++)
            reads[r]->old = reads[r]->old || !(written & variable_bit(reads[r]->variable));
    }
}

static effects generate_graph(generator *g, subjects readable, int depth)
{
    scenario *s = g->s;
    draft in = {.index = s->graph_count, .graph = &s->graphs[s->graph_count], .readable = readable};
    s->graph_count++;
    const int wanted = roll(&g->dice, 1, depth ? 3 : MOST_TASKS);
    for (int attempt = 0; attempt < ATTEMPTS && in.graph->task_count < wanted; attempt++) {
        task_plan *task = &in.graph->tasks[in.graph->task_count];
        if (depth < DEEPEST_LOOP && s->graph_count < MOST_GRAPHS - 1 && one_in(&g->dice, 12))
            generate_loop(g, &in, task, depth);
        else if (!generate_task(g, &in, task))
            continue;
        const effects *own = &in.of_task[in.graph->task_count++];
        in.so_far.reads_old |= own->reads_old;
        in.so_far.reads_new |= own->reads_new;
        in.so_far.produces |= own->produces;
        in.so_far.modifies |= own->modifies;
        in.graph->terms |= task->terms;
        in.own_temporaries |= own->produces & temporaries(s);
        in.readable |= in.own_temporaries;
        g->claimed |= in.own_temporaries;
    }
    age_unwritten_reads(&in);
    shuffle(g, &in);
    return in.so_far;
}

static void generate_first_graph(generator *g)
{
    scenario *s = g->s;
    graph_plan *graph = &s->graphs[s->graph_count++];
    for (int variable = 0; variable < s->variable_count; variable++) {
        if (s->variables[variable].desc.temporary)
            continue;
        graph->order_of_adding[graph->task_count] = graph->task_count;
        task_plan *task = &graph->tasks[graph->task_count++];
        *task = plain_task(g, PATCH_FUNCTION);
        task->outputs[0].variable = variable;
    }
    s->runs[s->run_count++] = (run_plan){.steps = 1};
}

void generate_scenario(scenario *s, uint64_t seed, bool skewable)
{
    *s = (scenario){0};
    generator g = {.s = s, .dice = {seed}, .skewable = skewable};
    dice *d = &g.dice;
    g.kernels_only = skewable || one_in(d, 3);
    generate_grid(&g);
    s->variable_count = roll(d, 2, MOST_VARIABLES);
    for (int variable = 0; variable < s->variable_count; variable++)
        generate_variable(&g, variable);
    s->wall_scalar = one_in(d, 2) ? roll(d, PARAMETER, TIME) : reduction_of(1, 0);
    if (skewable && !one_in(d, 6))
        s->wall_scalar = TIME;
    generate_first_graph(&g);

    int step_graphs[2];
    const int count = roll(d, 1, 2);
    for (int n = 0; n < count; n++) {
        step_graphs[n] = s->graph_count;
        g.claimed = 0;
        generate_graph(&g, ~temporaries(s), 0);
    }
    for (const int runs = roll(d, 2, MOST_RUNS); s->run_count < runs; s->run_count++) {
        run_plan *run = &s->runs[s->run_count];
        const bool small = s->cells[0] * s->cells[1] * s->cells[2] < 200;
        run->graph = step_graphs[roll(d, 0, count - 1)];
        run->steps = roll(d, 1, small && one_in(d, 4) ? 24 : skewable ? 9 : 4);
        run->until_negative = (s->graphs[run->graph].terms & 1) && one_in(d, 3);
        run->callback_every = one_in(d, 4) ? roll(d, 1, 3) : 0;
        run->inspected = s->run_count == runs - 1 || one_in(d, 2);
    }
}
