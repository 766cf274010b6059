#include "scheduler/emit/transfers.h"

#include "datawarehouse/coarse_fine_rules.h"
#include "datawarehouse/mesh/family.h"
#include "scheduler/emit/arguments.h"
#include "scheduler/emit/messages.h"
#include "scheduler/emit/schedules.h"
#include "scheduler/emit/sweeps.h"
#include "scheduler/execute/copies.h"

#include <assert.h>
#include <stdlib.h>

/* One move's bundle. */
typedef struct slv_bundle_move {
    const slv_move *move;
    slv_bundle *bundle;
    int phase;

    /* If one end is a message. */
    slv_envelope *envelope;
    size_t offset;
    int64_t points; /* of one component */
} slv_bundle_move;

/* One table of a part, which becomes a copy. */
typedef struct piece {
    const slv_bundle_move *part;
    slv_table *table;
    int order;

    /* Pieces that agree in these share a node. */
    slv_space space;
    int family;
    const slv_chunks *chunks;
    int chunk; /* -1 if they are not shared among the workers */
} piece;

typedef SLV_LIST(piece) pieces;

typedef enum stage {
    PACKING,
    COPYING,
    UNPACKING
} stage;

static stage stage_of(const slv_bundle *bundle)
{
    return !bundle->to ? PACKING : bundle->from ? COPYING : UNPACKING;
}

static slv_space space_at(const slv_op *op, const slv_slot *slot, const slv_block *block)
{
    return slot && slot->memory ? slot->space : slv_space_of(op->where, block);
}

static slv_space space_written(const slv_op *op, const slv_bundle_move *part)
{
    return part->bundle->to ? space_at(op, part->move->to, part->bundle->to)
                            : part->envelope->message->space;
}

static slv_space space_read(const slv_op *op, const slv_bundle_move *part)
{
    return part->bundle->from ? space_at(op, part->move->from, part->bundle->from)
                              : part->envelope->message->space;
}

/* The GPU reaches the host's memory, which is pinned, so it makes any copy that involves it. */
static slv_space mover_of(const slv_op *op, const slv_bundle_move *part)
{
    return part->move->from && space_read(op, part) == SLV_GPU ? SLV_GPU : space_written(op, part);
}

/* Whether a copy can take the loops that are tuned for the usual averages and interpolations. */
static bool is_usual(const slv_copy *copy, const slv_move *move)
{
    bool usual = !move->measures && __builtin_popcount(copy->stagger) <= 1;
    for (int axis = 1; axis < move->var->grid->info.dimensions; axis++)
        usual = usual && copy->finer[axis] == copy->finer[0];
    return usual;
}

static slv_copy copy_of_move(const slv_move *move)
{
    const slv_grid *source = move->transfer->source;
    const slv_var *var = move->var;
    slv_copy copy = {move->kind,
                     var->type,
                     move->components ? move->components : var->components,
                     .adds = move->adds,
                     .factor = move->factor,
                     .offset = move->offset,
                     .mishap = move->mishap,
                     .stagger = (unsigned char)var->stagger,
                     .centering = (unsigned char)var->centering,
                     .side = (unsigned char)move->side};
    /* These stay on their level, but work within the cells of the one before. */
    const bool within_parents =
        move->kind == SLV_COPY_CHOOSE || move->kind == SLV_COPY_KEEP_DIVERGENCE;
    for (int axis = 0; axis < 3; axis++) {
        copy.finer[axis] = within_parents ? slv_finer_by(source, slv_coarser_level(source), axis)
                                          : abs(move->transfer->finer[axis]);
        copy.walled[axis] = slv_has_walls(source, axis) ? source->info.cells[axis] : 0;
    }
    copy.steepest = slv_steepest_slope(copy.finer, copy.stagger);
    if (copy.kind == SLV_COPY_RESTRICT && !is_usual(&copy, move))
        copy.kind = SLV_COPY_RESTRICT_ANY;
    if (copy.kind == SLV_COPY_INTERPOLATE && !is_usual(&copy, move))
        copy.kind = SLV_COPY_INTERPOLATE_ANY;
    return copy;
}

/* Such a move touches more than its boxes, or its slots' boxes do not lie in line. It is not cut
 * into chunks, and counts as touching them all. */
static bool takes_whole_level(const slv_move *move)
{
    return move->kind == SLV_COPY_KEEP_DIVERGENCE || move->kind >= SLV_COPY_TRY_LIMITS ||
           (move->kind == SLV_COPY_CONSTANT &&
            slv_interpolation_of(move->var) == SLV_INTERPOLATION_KERNEL);
}

static bool writes_source(const slv_move *move, const slv_slot *slot)
{
    return (move->kind == SLV_COPY_LIMIT && slot == move->from) ||
           (move->kind == SLV_COPY_TRY_LIMITS && slot == move->extra);
}

static slv_footprint footprint_in(slv_emitter *e, const slv_move *move, const slv_slot *slot,
                                  slv_footprint of_boxes)
{
    return takes_whole_level(move)
               ? (slv_footprint){.chunks = slv_span(0, slv_chunks_of(e, slot->layout)->count)}
               : of_boxes;
}

/* The program keeps one copy of a level's. */
static void bind_measures(slv_emitter *e, slv_node *node, slv_copy *copy, const double *measures)
{
    SLV_FOR_EACH (known, e->program->constant_copies) {
        if (known->data == measures) {
            slv_relocate(e, &node->relocations, (void *)&copy->measures, e->constants, node->space,
                         known->offset);
            return;
        }
    }
    slv_bind_constant(e, node, (void *)&copy->measures, measures,
                      (size_t)measures[0] * sizeof *measures);
}

/* The sender resamples, and the receiver adds. */
static slv_copy copy_for(const slv_bundle_move *part)
{
    slv_move move = *part->move;
    const stage at = stage_of(part->bundle);
    assert(at == COPYING || (move.from && !move.later && move.kind != SLV_COPY_AFFINE));
    if (at == (move.kind == SLV_COPY_SUM ? PACKING : UNPACKING))
        move.kind = SLV_COPY_PLAIN;
    move.adds = move.adds && at != PACKING;
    return copy_of_move(&move);
}

/* Before the first component that is moved. */
static size_t bytes_skipped(const slv_move *move, const slv_buffer *buffer)
{
    return (size_t)(move->component * buffer->array->strides.component) *
           slv_type_size(move->var->type);
}

static void bind_source(slv_emitter *e, const slv_op *op, slv_node *node, const piece *it,
                        const void **target, slv_slot *slot)
{
    const slv_copy_kind kind = it->part->move->kind;
    const bool reads_ghosts = kind == SLV_COPY_INTERPOLATE || kind == SLV_COPY_AFFINE ||
                              kind == SLV_COPY_SUM || !it->part->move->only_ghosts;
    const slv_space space = space_read(op, it->part);
    slv_buffer *buffer = slv_buffer_of(e, slot, it->part->bundle->from->array);
    slv_relocate(e, &node->relocations, (void *)target, buffer, space,
                 bytes_skipped(it->part->move, buffer));
    const slv_footprint read = footprint_in(e, it->part->move, slot, it->table->read);
    slv_touch_footprint(e, node, buffer, space, &read,
                        reads_ghosts ? SLV_POINTS_AND_GHOSTS : SLV_POINTS,
                        writes_source(it->part->move, slot));
}

static void bind_copy(slv_emitter *e, const slv_op *op, slv_node *node, slv_copy *copy,
                      const piece *it)
{
    const slv_bundle_move *part = it->part;
    const slv_move *move = part->move;
    const slv_bundle *bundle = part->bundle;
    *copy = copy_for(part);
    copy->boxes = it->table->boxes;
    copy->box_count = it->table->count;
    copy->from_component = copy->to_component = part->points;
    if (move->entry && bundle->to)
        slv_bind_entry(e, node, (void *)&copy->entry, *move->entry);
    if (part->envelope)
        slv_bind_message(e, node, bundle->to ? (void *)&copy->from : (void *)&copy->to,
                         part->envelope, part->offset, move->var->name);
    if (move->from && bundle->from) {
        copy->from_component =
            slv_buffer_of(e, move->from, bundle->from->array)->array->strides.component;
        bind_source(e, op, node, it, &copy->from, move->from);
        if (move->later)
            bind_source(e, op, node, it, &copy->later, move->later);
        if (move->extra)
            bind_source(e, op, node, it, (const void **)&copy->extra, move->extra);
        if (move->measures)
            bind_measures(e, node, copy, move->measures);
    }
    if (!bundle->to)
        return;
    const slv_space space = space_written(op, part);
    slv_buffer *buffer = slv_buffer_of(e, move->to, bundle->to->array);
    copy->to_component = buffer->array->strides.component;
    slv_relocate(e, &node->relocations, (void *)&copy->to, buffer, space,
                 bytes_skipped(move, buffer));
    const slv_footprint written = footprint_in(e, move, move->to, it->table->written);
    slv_touch_footprint(e, node, buffer, space, &written,
                        move->only_ghosts && !move->to->source ? SLV_GHOSTS : SLV_POINTS_AND_GHOSTS,
                        true);
}

static void emit_node(slv_emitter *e, const slv_op *op, pieces all)
{
    const piece *first = all.items;
    int boxes = 0;
    SLV_FOR_EACH (it, all) {
        boxes += it->table->count;
        if (it->part->move->entry)
            slv_will_read(e, e->pass->entries, first->space);
    }
    slv_copy_node *made = SLV_ADD_NODE(e, slv_copy_node, first->space,
                                       slv_home_of_chunk(first->chunks, first->table->chunk));
    slv_node *node = &made->node;
    if (first->part->bundle->to)
        slv_place_in_wavefront(e, node, first->chunks, first->table->chunk);
    made->copies = SLV_NEW(e->arena, slv_copy, all.count);
    slv_bind_halted(e, node, &made->halted);
    /* Without a listing every box gets the threads of the largest, and a level's differ widely. */
    const bool listed = node->space == SLV_GPU &&
                        (first->chunks->layout->grid->depth > 0 ||
                         !slv_copies_fit_in_launch((slv_copy_kind)first->family, all.count, boxes));
    SLV_FOR_EACH (it, all) {
        slv_copy *copy = &made->copies[made->count++];
        bind_copy(e, op, node, copy, it);
        if (listed)
            slv_list_table(e, node, copy, it->table);
    }
}

static int compare_nodes(const piece *a, const piece *b)
{
    if (a->space != b->space || a->family != b->family)
        return a->space != b->space ? (int)b->space - (int)a->space : a->family - b->family;
    if (a->chunk < 0 || b->chunk < 0 || a->chunks == b->chunks)
        return a->chunk - b->chunk;
    return a->chunks < b->chunks ? -1 : 1;
}

static int compare_pieces(const void *one, const void *other)
{
    const int by_node = compare_nodes(one, other);
    return by_node ? by_node : ((const piece *)one)->order - ((const piece *)other)->order;
}

static bool is_in(const slv_bundle_move *part, stage at, int phase)
{
    return stage_of(part->bundle) == at && (at == PACKING || part->phase == phase);
}

static pieces list_pieces(slv_emitter *e, const slv_exchange *x, stage at, int phase)
{
    int64_t points = 0;
    SLV_FOR_EACH (part, x->parts)
        if (is_in(part, at, phase) && mover_of(x->op, part) == SLV_HOST)
            points += part->bundle->points;
    pieces all = {0};
    SLV_FOR_EACH (part, x->parts) {
        if (!is_in(part, at, phase))
            continue;
        const slv_block *block = part->bundle->to ? part->bundle->to : part->bundle->from;
        const slv_space space = mover_of(x->op, part);
        const bool by_chunk = space == SLV_HOST && points >= SLV_FEWEST_SHARED_POINTS &&
                              !takes_whole_level(part->move);
        const int family = space == SLV_GPU ? (int)slv_family_of(copy_for(part).kind) : 0;
        const slv_tables tables = slv_tables_of(e, part->move, part->bundle, space, by_chunk);
        SLV_FOR_EACH (table, tables)
            SLV_APPEND(e->scratch, all,
                       (piece){part, table, all.count, space, family,
                               slv_chunks_of(e, block->layout), by_chunk ? table->chunk : -1});
    }
    return all;
}

/* A stage's label is begun by its first node, so `label` is NULL until then. */
typedef struct naming {
    slv_activity activity;
    const char *verb; /* before the contents; NULL for the op's own name */
    const slv_label *label;
} naming;

static void use_label(slv_emitter *e, const slv_op *op, naming *it)
{
    if (!it->label)
        slv_begin_label(e, it->activity,
                        it->verb ? slv_phrase(e->c, "%s %s", it->verb, op->contents) : op->name);
    e->label = it->label = it->label ? it->label : e->label;
}

static void emit_stage(slv_emitter *e, const slv_exchange *x, stage at, int phase, naming *name)
{
    const pieces all = list_pieces(e, x, at, phase);
    if (all.count > 0)
        qsort(all.items, (size_t)all.count, sizeof *all.items, compare_pieces);
    for (int first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && compare_nodes(&all.items[first], &all.items[end]) == 0)
            end++;
        use_label(e, x->op, name);
        emit_node(e, x->op, (pieces){&all.items[first], end - first});
    }
    SLV_FOR_EACH (move, x->op->moves) {
        if (at != COPYING || !move->wall || move->phase != phase)
            continue;
        use_label(e, x->op, name);
        slv_emit_wall_kernel(e, x->op, move);
    }
}

/* Gives a move one part of the message to or from each peer, and parts for its bundles there. A
 * message lies in the GPU's memory only if all that it is packed from, or into, does. */
static void add_remote_parts(slv_emitter *e, slv_exchange *x, const slv_move *move,
                             slv_direction direction)
{
    slv_schedule *schedule = move->transfer->emitted;
    const int count = schedule->peers[direction].count;
    slv_bundle_move *parts = SLV_NEW(e->scratch, slv_bundle_move, count);
    for (int n = 0; n < count; n++) {
        const slv_peer peer = schedule->peers[direction].items[n];
        slv_envelope *envelope = slv_envelope_for(e, x, direction, peer.rank);
        size_t *bytes = &envelope->message->bytes;
        parts[n] = (slv_bundle_move){move,     NULL,   slv_max(move->phase, x->op->unpack_phase),
                                     envelope, *bytes, peer.points};
        *bytes += (size_t)peer.points * slv_bytes_each(move->var);
        *bytes += slv_padding(*bytes, sizeof(double));
    }
    SLV_FOR_EACH (bundle, schedule->bundles) {
        if (stage_of(bundle) != (direction == SLV_SEND ? PACKING : UNPACKING))
            continue;
        slv_bundle_move part = parts[bundle->peer];
        part.bundle = bundle;
        if (slv_space_of(x->op->where, bundle->to ? bundle->to : bundle->from) == SLV_HOST)
            part.envelope->message->space = SLV_HOST;
        SLV_APPEND(e->scratch, x->parts, part);
    }
}

static void add_parts(slv_emitter *e, slv_exchange *x, const slv_move *move)
{
    x->end_phase = slv_max(x->end_phase, move->phase + 1);
    if (move->wall)
        return;
    slv_schedule *schedule = slv_schedule_of(e, move->transfer);
    SLV_FOR_EACH (bundle, schedule->bundles)
        if (stage_of(bundle) == COPYING)
            SLV_APPEND(e->scratch, x->parts, (slv_bundle_move){move, bundle, .phase = move->phase});
    add_remote_parts(e, x, move, SLV_SEND);
    add_remote_parts(e, x, move, SLV_RECEIVE);
}

/* Ghosts are filled wherever they are read, so they leave a slot's other copy valid. */
static void claim_slot(slv_emitter *e, const slv_op *op, const slv_move *move, slv_slot *slot,
                       bool writes)
{
    for (int array = 0; slot && array < slot->layout->array_count; array++) {
        slv_buffer *buffer = slv_buffer_of(e, slot, array);
        const slv_space space = slv_space_of(op->where, slot->layout->in_array[array].items);
        const bool own_window = slot->source && slot->arrays[array] != slot->source->arrays[array];
        buffer->name = move->var->name;
        if (writes && own_window && move->from != slot)
            slv_will_write(e, buffer, space, true);
        else if (writes && !move->only_ghosts)
            slv_will_write(e, buffer, space, move->discards);
        else
            slv_will_read(e, buffer, space);
    }
}

static naming own_name(const slv_op *op)
{
    return (naming){.activity = op->task ? SLV_DOING_PACKING : SLV_DOING_HALOS};
}

slv_exchange slv_begin_exchange(slv_emitter *e, const slv_op *op)
{
    slv_exchange x = {op, slv_op_sends(op) ? slv_take_tag(e) : 0,
                      .end_phase = op->unpack_phase + 1};
    SLV_FOR_EACH (move, op->moves) {
        claim_slot(e, op, move, move->from, writes_source(move, move->from));
        claim_slot(e, op, move, move->later, false);
        claim_slot(e, op, move, move->extra, writes_source(move, move->extra));
        claim_slot(e, op, move, move->to, true);
        add_parts(e, &x, move);
    }
    emit_stage(e, &x, PACKING, 0, &(naming){SLV_DOING_PACKING, .verb = "pack"});
    slv_emit_sends(e, &x);
    naming name = own_name(op);
    for (int phase = 0; phase < op->unpack_phase; phase++)
        emit_stage(e, &x, COPYING, phase, &name);
    slv_emit_device_messages(e, &x);
    return x;
}

void slv_end_exchange(slv_emitter *e, slv_exchange *exchange)
{
    const slv_op *op = exchange->op;
    naming name = own_name(op);
    naming unpacking = {SLV_DOING_PACKING, .verb = "unpack"};
    if (op->kind == SLV_OP_GHOSTS)
        name.verb = "rim ghosts of";
    slv_emit_receives(e, exchange);
    for (int phase = op->unpack_phase; phase < exchange->end_phase; phase++) {
        emit_stage(e, exchange, COPYING, phase, &name);
        emit_stage(e, exchange, UNPACKING, phase, &unpacking);
    }
}

slv_node *slv_emit_span(slv_emitter *e, slv_copy copy, slv_buffer *buffer, slv_space space,
                        slv_box span, int to_source)
{
    slv_copy_node *it = SLV_ADD_NODE(e, slv_copy_node, space, 0);
    slv_node *node = &it->node;
    slv_copy_box *box = SLV_NEW(e->arena, slv_copy_box, 1);
    *box = (slv_copy_box){.to.first = span.lo[0],
                          .from.first = span.lo[0] + to_source,
                          .extent = {slv_box_length(span, 0), 1, 1},
                          .scale = copy.factor};
    copy.type = buffer->array->type;
    copy.components = copy.box_count = it->count = 1;
    copy.boxes = box;
    it->copies = SLV_NEW(e->arena, slv_copy, 1);
    *it->copies = copy;
    slv_bind_halted(e, node, &it->halted);
    if (copy.kind != SLV_COPY_FILL) {
        slv_relocate(e, &node->relocations, (void *)&it->copies->from, buffer, space, 0);
        slv_reads(e, node, buffer, space, slv_box_shift(span, (int[3]){to_source, 0, 0}));
    }
    slv_relocate(e, &node->relocations, (void *)&it->copies->to, buffer, space, 0);
    slv_writes(e, node, buffer, space, span);
    return node;
}
