#include "property/oracle/rules.h"

enum {
    DEEPEST_GHOSTS = 4
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `task` is declared here */
#define FOR_TASKS(task, graph)                                                               \
    for (const task_plan *task = (graph).tasks; (task) < (graph).tasks + (graph).task_count; \
         (task)++)
/* NOLINTEND(bugprone-macro-parentheses) */

variable_set local_to(const scenario *s, int graph)
{
    variable_set found = 0;
    FOR_TASKS (task, s->graphs[graph])
        for (const write_plan *out = task->outputs; out < task->outputs + 2; out++)
            if (out->variable != NONE && !out->modifies &&
                s->variables[out->variable].desc.temporary)
                found |= variable_bit(out->variable);
    return found;
}

variable_set written_by(const scenario *s, const task_plan *task)
{
    if (task->body != LOOP)
        return variable_bit(task->outputs[0].variable) | variable_bit(task->outputs[1].variable);
    variable_set found = 0;
    FOR_TASKS (inner, s->graphs[task->inner])
        found |= written_by(s, inner);
    return found & ~local_to(s, task->inner);
}

static variable_set read_by(const task_plan *task, bool old)
{
    const read_plan reads[] = {task->inputs[0], task->inputs[1], task->per_patch};
    variable_set found = 0;
    for (int n = 0; n < 3; n++)
        found |= reads[n].old == old ? variable_bit(reads[n].variable) : 0;
    return found;
}

variable_set read_new_by(const scenario *s, const task_plan *task)
{
    if (task->body != LOOP)
        return read_by(task, false);
    variable_set found = 0;
    FOR_TASKS (inner, s->graphs[task->inner])
        found |= read_new_by(s, inner) | read_by(inner, true);
    return found & ~local_to(s, task->inner);
}

/* Layers at the walls say nothing of the rest. */
static bool writes_bulk(const scenario *s, int graph, write_plan write, int i, int j, int k)
{
    FOR_TASKS (task, s->graphs[graph]) {
        for (const write_plan *out = task->outputs; out < task->outputs + 2; out++) {
            if (out->variable != write.variable || out->modifies != write.modifies)
                continue;
            const slv_box box = points_in_region(s, 0, leader_of(task, 0), task->region);
            if (task->scatters ||
                (task->region.kind == SLV_IN_BOX ? !axes_outside(&box, i, j, k)
                                                 : task->region.kind != SLV_AT_WALL))
                return true;
        }
    }
    return false;
}

variable_set evolving_in(const scenario *s, int graph)
{
    variable_set written = 0;
    variable_set carried_on = 0;
    FOR_TASKS (task, s->graphs[graph]) {
        written |= written_by(s, task);
        carried_on |= written_by(s, task) ? read_by(task, true) : 0;
    }
    for (int variable = 0; variable < s->variable_count; variable++) {
        const slv_box all = points_of(s, 0, variable);
        SLV_FOR_BOX (all, i, j, k)
            if (!s->variables[variable].desc.temporary &&
                writes_bulk(s, graph, (write_plan){variable, true}, i, j, k) &&
                !writes_bulk(s, graph, (write_plan){variable, false}, i, j, k))
                carried_on |= variable_bit(variable);
    }
    return written & carried_on;
}

/* The graph or one of its loops does. */
static bool reduces(const scenario *s, int graph, int scalar)
{
    const int term = scalar - reduction_of(graph, 0);
    bool found = term >= 0 && term < TERMS && s->graphs[graph].terms >> term & 1;
    FOR_TASKS (task, s->graphs[graph])
        found = found || (task->body == LOOP && reduces(s, task->inner, scalar));
    return found;
}

static bool waits_for(const scenario *s, const task_plan *task, int scalar, bool even_if_old)
{
    if (task->body != LOOP)
        return task->scalar == scalar && (even_if_old || !task->old_scalar);
    FOR_TASKS (inner, s->graphs[task->inner])
        if (waits_for(s, inner, scalar, true))
            return true;
    return false;
}

static bool reads_own_reduction(const scenario *s, int root, const task_plan *task)
{
    return !task->old_scalar && reduces(s, root, task->scalar);
}

bool is_watcher(const scenario *s, int root, int graph, int number)
{
    const graph_plan *plan = &s->graphs[graph];
    const task_plan *task = &plan->tasks[number];
    if (s->kind != REFINED || task->body == LOOP || task->mesh == RELATIVE || written_by(s, task) ||
        reads_own_reduction(s, root, task))
        return false;
    const variable_set read = read_new_by(s, task);
    for (const task_plan *later = task + 1; later < plan->tasks + plan->task_count; later++) {
        if (written_by(s, later) & read)
            return false;
        for (int term = 0; term < TERMS; term++)
            if (task->terms >> term & 1 && waits_for(s, later, reduction_of(graph, term), false))
                return false;
    }
    for (int variable = 0; variable < s->variable_count; variable++)
        if (read & variable_bit(variable) && !s->variables[variable].desc.temporary)
            return true;
    return false;
}

static bool needs_lock_step(const scenario *s, int graph, const task_plan *task)
{
    if (task->body == LOOP || reads_own_reduction(s, graph, task))
        return true;
    for (const read_plan *read = task->inputs; read < task->inputs + 2; read++)
        if (read->variable != NONE && s->variables[read->variable].mesh != task->mesh)
            return true;
    return task->mesh == 0 && (task->scatters || task->body == BIRTH);
}

/* The variables that are computed afresh on the ghosts too. */
typedef struct borders {
    variable_set evolving;
    variable_set computed;
    int depths[MOST_VARIABLES][SLV_EVERY_WALL]; /* of all reads, beyond a level's cells */
} borders;

/* False if the read is too deep for a task that runs on the ghosts. */
static bool note_read(const scenario *s, borders *all, const task_plan *task, const read_plan *read,
                      int leader)
{
    const bool on_ghosts = written_by(s, task) & all->computed;
    const slv_box offsets = reach_of(s, task, read, leader).offsets;
    const int whole = s->variables[read->variable].whole;
    for (int side = 0; side < 2 * s->dimensions; side++) {
        const int axis = side / 2;
        const bool high = side % 2;
        const int from = larger(on_ghosts ? all->depths[s->variables[leader].whole][side] : 0,
                                high && is_staggered(s, leader, axis));
        const int depth = from + (high ? offsets.hi[axis] - 1 : -offsets.lo[axis]);
        if (on_ghosts &&
            (depth > DEEPEST_GHOSTS || (has_walls(s, axis) && depth > s->cells[0][axis])))
            return false;
        all->depths[whole][side] = larger(all->depths[whole][side], depth);
        if (!read->old && !(all->evolving & variable_bit(whole)) &&
            depth > (high && is_staggered(s, read->variable, axis)))
            all->computed |= variable_bit(read->variable);
    }
    return true;
}

/* False if the task would have to run on the ghosts, and cannot. */
static bool note_task(const scenario *s, borders *all, const task_plan *task)
{
    const variable_set written = written_by(s, task);
    const bool in_place =
        task->outputs[0].modifies && (written & (read_by(task, true) | read_by(task, false)));
    if ((written & all->computed) && (task->body != KERNEL || in_place))
        return false;
    for (int output = 0; output < 1 + (task->outputs[1].variable != NONE); output++)
        for (const read_plan *read = task->inputs; read < task->inputs + 2; read++)
            if (read->variable != NONE && !is_per_patch(s, leader_of(task, output)) &&
                !note_read(s, all, task, read, leader_of(task, output)))
                return false;
    return true;
}

bool can_subcycle(const scenario *s, int graph)
{
    FOR_TASKS (task, s->graphs[graph])
        if (needs_lock_step(s, graph, task))
            return false;
    borders all = {.evolving = evolving_in(s, graph)};
    borders before;
    do {
        before = all;
        FOR_TASKS (task, s->graphs[graph])
            if (task->mesh == 0 && !note_task(s, &all, task))
                return false;
    } while (memcmp(&before, &all, sizeof all) != 0);
    return true;
}
