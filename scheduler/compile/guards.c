#include "scheduler/compile/guards.h"

#include "datawarehouse/use.h"
#include "runtime/guard/careful.h"
#include "runtime/runtime.h"
#include "scheduler/compile/regions.h"
#include "scheduler/execute/guarded_call.h"
#include "scheduler/execute/patches.h"

/* Why a task cannot be computed twice, or NULL. */
static const char *obstacle_of(const slv_compiler *c, const slv_task *task)
{
    if (task->particles)
        return "it runs over particles";
    if (slv_task_scatters(task))
        return "it scatters, and an update cannot be taken back";
    if (task->desc.kernel)
        return NULL;
    if (!task->desc.repeatable)
        return "its patch function is not declared repeatable";
    return c->rt->options.check ? "--check runs its patch function" : NULL;
}

bool slv_is_protected(const slv_compiler *c, const slv_task *task)
{
    return (task->desc.protect || c->rt->options.protect) && !obstacle_of(c, task);
}

bool slv_is_guarded(const slv_compiler *c, const slv_task *task)
{
    return slv_is_protected(c, task) || (c->rt->options.faults.count > 0 && !obstacle_of(c, task));
}

void slv_review_protection(slv_compiler *c, const slv_task *task)
{
    if (task->collective)
        return;
    const char *obstacle = obstacle_of(c, task);
    c->program->protects = c->program->protects || slv_is_protected(c, task);
    if (obstacle && task->desc.protect && !c->rt->options.check)
        slv_refuse(c, "task \"%s\" cannot be protected: %s", task->desc.name, obstacle);
    if (obstacle && c->rt->options.protect && !c->program->why_unprotected)
        c->program->why_unprotected =
            slv_phrase(c, "task \"%s\" cannot be protected, since %s", task->desc.name, obstacle);
    if (!obstacle || task->told_unprotected || !(task->desc.protect || c->rt->options.protect))
        return;
    ((slv_task *)task)->told_unprotected = true;
    if (c->rt->rank == 0)
        slv_tell(c->rt, "warning", "task \"%s\" is not protected: %s", task->desc.name, obstacle);
}

static bool protects(const slv_compiler *c, const slv_task *task)
{
    return task ? slv_is_protected(c, task) : c->program->protects || c->rt->options.protect;
}

slv_node *slv_add_twin(slv_compiler *c, const slv_task *task, slv_space space, int owners_home)
{
    const int workers = c->rt->placement.threads;
    if (!protects(c, task) || space == SLV_GPU || workers == 1)
        return NULL;
    c->plan->has_twins = true;
    return slv_add_node(c, SLV_NODE_TWIN, SLV_HOST, slv_twin_of(owners_home, workers));
}

/* How much there is to a node's tiles. */
typedef struct extent {
    int64_t points;
    int64_t tiles;
    int values;
    size_t scratch;
} extent;

static extent extent_of_sweep(const slv_node *node)
{
    extent size = {0};
    for (int n = 0; n < node->sweep.piece_count; n++)
        size.points += slv_box_volume(node->sweep.pieces[n].box);
    for (int n = 0; n < node->kernel->arg_count; n++) {
        const slv_arg *arg = &node->kernel->args[n];
        if (arg->kind == SLV_ARG_OUT || arg->kind == SLV_ARG_INOUT || arg->kind == SLV_ARG_TERM)
            size.values += arg->components;
    }
    if (node->space == SLV_HOST) {
        size.tiles = slv_careful_tiles(&node->sweep);
        size.scratch = slv_careful_scratch(node->kernel);
    }
    return size;
}

static extent extent_of_calls(const slv_call *call)
{
    const slv_task *task = call->task;
    extent size = {.tiles = call->count, .scratch = slv_guarded_call_scratch(call)};
    SLV_FOR_EACH (box, call->boxes) {
        const slv_box cells = task->desc.any_box ? *box : slv_cells_of(task->grid, *box);
        size.points += slv_box_volume(slv_points_of_call(call, task->stagger, cells));
    }
    for (const slv_use *use = task->desc.uses; use < task->desc.uses + task->use_count; use++)
        size.values += use->access == SLV_REDUCES        ? 1
                       : use->var && slv_use_writes(use) ? use->var->components
                                                         : 0;
    return size;
}

static void reserve_scratch(slv_compiler *c, slv_space space, size_t bytes)
{
    slv_program *program = c->program;
    size_t *parts = program->scratch_parts;
    if (program->scratch.bytes == 0 && bytes > 0)
        slv_buffer_new(c, &program->scratch, "scratch", true)->spaces = slv_space_bit(SLV_HOST);
    parts[space] = bytes > parts[space] ? bytes : parts[space];
    program->scratch.bytes = parts[SLV_GPU] + parts[SLV_HOST] * (size_t)c->rt->placement.threads;
}

static void pair(slv_compiler *c, slv_node *owner, slv_node *twin, int64_t tiles)
{
    twin->owner = owner;
    owner->guarded->signatures = SLV_NEW(c->arena, uint64_t, tiles);
    SLV_FOR_EACH (before, owner->predecessors)
        slv_add_edge(c, *before, twin);
    slv_add_edge(c, twin, owner);
}

void slv_guard_node(slv_compiler *c, slv_node *node, const slv_task *task, slv_node *twin)
{
    const bool sweeps = node->kind == SLV_NODE_SWEEP;
    const bool strikable = c->rt->options.faults.count > 0 && !(task && obstacle_of(c, task));
    if (!protects(c, task) && !strikable)
        return;
    const extent size = sweeps ? extent_of_sweep(node) : extent_of_calls(&node->call);
    reserve_scratch(c, node->space, size.scratch);

    slv_guarded *guarded = node->guarded = SLV_NEW(c->arena, slv_guarded, 1);
    *guarded = (slv_guarded){.program = c->program, .space = node->space, .points = size.points};
    slv_guard *guard = &guarded->guard;
    guard->end_try = protects(c, task) ? SLV_MOST_TRIES : 0;
    guard->task = task ? task->desc.name : node->kernel->name;
    guard->strikes.values = size.values;
    guard->strikes.tries = (int)c->rt->options.faults.tries;
    if (!slv_guard_open(c->rt, guard, sweeps ? node->space : SLV_HOST))
        longjmp(c->escape, 1);
    if (sweeps)
        node->sweep.guard = guard;

    const bool repeats = slv_join_region(c, node);
    if (strikable && !repeats && !c->in_prologue && size.values > 0)
        SLV_APPEND(c->arena, c->program->targets, guarded);
    if (twin)
        pair(c, node, twin, size.tiles);
}
