/* Makes random programs that the library must accept. */
#include "property/generator.h"

enum {
    ATTEMPTS = 20,
    MOST_FREE_TASKS = 8, /* the rest are for conservation */
    DEEPEST_LOOP = 2,
    PARTICLES = SCALARS /* as a subject */
};

/* Sets of variables and scalars. */
typedef uint64_t subjects;

typedef struct effects {
    subjects reads_old;
    subjects reads_new;
    subjects produces;
    subjects modifies;
} effects;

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

static subjects scalar_bit(int scalar)
{
    return (subjects)1 << (MOST_VARIABLES + scalar);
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

static subjects centred(const scenario *s, slv_centering centering)
{
    subjects found = 0;
    for (int variable = 0; variable < s->variable_count; variable++)
        found |= s->variables[variable].desc.centering == centering ? variable_bit(variable) : 0;
    return found;
}

static subjects on_mesh(const scenario *s, int mesh)
{
    subjects found = 0;
    for (int variable = 0; variable < s->variable_count; variable++)
        found |= s->variables[variable].mesh == mesh ? variable_bit(variable) : 0;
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

static slv_region generate_region(generator *g, const int cells[3])
{
    const scenario *s = g->s;
    dice *d = &g->dice;
    const int side = roll(d, 0, 2 * s->dimensions - 1);
    slv_box box = {{0, 0, 0}, {cells[0] + 1, cells[1] + 1, cells[2] + 1}};
    switch (roll(d, 0, 7)) {
    case 0:
        return slv_interior(roll(d, 0, 2));
    case 1:
        return has_walls(s, side / 2) ? slv_at_wall((slv_side)side, roll(d, 1, 2))
                                      : slv_interior(1);
    case 2:
        for (int axis = 0; axis < 3; axis++) {
            box.lo[axis] = roll(d, -1, cells[axis] - 1);
            box.hi[axis] = roll(d, box.lo[axis] + 1, cells[axis] + 2);
        }
        return slv_in_box(box);
    case 3:
    case 4: /* halves, which let two tasks compute one variable */
        (side % 2 ? box.lo : box.hi)[s->dimensions - 1] = cells[s->dimensions - 1] / 2;
        return slv_in_box(box);
    default:
        return (slv_region){.kind = SLV_EVERYWHERE};
    }
}

static read_plan generate_read(generator *g, const draft *in, subjects among)
{
    const scenario *s = g->s;
    dice *d = &g->dice;
    const subjects fresh = among & in->readable & in->so_far.produces & (scalar_bit(0) - 1);
    const bool follows = s->is_fusible && fresh && !one_in(d, 3); /* a producer */
    read_plan read = {.variable = pick(g, follows ? fresh : among & in->readable)};
    read.old = !(in->own_temporaries & variable_bit(read.variable)) && !follows && one_in(d, 2);
    if (read.variable == NONE || is_per_patch(s, read.variable) ||
        one_in(d, s->is_fusible && s->kind == REFINED ? 2 : 4))
        return read;
    const int wide_axis = roll(d, 0, s->kind == REFINED || s->is_fusible ? 20 : 8);
    read.corners = one_in(d, 2);
    for (int axis = 0; axis < 3; axis++) {
        read.ghosts[axis] = axis == wide_axis ? roll(d, 2, 6) : smaller(roll(d, 0, 3), 1);
        if (has_walls(s, axis))
            read.ghosts[axis] =
                smaller(read.ghosts[axis], s->cells[s->variables[read.variable].mesh][axis]);
    }
    return read;
}

static slv_box points_written(const scenario *s, const task_plan *task, int mesh, int variable)
{
    return points_in_region(s, mesh, variable, task->scatters ? (slv_region){0} : task->region);
}

/* Regions that are apart on level 0 may meet on another. */
static bool overlap(const scenario *s, const task_plan *one, const task_plan *other, int variable)
{
    for (int mesh = 0; mesh < MESHES; mesh++)
        if (s->cells[mesh][0] && (mesh == RELATIVE) == (one->mesh == RELATIVE) &&
            volume_of(common_part(points_written(s, one, mesh, variable),
                                  points_written(s, other, mesh, variable))) > 0)
            return true;
    return false;
}

static bool may_compute(const generator *g, const draft *in, const task_plan *task, int variable)
{
    const scenario *s = g->s;
    const subjects bit = variable_bit(variable);
    if ((in->so_far.reads_new | in->so_far.modifies | (g->claimed & ~in->own_temporaries)) & bit)
        return false;
    for (const task_plan *other = in->graph->tasks; other < task; other++)
        for (int n = 0; n < 2; n++)
            if (other->outputs[n].variable == variable &&
                (is_per_patch(s, variable) || overlap(s, task, other, variable)))
                return false;
    return true;
}

static write_plan generate_write(generator *g, const draft *in, const task_plan *task,
                                 subjects among)
{
    among &= in->readable | ~g->claimed;
    const subjects untouched = among & ~(in->so_far.reads_new | in->so_far.produces) &
                               (variable_bit(g->s->variable_count) - 1);
    const int variable =
        pick(g, g->s->is_fusible && untouched && !one_in(&g->dice, 4) ? untouched : among);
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
    all.modifies |= task->body == BIRTH || task->body == MOVE ? scalar_bit(PARTICLES) : 0;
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

/* On a finer level, a region may hold only faces or nodes at its edge, and so no whole patch. */
static void add_function_uses(generator *g, const draft *in, task_plan *task)
{
    const scenario *s = g->s;
    const int first = task->outputs[0].variable;
    const slv_centering centering = s->variables[leader_of(task, 0)].desc.centering;
    const subjects per_patch =
        task->body == PATCH_FUNCTION && task->mesh == 0 ? centred(s, SLV_PER_PATCH) : 0;
    subjects among =
        task->region.kind == SLV_EVERYWHERE ? ~centred(s, SLV_PER_PATCH) : centred(s, centering);
    if (s->kind != REFINED || centering == SLV_CELL || task->region.kind == SLV_EVERYWHERE)
        among |= per_patch;
    if (first != NONE && !task->scatters && one_in(&g->dice, 2))
        task->outputs[1] =
            generate_write(g, in, task, among & on_mesh(s, task->mesh) & ~variable_bit(first));
    const subjects second = variable_bit(task->outputs[1].variable);
    task->per_patch = generate_read(g, in, per_patch);
    /* A function that writes a per-patch variable takes all the faces around each block. */
    if (s->kind == REFINED && centering != SLV_CELL && (second & per_patch))
        task->terms = 0;
    if (s->kind == REFINED && (second & per_patch))
        task->terms &= ~1U; /* such a sum is refused */
}

static void choose_scalar(generator *g, const draft *in, task_plan *task)
{
    dice *d = &g->dice;
    task->scalar = one_in(d, 3)   ? reduction_of(in->index, roll(d, 0, TERMS - 1))
                   : one_in(d, 2) ? roll(d, PARAMETER, DT)
                                  : roll(d, 0, reduction_of(g->s->graph_count, 0) - 1);
    task->old_scalar = one_in(d, 2) || (g->subcycles && task->scalar >= FIRST_REDUCTION);
    if (is_for_tiles(g->s) && !one_in(d, 12))
        task->scalar = roll(d, PARAMETER, TIME);
}

/* Interpolated values need a resolution, for their sums to be exact. */
static void shape_scatter(generator *g, task_plan *task)
{
    const scenario *s = g->s;
    dice *d = &g->dice;
    task->rounds = s->variables[task->outputs[0].variable].desc.type != SLV_INT &&
                   (s->kind != UNIFORM || s->is_fusible || one_in(d, 2));
    for (int axis = 0; axis < 3 && !g->subcycles; axis++)
        task->scatter_ghosts[axis] = roll(d, 0, 2);
}

static body_kind generate_body(generator *g)
{
    dice *d = &g->dice;
    if (!one_in(d, is_for_tiles(g->s) ? 30 : g->kernels_only ? 10 : g->subcycles ? 5 : 2))
        return KERNEL;
    return one_in(d, 3) ? MERGED_FUNCTION : PATCH_FUNCTION;
}

static void leave_out_most_sums(generator *g, task_plan *task)
{
    if (g->s->is_fusible && task->body == KERNEL && task->outputs[0].variable != NONE &&
        !one_in(&g->dice, 6))
        task->terms &= EXTREMES;
}

/* False if there are no variables for it. The task has its first output, if any, already. */
static bool complete_task(generator *g, const draft *in, task_plan *task)
{
    const scenario *s = g->s;
    dice *d = &g->dice;
    const write_plan out = task->outputs[0];
    const bool kernel = task->body == KERNEL || task->body == MOVE;
    const bool may_cross = !kernel && !g->subcycles && out.variable != NONE && !task->scatters;
    subjects usable = ~centred(s, SLV_PER_PATCH) & (may_cross ? ~0U : on_mesh(s, task->mesh));
    if (s->is_fusible && !one_in(d, 12))
        usable &= ~variable_bit(out.variable);
    task->inputs[0] = generate_read(g, in, usable & (kernel ? kernel_variables(s, 0) : ~0U));
    task->inputs[1] = generate_read(
        g, in, usable & (kernel ? kernel_variables(s, larger(out.variable, 0)) : ~0U));
    if (task->inputs[1].variable == NONE || (kernel && task->inputs[0].variable == NONE))
        return false;
    if (task->scatters)
        shape_scatter(g, task);
    if (task->body == MOVE)
        task->terms = task->inputs[0].corners = task->inputs[1].corners = true;
    else if (out.variable == NONE || one_in(d, 2))
        task->terms = !kernel ? (unsigned)roll(d, 1, 7) : task->scatters ? 0 : out.modifies ? 1 : 7;
    leave_out_most_sums(g, task);
    if (!kernel)
        add_function_uses(g, in, task);
    choose_scalar(g, in, task);
    return true;
}

static bool invent_particle_task(generator *g, const draft *in, task_plan *task)
{
    *task = plain_task(g, one_in(&g->dice, 2) ? BIRTH : MOVE);
    if (task->body == BIRTH) {
        choose_scalar(g, in, task);
        return true;
    }
    task->scatters = true;
    task->outputs[0] = generate_write(g, in, task, kernel_variables(g->s, 0) & on_mesh(g->s, 0));
    return complete_task(g, in, task);
}

/* A graph that left the grid alone would have no levels, so its first task is on that. */
static bool invent_task(generator *g, const draft *in, task_plan *task)
{
    const scenario *s = g->s;
    dice *d = &g->dice;
    if (s->has_particles && one_in(d, 3))
        return invent_particle_task(g, in, task);
    *task = plain_task(g, generate_body(g));
    task->mesh = s->cells[RELATIVE][0] && in->graph->task_count > 0 && one_in(d, 3) ? RELATIVE : 0;
    task->region = generate_region(g, s->cells[task->mesh]);
    if (s->is_fusible && one_in(d, 2))
        task->region = (slv_region){.kind = SLV_EVERYWHERE};
    if (one_in(d, s->kind == REFINED ? 6 : 16))
        return complete_task(g, in, task);
    task->scatters = one_in(d, is_for_tiles(s) || g->subcycles ? 60 : 8);
    const subjects usable =
        task->body == KERNEL ? kernel_variables(s, NONE) : ~centred(s, SLV_PER_PATCH);
    task->outputs[0] = generate_write(g, in, task, usable & on_mesh(s, task->mesh));
    return task->outputs[0].variable != NONE && complete_task(g, in, task);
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
    task->mesh = g->s->variables[task->outputs[0].variable].mesh;
    task->inputs[1] = (read_plan){.variable = task->outputs[0].variable};
    if ((is_for_tiles(g->s) || g->subcycles) && earlier->body == KERNEL) {
        task->body = KERNEL;
        task->inputs[0] = task->inputs[1];
    }
}

/* False if the task cannot follow the graph's others. */
static bool can_follow(draft *in, const task_plan *task)
{
    const effects own = in->of_task[in->graph->task_count] = effects_of(task, in->index);
    const bool lost_in_a_loop =
        task->old_scalar && (in->so_far.modifies & scalar_bit(task->scalar));
    return !lost_in_a_loop && !(own.produces & (own.reads_new | in->so_far.reads_new));
}

static bool generate_task(generator *g, draft *in, task_plan *task)
{
    const bool after_a_writer =
        in->graph->task_count >= 1 && task[-1].body != MOVE && task[-1].outputs[0].variable != NONE;
    const task_plan *disturbed = in->disturbed;
    in->disturbed = NULL;
    if (disturbed) {
        echo_task(disturbed, task);
    } else if (after_a_writer && task[-1].inputs[0].variable != NONE &&
               one_in(&g->dice, g->s->is_fusible ? 20 : 6)) {
        in->disturbed = &task[-1];
        disturb_input(g, in->disturbed, task);
    } else if (!invent_task(g, in, task)) {
        return false;
    }
    return can_follow(in, task);
}

static effects generate_graph(generator *g, subjects readable, int depth);

static void generate_loop(generator *g, draft *in, task_plan *task, int depth)
{
    *task = plain_task(g, LOOP);
    task->inner = g->s->graph_count;
    task->passes = roll(&g->dice, 1, g->s->kind == SKEWABLE ? 6 : 3);
    const effects inside = generate_graph(g, in->readable, depth + 1);
    task->until_negative = g->s->graphs[task->inner].terms & 1;
    in->of_task[in->graph->task_count] =
        (effects){.reads_new = inside.reads_old | inside.reads_new | scalar_bit(g->s->wall_scalar),
                  .modifies = inside.produces | inside.modifies};
}

static void keep_task(generator *g, draft *in)
{
    const effects *own = &in->of_task[in->graph->task_count];
    in->graph->terms |= in->graph->tasks[in->graph->task_count++].terms;
    in->so_far.reads_old |= own->reads_old;
    in->so_far.reads_new |= own->reads_new;
    in->so_far.produces |= own->produces;
    in->so_far.modifies |= own->modifies;
    in->own_temporaries |= own->produces & temporaries(g->s);
    in->readable |= in->own_temporaries;
    g->claimed |= in->own_temporaries;
}

/* Adds a task that writes all of one of the variables, and so leaves it in whole quarters. */
static int write_last(generator *g, draft *in, subjects among)
{
    task_plan *task = &in->graph->tasks[in->graph->task_count];
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        *task = plain_task(g, generate_body(g));
        task->outputs[0] = generate_write(g, in, task, among);
        if (task->outputs[0].variable != NONE && complete_task(g, in, task) &&
            can_follow(in, task)) {
            keep_task(g, in);
            return task->outputs[0].variable;
        }
    }
    return NONE;
}

static void generate_laws(generator *g, draft *in)
{
    const scenario *s = g->s;
    graph_plan *graph = in->graph;
    subjects unused = kernel_variables(s, 1) & on_mesh(s, 0);
    for (int n = roll(&g->dice, 1, MOST_LAWS); n > 0; n--) {
        law_plan *law = &graph->laws[graph->law_count];
        *law = (law_plan){1, {NONE, NONE, NONE}, roll(&g->dice, 0, 2) / 2.0};
        const subjects before = unused;
        for (int axis = 0; axis < s->dimensions; axis++) {
            law->fluxes[axis] = write_last(g, in, unused & centred(s, SLV_FACE_X + axis));
            unused &= ~variable_bit(law->fluxes[axis]);
        }
        graph->law_count += unused != before;
    }
    if (write_last(g, in, variable_bit(1)) == NONE)
        graph->law_count = 0;
}

/* Only the order between a task that modifies something and its other users has a meaning. On
 * levels, a loop or another grid also changes what it reads, by having that averaged down. */
static void shuffle(generator *g, const draft *in)
{
    int *order = in->graph->order_of_adding;
    const bool averages = g->s->graph_count > in->index + 1 || g->s->cells[RELATIVE][0];
    const bool is_free = g->s->kind != REFINED || !averages;
    for (int n = 0; n < in->graph->task_count; n++) {
        const effects *late = &in->of_task[n];
        int place = n;
        for (; is_free && place > 0 && !one_in(&g->dice, 4); place--) {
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
    const int wanted = roll(&g->dice, s->is_fusible ? 3 : 1,
                            depth          ? 3
                            : g->conserves ? 4
                                           : MOST_FREE_TASKS);
    for (int attempt = 0; attempt < ATTEMPTS && in.graph->task_count < wanted; attempt++) {
        task_plan *task = &in.graph->tasks[in.graph->task_count];
        if (depth < DEEPEST_LOOP && s->graph_count < MOST_GRAPHS - 1 && !g->subcycles &&
            one_in(&g->dice, s->kind == REFINED ? 8
                             : s->is_fusible    ? 30
                                                : 12))
            generate_loop(g, &in, task, depth);
        else if (!generate_task(g, &in, task))
            continue;
        keep_task(g, &in);
    }
    if (g->conserves && !one_in(&g->dice, depth ? 2 : 6))
        generate_laws(g, &in);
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
        task->mesh = s->variables[variable].mesh;
        task->outputs[0].variable = variable;
    }
    if (s->has_particles) {
        graph->order_of_adding[graph->task_count] = graph->task_count;
        graph->tasks[graph->task_count++] = plain_task(g, BIRTH);
    }
    s->runs[s->run_count++] = (run_plan){.steps = 1};
}

static void generate_run(generator *g, run_plan *run)
{
    const scenario *s = g->s;
    dice *d = &g->dice;
    run->inspected = one_in(d, 2);
    run->once = s->kind == REFINED && one_in(d, 5);
    run->steps = 1;
    if (run->once)
        return;
    const bool long_run =
        s->kind != REFINED && volume_of(points_of(s, 0, NONE)) < 200 && one_in(d, 4);
    run->steps = roll(d, 1, long_run ? 24 : s->kind == SKEWABLE ? 9 : 4);
    run->until_negative = (s->graphs[run->graph].terms & 1) && one_in(d, 3);
    run->callback_every = one_in(d, 4) ? roll(d, 1, 3) : 0;
}

void generate_scenario(scenario *s, uint64_t seed, scenario_kind kind, bool is_fusible)
{
    *s = (scenario){kind, .is_fusible = is_fusible};
    generator g = {.s = s, .dice = {seed}};
    g.is_uneven = seed % 4 == 2;
    dice *d = &g.dice;
    g.kernels_only = is_for_tiles(s) || one_in(d, 3);
    g.subcycles = kind == REFINED && (one_in(d, 2) || (is_fusible && one_in(d, 2)));
    g.conserves = kind == REFINED && one_in(d, 3);
    generate_data(&g);
    s->wall_scalar = one_in(d, 2) ? roll(d, PARAMETER, TIME) : reduction_of(1, 0);
    if ((is_for_tiles(s) && !one_in(d, 6)) || (kind == REFINED && !g.subcycles))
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
        run->graph = step_graphs[roll(d, 0, count - 1)];
        generate_run(&g, run);
    }
    s->runs[s->run_count - 1].inspected = true;
}
