/* The order of the tasks, levels and steps of a run. */
#include "property/oracle/oracle.h"

#include "property/oracle/pass.h"
#include "property/oracle/rules.h"

#include <stdlib.h>

/* One step of the graph that is run. */
typedef struct step {
    world *w;
    int graph;
    variable_set evolving;
    double old_totals[TERMS];
    double totals[TERMS]; /* of its substeps so far */
} step;

typedef struct substep {
    double time;
    double dt;
    int number;
    bool is_last; /* in the step */
} substep;

/* The relative goes with level 0. */
static bool has_mesh(const pass *p, int mesh)
{
    return mesh == RELATIVE ? p->first_level == 0 : mesh >= p->first_level && mesh <= p->last_level;
}

static bool runs_on(const pass *p, const task_plan *task, int mesh)
{
    return has_mesh(p, mesh) && (mesh == RELATIVE) == (task->mesh == RELATIVE);
}

static void clear_reductions(world *w, int graph)
{
    static const double identities[TERMS] = {0, INFINITY, -INFINITY};
    for (int term = 0; term < TERMS; term++)
        if (w->s->graphs[graph].terms >> term & 1)
            w->scalars[reduction_of(graph, term)] = identities[term];
}

static void clear_field(const field *f)
{
    for (int n = 0; f->values && n < volume_of(f->box) * desc_of(f)->components; n++)
        f->values[n] = isnan(f->values[n]) ? NAN : 0;
}

static pass *begin_pass(const step *in, int graph, int first_level, int last_level)
{
    world *w = in->w;
    pass *p = calloc(1, sizeof *p);
    if (!p)
        abort();
    *p = (pass){w, graph, first_level, last_level, .coarser = p};
    memcpy(p->old_scalars, w->scalars, sizeof w->scalars);
    if (graph == in->graph)
        memcpy(&p->old_scalars[reduction_of(graph, 0)], in->old_totals, sizeof in->old_totals);
    clear_reductions(w, graph);
    const variable_set local = local_to(w->s, graph);
    for (int mesh = 0; mesh < MESHES; mesh++) {
        for (int variable = 0; variable < MOST_VARIABLES && has_mesh(p, mesh); variable++) {
            if (local & variable_bit(variable))
                clear_field(&w->fields[mesh][variable]);
            else
                p->old[mesh][variable] = copy_of(&w->fields[mesh][variable]);
        }
    }
    return p;
}

static void end_pass(pass *p)
{
    for (int mesh = 0; mesh < MESHES; mesh++) {
        for (int variable = 0; variable < MOST_VARIABLES; variable++) {
            free_field(&p->old[mesh][variable]);
            for (int side = 0; side < SLV_EVERY_WALL && mesh != RELATIVE; side++)
                free_field(&p->corrections[mesh][variable][side]);
        }
        for (int number = 0; number < MOST_TASKS; number++)
            for (int input = 0; input < INPUTS; input++)
                free_field(&p->inputs[mesh][number][input]);
    }
    free(p);
}

static bool run_in_lock_step(const step *in, int graph);

static bool run_loop(const step *in, const task_plan *loop)
{
    for (int n = 0; n < (loop->until_negative ? MOST_PASSES_UNTIL : loop->passes); n++) {
        if (!run_in_lock_step(in, loop->inner))
            return false;
        in->w->passes[loop->inner]++;
        if (loop->until_negative && in->w->scalars[reduction_of(loop->inner, 0)] <= -1)
            return true;
    }
    return !loop->until_negative;
}

/* A loop, or a task on another grid, sees one value at each place. */
static void average_inputs(const pass *p, const task_plan *task, variable_set written)
{
    const scenario *s = p->w->s;
    if (task->body != LOOP && task->mesh != RELATIVE)
        return;
    for (int level = p->last_level - 1; level >= p->first_level; level--)
        average_down(p->w, level, written & (read_new_by(s, task) | written_by(s, task)));
}

/* All but the watchers, whose inputs the finer levels get as they are before any correction. */
static bool run_tasks(const step *in, pass *p)
{
    const scenario *s = in->w->s;
    const graph_plan *graph = &s->graphs[p->graph];
    variable_set written = 0;
    for (int number = 0; number < graph->task_count; number++) {
        const task_plan *task = &graph->tasks[number];
        average_inputs(p, task, written);
        written |= written_by(s, task);
        if (task->body == LOOP && !run_loop(in, task))
            return false;
        if (task->body == LOOP || is_watcher(s, in->graph, p->graph, number))
            continue;
        for (int mesh = 0; mesh < MESHES; mesh++) {
            if (!runs_on(p, task, mesh))
                continue;
            take_inputs(p, mesh, number);
            run_task(p, mesh, number);
        }
    }
    for (int level = p->first_level; level <= p->last_level; level++) {
        count_fluxes(p, level);
        for (int number = 0; number < graph->task_count; number++)
            if (is_watcher(s, in->graph, p->graph, number))
                take_inputs(p, level, number);
    }
    return true;
}

static void finish_level(const step *in, pass *p, int level)
{
    const scenario *s = in->w->s;
    const graph_plan *graph = &s->graphs[p->graph];
    variable_set written = 0;
    for (int number = 0; number < graph->task_count; number++)
        written |= written_by(s, &graph->tasks[number]);
    if (level + 1 < in->w->levels) {
        correct_fluxes(p, level);
        average_down(in->w, level, written & ~local_to(s, p->graph));
    }
    if (level > 0 && (p->coarser == p || p->substep + 1 == ratio_to_coarser(s, level, 0)))
        limit_corrections(p, level);
    for (int number = 0; number < graph->task_count; number++) {
        if (!is_watcher(s, in->graph, p->graph, number))
            continue;
        take_inputs(p, level, number);
        run_task(p, level, number);
    }
}

static bool run_in_lock_step(const step *in, int graph)
{
    pass *p = begin_pass(in, graph, 0, in->w->levels - 1);
    const bool converges = run_tasks(in, p);
    for (int level = p->last_level; level >= 0 && converges; level--)
        finish_level(in, p, level);
    end_pass(p);
    return converges;
}

static substep part_of(substep whole, int number, int count)
{
    return (substep){whole.time + number * whole.dt / count, whole.dt / count, number,
                     whole.is_last && number == count - 1};
}

static void enter(world *w, substep at)
{
    w->scalars[TIME] = at.time;
    w->scalars[DT] = at.dt;
}

static void add_to_totals(step *in, substep at)
{
    const double *terms = &in->w->scalars[reduction_of(in->graph, 0)];
    in->totals[0] += at.is_last || in->w->s->sums_over_substeps ? terms[0] : 0;
    in->totals[1] = fmin(in->totals[1], terms[1]);
    in->totals[2] = fmax(in->totals[2], terms[2]);
    clear_reductions(in->w, in->graph);
}

static void subcycle(step *in, pass *coarser, int level, substep at)
{
    world *w = in->w;
    enter(w, at);
    pass *p = begin_pass(in, in->graph, level, level);
    p->coarser = coarser;
    p->substep = at.number;
    p->evolving = in->evolving;
    run_tasks(in, p);
    add_to_totals(in, at);
    const int count = level + 1 < w->levels ? ratio_to_coarser(w->s, level + 1, 0) : 0;
    for (int n = 0; n < count; n++)
        subcycle(in, p, level + 1, part_of(at, n, count));
    enter(w, at);
    finish_level(in, p, level);
    add_to_totals(in, at);
    end_pass(p);
}

static bool run_step(world *w, const run_plan *run)
{
    const scenario *s = w->s;
    const graph_plan *graph = &s->graphs[run->graph];
    double *reductions = &w->scalars[reduction_of(run->graph, 0)];
    step in = {w, run->graph, .totals = {0, INFINITY, -INFINITY}};
    memcpy(in.old_totals, reductions, sizeof in.old_totals);
    const substep whole = {w->scalars[TIME], STEP_LENGTH, .is_last = true};
    const bool has_substeps =
        w->levels > 1 && !s->refinement.desc.lock_step && (!run->once || graph->law_count > 0);

    if (has_substeps && can_subcycle(s, run->graph)) {
        in.evolving = evolving_in(s, run->graph);
        subcycle(&in, NULL, 0, whole);
    } else {
        const int count = has_substeps ? s->cells[w->levels - 1][0] / s->cells[0][0] : 1;
        for (int n = 0; n < count; n++) {
            enter(w, part_of(whole, n, count));
            if (!run_in_lock_step(&in, run->graph))
                return false;
            add_to_totals(&in, part_of(whole, n, count));
        }
    }
    enter(w, whole);
    for (int term = 0; term < TERMS; term++)
        reductions[term] = graph->terms >> term & 1 ? in.totals[term] : in.old_totals[term];
    w->passes[run->graph]++;
    return true;
}

/* A step ran on the levels of the first entry after it. `*last` is the entry that the world has. */
static void follow_log(world *w, level_log log, int *last, int number)
{
    for (int entry = *last + 1; entry < log.count && *last < entry_after_step(number); entry++) {
        const bool *mask = log.masks + (size_t)entry * mask_size(w->s);
        if (!*mask)
            continue;
        regrid(w, mask);
        *last = entry;
    }
}

bool predict(world *w, int run, level_log log)
{
    const run_plan *plan = &w->s->runs[run];
    w->scalars[PARAMETER] = 100 * run;
    int last = NONE;
    for (int number = 1; number <= plan->steps; number++) {
        follow_log(w, log, &last, number);
        if (!run_step(w, plan))
            return false;
        w->scalars[TIME] += plan->once ? 0 : STEP_LENGTH;
        if (plan->callback_every && number % plan->callback_every == 0)
            w->scalars[PARAMETER]++;
        if (plan->until_negative && w->scalars[reduction_of(plan->graph, 0)] <= -1)
            break;
    }
    return true;
}
