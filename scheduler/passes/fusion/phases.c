#include "scheduler/passes/fusion/phases.h"

#include "scheduler/ir/effects.h"

enum {
    /* How many points more than a tile's a member may cover, along an axis. */
    NARROW_MARGIN = 1,
    WIDE_MARGIN = 6,
    CELLS_PER_MARGIN = 8,

    /* On the GPU, a kernel may be evaluated at so many offsets, unless it takes more registers. */
    MOST_EVALUATIONS = 2,
    MOST_LIGHT_REGISTERS = 56,

    /* A read of more ghosts marks a scheme of high order, which costs too much in a margin. */
    WIDEST_LIGHT_READ = 2,

    /* What fits in the registers and the shared memory of threads that march. */
    MOST_MARCHING = 32,
    MOST_CARRIED = 40,
    MOST_SHARED = 22,

    RING_MARGIN = 2
};

/* What the ops after the present one do with a variable or a scalar. */
typedef struct future {
    slv_phased_ops readers; /* before the next writer */
    slv_phased_op *writer;
    int last_phase; /* of any use of the new version */
    int computers;  /* in the whole pass */

    /* Of a scalar or a particle variable: the first phases with each kind of use. */
    int reading, reducing, modifying;

    /* Of a conserved variable, by axis: the next flux that is added to its register. */
    const slv_var *fluxes[3];
    int flux_phases[3];
} future;

typedef struct dependence {
    slv_phased_op *later;
    const slv_var *var;
    bool overwrites; /* the later op overwrites what this one reads */
} dependence;

typedef struct sorter {
    slv_compiler *c;
    const slv_fusible *list;
    future *futures; /* by id */
    bool allows_rings;
    int first_phase;
    int barrier; /* the phase of the next op that nothing may pass */

    /* Of the present op, those that allow it into the later op's phase. */
    SLV_LIST(dependence) dependences;
    slv_phased_ops leaders;
} sorter;

slv_phased_op *slv_leader_of(slv_phased_op *op)
{
    slv_phased_op *leader = op;
    while (leader->leader)
        leader = leader->leader;
    if (op != leader)
        op->leader = leader;
    return leader;
}

static bool is_partial(const slv_task *task, const slv_var *var)
{
    return !slv_box_contains(slv_points_of_task(task), slv_var_box(var));
}

/* Whether a task's result is all there is to the variable: the rest is 0, the task's input, or
 * as in the pass before. */
static bool defines(const sorter *s, const slv_effect *write)
{
    return write->access == SLV_MODIFIES || !is_partial(write->task, write->var) ||
           ((s->list->is_local[write->subject] || write->var->version_of) &&
            s->futures[write->subject].computers == 1);
}

static bool computes(const slv_op *op, const slv_var *var)
{
    SLV_FOR_EACH (effect, op->effects)
        if (effect->var == var && effect->access == SLV_COMPUTES)
            return true;
    return false;
}

/* An op that cannot be fused comes before the groups of its phase anyway. */
static void come_before(slv_phased_op *it, int phase)
{
    it->phase = slv_max(it->phase, phase + !it->obstacle);
}

static void depend(sorter *s, slv_phased_op *it, dependence on, bool may_join)
{
    if (!on.later)
        return;
    if (it->obstacle || on.later->obstacle || !may_join || on.later->op->where != it->op->where) {
        come_before(it, on.later->phase);
        return;
    }
    it->phase = slv_max(it->phase, on.later->phase);
    SLV_APPEND(&s->c->scratch, s->dependences, on);
}

static void depend_by_scalar(slv_phased_op *it, const slv_effect *effect, const future *next)
{
    come_before(it, next->modifying);
    if (effect->access != SLV_READS_OLD && effect->access != SLV_READS_NEW)
        come_before(it, next->reading);
    if (it->obstacle) /* the terms of a sum keep their order */
        come_before(it, next->reducing);
}

/* Additions to a flux register keep their order. */
static void visit_registers(sorter *s, slv_phased_op *it, const slv_var *flux, bool is_placed)
{
    for (const slv_conservation *law = s->list->graph->conservations; law; law = law->next) {
        if (!flux->grid->hierarchy || !slv_law_has_flux(law, flux))
            continue;
        future *next = &s->futures[law->desc.var->id];
        const int axis = slv_face_axis(flux->stagger & ~law->desc.var->stagger);
        if (next->fluxes[axis] && next->fluxes[axis] != flux && !is_placed)
            come_before(it, next->flux_phases[axis]);
        next->fluxes[axis] = is_placed ? flux : next->fluxes[axis];
        next->flux_phases[axis] = slv_max(next->flux_phases[axis], is_placed ? it->phase : 0);
    }
}

/* The levels are averaged down ahead of a loop, or of a task on another grid. A task on one level
 * has its effects there, where no other op of this list shows any. */
static bool is_barrier(const sorter *s, const slv_op *op)
{
    return s->c->hierarchy &&
           (!(op->grid && op->grid->hierarchy) || op->task->desc.region.one_level);
}

static void find_dependences(sorter *s, slv_phased_op *it)
{
    it->phase = !it->obstacle; /* the last phase is for other ops that nothing waits for */
    come_before(it, is_barrier(s, it->op) ? s->first_phase : s->barrier);
    s->dependences.count = 0;
    SLV_FOR_EACH (effect, it->op->effects) {
        const future *next = &s->futures[effect->subject];
        if (!effect->var) {
            depend_by_scalar(it, effect, next);
        } else if (effect->access == SLV_READS_NEW) {
            depend(s, it, (dependence){next->writer, effect->var, .overwrites = true}, true);
        } else if (slv_effect_writes(effect)) {
            const bool is_whole = !it->obstacle && defines(s, effect);
            SLV_FOR_EACH (reader, next->readers)
                depend(s, it, (dependence){*reader, effect->var, false},
                       is_whole && !(*reader)->obstacle &&
                           slv_margin_serves(s->list, (*reader)->op->task, effect->var));
            visit_registers(s, it, effect->var, false);
            depend(s, it, (dependence){next->writer, effect->var, false},
                   is_whole && next->writer && !computes(next->writer->op, effect->var));
        }
    }
}

/* Around all of a task's reads of a variable's new version. */
static slv_stencil reads_of(const slv_task *task, const slv_var *var)
{
    slv_stencil all = {0};
    SLV_FOR_EACH_USE (use, task) {
        const slv_stencil one = use->var == var && use->access == SLV_READS_NEW
                                    ? slv_stencil_of_read(task, use)
                                    : (slv_stencil){0};
        for (int axis = 0; axis < 3; axis++) {
            all.far.below[axis] = slv_max(all.far.below[axis], one.far.below[axis]);
            all.far.above[axis] = slv_max(all.far.above[axis], one.far.above[axis]);
            all.near.below[axis] = slv_max(all.near.below[axis], one.near.below[axis]);
            all.near.above[axis] = slv_max(all.near.above[axis], one.near.above[axis]);
        }
    }
    return all;
}

bool slv_reads_around(const slv_task *task)
{
    SLV_FOR_EACH_USE (use, task)
        if (use->var && slv_use_reads(use) &&
            slv_box_volume(slv_offsets_in(slv_stencil_of_read(task, use).far)) > 1)
            return true;
    return false;
}

static void merge(slv_component *into, const slv_component *other)
{
    into->members += other->members;
    into->uses += other->uses;
    into->offsets = slv_box_around(into->offsets, other->offsets);
    into->heavy = into->heavy || other->heavy;
    into->marches = into->marches || other->marches;
    into->bars_ring = into->bars_ring || other->bars_ring;
    into->carried += other->carried;
    into->shared += other->shared;
}

static void add_leader(sorter *s, slv_component *whole, slv_phased_op *leader)
{
    for (int n = s->leaders.count - 1; n >= 0; n--)
        if (s->leaders.items[n] == leader)
            return;
    SLV_APPEND(&s->c->scratch, s->leaders, leader);
    merge(whole, &leader->component);
}

static bool outlasts_phase(const sorter *s, const slv_effect *write, int phase)
{
    return !s->list->is_local[write->subject] || s->futures[write->subject].last_phase < phase ||
           slv_is_saved(s->list->c, write->var);
}

static bool must_store(const sorter *s, const slv_effect *write, int phase)
{
    return outlasts_phase(s, write, phase) || slv_feeds_register(s->list, write->var);
}

/* Whether it makes only fluxes that, beyond its phase, none but their registers need. */
static bool stores_only_for_registers(const sorter *s, const slv_phased_op *it)
{
    const slv_task *task = it->op->task;
    SLV_FOR_EACH (write, it->op->effects)
        if (write->var && slv_effect_writes(write) &&
            (write->access != SLV_COMPUTES || s->futures[write->subject].writer ||
             is_partial(task, write->var) || outlasts_phase(s, write, it->phase) ||
             !slv_feeds_register(s->list, write->var)))
            return false;
    return it->stores && __builtin_popcount(task->stagger) == 1 && !slv_task_has(task, SLV_REDUCES);
}

/* Such a task runs on other points of a level than its blocks'. */
static const char *obstacle_in_results(const sorter *s, const slv_phased_op *it)
{
    SLV_FOR_EACH (write, it->op->effects) {
        if (!write->var || !slv_effect_writes(write))
            continue;
        if (slv_computes_border(&s->list->subcycling, write->var) &&
            (must_store(s, write, it->phase) || !defines(s, write)))
            return "a task outside its group needs its results in the ghosts of a refined level";
        if (slv_feeds_register(s->list, write->var) && write->var->temporary &&
            s->futures[write->subject].last_phase == INT_MAX)
            return "its fluxes are needed only where levels meet";
    }
    return NULL;
}

static int margin_of(slv_box offsets)
{
    return slv_max(slv_box_length(offsets, 0),
                   slv_max(slv_box_length(offsets, 1), slv_box_length(offsets, 2))) -
           1;
}

/* Another tile may have stored the points around this one already. */
static bool reads_what_is_stored(const sorter *s, const slv_phased_op *it, slv_box offsets)
{
    SLV_FOR_EACH (on, s->dependences)
        if (on->overwrites && on->later->phase == it->phase &&
            margin_of(slv_box_plus(offsets, slv_offsets_in(reads_of(it->op->task, on->var).far))))
            return true;
    SLV_FOR_EACH (effect, it->op->effects)
        if (effect->access == SLV_MODIFIES && margin_of(offsets) &&
            must_store(s, effect, it->phase))
            return true;
    return false;
}

/* Under `auto`, the CPU takes no wide margin around an array that has to be written anyway, since
 * reading that costs less, and none that would be much of a thread's part of a whole grid. */
static int widest_margin(const sorter *s, const slv_phased_op *it)
{
    const slv_runtime *rt = s->c->rt;
    const slv_grid *grid = it->op->grid;
    if (s->c->graph->fusion.kind == SLV_FUSE_NARROW)
        return NARROW_MARGIN;
    if (it->op->where == SLV_ON_GPU || rt->options.fuse != SLV_FUSE_AUTO)
        return WIDE_MARGIN;
    SLV_FOR_EACH (effect, it->op->effects)
        if (effect->var && slv_effect_writes(effect) && must_store(s, effect, it->phase))
            return NARROW_MARGIN;
    const double cells =
        (double)grid->info.cell_count / rt->ranks / rt->placement.least.most_threads;
    const double side = pow(cells, 1.0 / grid->info.dimensions);
    return grid->hierarchy ? WIDE_MARGIN
                           : (int)fmin(fmax(side / CELLS_PER_MARGIN, NARROW_MARGIN), WIDE_MARGIN);
}

static bool fits(const sorter *s, const slv_phased_op *it, const slv_component *whole,
                 slv_box offsets)
{
    if (whole->has_ring)
        return !whole->bars_ring && !whole->heavy && margin_of(whole->offsets) <= RING_MARGIN &&
               whole->uses <= SLV_MOST_FUSED_USES;
    const int most = whole->heavy ? NARROW_MARGIN : widest_margin(s, it);
    if (!whole->marches || it->op->where != SLV_ON_GPU)
        return margin_of(offsets) <= most && whole->uses <= SLV_MOST_FUSED_USES;
    /* The small blocks of levels leave much of a march idle, so only wide margins take one. */
    if (slv_fuses_levels_on_gpu(s->c) && s->c->graph->fusion.kind == SLV_FUSE_NARROW)
        return false;
    return margin_of(whole->offsets) <= most && whole->members <= MOST_MARCHING &&
           whole->carried <= MOST_CARRIED && whole->shared <= MOST_SHARED;
}

static void add_follower(sorter *s, slv_phased_op *it, const dependence *on)
{
    SLV_APPEND(&s->c->scratch, it->followers, on->later);
    on->later->runs_apart = false; /* its inputs are not there before the group */
    const slv_reach far = reads_of(on->later->op->task, on->var).far;
    for (int axis = 0; axis < 3 && !on->overwrites; axis++)
        it->beyond[axis] = slv_max(it->beyond[axis], on->later->beyond[axis] + far.above[axis]);
}

/* Joins the components of its phase that depend on it, if the whole is then allowed. */
static bool join_followers(sorter *s, slv_phased_op *it)
{
    const int last_axis = it->op->grid->info.dimensions - 1;
    slv_component whole = it->component;
    slv_box offsets = SLV_NO_OFFSET;
    bool produces = false;
    s->leaders.count = 0;
    SLV_FOR_EACH (on, s->dependences) {
        if (on->later->phase != it->phase)
            continue;
        add_leader(s, &whole, slv_leader_of(on->later));
        produces = produces || on->later->produces;
        if (on->overwrites)
            continue;
        const slv_stencil reads = reads_of(on->later->op->task, on->var);
        const slv_box far = slv_offsets_in(reads.far);
        if (margin_of(far) > WIDEST_LIGHT_READ && s->c->rt->options.fuse == SLV_FUSE_AUTO &&
            it->op->where == SLV_ON_GPU)
            return false;
        offsets = slv_box_around(offsets, slv_box_plus(on->later->offsets, far));
        if (last_axis == 0 || slv_box_volume(far) > slv_box_length(far, last_axis))
            whole.shared +=
                on->var->components * slv_box_length(slv_offsets_in(reads.near), last_axis);
    }
    SLV_FOR_EACH (effect, it->op->effects)
        if (effect->var && slv_effect_writes(effect))
            whole.carried += effect->var->components * (slv_box_length(offsets, last_axis) - 1);
    whole.offsets = slv_box_around(whole.offsets, offsets);
    produces = produces || slv_box_volume(offsets) > (it->component.heavy ? 1 : MOST_EVALUATIONS);
    whole.marches = whole.marches || produces;
    whole.has_ring = s->allows_rings && it->op->where == SLV_ON_GPU && last_axis > 0 &&
                     whole.marches && whole.members > MOST_MARCHING;
    whole.bars_ring = whole.bars_ring || (produces && slv_reads_around(it->op->task));
    if (!fits(s, it, &whole, offsets) || reads_what_is_stored(s, it, offsets))
        return false;

    SLV_FOR_EACH (on, s->dependences)
        if (on->later->phase == it->phase)
            add_follower(s, it, on);
    SLV_FOR_EACH (leader, s->leaders)
        (*leader)->leader = it;
    it->component = whole;
    it->offsets = offsets;
    it->produces = produces;
    return true;
}

/* Returns what keeps it out of any group after all, or NULL. */
static const char *place_kernel(sorter *s, slv_phased_op *it)
{
    const slv_task *task = it->op->task;
    slv_device *device = s->c->rt->device;
    it->offsets = SLV_NO_OFFSET;
    it->component = (slv_component){
        1, task->use_count, SLV_NO_OFFSET,
        .heavy = it->op->where == SLV_ON_GPU &&
                 device->calls->count_registers(device, task->desc.kernel) > MOST_LIGHT_REGISTERS};
    it->phase += obstacle_in_results(s, it) || !join_followers(s, it);
    const char *obstacle = obstacle_in_results(s, it);
    if (obstacle)
        return obstacle;
    SLV_FOR_EACH (effect, it->op->effects) {
        for (int n = 0; effect->var && slv_effect_writes(effect) && n < task->use_count; n++) {
            if (task->desc.uses[n].var != effect->var || !slv_use_writes(&task->desc.uses[n]))
                continue;
            it->stores |= (unsigned)(must_store(s, effect, it->phase) || !defines(s, effect)) << n;
            it->clears |= (unsigned)(effect->access == SLV_COMPUTES && defines(s, effect) &&
                                     is_partial(task, effect->var))
                          << n;
        }
    }
    for (int axis = 0; axis < 3 && it->stores; axis++)
        it->beyond[axis] = slv_max(it->beyond[axis], slv_staggered(task->stagger, axis));
    it->runs_apart = it->op->where != SLV_ON_GPU && stores_only_for_registers(s, it);
    return NULL;
}

static void note_uses(sorter *s, slv_phased_op *it)
{
    s->first_phase = slv_max(s->first_phase, it->phase);
    s->barrier = is_barrier(s, it->op) ? it->phase : s->barrier;
    SLV_FOR_EACH (effect, it->op->effects) {
        future *next = &s->futures[effect->var ? slv_users_var(effect->var)->id : effect->subject];
        int *first = effect->access == SLV_REDUCES     ? &next->reducing
                     : effect->access == SLV_READS_NEW ? &next->reading
                                                       : &next->modifying;
        if (effect->access == SLV_READS_OLD)
            continue;
        *first = slv_max(*first, it->phase);
        next->last_phase = slv_min(next->last_phase, it->phase);
        if (effect->var && !slv_effect_writes(effect))
            SLV_APPEND(&s->c->scratch, next->readers, it);
    }
    SLV_FOR_EACH (effect, it->op->effects) {
        if (effect->var && slv_effect_writes(effect)) {
            s->futures[effect->subject].readers = (slv_phased_ops){0};
            s->futures[effect->subject].writer = it;
            visit_registers(s, it, effect->var, true);
        }
    }
}

slv_phased_op *slv_find_phases(const slv_fusible *list, bool allows_rings)
{
    slv_compiler *c = list->c;
    sorter s = {c, list, SLV_NEW(&c->scratch, future, list->subjects),
                .allows_rings = allows_rings};
    for (int id = 0; id < list->subjects; id++)
        s.futures[id] =
            (future){.last_phase = INT_MAX, .reading = -1, .reducing = -1, .modifying = -1};
    SLV_FOR_EACH (op, list->ops)
        SLV_FOR_EACH (effect, (*op)->effects)
            s.futures[effect->subject].computers += effect->access == SLV_COMPUTES;

    slv_phased_op *all = SLV_NEW(&c->scratch, slv_phased_op, list->ops.count);
    for (int n = list->ops.count - 1; n >= 0; n--) {
        slv_phased_op *it = &all[n];
        it->op = list->ops.items[n];
        it->obstacle = slv_why_op_is_unfused(list, it->op);
        find_dependences(&s, it);
        if (!it->obstacle && (it->obstacle = place_kernel(&s, it)))
            find_dependences(&s, it);
        note_uses(&s, it);
    }
    return all;
}
