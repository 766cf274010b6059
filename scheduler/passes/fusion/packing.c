#include "scheduler/passes/fusion/packing.h"

#include "scheduler/passes/fusion/costs.h"
#include "scheduler/passes/fusion/groups.h"

typedef struct packer {
    slv_compiler *c;
    const slv_fusible *list;
    slv_phased_op *all; /* these arrays are by the list's ops */
    int *waits_for;
    slv_phased_ops *components; /* by their leaders */
    slv_ops fused;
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

slv_ops slv_pack_into_groups(const slv_fusible *list)
{
    slv_arena *arena = &list->c->scratch;
    const int count = list->ops.count;
    packer f = {list->c, list, slv_find_phases(list), SLV_NEW(arena, int, count),
                .components = SLV_NEW(arena, slv_phased_ops, count)};
    slv_phased_ops *phases = SLV_NEW(arena, slv_phased_ops, count + 2);
    for (slv_phased_op *it = f.all; it < f.all + count; it++) {
        SLV_APPEND(arena, phases[it->phase], it);
        SLV_FOR_EACH (follower, it->followers)
            f.waits_for[*follower - f.all]++;
    }
    for (int phase = count + 1; phase >= 0; phase--)
        add_phase(&f, phases[phase]);
    return f.fused;
}
