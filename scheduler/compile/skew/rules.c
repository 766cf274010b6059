#include "scheduler/compile/skew/rules.h"

#include "datawarehouse/scatter_use.h"
#include "datawarehouse/use.h"
#include "runtime/runtime.h"
#include "scheduler/compile/skew/shape.h"

const char *slv_why_steps_go_singly(const slv_graph *graph, const slv_run_desc *desc)
{
    if (desc->max_steps == 1)
        return "it is run for one step at a time";
    if (desc->callback && desc->callback_every <= 1)
        return "its callback is due after every step";
    return desc->dt.from && slv_graph_reduces(graph, desc->dt.from)
               ? "each time step comes from a reduction of the step before"
               : NULL;
}

bool slv_note_obstacle(const char **first, const char *why)
{
    *first = *first ? *first : why;
    return why != NULL;
}

void slv_expect_run(slv_graph *graph, const slv_run_desc *desc)
{
    const slv_outlook before = graph->outlook;
    slv_outlook *outlook = &graph->outlook;
    outlook->leaps = outlook->leaps || !slv_why_steps_go_singly(graph, desc);
    outlook->until = desc->until ? desc->until : outlook->until;
    outlook->dt_from = desc->dt.from ? desc->dt.from : outlook->dt_from;

    /* Any graph may make the sum that the time step comes from. */
    const bool outdates_all = outlook->dt_from != before.dt_from;
    const bool outdates_own = outlook->leaps != before.leaps || outlook->until != before.until;
    for (const slv_graph *each = graph->rt->graphs; each; each = each->next)
        if (each->program && each->program->heeds_outlook &&
            (outdates_all || (outdates_own && each == graph)))
            each->program->declarations = graph->rt->declarations - 1;
}

const slv_scalar *slv_until_of(const slv_compiler *c)
{
    return c->loop->repeat ? c->loop->repeat->until : c->loop->graph->outlook.until;
}

static bool walls_read(const slv_var *var, const slv_scalar *scalar)
{
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        for (int n = 0; var->walls[side] && n < SLV_MAX_WALL_USES; n++)
            if (var->walls[side]->uses[n].scalar == scalar)
                return true;
    return false;
}

static bool task_reads(const slv_task *task, const slv_scalar *scalar)
{
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        if (slv_use_reads(use) &&
            (use->scalar == scalar || (use->var && walls_read(use->var, scalar))))
            return true;
    }
    return false;
}

/* A task that only carries a sum on to itself passes its last bits to nothing else. */
static bool only_reduces(const slv_task *task, const slv_scalar *scalar)
{
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        if (slv_use_writes(use) || (use->access == SLV_REDUCES && use->scalar != scalar))
            return false;
    }
    return !task->particles;
}

static bool can_reach_fields(const slv_runtime *rt, const slv_scalar *sum)
{
    for (const slv_graph *graph = rt->graphs; graph; graph = graph->next) {
        if (graph->outlook.dt_from == sum)
            return true;
        for (const slv_task *task = graph->first; task; task = task->next)
            if (task->repeat.initial == sum || (task_reads(task, sum) && !only_reduces(task, sum)))
                return true;
    }
    return sum->role == SLV_REJECTION;
}

/* Other tiles give a sum other last bits, which must neither reach a field nor decide `until`. */
static bool needs_plain_tiles(const slv_compiler *c, const slv_step *step, const slv_scalar *until)
{
    for (int n = 0; step->task && n < step->task->use_count; n++) {
        const slv_scalar *sum = step->task->desc.uses[n].scalar;
        if (step->task->desc.uses[n].access == SLV_REDUCES && sum->reduction == SLV_REDUCE_SUM &&
            !sum->binned && (sum == until || can_reach_fields(c->rt, sum)))
            return true;
    }
    return false;
}

/* Across a periodic wall, its kernel would need two indices for one ghost. */
static bool has_ambiguous_walls(const slv_var *var)
{
    const bool *periodic = var->grid->info.periodic;
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        if (var->walls[side] && var->walls[side]->kernel)
            return periodic[0] || periodic[1] || periodic[2];
    return false;
}

#define HAS_LOOP "it has an inner loop or a solve"

static const char *obstacle_in_task(const slv_task *task)
{
    if (task->collective)
        return "is a collective";
    if (task->particles)
        return "runs over particles";
    if (slv_task_scatters(task))
        return "scatters";
    if (!task->desc.kernel)
        return "is a patch function";
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        if (use->var && use->var->grid != task->grid)
            return "reads another grid";
        if (use->var && slv_use_reads(use) && has_ambiguous_walls(use->var))
            return "reads a variable with a wall kernel, on a grid with a periodic axis";
    }
    return NULL;
}

static const char *about_task(slv_compiler *c, const slv_step *step, const char *what)
{
    return what ? slv_phrase(c, "task \"%s\" %s", step->task->desc.name, what) : NULL;
}

/* Why a step cannot share tiles with those from `first` on, or NULL. */
static const char *obstacle_in_step(slv_compiler *c, const slv_step *step, const slv_step *first,
                                    const slv_scalar *until)
{
    if (step->kind != SLV_STEP_COPY && step->kind != SLV_STEP_TASK)
        return step->kind == SLV_STEP_LOOP ? HAS_LOOP
               : step->task                ? about_task(c, step, obstacle_in_task(step->task))
                                           : "it moves particles or data between its tasks";
    if (step->store != first->store)
        return "its tasks are on several grids";
    if (step->kind == SLV_STEP_COPY)
        return step->bindings->var->centering == SLV_PER_PATCH ? "it has a per-patch variable"
                                                               : NULL;
    const char *what = obstacle_in_task(step->task);
    if (!what && needs_plain_tiles(c, step, until))
        what = "makes a sum whose last bits matter, which only --reproducible keeps";
    return about_task(c, step, what);
}

/* These all need each task's tiles apart, or another device. */
static const char *obstacle_in_job(const slv_compiler *c)
{
    const slv_options *options = &c->rt->options;
    if (c->rt->device)
        return "only --device cpu skews";
    if (options->check)
        return "--check runs each task apart";
    if (options->protect || c->program->protects)
        return "protected tasks run apart";
    return options->faults.count ? "--inject-faults runs each task apart" : NULL;
}

static bool is_ruled_out(slv_compiler *c, const slv_step *first, const char **why)
{
    if (c->rt->options.skew.off || slv_note_obstacle(why, obstacle_in_job(c)) ||
        slv_note_obstacle(why, first->store ? NULL : HAS_LOOP) || first->store->grid->hierarchy ||
        !slv_may_outgrow_cache(c->rt, first->store))
        return true;
    c->program->heeds_outlook = true;
    return false;
}

static bool awaits_any(const slv_step *step, slv_steps earlier)
{
    for (int n = 0; step->task && n < step->task->use_count; n++) {
        const slv_use *use = &step->task->desc.uses[n];
        SLV_FOR_EACH (other, earlier)
            if (use->scalar && use->access == SLV_READS_NEW && other->task &&
                slv_task_reduces(other->task, use->scalar))
                return true;
    }
    return false;
}

int slv_chain_length(slv_compiler *c, slv_steps steps, int most)
{
    const char **why = &c->program->why_no_chain;
    if (c->in_prologue || is_ruled_out(c, steps.items, why))
        return 0;
    slv_steps chain = {steps.items, 0};
    SLV_FOR_EACH (step, steps) {
        if (chain.count == most ||
            slv_note_obstacle(why, obstacle_in_step(c, step, steps.items, slv_until_of(c))) ||
            slv_note_obstacle(
                why, about_task(c, step, awaits_any(step, chain) ? "waits for a reduction" : NULL)))
            break;
        chain.count++;
    }
    return chain.count;
}

static bool fills_ghosts(const slv_step *step)
{
    for (int n = 0; n < step->binding_count; n++)
        if (step->bindings[n].fills_ghosts)
            return true;
    return false;
}

static bool is_written_since(const slv_step *first, const slv_step *reader, const slv_slot *slot)
{
    for (const slv_step *step = reader; step-- > first;)
        for (int n = 0; n < step->binding_count; n++)
            if (step->bindings[n].writes && step->bindings[n].slot == slot)
                return true;
    return false;
}

/* A plain exchange serves later steps too, and a chain's does not. Those then make their own, which
 * cuts their tiles into a core and a rim. */
bool slv_chain_disturbs_sums(const slv_compiler *c, slv_steps steps, int length)
{
    if (c->rt->ranks == 1)
        return false;
    const slv_step *last_exchange = &steps.items[length - 1];
    while (last_exchange > steps.items && !fills_ghosts(last_exchange))
        last_exchange--;
    bool loses_ghosts = false;
    bool has_sum = false;
    for (const slv_step *step = &steps.items[length]; step < steps.items + steps.count; step++) {
        for (int n = 0; n < step->binding_count && !loses_ghosts; n++)
            loses_ghosts =
                step->bindings[n].fills_ghosts &&
                !is_written_since(last_exchange, step, slv_underlying_slot(step->bindings[n].slot));
        has_sum = has_sum || (fills_ghosts(step) && needs_plain_tiles(c, step, slv_until_of(c)));
    }
    return loses_ghosts && has_sum;
}

static bool reads_own_reduction(const slv_compiler *c, const slv_task *task)
{
    for (const slv_scalar *scalar = c->rt->scalars; scalar; scalar = scalar->next)
        if (c->reducers[scalar->id] == c->loop->graph && task_reads(task, scalar))
            return true;
    return false;
}

int64_t slv_most_skewed_passes(slv_compiler *c, slv_steps body)
{
    const slv_loop *loop = c->loop;
    const char **why = &c->program->why_no_leap;
    if (body.count == 0 || is_ruled_out(c, body.items, why) ||
        (!loop->repeat && !loop->graph->outlook.leaps))
        return 1;
    if (loop->rejection_cell != SLV_NO_CELL || loop->alarm_count > 0) {
        slv_note_obstacle(why, loop->alarm_count > 0
                                   ? "it has a solve or a reduction with a `failure`"
                                   : "its steps may be rejected");
        return 1;
    }
    SLV_FOR_EACH (step, body) {
        const bool depends = step->kind == SLV_STEP_TASK && reads_own_reduction(c, step->task);
        if (slv_note_obstacle(why, obstacle_in_step(c, step, body.items, NULL)) ||
            slv_note_obstacle(why,
                              about_task(c, step, depends ? "reads one of its reductions" : NULL)))
            return 1;
    }
    return loop->repeat && loop->repeat->max_passes ? loop->repeat->max_passes : INT64_MAX;
}
