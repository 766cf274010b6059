#include "scheduler/compile/reductions.h"

#include "runtime/comm/network.h"
#include "runtime/runtime.h"
#include "scheduler/compile/arguments.h"
#include "scheduler/execute/reduce.h"

#include <limits.h>

typedef struct slv_tally {
    const slv_scalar *scalar;
    int contributors_left;
    bool settled;
    slv_array arrays[SLV_SPACES];
    slv_buffer *partials[SLV_SPACES];
} slv_tally;

static slv_tally *tally_of(const slv_compiler *c, const slv_scalar *scalar)
{
    SLV_FOR_EACH (tally, c->tallies)
        if ((*tally)->scalar == scalar)
            return *tally;
    return NULL;
}

static slv_tally *new_tally(slv_compiler *c, const slv_scalar *scalar)
{
    slv_tally *tally = SLV_NEW(c->arena, slv_tally, 1);
    tally->scalar = scalar;
    for (int space = 0; space < SLV_SPACES; space++)
        tally->partials[space] = slv_buffer_new(c, &tally->arrays[space], scalar->name, true);
    SLV_APPEND(c->arena, c->tallies, tally);
    return tally;
}

void slv_begin_tallies(slv_compiler *c, slv_steps body)
{
    c->tallies.count = 0;
    SLV_FOR_EACH (step, body) {
        for (int n = 0; step->kind == SLV_STEP_TASK && n < step->task->use_count; n++) {
            const slv_use *use = &step->task->desc.uses[n];
            if (use->access != SLV_REDUCES)
                continue;
            slv_tally *tally = tally_of(c, use->scalar);
            (tally ? tally : new_tally(c, use->scalar))->contributors_left++;
        }
    }
}

void slv_count_contribution(slv_compiler *c, const slv_task *task)
{
    for (int n = 0; n < task->use_count; n++)
        if (task->desc.uses[n].access == SLV_REDUCES)
            tally_of(c, task->desc.uses[n].scalar)->contributors_left--;
}

const struct slv_tally *slv_mark_tallies(slv_compiler *c)
{
    slv_tally *marks = SLV_NEW(c->arena, slv_tally, c->tallies.count);
    for (int n = 0; n < c->tallies.count; n++)
        marks[n] = *c->tallies.items[n];
    return marks;
}

void slv_rewind_tallies(slv_compiler *c, const struct slv_tally *marks)
{
    for (int n = 0; n < c->tallies.count; n++)
        *c->tallies.items[n] = marks[n];
}

/* In doubles, as are spans. */
static int partial_count(const slv_tally *tally, slv_space space)
{
    return tally->arrays[space].box.hi[0];
}

static slv_partials lengthen(slv_compiler *c, slv_buffer *partials, const slv_scalar *scalar,
                             int64_t count)
{
    const int first = partials->array->box.hi[0];
    count *= slv_partial_width(scalar->binned);
    if (count > INT_MAX - first)
        slv_refuse(c, "reduction \"%s\" has too many parts on one rank; use more ranks",
                   scalar->name);
    *partials->array = slv_array_packed(SLV_DOUBLE, 1, slv_span(0, first + (int)count));
    return (slv_partials){partials, slv_span(first, (int)count)};
}

slv_partials slv_take_partials(slv_compiler *c, const slv_scalar *scalar, slv_space space,
                               int64_t count)
{
    return lengthen(c, tally_of(c, scalar)->partials[space], scalar, count);
}

slv_partials slv_take_uncounted(slv_compiler *c, const slv_scalar *scalar, slv_space space,
                                int64_t count)
{
    if (!c->uncounted[space])
        c->uncounted[space] = slv_buffer_like(c, (slv_array){0}, "unused terms");
    return lengthen(c, c->uncounted[space], scalar, count);
}

/* Binds one fold of a node, from a tally's partials in the node's space to a cell of `result`. */
static void bind_fold(slv_compiler *c, slv_node *node, slv_fold *fold, const slv_tally *tally,
                      slv_partials result, slv_space result_space)
{
    const int count = partial_count(tally, node->space);
    *fold = (slv_fold){.reduction = tally->scalar->reduction,
                       .count = count / slv_partial_width(tally->scalar->binned),
                       .binned = tally->scalar->binned,
                       .keeps_bins = tally->scalar->binned && result.buffer != c->cells};
    if (count > 0) {
        slv_relocate(c, node, &fold->partials, tally->partials[node->space], node->space, 0);
        slv_reads(c, node, tally->partials[node->space], node->space, slv_span(0, count));
    }
    slv_relocate(c, node, &fold->result, result.buffer, result_space,
                 (size_t)result.span.lo[0] * sizeof(double));
    slv_writes(c, node, result.buffer, result_space, result.span);
}

static slv_partials cell_for(const slv_compiler *c, const slv_tally *tally)
{
    return (slv_partials){c->cells, slv_span(slv_cell_of(c, tally->scalar, false), 1)};
}

static slv_node *add_folds_node(slv_compiler *c)
{
    slv_node *node = slv_add_node(c, SLV_NODE_FOLDS, SLV_GPU, 0);
    node->folds = SLV_NEW(c->arena, slv_folds, 1);
    node->folds->passes = 1;
    slv_bind_halted(c, node, &node->folds->halted);
    return node;
}

/* A resident loop's results go straight to their cells. Others become one more partial result on
 * the host. Returns the last node, or NULL. */
static slv_node *fold_on_device(slv_compiler *c, slv_tallies ready)
{
    slv_node *node = NULL;
    SLV_FOR_EACH (each, ready) {
        const slv_tally *tally = *each;
        if (!c->resident && partial_count(tally, SLV_GPU) == 0)
            continue;
        if (!node || node->folds->count == SLV_MAX_FOLDS)
            node = add_folds_node(c);
        bind_fold(c, node, &node->folds->folds[node->folds->count++], tally,
                  c->resident ? cell_for(c, tally)
                              : slv_take_partials(c, tally->scalar, SLV_HOST, 1),
                  c->resident ? SLV_GPU : SLV_HOST);
    }
    return node;
}

/* MPI matches all-reduces by the order of their starts, so each waits for the one before. */
static void take_turn(slv_compiler *c, slv_node *node)
{
    node->reduce.all.in_turn = true;
    slv_node *before = NULL;
    SLV_FOR_EACH (each, c->plan->nodes)
        before = (*each)->kind == SLV_NODE_REDUCE && *each != node ? *each : before;
    if (before)
        slv_add_edge(c, before, node);
}

static slv_node *reduce_on_host(slv_compiler *c, slv_tallies ready, bool with_flags)
{
    int doubles = with_flags ? SLV_FLAGS : 0;
    SLV_FOR_EACH (tally, ready)
        doubles += slv_partial_width((*tally)->scalar->binned);
    slv_will_write(c, c->cells, SLV_HOST, true);
    slv_node *node = slv_add_node(c, SLV_NODE_REDUCE, SLV_HOST, SLV_MAIN_THREAD);
    node->reduce = (slv_reduce){
        .folds = SLV_NEW(c->arena, slv_fold, ready.count),
        .count = ready.count,
        .with_flags = with_flags,
        .tag = slv_take_tag(c),
        .all = {.bytes = (size_t)doubles * sizeof(double),
                .merger = {slv_merge_reductions, &node->reduce},
                .values = SLV_NEW(c->arena, double, doubles)},
    };
    if (c->rt->network->delegates)
        take_turn(c, node);
    for (int n = 0; n < ready.count; n++)
        bind_fold(c, node, &node->reduce.folds[n], ready.items[n], cell_for(c, ready.items[n]),
                  SLV_HOST);
    return node;
}

/* Reductions that are complete together share their messages. */
static slv_node *settle(slv_compiler *c, bool closing)
{
    slv_tallies ready = {0};
    const char *name = "end of pass";
    SLV_FOR_EACH (each, c->tallies) {
        slv_tally *tally = *each;
        if (tally->settled || tally->contributors_left > 0)
            continue;
        tally->settled = true;
        if (ready.count < 4)
            name = slv_phrase(c, "%s %s", ready.count ? slv_phrase(c, "%s,", name) : "reduce",
                              ready.count < 3 ? tally->scalar->name : "...");
        SLV_APPEND(c->arena, ready, tally);
    }
    slv_begin_label(c, SLV_DOING_REDUCTIONS, name);
    slv_node *last_folds = fold_on_device(c, ready);
    return c->resident ? last_folds : reduce_on_host(c, ready, closing);
}

void slv_settle_inputs(slv_compiler *c, const slv_task *task)
{
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        const slv_tally *tally =
            use->scalar && use->access == SLV_READS_NEW ? tally_of(c, use->scalar) : NULL;
        if (tally && !tally->settled)
            settle(c, false);
    }
}

void slv_settle_complete(slv_compiler *c)
{
    settle(c, false);
}

slv_node *slv_emit_closing(slv_compiler *c)
{
    slv_node *node = settle(c, true);
    if (!c->resident)
        return node;
    SLV_FOR_EACH (tally, c->tallies) {
        slv_array *partials = &(*tally)->arrays[SLV_GPU];
        if (c->loop->reads_clock || partials->bytes == 0)
            continue;
        *partials = slv_array_packed(SLV_DOUBLE, SLV_MOST_LAPS, partials->box);
        SLV_APPEND(c->arena, c->loop->partials, partials);
    }
    node = node ? node : add_folds_node(c);
    node->folds->cell_count = c->cell_count;
    slv_relocate(c, node, &node->folds->cells, c->cells, SLV_GPU, 0);
    slv_relocate(c, node, &node->folds->clock, c->cells, SLV_GPU,
                 (size_t)c->loop->clock_cell * sizeof(double));
    return node;
}
