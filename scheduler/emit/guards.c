#include "scheduler/emit/guards.h"

#include "datawarehouse/use.h"
#include "runtime/guard/careful.h"
#include "scheduler/emit/regions.h"
#include "scheduler/execute/group_node.h"
#include "scheduler/execute/guarded_call.h"
#include "scheduler/execute/sweep.h"
#include "scheduler/graph/particle_task.h"

static bool protects(const slv_emitter *e, const slv_task *task)
{
    return task ? slv_is_protected(task) : e->program->protects || e->rt->options.protect;
}

slv_twin_node *slv_add_twin(slv_emitter *e, const slv_task *task, slv_space space, int owners_home)
{
    const int workers = e->rt->placement.threads;
    if (!protects(e, task) || space == SLV_GPU || workers == 1 ||
        (task && task->desc.kernel && slv_verifies_each_point(task->desc.kernel)))
        return NULL;
    e->draft.plan->has_twins = true;
    return SLV_ADD_NODE(e, slv_twin_node, SLV_HOST, slv_twin_of(owners_home, workers));
}

/* How much there is to a node's tiles. */
typedef struct extent {
    int64_t points;
    int64_t tiles;
    int values;
    size_t scratch;
} extent;

/* A particle variable gets its view later. */
static int components_of(const slv_sweep_node *it, int arg)
{
    return it->body.task ? slv_declared_use(it->body.task, arg)->var->components
                         : it->sweep.pieces->views[arg].components;
}

static extent extent_of_sweep(const slv_sweep_node *it)
{
    extent size = {0};
    for (int n = 0; n < it->sweep.piece_count; n++)
        size.points += slv_box_volume(it->sweep.pieces[n].box);
    for (int n = 0; n < it->kernel->arg_count; n++) {
        const slv_arg *arg = &it->kernel->args[n];
        if (arg->kind == SLV_ARG_OUT || arg->kind == SLV_ARG_INOUT || arg->kind == SLV_ARG_TERM)
            size.values += arg->varies ? components_of(it, n) : arg->components;
    }
    size.values += it->body.task && slv_task_scatters(it->body.task);
    if (it->body.node.space == SLV_HOST && !slv_verifies_each_point(it->kernel)) {
        size.tiles = slv_careful_tiles(&it->sweep);
        size.scratch = slv_careful_scratch(it->kernel);
    }
    return size;
}

static extent extent_of_calls(const slv_call *call)
{
    const slv_task *task = call->task;
    const slv_box cells = task->desc.any_box ? call->units : slv_cells_of(task->grid, call->units);
    extent size = {slv_box_volume(slv_points_of_call(call, task->stagger, cells)),
                   slv_count_calls(call), .scratch = slv_guarded_call_scratch(call)};
    SLV_FOR_EACH_USE (use, task)
        size.values += use->access == SLV_REDUCES        ? 1
                       : use->var && slv_use_writes(use) ? use->var->components
                                                         : 0;
    return size;
}

static extent extent_of_group(const slv_group_node *it)
{
    extent size = {0};
    SLV_FOR_EACH (part, it->parts) {
        size.points += slv_box_volume(part->cells);
        size.tiles += slv_box_volume(slv_tiles_in(it->group, part->cells));
    }
    SLV_FOR_EACH (operand, it->group->operands)
        size.values += slv_can_be_struck(operand) ? operand->var->components : 0;
    return size;
}

static void pair(slv_emitter *e, slv_body *owner, slv_twin_node *twin, int64_t tiles)
{
    twin->owner = &owner->node;
    owner->guarded->signatures = SLV_NEW(e->arena, uint64_t, tiles);
    SLV_FOR_EACH (before, owner->node.predecessors)
        slv_add_edge(e, *before, &twin->node);
    slv_add_edge(e, &twin->node, &owner->node);
}

void slv_guard_body(slv_emitter *e, slv_body *body, slv_twin_node *twin)
{
    const slv_task *task = body->task;
    const slv_space space = body->node.space;
    const bool gets_faults =
        e->rt->options.faults.count > 0 && !(task && slv_why_unrepeatable(task));
    if (!protects(e, task) && !gets_faults)
        return;
    slv_sweep_node *sweep = SLV_NODE_AS(slv_sweep_node, &body->node);
    const slv_group_node *group = SLV_NODE_AS(slv_group_node, &body->node);
    const extent size = sweep   ? extent_of_sweep(sweep)
                        : group ? extent_of_group(group)
                                : extent_of_calls(&((slv_call_node *)body)->call);
    slv_reserve_scratch(e, space, size.scratch);

    slv_guarded *guarded = body->guarded = SLV_NEW(e->arena, slv_guarded, 1);
    *guarded = (slv_guarded){.program = e->program, .space = space, .points = size.points};
    slv_guard *guard = &guarded->guard;
    guard->end_try = protects(e, task) ? SLV_MOST_TRIES : 0;
    guard->task = group  ? body->node.label->name
                  : task ? task->desc.name
                         : ((slv_sweep_node *)body)->kernel->name;
    guard->injections.values = size.values;
    guard->injections.tries = (int)e->rt->options.faults.tries;
    slv_require(e->c,
                slv_guard_open(e->rt, guard, sweep || group ? space : SLV_HOST) ? guard : NULL);
    if (sweep)
        sweep->sweep.guard = guard;
    if (sweep && sweep->kernel->over_particles)
        guarded->of_particles = &sweep->sweep;

    const bool repeats = slv_join_region(e, body);
    if (gets_faults && !repeats && !e->spared_faults && size.values > 0)
        SLV_APPEND(e->arena, e->program->targets, guarded);
    if (twin)
        pair(e, body, twin, size.tiles);
}
