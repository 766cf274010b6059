#include "scheduler/compile/order.h"

#include "datawarehouse/use.h"
#include "datawarehouse/variable.h"
#include "runtime/runtime.h"
#include "scheduler/compile/particles.h"

typedef struct mention {
    int entry;
    const slv_effect *effect;
} mention;

typedef SLV_LIST(mention) mentions;

typedef enum progress {
    UNSEEN,
    VISITING,
    PLACED
} progress;

typedef struct sorter {
    slv_compiler *c;
    const slv_graph *graph;
    slv_entry *added;
    slv_entries sorted;
    mentions *mentions_of; /* by subject, in the order of adding */
    progress *progress;
    mention *waits_for; /* of an entry being visited */
} sorter;

bool slv_is_local(const slv_graph *graph, const slv_var *var)
{
    bool computed = false;
    for (const slv_task *task = graph->first; task && var->temporary; task = task->next) {
        for (int n = 0; n < task->use_count; n++) {
            const slv_use *use = &task->desc.uses[n];
            if (use->var == var && use->access == SLV_READS_OLD)
                return false;
            computed = computed || (use->var == var && slv_access_of(use) == SLV_COMPUTES);
        }
    }
    return computed;
}

static slv_box written_points(const slv_task *task, const slv_use *use)
{
    const slv_var *var = use->var;
    if (slv_use_scatters(use))
        return slv_var_box(var);
    if (var->centering != SLV_PER_PATCH)
        return slv_region_points(var->grid, var->stagger, task->desc.region);
    const slv_box points = slv_region_points(var->grid, task->stagger, task->desc.region);
    return slv_patches_under(var->grid, slv_cells_under(var->grid, points));
}

static void add_scalar_effect(slv_compiler *c, slv_entry *entry, const slv_scalar *scalar,
                              slv_access access)
{
    SLV_APPEND(c->arena, entry->effects,
               (slv_effect){.subject = scalar->id, .name = scalar->name, .access = access});
}

static void add_wall_effects(slv_compiler *c, slv_entry *entry, const slv_var *var)
{
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        for (int n = 0; var->walls[side] && var->walls[side]->kernel && n < SLV_MAX_WALL_USES; n++)
            if (var->walls[side]->uses[n].scalar)
                add_scalar_effect(c, entry, var->walls[side]->uses[n].scalar, SLV_READS_OLD);
}

static slv_entry entry_of(slv_compiler *c, const slv_task *task);

static void add_loop_effects(slv_compiler *c, slv_entry *entry, const slv_graph *inner)
{
    for (const slv_task *task = inner->first; task; task = task->next) {
        const slv_entry inside = entry_of(c, task);
        SLV_FOR_EACH (each, inside.effects) {
            slv_effect effect = *each;
            if (effect.var && slv_is_local(inner, effect.var))
                continue;
            const bool reads = effect.access == SLV_READS_OLD || effect.access == SLV_READS_NEW;
            effect.access = reads ? SLV_READS_NEW : SLV_MODIFIES;
            effect.points = slv_var_box(effect.var);
            SLV_APPEND(c->arena, entry->effects, effect);
        }
    }
}

static slv_entry entry_of(slv_compiler *c, const slv_task *task)
{
    slv_entry entry = {.task = task};
    if (task->inner)
        add_loop_effects(c, &entry, task->inner);
    if (task->particles)
        slv_add_particle_effects(c, &entry);
    if (task->repeat.initial)
        add_scalar_effect(c, &entry, task->repeat.initial, SLV_READS_NEW);
    if (task->repeat.counter)
        add_scalar_effect(c, &entry, task->repeat.counter, SLV_MODIFIES);
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        if (use->scalar)
            add_scalar_effect(c, &entry, use->scalar, use->access);
        if (!use->var)
            continue;
        SLV_APPEND(c->arena, entry.effects,
                   (slv_effect){use->var, use->var->id, use->var->name, slv_access_of(use),
                                written_points(task, use), task});
        if (slv_use_reads(use))
            add_wall_effects(c, &entry, use->var);
    }
    return entry;
}

static const char *task_name(const sorter *s, int entry)
{
    return s->added[entry].task->desc.name;
}

static void check_producers(const sorter *s, mentions all)
{
    bool written = false;
    SLV_FOR_EACH (one, all) {
        written =
            written || one->effect->access == SLV_COMPUTES || one->effect->access == SLV_MODIFIES;
        for (const mention *other = all.items; other < one && one->effect->access == SLV_COMPUTES;
             other++)
            if (other->effect->access == SLV_COMPUTES &&
                slv_box_overlaps(one->effect->points, other->effect->points))
                slv_refuse(s->c,
                           "tasks \"%s\" and \"%s\" both compute \"%s\" at the same points; "
                           "let one modify it, or give them separate regions",
                           task_name(s, other->entry), task_name(s, one->entry), one->effect->name);
    }
    SLV_FOR_EACH (one, all) {
        const slv_effect *effect = one->effect;
        if (!written && effect->var && effect->access == SLV_READS_NEW &&
            !s->added[one->entry].task->inner)
            slv_refuse(
                s->c, "task \"%s\" reads the new \"%s\", but no task in graph \"%s\" computes it%s",
                task_name(s, one->entry), effect->name, s->graph->name,
                effect->var->temporary ? ""
                                       : "; slv_reads_old reads what an earlier graph computed");
    }
}

_Noreturn static void refuse_cycle(const sorter *s, int start)
{
    const char *chain = "";
    int entry = start;
    do {
        const mention next = s->waits_for[entry];
        chain = slv_phrase(s->c, "%s%s needs \"%s\" from \"%s\"", chain,
                           entry == start ? "" : ", which", next.effect->name,
                           task_name(s, next.entry));
        entry = next.entry;
    } while (entry != start);
    slv_refuse(s->c, "graph \"%s\" has a cycle: task \"%s\"%s", s->graph->name, task_name(s, start),
               chain);
}

static void visit(sorter *s, int entry);

static void wait_for(sorter *s, int entry, mention other)
{
    s->waits_for[entry] = other;
    if (s->progress[other.entry] == VISITING)
        refuse_cycle(s, other.entry);
    if (s->progress[other.entry] == UNSEEN)
        visit(s, other.entry);
}

static void visit_predecessors(sorter *s, int entry, const slv_effect *effect)
{
    const bool modifies = effect->access == SLV_MODIFIES;
    const mentions all = s->mentions_of[effect->subject];
    /* A particle variable has one version. */
    if (effect->access == SLV_COMPUTES && !effect->var)
        SLV_FOR_EACH (other, all)
            if (other->effect->access == SLV_READS_OLD && other->entry != entry)
                wait_for(s, entry, *other);
    if (!modifies && effect->access != SLV_READS_NEW)
        return;
    SLV_FOR_EACH (other, all) {
        const slv_access access = other->effect->access;
        const bool earlier = other->entry < entry;
        const bool produces = access == SLV_COMPUTES || access == SLV_REDUCES;
        /* A variable keeps its old value beside the new one; a scalar that a loop reduces cannot.
         */
        const bool overwritten =
            access == SLV_READS_OLD ? !effect->var && other->entry != entry : earlier;
        if (produces || (access == SLV_MODIFIES ? earlier : modifies && overwritten))
            wait_for(s, entry, *other);
    }
}

static void visit(sorter *s, int entry)
{
    s->progress[entry] = VISITING;
    SLV_FOR_EACH (effect, s->added[entry].effects)
        visit_predecessors(s, entry, effect);
    s->progress[entry] = PLACED;
    SLV_APPEND(s->c->arena, s->sorted, s->added[entry]);
}

slv_entries slv_order(slv_compiler *c, const slv_graph *graph)
{
    sorter s = {
        .c = c,
        .graph = graph,
        .added = SLV_NEW(c->arena, slv_entry, graph->task_count),
        .mentions_of = SLV_NEW(c->arena, mentions, c->rt->subjects),
        .progress = SLV_NEW(c->arena, progress, graph->task_count),
        .waits_for = SLV_NEW(c->arena, mention, graph->task_count),
    };
    int count = 0;
    for (const slv_task *task = graph->first; task; task = task->next) {
        const slv_entry entry = entry_of(c, task);
        SLV_FOR_EACH (effect, entry.effects)
            SLV_APPEND(c->arena, s.mentions_of[effect->subject], (mention){count, effect});
        s.added[count++] = entry;
    }
    for (int subject = 0; subject < c->rt->subjects; subject++)
        check_producers(&s, s.mentions_of[subject]);
    for (int entry = 0; entry < count; entry++)
        if (s.progress[entry] == UNSEEN)
            visit(&s, entry);
    return s.sorted;
}
