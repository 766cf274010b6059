#include "scheduler/compile/regions.h"

#include "runtime/runtime.h"
#include "scheduler/compile/emit.h"
#include "scheduler/compile/guards.h"
#include "scheduler/compile/reductions.h"

#include <string.h>

/* The verdict is a copy of the flag, made once every tile of the first run has had its say. */
enum {
    SOUND,
    VERDICT,
    FLAGS
};

typedef struct slv_redo {
    slv_buffer *flags;
    enum {
        PREPARING,
        FIRST_RUN,
        SECOND_RUN
    } phase;
    SLV_LIST(slv_guarded *) first_run;
    int repeated;
} slv_redo;

/* What a region does with a slot. */
typedef struct tenancy {
    const slv_step *step;
    const slv_binding *first;
    slv_slot before;
    bool fresh;   /* it was discarded before anything read it */
    bool exposed; /* its earlier values were read */
    bool kept;    /* and then overwritten */
} tenancy;

typedef SLV_LIST(tenancy) tenancies;

static bool is_protected_kernel(const slv_compiler *c, const slv_step *step)
{
    return step->kind == SLV_STEP_TASK && step->task->desc.kernel &&
           slv_is_protected(c, step->task);
}

/* Results must not leave the region, for another rank, another device or a reduction's reader. */
static bool may_follow(const slv_compiler *c, const slv_step *first, const slv_step *step)
{
    if ((step->kind != SLV_STEP_COPY && !is_protected_kernel(c, step)) ||
        step->where != first->where || step->store != first->store)
        return false;
    const bool alone = c->rt->ranks == 1 && step->store->block_count == 1;
    for (int n = 0; n < step->binding_count; n++) {
        const slv_use *use = step->task ? &step->task->desc.uses[n] : NULL;
        if ((step->bindings[n].fills_ghosts && !alone) ||
            (use && use->scalar && use->scalar->reduction && use->access == SLV_READS_NEW))
            return false;
    }
    return true;
}

static tenancy *tenancy_of(slv_compiler *c, tenancies *all, const slv_step *step,
                           const slv_binding *binding)
{
    SLV_FOR_EACH (known, *all)
        if (known->first->slot == binding->slot)
            return known;
    SLV_APPEND(c->arena, *all, (tenancy){step, binding, .before = *binding->slot});
    slv_slot *before = &all->items[all->count - 1].before;
    before->fillings.items = NULL;
    before->fillings.count = 0;
    SLV_FOR_EACH (filling, binding->slot->fillings)
        SLV_APPEND(c->arena, before->fillings, *filling);
    return &all->items[all->count - 1];
}

static tenancies survey(slv_compiler *c, slv_steps steps)
{
    tenancies all = {0};
    SLV_FOR_EACH (step, steps) {
        for (int writes = 0; writes < 2; writes++) {
            for (int n = 0; n < step->binding_count; n++) {
                const slv_binding *binding = &step->bindings[n];
                if (!binding->slot || binding->writes != writes)
                    continue;
                tenancy *it = tenancy_of(c, &all, step, binding);
                const bool modifies = step->task && step->task->desc.uses[n].access == SLV_MODIFIES;
                it->exposed = it->exposed || (!it->fresh && (!writes || modifies));
                it->fresh = it->fresh || binding->discards;
                it->kept = it->kept || (it->exposed && writes);
            }
        }
    }
    return all;
}

/* Regions take turns with the copies. The first `*taken` are this one's. */
static slv_buffer *take_copy(slv_compiler *c, const slv_buffer *of, int *taken)
{
    const slv_array *wanted = of->array;
    int n = *taken;
    for (; n < c->kept_copies.count; n++) {
        const slv_array *array = c->kept_copies.items[n]->array;
        if (array->type == wanted->type && array->components == wanted->components &&
            memcmp(&array->box, &wanted->box, sizeof array->box) == 0)
            break;
    }
    if (n == c->kept_copies.count)
        SLV_APPEND(c->arena, c->kept_copies, slv_buffer_like(c, *wanted, "kept values"));
    slv_buffer *copy = c->kept_copies.items[n];
    c->kept_copies.items[n] = c->kept_copies.items[*taken];
    return c->kept_copies.items[(*taken)++] = copy;
}

/* The moves that save what the region overwrites, ghosts included. */
static slv_moves plan_saving(slv_compiler *c, tenancies all)
{
    slv_moves moves = {0};
    int taken = 0;
    SLV_FOR_EACH (it, all) {
        for (int index = 0; it->kept && index < it->step->store->block_count; index++) {
            const slv_block *block = &it->step->store->blocks[index];
            const slv_space space = slv_space_of(it->step->where, block);
            slv_buffer *buffer = it->first->slot->buffers[index];
            slv_will_read(c, buffer, space);
            slv_add_move(c, &moves,
                         (slv_move){block, buffer->array->box, .to = take_copy(c, buffer, &taken),
                                    .from = buffer, .to_space = space, .from_space = space});
        }
    }
    return moves;
}

/* Raises the flag in each of the region's spaces, or copies it to the verdict. */
static void move_flags(slv_compiler *c, const slv_step *first, int flag)
{
    unsigned spaces = 0;
    for (int index = 0; index < first->store->block_count; index++)
        spaces |= slv_space_bit(slv_space_of(first->where, &first->store->blocks[index]));
    for (slv_space space = 0; space < SLV_SPACES; space++) {
        if (!(spaces & slv_space_bit(space)))
            continue;
        slv_move move = {.box = slv_span(flag, 1),
                         .to_source = {SOUND - flag},
                         .to = c->redo->flags,
                         .from = flag == VERDICT ? c->redo->flags : NULL,
                         .to_space = space,
                         .from_space = space,
                         .kind = flag == VERDICT ? SLV_COPY_PLAIN : SLV_COPY_FILL,
                         .shift = 1};
        slv_emit_moves(c, (slv_moves){&move, 1});
        slv_node *node = c->plan->nodes.items[c->plan->nodes.count - 1];
        slv_writes(c, node, c->redo->flags, space, slv_span(0, FLAGS));
    }
}

/* The steps are copied, since an exchange tells them apart by their addresses. */
static void emit_run(slv_compiler *c, slv_steps steps, const slv_exchange *served)
{
    const size_t bytes = (size_t)steps.count * sizeof *steps.items;
    steps.items = memcpy(SLV_NEW(c->arena, slv_step, steps.count), steps.items, bytes);
    for (; steps.count > 0; steps.items++, steps.count--, served = NULL)
        slv_emit_step(c, steps, served);
}

static void emit_restoring(slv_compiler *c, tenancies all, slv_moves saving)
{
    SLV_FOR_EACH (move, saving) {
        slv_buffer *copy = move->to;
        move->to = move->from;
        move->from = copy;
    }
    slv_begin_label(c, SLV_DOING_HALOS, "restore the region's inputs");
    slv_emit_moves(c, saving);
    SLV_FOR_EACH (it, all) {
        it->first->slot->fillings = it->before.fillings;
        it->first->slot->filled_in = it->before.filled_in;
    }
}

int slv_emit_region(slv_compiler *c, slv_steps steps)
{
    const slv_step *first = steps.items;
    if (c->rt->options.protect != SLV_PROTECT_FULL || !is_protected_kernel(c, first))
        return 0;
    c->program->has_region = true;
    slv_steps region = {steps.items, 1};
    while (region.count < steps.count && may_follow(c, first, first + region.count))
        region.count++;

    slv_exchange served = slv_begin_exchange(c, steps);
    slv_end_exchange(c, &served);
    served.wants.count = 0;
    slv_settle_inputs(c, first->task);

    slv_redo redo = {.flags = slv_buffer_like(c, slv_array_packed(SLV_INT, 1, slv_span(0, FLAGS)),
                                              "the region's verdict")};
    c->redo = &redo;
    const tenancies all = survey(c, region);
    const slv_moves saving = plan_saving(c, all);
    slv_begin_label(c, SLV_DOING_HALOS, "save the region's inputs");
    move_flags(c, first, SOUND);
    slv_emit_moves(c, saving);

    const struct slv_tally *marks = slv_mark_tallies(c);
    redo.phase = FIRST_RUN;
    emit_run(c, region, &served);
    slv_rewind_tallies(c, marks);

    redo.phase = PREPARING;
    slv_begin_label(c, SLV_DOING_HALOS, "judge the region");
    move_flags(c, first, VERDICT);
    redo.phase = SECOND_RUN;
    emit_restoring(c, all, saving);
    emit_run(c, region, &served);
    c->redo = NULL;
    return region.count;
}

bool slv_join_region(slv_compiler *c, slv_node *node)
{
    slv_redo *redo = c->redo;
    if (!redo)
        return false;
    slv_guard *guard = &node->guarded->guard;
    if (redo->phase == SECOND_RUN) {
        guard->first_try = 1;
        redo->first_run.items[redo->repeated++]->second_run = node->guarded;
        return true;
    }
    guard->end_try = 1;
    slv_relocate(c, node, (void *)&guard->sound, redo->flags, node->space, SOUND * sizeof(int));
    slv_reads(c, node, redo->flags, node->space, slv_span(SOUND, 1)); /* so that tiles overlap */
    SLV_APPEND(c->arena, redo->first_run, node->guarded);
    return false;
}

bool slv_bind_verdict(slv_compiler *c, slv_node *node, const int **halted)
{
    /* The flags are set in a halted pass too, or it would follow the verdict of the last. */
    if (!c->redo || c->redo->phase != SECOND_RUN)
        return c->redo && c->redo->phase == PREPARING;
    slv_relocate(c, node, (void *)halted, c->redo->flags, node->space, VERDICT * sizeof(int));
    slv_reads(c, node, c->redo->flags, node->space, slv_span(VERDICT, 1));
    return true;
}
