#include "scheduler/passes/coupling/borders.h"

#include "scheduler/ir/halos.h"
#include "scheduler/ir/interpolation.h"
#include "scheduler/ir/parts.h"

/* Any other version is as in slv_usage. */
enum {
    BEFORE_STEP = -1,
    AFTER_STEP = -2
};

/* A group's stencils take in the margins in which its members run. */
static bool runs_on_border(const slv_coupling *it, const slv_op *op)
{
    return op->task && slv_runs_on_border(&it->subcycling, op->task);
}

/* A task that reads only the faces of its cells finds them all on the level. */
static bool needs_border(const slv_coupling *it, const slv_op *op, const slv_binding *read)
{
    if (!read->var || read->writes || read->var->grid != op->grid)
        return false;
    return runs_on_border(it, op) ||
           (op->group ? read->halo.count > 0 : slv_reaches_border(read->halo, read->var->stagger));
}

/* A variable and its stages have one halo, so that any of them can stand in for another. */
static slv_stencils *stencils_of(const slv_coupling *it, const slv_var *var)
{
    return &slv_usage_of(it, slv_var_on(slv_whole_of(var), var->grid->depth))->halo;
}

static void add_stencil(const slv_coupling *it, slv_stencils *stencils, slv_stencil stencil)
{
    stencil.region = SLV_ALL_INDICES;
    if (!slv_has_stencil(*stencils, &stencil))
        SLV_APPEND(&it->c->scratch, *stencils, stencil);
}

void slv_note_reads(slv_coupling *it, const slv_op *op)
{
    for (int n = 0; n < op->bindings.count; n++) {
        const slv_binding *read = &op->bindings.items[n];
        if (!needs_border(it, op, read))
            continue;
        slv_stencils *stencils = stencils_of(it, read->var);
        if (runs_on_border(it, op))
            add_stencil(
                it, stencils,
                slv_stencil_from_border(&it->subcycling, op->task, &op->task->desc.uses[n]));
        else
            SLV_FOR_EACH (stencil, read->stencils)
                add_stencil(it, stencils, *stencil);
    }
}

static const slv_halo *halo_of(const slv_coupling *it, const slv_var *var)
{
    return slv_halo_of_reads(it->c, var, *stencils_of(it, var), (slv_boxes){0});
}

slv_parts slv_border_written_by(slv_coupling *it, const slv_op *op)
{
    slv_stencils stencils = {0};
    const slv_var *written = NULL;
    SLV_FOR_EACH (write, op->bindings) {
        if (!write->writes || !slv_computes_border(&it->subcycling, write->var))
            continue;
        written = write->var;
        SLV_FOR_EACH (stencil, *stencils_of(it, written))
            add_stencil(it, &stencils, *stencil);
    }
    slv_parts parts = {0};
    if (stencils.count == 0)
        return parts;
    const slv_halo *halo = slv_halo_of_reads(it->c, written, stencils, (slv_boxes){0});
    /* Across a periodic wall, a task must see the indices that the points have within the domain.
     */
    SLV_FOR_EACH (pair, halo->to_border->pairs)
        if (slv_is_own(pair->to.block))
            SLV_APPEND(&it->c->scratch, parts,
                       slv_shifted_part(it->c, (slv_part){pair->to.block, .box = pair->box},
                                        pair->to_source));
    return parts;
}

/* Where the border of a read comes from. A blend of a version that is neither the first nor the
 * last is that of the step's start, plus this level's share of the coarser one's change so far. */
typedef struct supply {
    const slv_var *var; /* of the reader's level; NULL if the level computes the border itself */
    int version;
    bool blended;
    double time; /* within the level's own step */
} supply;

static bool reads_old(const slv_op *op, int use)
{
    return op->group ? op->group->operands.items[use].old
                     : op->task->desc.uses[use].access == SLV_READS_OLD;
}

static supply supply_for(const slv_coupling *it, const slv_op *op, int use)
{
    const slv_var *var = op->bindings.items[use].var;
    const slv_usage *usage = slv_usage_of(it, var);
    const bool old = reads_old(op, use);
    const slv_var *whole = old ? var : slv_var_on(slv_whole_of(var), var->grid->depth);
    if (!old && slv_computes_border(&it->subcycling, var))
        return (supply){0};
    if (!it->subcycles || whole->type == SLV_INT ||
        !it->subcycling.evolving[slv_users_var(whole)->id])
        return (supply){var, .version = old ? BEFORE_STEP : usage->version};
    if (whole != var)
        return (supply){whole, BEFORE_STEP, true, .time = slv_users_var(var)->stage_time};
    if (!old && usage->version == usage->writers)
        return (supply){var, BEFORE_STEP, true, .time = 1};
    return (supply){var, !old && usage->version ? usage->version : BEFORE_STEP, true, .time = 0};
}

static bool is_computed_everywhere(const slv_graph *graph, const slv_var *var)
{
    for (const slv_task *task = graph->first; task; task = task->next)
        for (const slv_use *use = task->desc.uses; use < task->desc.uses + task->use_count; use++)
            if (use->var == var && use->access == SLV_COMPUTES &&
                task->desc.region.kind == SLV_EVERYWHERE)
                return true;
    return false;
}

/* Points that no task computes keep their values. On a computed border, the coarser level supplies
 * those ahead of the first write, or of a read that comes before it. */
static bool needs_kept_border(const slv_coupling *it, const slv_op *op, int use)
{
    const slv_binding *binding = &op->bindings.items[use];
    const slv_var *var = binding->var;
    if (!binding->writes && (!needs_border(it, op, binding) || reads_old(op, use)))
        return false;
    const slv_usage *usage = slv_usage_of(it, var);
    return usage->result && slv_computes_border(&it->subcycling, var) && usage->version == 0 &&
           !is_computed_everywhere(it->graph, slv_users_var(var));
}

static slv_border *find_border(const slv_coupling *it, const slv_var *var, slv_border wanted)
{
    slv_usage *usage = slv_usage_of(it, var);
    for (int n = usage->borders.count - 1; n >= 0; n--) {
        slv_border *known = usage->borders.items[n];
        if (known->version == wanted.version && known->source == wanted.source &&
            known->repeats == wanted.repeats)
            return known;
    }
    slv_border *made = SLV_NEW(&it->c->scratch, slv_border, 1);
    *made = wanted;
    made->buffer = slv_buffer_slot(it->c, var, var->grid->layout, halo_of(it, var)->border_points);
    SLV_APPEND(&it->c->scratch, usage->borders, made);
    return made;
}

static slv_border *border_of(const slv_coupling *it, const slv_var *var, int version)
{
    return find_border(it, var, (slv_border){.version = version});
}

/* `var` is the coarser level's. */
static void stock(const slv_coupling *it, slv_interpolations *all, const slv_var *var, int version,
                  slv_slot *slot)
{
    slv_border *border = border_of(it, var->finer, version);
    if (!border->stocked)
        slv_interpolate(it->c, all,
                        (slv_move){var, halo_of(it, var->finer)->to_border, border->buffer, slot,
                                   .discards = true});
    border->stocked = true;
}

void slv_stock_for_task(slv_coupling *it, slv_ops *ops, const slv_op *op)
{
    slv_interpolations all = {0};
    for (int n = 0; n < op->bindings.count; n++) {
        const slv_binding *binding = &op->bindings.items[n];
        if (needs_kept_border(it, op, n))
            stock(it, &all, binding->var, BEFORE_STEP,
                  slv_usage_of(it, binding->var)->result->old_slot);
        const supply from = needs_border(it, op, binding) ? supply_for(it, op, n) : (supply){0};
        if (from.var && !(from.blended && from.version == BEFORE_STEP))
            stock(it, &all, from.var, from.version, binding->slot);
    }
    slv_add_interpolations(it->c, ops, all, op->where, "interpolate ghosts");
}

void slv_stock_for_blends(slv_coupling *it, slv_ops *ops, const slv_level *level, bool after)
{
    slv_interpolations all = {0};
    SLV_FOR_EACH (each, it->ops) {
        const slv_op *op = *each;
        for (int n = 0; slv_runs_bodies(op) && op->grid == level->grid && n < op->bindings.count;
             n++) {
            const supply from =
                needs_border(it, op, &op->bindings.items[n]) ? supply_for(it, op, n) : (supply){0};
            const slv_result_slots *slots =
                from.blended ? slv_usage_of(it, from.var)->result : NULL;
            /* Old values that outlast the step share the launch of the new ones. */
            if (slots && (after || slots->old_slot == slots->new_slot))
                stock(it, &all, from.var, BEFORE_STEP, slots->old_slot);
            if (slots && after)
                stock(it, &all, from.var, AFTER_STEP, slots->new_slot);
        }
    }
    slv_add_interpolations(it->c, ops, all, slv_usual_where(it->c->rt), "interpolate ghosts");
}

static slv_moves moves_from_border(const slv_coupling *it, const slv_binding *read, supply from)
{
    slv_compiler *c = it->c;
    slv_moves moves = {0};
    slv_slot *buffer = border_of(it, from.var, from.version)->buffer;
    slv_move move = {read->var, halo_of(it, read->var)->from_border, read->slot, buffer,
                     .only_ghosts = true};
    if (from.blended) {
        move.kind = SLV_COPY_BLEND;
        move.from = border_of(it, from.var, BEFORE_STEP)->buffer;
        move.later = border_of(it, from.var, AFTER_STEP)->buffer;
        move.factor = 1.0 / slv_ratio_to_coarser(read->var->grid);
        move.entry = &c->program->substep_entry;
        move.offset = from.time;
    }
    SLV_APPEND(&c->scratch, moves, move);
    if (!from.blended || from.version == BEFORE_STEP)
        return moves;
    move.phase = 1;
    move.adds = true;
    move.later = buffer;
    move.entry = NULL;
    move.offset = 1;
    SLV_APPEND(&c->scratch, moves, move);
    return moves;
}

void slv_supply_borders(slv_coupling *it, slv_ops *ops, slv_op *op)
{
    slv_moves kept = {0};
    for (int n = 0; n < op->bindings.count; n++) {
        slv_binding *binding = &op->bindings.items[n];
        if (needs_kept_border(it, op, n) && !slv_usage_of(it, binding->var)->has_kept_border) {
            slv_usage_of(it, binding->var)->has_kept_border = true;
            SLV_APPEND(&it->c->scratch, kept,
                       (slv_move){binding->var, halo_of(it, binding->var)->from_border,
                                  binding->slot, border_of(it, binding->var, BEFORE_STEP)->buffer,
                                  .discards = binding->discards});
            binding->discards = false;
        }
        if (!needs_border(it, op, binding))
            continue;
        const supply from = supply_for(it, op, n);
        binding->halo = *stencils_of(it, binding->var);
        if (from.var)
            binding->from_border = moves_from_border(it, binding, from);
    }
    slv_add_transfer(it->c, ops, op->grid, op->where, "keep the border", kept);
}

static slv_slot *fetch_border(const slv_coupling *it, slv_interpolations *all,
                              const slv_binding *read, const slv_use *use)
{
    slv_border *border =
        find_border(it, read->var,
                    (slv_border){slv_usage_of(it, use->border)->version, .source = read->coarser,
                                 .repeats = use->own_border});
    const slv_move move = {use->border,      halo_of(it, read->var)->to_border,
                           border->buffer,   read->coarser,
                           .discards = true, .kind = SLV_COPY_REPEAT};
    if (!border->stocked && border->repeats)
        SLV_APPEND(&it->c->scratch, all->moves, move);
    else if (!border->stocked)
        slv_interpolate(it->c, all, move);
    border->stocked = true;
    return border->buffer;
}

void slv_fetch_borders(slv_coupling *it, slv_ops *ops, slv_op *op)
{
    slv_interpolations all = {0};
    for (int n = 0; n < op->bindings.count && op->grid->depth > 0; n++) {
        slv_binding *read = &op->bindings.items[n];
        if (!needs_border(it, op, read) || !slv_reaches_border(read->stencils, read->var->stagger))
            continue;
        slv_slot *buffer =
            read->coarser ? fetch_border(it, &all, read, &op->task->desc.uses[n]) : NULL;
        read->halo = *stencils_of(it, read->var);
        SLV_APPEND(&it->c->scratch, read->from_border,
                   (slv_move){read->var, halo_of(it, read->var)->from_border, read->slot, buffer,
                              .only_ghosts = true,
                              .kind = buffer ? SLV_COPY_PLAIN : SLV_COPY_FILL});
    }
    slv_add_interpolations(it->c, ops, all, op->where, "interpolate ghosts");
}
