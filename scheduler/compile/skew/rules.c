#include "scheduler/compile/skew/rules.h"

#include "datawarehouse/scatter_use.h"
#include "datawarehouse/use.h"
#include "runtime/runtime.h"
#include "scheduler/compile/skew/shape.h"

void slv_expect_run(slv_graph *graph, const slv_run_desc *desc)
{
    const slv_outlook before = graph->outlook;
    slv_outlook *outlook = &graph->outlook;
    const bool goes_singly = desc->max_steps == 1 ||
                             (desc->callback && desc->callback_every <= 1) ||
                             (desc->dt.from && slv_graph_reduces(graph, desc->dt.from));
    outlook->leaps = outlook->leaps || !goes_singly;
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

static bool can_be_skewed(const slv_step *step)
{
    if (step->kind == SLV_STEP_COPY)
        return step->bindings->var->centering != SLV_PER_PATCH;
    const slv_task *task = step->task;
    if (step->kind != SLV_STEP_TASK || !task->desc.kernel || task->particles ||
        slv_task_scatters(task))
        return false;
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        if (use->var &&
            (use->var->grid != task->grid || (slv_use_reads(use) && has_ambiguous_walls(use->var))))
            return false;
    }
    return true;
}

/* These all need each task's tiles apart, or another device. */
static bool is_ruled_out(slv_compiler *c, const slv_step *first)
{
    const slv_options *options = &c->rt->options;
    if (options->skew.off || c->rt->device || options->check || options->protect ||
        options->faults.count || c->program->protects || !first->store ||
        first->store->grid->hierarchy || !slv_may_outgrow_cache(c->rt, first->store))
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
    if (c->in_prologue || is_ruled_out(c, steps.items))
        return 0;
    slv_steps chain = {steps.items, 0};
    SLV_FOR_EACH (step, steps) {
        if (chain.count == most || step->store != steps.items->store || !can_be_skewed(step) ||
            awaits_any(step, chain) || needs_plain_tiles(c, step, slv_until_of(c)))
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
    if (body.count == 0 || is_ruled_out(c, body.items) || loop->rejection_cell != SLV_NO_CELL ||
        loop->alarm_count > 0 || (!loop->repeat && !loop->graph->outlook.leaps))
        return 1;
    SLV_FOR_EACH (step, body)
        if (step->store != body.items->store || !can_be_skewed(step) ||
            needs_plain_tiles(c, step, NULL) || (step->task && reads_own_reduction(c, step->task)))
            return 1;
    return loop->repeat && loop->repeat->max_passes ? loop->repeat->max_passes : INT64_MAX;
}
