#include "scheduler/passes/fusion/packing.h"

#include "scheduler/passes/fusion/costs.h"
#include "scheduler/passes/fusion/groups.h"
#include "scheduler/passes/fusion/rings.h"

typedef struct packer {
    slv_compiler *c;
    const slv_fusible *list;
    slv_phased_op *all; /* these arrays are by the list's ops */
    int *waits_for;
    slv_phased_ops *components; /* by their leaders */
    slv_ops fused;
    bool has_rings, has_bad_ring;
} packer;

/* A kernel comes right after the last that it waits for, so that few values are live at once. */
static void add_to_component(packer *f, slv_phased_op *kernel)
{
    f->waits_for[kernel - f->all] = -1;
    SLV_APPEND(&f->c->scratch, f->components[slv_leader_of(kernel) - f->all], kernel);
    for (int n = kernel->followers.count - 1; n >= 0; n--)
        if (--f->waits_for[kernel->followers.items[n] - f->all] == 0)
            add_to_component(f, kernel->followers.items[n]);
}

/* Alone, a kernel gains only by sharing a launch. On a large grid its own loop is faster. */
static bool is_worth_a_group(const packer *f, slv_phased_ops component)
{
    const slv_op *op = component.items[0]->op;
    double bytes = 0;
    SLV_FOR_EACH (effect, op->effects)
        bytes += effect->var ? slv_bytes_on_a_rank(effect->var) : 0;
    return component.count > 1 || (op->where == SLV_ON_GPU &&
                                   (f->c->rt->options.fuse != SLV_FUSE_AUTO ||
                                    slv_fuses_levels_on_gpu(f->c) || bytes < 4 * SLV_LAUNCH_BYTES));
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

static void keep_alone(packer *f, slv_phased_op *it)
{
    it->op->why_unfused = it->obstacle ? it->obstacle : "no task beside it can be fused with it";
    slv_keep_op(f->c, &f->fused, it->op);
}

static void add_ring(packer *f, slv_phased_ops component)
{
    slv_op *op = slv_group_op(f->list, slv_divide_at_ring(f->c, component));
    f->has_rings = true;
    f->has_bad_ring = !slv_fill_ring(f->c, op->group) || f->has_bad_ring;
    slv_keep_op(f->c, &f->fused, op);
}

static void add_phase(packer *f, slv_phased_ops phase)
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
        if ((*it)->component.has_ring) {
            add_ring(f, component);
            continue;
        }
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
            slv_keep_op(f->c, &f->fused, slv_group_op(f->list, it->kernels));
    }
}

static packer pack(const slv_fusible *list, bool allows_rings)
{
    slv_arena *arena = &list->c->scratch;
    const int count = list->ops.count;
    packer f = {list->c, list, slv_find_phases(list, allows_rings), SLV_NEW(arena, int, count),
                .components = SLV_NEW(arena, slv_phased_ops, count)};
    slv_phased_ops *phases = SLV_NEW(arena, slv_phased_ops, count + 2);
    for (slv_phased_op *it = f.all; it < f.all + count; it++) {
        SLV_APPEND(arena, phases[it->phase], it);
        SLV_FOR_EACH (follower, it->followers)
            f.waits_for[*follower - f.all]++;
    }
    for (int phase = count + 1; phase >= 0; phase--)
        add_phase(&f, phases[phase]);
    return f;
}

/* A small grid is given narrow margins, yet gains most from saving a launch. Where those are only
 * the last trial, they go without rings, so that it compares the two. */
static bool may_have_rings(const slv_fusible *list)
{
    const slv_compiler *c = list->c;
    const bool has_several_passes = list->subjects > c->rt->subjects;
    const slv_fusion *fusion = &c->graph->fusion;
    return c->rt->device && !c->hierarchy && !c->program->protects && !has_several_passes &&
           (fusion->kind == SLV_FUSE_WIDE ||
            (c->rt->options.fuse == SLV_FUSE_AUTO && fusion->candidates[2] != SLV_FUSE_NARROW));
}

slv_ops slv_pack_into_groups(const slv_fusible *list)
{
    const packer first = pack(list, may_have_rings(list));
    if (!first.has_rings)
        return first.fused;
    const slv_ops plain = pack(list, false).fused;
    return first.has_bad_ring || slv_traffic_of_ops(plain) <= slv_traffic_of_ops(first.fused)
               ? plain
               : first.fused;
}
