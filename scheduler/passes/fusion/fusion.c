/* Replaces kernels by fused groups, wherever an estimate says that a loop gains by it. */
#include "scheduler/ir/effects.h"
#include "scheduler/passes/fusion/groups.h"
#include "scheduler/passes/fusion/rules.h"
#include "scheduler/passes/passes.h"

/* Costs are in bytes of traffic to memory. A GPU moves so many in the time of a launch. */
#define LAUNCH_BYTES 3e6

/* Less gain is not worth linking kernels for, or the risk that the estimate is wrong. */
#define LEAST_PART_SAVED 0.25
#define FEWEST_LAUNCHES_SAVED 8

/* Phases run many tasks side by side, whose temporaries then all need memory at once. */
#define MOST_EXTRA_MEMORY 0.25

typedef struct fuser {
    slv_compiler *c;
    bool forced;
    int *numbers;       /* for slv_group_op */
    slv_phased_op *all; /* the rest is of the present loop, and these arrays are by its ops */
    int *waits_for;
    slv_phased_ops *components; /* by their leaders */
    slv_ops fused;
} fuser;

static double points_on_a_rank(const slv_grid *grid)
{
    return (double)grid->info.cell_count / grid->rt->ranks;
}

static double bytes_on_a_rank(const slv_var *var)
{
    return (double)slv_bytes_each(var) *
           (var->centering == SLV_PER_PATCH ? 0 : points_on_a_rank(var->grid));
}

/* A kernel comes right after the last that it waits for, so that few values are live at once. */
static void add_to_component(fuser *f, slv_phased_op *kernel)
{
    f->waits_for[kernel - f->all] = -1;
    SLV_APPEND(&f->c->scratch, f->components[slv_leader_of(kernel) - f->all], kernel);
    for (int n = kernel->followers.count - 1; n >= 0; n--)
        if (--f->waits_for[kernel->followers.items[n] - f->all] == 0)
            add_to_component(f, kernel->followers.items[n]);
}

/* Alone, a kernel gains only by sharing a launch. On a large grid its own loop is faster. */
static bool is_worth_a_group(const fuser *f, slv_phased_ops component)
{
    const slv_op *op = component.items[0]->op;
    double bytes = 0;
    SLV_FOR_EACH (effect, op->effects)
        bytes += effect->var ? bytes_on_a_rank(effect->var) : 0;
    return component.count > 1 ||
           (op->where == SLV_ON_GPU && (f->forced || bytes < 4 * LAUNCH_BYTES));
}

typedef struct draft {
    slv_phased_ops kernels;
    int uses;
} draft;

static bool has_room(const draft *it, slv_phased_op *leader)
{
    const slv_phased_op *other = slv_leader_of(it->kernels.items[0]);
    const slv_component *one = &leader->component;
    return other->op->grid == leader->op->grid && other->op->where == leader->op->where &&
           it->uses + one->uses <= SLV_MOST_FUSED_USES &&
           other->component.marches == one->marches &&
           (!one->marches ||
            memcmp(&other->component.offsets, &one->offsets, sizeof(slv_box)) == 0);
}

static void keep_alone(fuser *f, slv_phased_op *it)
{
    it->op->why_unfused = it->obstacle ? it->obstacle : "no task beside it can be fused with it";
    slv_keep_op(f->c, &f->fused, it->op);
}

static void add_phase(fuser *f, slv_phased_ops phase)
{
    slv_arena *arena = &f->c->scratch;
    SLV_FOR_EACH (it, phase) {
        if ((*it)->obstacle)
            keep_alone(f, *it);
        else if (f->waits_for[*it - f->all] == 0)
            add_to_component(f, *it);
    }
    SLV_LIST(draft) drafts = {0};
    SLV_FOR_EACH (it, phase) {
        const slv_phased_ops component = f->components[*it - f->all];
        if (component.count == 0)
            continue;
        if (!is_worth_a_group(f, component)) {
            keep_alone(f, *it);
            continue;
        }
        int n = drafts.count - 1;
        while (n >= 0 && !has_room(&drafts.items[n], *it))
            n--;
        if (n < 0)
            SLV_APPEND(arena, drafts, (draft){0});
        draft *into = &drafts.items[n < 0 ? drafts.count - 1 : n];
        into->uses += (*it)->component.uses;
        SLV_FOR_EACH (kernel, component)
            SLV_APPEND(arena, into->kernels, *kernel);
    }
    SLV_FOR_EACH (it, drafts) {
        if (it->kernels.count == 1)
            keep_alone(f, it->kernels.items[0]);
        else
            slv_keep_op(f->c, &f->fused, slv_group_op(f->c, it->kernels, f->numbers));
    }
}

static slv_ops fuse_all(fuser *f, const slv_op *loop)
{
    slv_arena *arena = &f->c->scratch;
    const int count = loop->body.count;
    f->all = slv_find_phases(f->c, loop);
    f->waits_for = SLV_NEW(arena, int, count);
    f->components = SLV_NEW(arena, slv_phased_ops, count);
    f->fused = (slv_ops){0};
    slv_phased_ops *phases = SLV_NEW(arena, slv_phased_ops, count + 2);
    for (slv_phased_op *it = f->all; it < f->all + count; it++) {
        SLV_APPEND(arena, phases[it->phase], it);
        SLV_FOR_EACH (follower, it->followers)
            f->waits_for[*follower - f->all]++;
    }
    for (int phase = count + 1; phase >= 0; phase--)
        add_phase(f, phases[phase]);
    return f->fused;
}

static double cost_of(slv_ops ops)
{
    double bytes = 0;
    SLV_FOR_EACH (each, ops) {
        const slv_op *op = *each;
        bytes += op->where == SLV_ON_GPU ? LAUNCH_BYTES : 0;
        for (int n = 0; op->group && n < op->group->operands.count; n++) {
            const slv_operand *operand = &op->group->operands.items[n];
            bytes += (operand->loaded + operand->stored) * bytes_on_a_rank(operand->var);
        }
        SLV_FOR_EACH (effect, op->effects)
            if (effect->var && !op->group)
                bytes += (1 + (effect->access == SLV_MODIFIES)) * bytes_on_a_rank(effect->var);
    }
    return bytes;
}

/* Of the variables that are live at once. */
static double memory_of(slv_compiler *c, const slv_op *loop, slv_ops ops)
{
    int *uses_left = SLV_BY_ID(c, int);
    bool *born = SLV_BY_ID(c, bool);
    double live = 0;
    SLV_FOR_EACH (op, ops)
        SLV_FOR_EACH (effect, (*op)->effects)
            if (effect->var && uses_left[effect->subject]++ == 0 &&
                !loop->is_local[effect->subject])
                live += 2 * bytes_on_a_rank(effect->var);
    double most = live;
    SLV_FOR_EACH (op, ops) {
        double dying = 0;
        SLV_FOR_EACH (effect, (*op)->effects) {
            if (!effect->var || !loop->is_local[effect->subject])
                continue;
            live += born[effect->subject] ? 0 : bytes_on_a_rank(effect->var);
            born[effect->subject] = true;
            dying += --uses_left[effect->subject] ? 0 : bytes_on_a_rank(effect->var);
        }
        most = fmax(most, live);
        live -= dying;
    }
    return most;
}

/* Why the fused ops are not to be used, or NULL. */
static const char *judge(slv_compiler *c, const slv_op *loop, slv_ops fused)
{
    const slv_least *least = &c->rt->placement.least;
    const double plain = cost_of(loop->body);
    const double saved = plain - cost_of(fused);
    if (saved < LEAST_PART_SAVED * plain ||
        saved < (c->rt->device ? FEWEST_LAUNCHES_SAVED * LAUNCH_BYTES
                               : least->own * least->most_threads))
        return "its loop would gain too little";
    const double memory = memory_of(c, loop, loop->body);
    const double extra = memory_of(c, loop, fused) - memory;
    c->program->unfused_bytes = fmax(c->program->unfused_bytes, -extra);
    if (extra > MOST_EXTRA_MEMORY * memory)
        return "its loop would need more memory";
    if (c->graph->outlook.repeats || loop->loop->repeat)
        return NULL;
    c->program->awaits_repeats = true;
    return "its graph is not run often";
}

static void adopt_group(slv_compiler *c, slv_op *op)
{
    const slv_group *group = op->group;
    op->name = slv_phrase(c, "%s: group %d", c->graph->name, ++c->program->group_count);
    SLV_FOR_EACH (member, group->members) {
        const char *kernel = member->task->desc.kernel->name;
        slv_fingerprint(c, kernel, strlen(kernel));
        slv_fingerprint(c, &member->offsets, sizeof member->offsets);
    }
    int depth[3] = {0};
    SLV_FOR_EACH (binding, op->bindings)
        for (int axis = 0; axis < 3; axis++)
            depth[axis] = slv_max(depth[axis], slv_width_of_stencils(binding->stencils, axis));
    slv_ask_for_deep_ghosts(c, group->grid, depth);
}

static void fuse_loop(fuser *f, slv_op *loop)
{
    SLV_FOR_EACH (op, loop->body)
        if ((*op)->kind == SLV_OP_LOOP)
            fuse_loop(f, *op);
    if (loop->body.count < 2)
        return;
    const char *why_not = slv_why_graph_is_unfused(f->c);
    if (why_not && f->forced && !f->c->graph->fusion.why_off)
        slv_tell_of_lack(f->c->rt, SLV_LACKS_GROUPS, "--fuse does not apply to graph \"%s\": %s",
                         f->c->graph->name, why_not);
    const slv_ops fused = why_not ? loop->body : fuse_all(f, loop);
    if (fused.count < loop->body.count && !f->forced)
        why_not = judge(f->c, loop, fused);
    f->c->program->unfused_cost += cost_of(loop->body);
    if (!why_not && fused.count < loop->body.count) {
        /* Traffic that stays in the CPU's cache costs little, so only a trial can show a gain. */
        if (f->c->rt->device ||
            memory_of(f->c, loop, loop->body) > f->c->rt->placement.least.shared)
            f->c->program->saved_cost += cost_of(loop->body) - cost_of(fused);
        loop->body = fused;
    }
    SLV_FOR_EACH (op, loop->body) {
        if ((*op)->group)
            adopt_group(f->c, *op);
        else if (why_not && !(*op)->why_unfused)
            (*op)->why_unfused = why_not;
    }
}

void slv_fuse_kernels(slv_compiler *c, slv_op *root)
{
    if (!c->program->runs_once)
        fuse_loop(&(fuser){c, c->rt->options.fuse != SLV_FUSE_AUTO,
                           .numbers = SLV_NEW(&c->scratch, int, 2 * c->rt->subjects)},
                  root);
}
