#include "scheduler/emit/reductions.h"

#include "datawarehouse/refinement/hierarchy.h"
#include "runtime/comm/network.h"
#include "scheduler/emit/arguments.h"
#include "scheduler/emit/messages.h"
#include "scheduler/execute/reduce.h"
#include "scheduler/execute/segment.h"

/* Bytes of one pass. One with more is so long that it gains little by sharing a fold. */
#define MOST_KEPT_PARTIALS (1 << 20)

/* The partial results of one scalar, until they are reduced. */
typedef struct slv_tally {
    const slv_scalar *scalar;
    int number; /* in its plan's list, while that is the present one */
    slv_buffer *partials[SLV_SPACES];
} slv_tally;

struct slv_tally_marks {
    int count;
    int (*taken)[SLV_SPACES];
};

/* In doubles, as are spans. */
static int taken_from(const slv_buffer *partials)
{
    return partials->array->box.hi[0];
}

static void resize(slv_buffer *partials, int doubles)
{
    *partials->array = slv_array_packed(SLV_DOUBLE, 1, slv_span(0, doubles));
}

static slv_tally *tally_of(slv_emitter *e, const slv_scalar *scalar)
{
    slv_tally **tally = &e->pass->tallies[scalar->id];
    if (!*tally) {
        *tally = SLV_NEW(e->scratch, slv_tally, 1);
        (*tally)->scalar = scalar;
        for (int space = 0; space < SLV_SPACES; space++)
            (*tally)->partials[space] = slv_buffer_like(e, (slv_array){0}, scalar->name);
    }
    const int number = (*tally)->number;
    if (number >= e->draft.tallies.count || e->draft.tallies.items[number] != *tally) {
        (*tally)->number = e->draft.tallies.count;
        SLV_APPEND(e->scratch, e->draft.tallies, *tally);
    }
    return *tally;
}

static slv_partials lengthen(slv_emitter *e, slv_buffer *partials, const slv_scalar *scalar,
                             int64_t count)
{
    const int first = taken_from(partials);
    count *= slv_partial_width(scalar->binned);
    if (count > INT_MAX - first)
        slv_refuse(e->c, "reduction \"%s\" has too many parts on one rank; use more ranks",
                   scalar->name);
    resize(partials, first + (int)count);
    return (slv_partials){partials, slv_span(first, (int)count)};
}

slv_partials slv_take_partials(slv_emitter *e, const slv_scalar *scalar, slv_space space,
                               int64_t count)
{
    return lengthen(e, tally_of(e, scalar)->partials[space], scalar, count);
}

slv_partials slv_take_uncounted(slv_emitter *e, const slv_scalar *scalar, slv_space space,
                                int64_t count)
{
    if (!e->uncounted[space])
        e->uncounted[space] = slv_buffer_like(e, (slv_array){0}, "unused terms");
    return lengthen(e, e->uncounted[space], scalar, count);
}

void slv_bind_partials(slv_emitter *e, slv_node *node, void *target, slv_partials partials,
                       slv_space space)
{
    slv_relocate(e, &node->relocations, target, partials.buffer, space,
                 (size_t)partials.span.lo[0] * sizeof(double));
    slv_writes(e, node, partials.buffer, space, partials.span);
}

/* A tally from an earlier plan has partial results already, so all are listed first. */
const slv_tally_marks *slv_mark_tallies(slv_emitter *e)
{
    for (const slv_scalar *scalar = e->rt->scalars; scalar; scalar = scalar->next)
        if (e->pass->tallies[scalar->id])
            tally_of(e, scalar);
    slv_tally_marks *marks = SLV_NEW(e->scratch, slv_tally_marks, 1);
    marks->count = e->draft.tallies.count;
    marks->taken =
        slv_arena_take(e->scratch, (size_t)marks->count * sizeof *marks->taken, _Alignof(int));
    for (int n = 0; n < marks->count; n++)
        for (int space = 0; space < SLV_SPACES; space++)
            marks->taken[n][space] = taken_from(e->draft.tallies.items[n]->partials[space]);
    return marks;
}

static int taken_at(const slv_tally_marks *marks, const slv_tally *tally, slv_space space)
{
    return tally->number < marks->count ? marks->taken[tally->number][space] : 0;
}

void slv_rewind_tallies(slv_emitter *e, const slv_tally_marks *marks)
{
    SLV_FOR_EACH (tally, e->draft.tallies)
        for (slv_space space = 0; space < SLV_SPACES; space++)
            resize((*tally)->partials[space], taken_at(marks, *tally, space));
}

const slv_tally_marks *slv_mark_limits(slv_emitter *e, const slv_op *op)
{
    SLV_FOR_EACH (effect, op->effects)
        if (effect->access == SLV_REDUCES && op->grid->depth > 0)
            return slv_mark_tallies(e);
    return NULL;
}

void slv_scale_limits(slv_emitter *e, const slv_op *op, const slv_tally_marks *marks)
{
    for (int n = 0; marks && n < e->draft.tallies.count; n++) {
        const slv_tally *tally = e->draft.tallies.items[n];
        if (!tally->scalar->subcycling_runs || tally->scalar->binned)
            continue;
        double substeps = 1;
        for (const slv_grid *level = op->grid; level->depth > 0; level = slv_coarser_level(level))
            substeps *= slv_ratio_to_coarser(level);
        for (slv_space space = 0; space < SLV_SPACES; space++) {
            const int first = taken_at(marks, tally, space);
            const int count = taken_from(tally->partials[space]) - first;
            if (count > 0)
                slv_emit_span(e, (slv_copy){SLV_COPY_AFFINE, .factor = substeps},
                              tally->partials[space], space, slv_span(first, count), 0);
        }
    }
}

/* Binds one fold of a node, from a tally's partials in the node's space to `result`. */
static void bind_fold(slv_emitter *e, slv_node *node, slv_fold *fold, const slv_tally *tally,
                      slv_partials result, slv_space result_space)
{
    slv_buffer *partials = tally->partials[node->space];
    const int count = taken_from(partials);
    *fold = (slv_fold){.reduction = tally->scalar->reduction,
                       .count = count / slv_partial_width(tally->scalar->binned),
                       .binned = tally->scalar->binned,
                       .keeps_bins = tally->scalar->binned && result.buffer != e->pass->entries};
    if (count > 0) {
        slv_relocate(e, &node->relocations, (void *)&fold->partials, partials, node->space, 0);
        slv_reads(e, node, partials, node->space, slv_span(0, count));
    }
    slv_bind_partials(e, node, (void *)&fold->result, result, result_space);
}

static slv_partials entry_for(const slv_emitter *e, const slv_scalar *scalar)
{
    return (slv_partials){e->pass->entries, slv_span(e->program->entry_of[scalar->id], 1)};
}

static slv_fold_node *add_fold_node(slv_emitter *e)
{
    slv_fold_node *it = SLV_ADD_NODE(e, slv_fold_node, SLV_GPU, 0);
    it->folds.passes = 1;
    slv_bind_halted(e, &it->node, &it->folds.halted);
    return it;
}

/* A resident loop's results go straight to their entries. Others become one more partial result on
 * the host. Returns the last node, or NULL. */
static slv_fold_node *fold_on_device(slv_emitter *e, const slv_op *op)
{
    slv_fold_node *it = NULL;
    SLV_FOR_EACH (scalar, op->scalars) {
        const slv_tally *tally = tally_of(e, *scalar);
        if (!e->resident && taken_from(tally->partials[SLV_GPU]) == 0)
            continue;
        if (!it || it->folds.count == SLV_MAX_FOLDS)
            it = add_fold_node(e);
        bind_fold(e, &it->node, &it->folds.folds[it->folds.count++], tally,
                  e->resident ? entry_for(e, *scalar) : slv_take_partials(e, *scalar, SLV_HOST, 1),
                  e->resident ? SLV_GPU : SLV_HOST);
    }
    return it;
}

static slv_buffer *table_for(slv_emitter *e, int words)
{
    const int passes = e->loop->reads_clock ? 1 : SLV_MOST_ITERATIONS;
    return slv_buffer_like(e, slv_array_packed(SLV_DOUBLE, passes, slv_span(0, words)),
                           "the ranks' results");
}

static slv_fold_node *add_linked_folds(slv_emitter *e, const slv_scalar *const *scalars, int count)
{
    const slv_runtime *rt = e->rt;
    int words = 0;
    for (int n = 0; n < count; n++)
        words += rt->ranks * slv_partial_width(scalars[n]->binned);
    slv_buffer *table = table_for(e, words);
    slv_buffer *gathered = table_for(e, words);
    slv_linked_fold_node *it = SLV_ADD_NODE(e, slv_linked_fold_node, SLV_GPU, 0);
    slv_node *node = &it->of_ranks.node;
    slv_folds *all = &it->of_ranks.folds;
    all->passes = 1;
    all->count = it->own.count = count;
    it->own.keeps_passes = true;
    it->words = (size_t)words;
    slv_queue_on_links(e, node);
    slv_bind_halted(e, node, &it->own.halted);
    slv_bind_halted(e, node, &all->halted);
    slv_relocate(e, &node->relocations, (void *)&it->table, table, SLV_GPU, 0);
    slv_relocate(e, &node->relocations, (void *)&it->gathered, gathered, SLV_GPU, 0);
    for (int n = 0, first = 0; n < count; n++) {
        const slv_scalar *scalar = scalars[n];
        const int width = slv_partial_width(scalar->binned);
        bind_fold(e, node, &it->own.folds[n], tally_of(e, scalar),
                  (slv_partials){table, slv_span(first + rt->rank * width, width)}, SLV_GPU);
        it->own.folds[n].stride = words;
        slv_fold *fold = &all->folds[n];
        *fold = (slv_fold){scalar->reduction, rt->ranks, .binned = scalar->binned, .of_ranks = true,
                           .stride = words};
        slv_relocate(e, &node->relocations, (void *)&fold->partials, gathered, SLV_GPU,
                     (size_t)first * sizeof(double));
        slv_bind_partials(e, node, (void *)&fold->result, entry_for(e, scalar), SLV_GPU);
        first += rt->ranks * width;
    }
    return &it->of_ranks;
}

/* The same for a resident loop on linked devices. */
static slv_fold_node *fold_across_ranks(slv_emitter *e, const slv_op *op)
{
    slv_fold_node *it = NULL;
    for (int first = 0; first < op->scalars.count; first += SLV_MAX_FOLDS)
        it = add_linked_folds(e, op->scalars.items + first,
                              slv_min(SLV_MAX_FOLDS, op->scalars.count - first));
    return it;
}

static slv_node *reduce_on_host(slv_emitter *e, const slv_op *op, bool with_statuses)
{
    if (op->scalars.count == 0 && !e->draft.last_reduce && e->rt->ranks > 1)
        return &SLV_ADD_NODE(e, slv_end_node, SLV_HOST, SLV_MAIN_THREAD)->node;
    int doubles = with_statuses ? SLV_STATUSES : 0;
    SLV_FOR_EACH (scalar, op->scalars)
        doubles += slv_partial_width((*scalar)->binned);
    slv_will_write(e, e->pass->entries, SLV_HOST, true);
    slv_reduce_node *it = SLV_ADD_NODE(e, slv_reduce_node, SLV_HOST, SLV_MAIN_THREAD);
    it->folds = SLV_NEW(e->arena, slv_fold, op->scalars.count);
    it->with_statuses = with_statuses;
    it->tag = slv_take_tag(e);
    it->all = (slv_allreduce){.bytes = (size_t)doubles * sizeof(double),
                              .merger = {slv_merge_reductions, it},
                              .values = SLV_NEW(e->arena, double, doubles),
                              .in_turn = e->rt->network->delegates};
    /* MPI matches its own all-reduces by the order of their starts. */
    if (it->all.in_turn && e->draft.last_reduce)
        slv_add_edge(e, e->draft.last_reduce, &it->node);
    SLV_FOR_EACH (scalar, op->scalars)
        bind_fold(e, &it->node, &it->folds[it->count++], tally_of(e, *scalar),
                  entry_for(e, *scalar), SLV_HOST);
    return e->draft.last_reduce = &it->node;
}

static slv_node *emit_reduce(slv_emitter *e, const slv_op *op, bool closing)
{
    e->pass = &e->passes[op->pass];
    slv_begin_label(e, SLV_DOING_REDUCTIONS, op->name);
    slv_fold_node *last_folds =
        e->resident && e->rt->links ? fold_across_ranks(e, op) : fold_on_device(e, op);
    slv_node *node = e->resident ? (slv_node *)last_folds : reduce_on_host(e, op, closing);
    SLV_FOR_EACH (scalar, op->scalars) {
        e->pass->tallies[(*scalar)->id] = NULL;
        SLV_FOR_EACH (total, e->program->totals)
            if (total->scalar == *scalar)
                SLV_APPEND(e->arena, e->draft.plan->reduced, total);
    }
    return node;
}

void slv_emit_reduce(slv_emitter *e, const slv_op *op)
{
    emit_reduce(e, op, false);
}

slv_node *slv_emit_closing(slv_emitter *e, const slv_op *op)
{
    slv_node *node =
        emit_reduce(e, op ? op : &(slv_op){SLV_OP_REDUCE, .name = "end of pass"}, true);
    if (!e->resident)
        return node;
    SLV_FOR_EACH (tally, e->draft.tallies)
        if ((*tally)->partials[SLV_GPU]->array->bytes > MOST_KEPT_PARTIALS)
            e->loop->reads_clock = true;
    SLV_FOR_EACH (tally, e->draft.tallies) {
        slv_array *partials = (*tally)->partials[SLV_GPU]->array;
        if (e->loop->reads_clock || partials->bytes == 0)
            continue;
        *partials = slv_array_packed(SLV_DOUBLE, SLV_MOST_ITERATIONS, partials->box);
        SLV_APPEND(e->arena, e->loop->partials, partials);
    }
    slv_fold_node *it = node ? (slv_fold_node *)node : add_fold_node(e);
    if (e->loop->has_sections) /* the clock ticks after the last */
        return &it->node;
    slv_relocations *list = &it->node.relocations;
    it->folds.entry_count = e->program->entries.box.hi[0];
    slv_relocate(e, list, (void *)&it->folds.entries, e->pass->entries, SLV_GPU, 0);
    slv_relocate(e, list, (void *)&it->folds.clock, e->pass->entries, SLV_GPU,
                 (size_t)e->loop->clock_entry * sizeof(double));
    return &it->node;
}
