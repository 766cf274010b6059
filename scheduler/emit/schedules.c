#include "scheduler/emit/schedules.h"

#include "scheduler/emit/arguments.h"

#include <assert.h>

enum {
    /* About so many thread blocks run at once. Beyond that each takes more units, since it starts
     * by waiting for two loads that find its box. */
    USUAL_THREAD_BLOCKS = 2048,
    MOST_UNITS_PER_THREAD = 32
};

static int peer_number(slv_emitter *e, slv_schedule *schedule, slv_direction direction, int rank)
{
    int n = schedule->peers[direction].count - 1;
    while (n >= 0 && schedule->peers[direction].items[n].rank != rank)
        n--;
    if (n >= 0)
        return n;
    SLV_APPEND(e->scratch, schedule->peers[direction], (slv_peer){.rank = rank});
    return schedule->peers[direction].count - 1;
}

static bool in_same_array(const slv_block *a, const slv_block *b)
{
    return a && b ? a->array == b->array : a == b;
}

static slv_bundle *bundle_for(slv_emitter *e, slv_schedule *schedule, slv_bundle wanted)
{
    for (int n = schedule->bundles.count - 1; n >= 0; n--) {
        slv_bundle *known = &schedule->bundles.items[n];
        if (known->peer == wanted.peer && in_same_array(known->to, wanted.to) &&
            in_same_array(known->from, wanted.from))
            return known;
    }
    SLV_APPEND(e->scratch, schedule->bundles, wanted);
    return &schedule->bundles.items[schedule->bundles.count - 1];
}

/* Returns the pair with a message in place of its other rank's end. */
static slv_box_pair *with_message(slv_emitter *e, slv_schedule *schedule, slv_box_pair pair,
                                  int *peer)
{
    const bool sends = !slv_is_own(pair.to.block);
    const slv_direction direction = sends ? SLV_SEND : SLV_RECEIVE;
    slv_site *remote = sends ? &pair.to : &pair.from;
    *peer = peer_number(e, schedule, direction, remote->block->rank);
    slv_placing *packed = SLV_NEW(e->scratch, slv_placing, 1);
    *packed = slv_pack_box(pair.box, &schedule->peers[direction].items[*peer].points);
    *remote = (slv_site){NULL, packed};
    if (!sends)
        memset(pair.to_source, 0, sizeof pair.to_source);
    return memcpy(SLV_NEW(e->scratch, slv_box_pair, 1), &pair, sizeof pair);
}

static void add_pair(slv_emitter *e, slv_schedule *schedule, const slv_box_pair *pair)
{
    int peer = 0;
    if (!slv_is_own(pair->to.block) || !slv_is_own(pair->from.block))
        pair = with_message(e, schedule, *pair, &peer);
    slv_bundle *bundle =
        bundle_for(e, schedule, (slv_bundle){pair->to.block, pair->from.block, .peer = peer});
    bundle->points += slv_box_volume(pair->box);
    SLV_APPEND(e->scratch, bundle->pairs, pair);
}

slv_schedule *slv_schedule_of(slv_emitter *e, slv_transfer *transfer)
{
    if (transfer->emitted)
        return transfer->emitted;
    transfer->emitted = SLV_NEW(e->scratch, slv_schedule, 1);
    SLV_FOR_EACH (pair, transfer->pairs)
        add_pair(e, transfer->emitted, pair);
    return transfer->emitted;
}

static slv_box source_of(const slv_box_pair *pair, slv_box box, const int finer[3])
{
    box = slv_box_shift(box, pair->to_source);
    for (int axis = 0; axis < 3; axis++) {
        const int by = finer[axis];
        box.lo[axis] = by > 0 ? box.lo[axis] * (1 << by) : box.lo[axis] >> -by;
        box.hi[axis] = by > 0 ? box.hi[axis] * (1 << by) : ((box.hi[axis] - 1) >> -by) + 1;
    }
    return box;
}

static slv_box_end end_at(const slv_placing *at, const int point[3])
{
    return (slv_box_end){at->origin + point[0] + point[1] * at->row + point[2] * at->plane, at->row,
                         at->plane};
}

slv_copy_box slv_copy_box_of(const slv_box_pair *pair, slv_box box, const int finer[3])
{
    const slv_box source = source_of(pair, box, finer);
    slv_copy_box made = {end_at(pair->to.placing, box.lo), end_at(pair->from.placing, source.lo),
                         .scale = pair->scale, .shift = pair->shift};
    for (int axis = 0; axis < 3; axis++) {
        made.extent[axis] = slv_box_length(box, axis);
        made.start[axis] = box.lo[axis] + pair->to_source[axis];
    }
    return made;
}

/* A table while it grows. Its entries are small, since a regrid makes many. */
typedef struct pair_part {
    const slv_box_pair *pair;
    slv_box box;
} pair_part;

typedef SLV_LIST(pair_part) draft;

static void add_box(slv_emitter *e, draft *it, const slv_box_pair *pair, slv_box box)
{
    if (!slv_box_empty(box))
        SLV_APPEND(e->scratch, *it, (pair_part){pair, box});
}

/* A pair is cut by the chunks that it writes, or those that it packs from. One that is resampled on
 * the way goes whole with its first. */
static void add_by_chunk(slv_emitter *e, draft *drafts, const slv_chunks *chunks,
                         const slv_move *move, const slv_box_pair *pair)
{
    const int *finer = move->transfer->finer;
    const slv_block *block = pair->to.block ? pair->to.block : pair->from.block;
    const slv_box box = pair->to.block ? pair->box : source_of(pair, pair->box, finer);
    const slv_box span = slv_chunks_under(chunks, block, box);
    if (!pair->to.block && finer[0] != 0) {
        add_box(e, &drafts[span.lo[0]], pair, pair->box);
        return;
    }
    const int back[3] = {pair->box.lo[0] - box.lo[0], pair->box.lo[1] - box.lo[1],
                         pair->box.lo[2] - box.lo[2]};
    for (int chunk = span.lo[0]; chunk < span.hi[0]; chunk++)
        add_box(e, &drafts[chunk], pair,
                slv_box_shift(slv_part_in_chunk(chunks, block, chunk, box), back));
}

static void enter_part(slv_emitter *e, slv_table *table, const slv_move *move,
                       const pair_part *part)
{
    static const int same[3] = {0};
    const slv_box_pair *pair = part->pair;
    const int *finer = pair->from.block ? move->transfer->finer : same;
    table->boxes[table->count++] = slv_copy_box_of(pair, part->box, finer);
    if (move->var->centering == SLV_PER_PATCH)
        return;
    const int slopes = finer[0] < 0;
    if (pair->to.block)
        slv_add_to_footprint(e, &table->written, pair->to.block, part->box);
    if (pair->from.block)
        slv_add_to_footprint(
            e, &table->read, pair->from.block,
            slv_box_grow(source_of(pair, part->box, finer), (int[3]){slopes, slopes, slopes}));
}

/* The hazards follow no single patch through a transfer. */
static slv_table finish(slv_emitter *e, draft it, const slv_move *move, int chunk)
{
    slv_table table = {SLV_NEW(e->arena, slv_copy_box, it.count), .chunk = chunk};
    SLV_FOR_EACH (part, it)
        enter_part(e, &table, move, part);
    if (move->var->centering == SLV_PER_PATCH)
        table.written.boxes = table.read.boxes = slv_one_box(e->scratch, SLV_ALL_INDICES);
    return table;
}

slv_tables slv_tables_of(slv_emitter *e, const slv_move *move, slv_bundle *bundle, bool by_chunk)
{
    by_chunk = by_chunk && move->var->centering != SLV_PER_PATCH;
    slv_tables *tables = &bundle->tables[by_chunk];
    if (tables->count > 0)
        return *tables;
    const slv_block *block = bundle->to ? bundle->to : bundle->from;
    const slv_chunks *chunks = slv_chunks_of(e, block->layout);
    const int count = by_chunk ? chunks->count : 1;
    draft *drafts = SLV_NEW(e->scratch, draft, count);
    SLV_FOR_EACH (pair, bundle->pairs) {
        if (by_chunk)
            add_by_chunk(e, drafts, chunks, move, *pair);
        else
            add_box(e, drafts, *pair, (*pair)->box);
    }
    for (int n = 0; n < count; n++) {
        const int chunk =
            by_chunk ? n : slv_chunks_under(chunks, block, bundle->pairs.items[0]->box).lo[0];
        if (drafts[n].count > 0)
            SLV_APPEND(e->scratch, *tables, finish(e, drafts[n], move, chunk));
    }
    return *tables;
}

static void make_listing(slv_emitter *e, const slv_copy *copy, slv_table *table)
{
    slv_copy_listing *listing = &table->listing;
    int64_t units = 0;
    for (int n = 0; n < table->count; n++)
        units += slv_units_in(copy, &table->boxes[n]);
    listing->units =
        SLV_COPY_THREADS * (int)fmin(1 + (double)units / SLV_COPY_THREADS / USUAL_THREAD_BLOCKS,
                                     MOST_UNITS_PER_THREAD);
    for (int n = 0; n < table->count; n++) {
        table->boxes[n].first_block = listing->blocks;
        listing->blocks +=
            (unsigned)((slv_units_in(copy, &table->boxes[n]) - 1) / listing->units + 1);
    }
    int *box_of_block = SLV_NEW(e->arena, int, listing->blocks);
    for (unsigned block = 0, n = 0; block < listing->blocks; block++) {
        n += (int)n + 1 < table->count && table->boxes[n + 1].first_block == block;
        box_of_block[block] = (int)n;
    }
    table->offsets[0] =
        slv_add_constant(e, table->boxes, (size_t)table->count * sizeof *table->boxes);
    table->offsets[1] = slv_add_constant(e, box_of_block, listing->blocks * sizeof *box_of_block);
}

void slv_list_table(slv_emitter *e, slv_node *node, slv_copy *copy, slv_table *table)
{
    assert(node->space == SLV_GPU);
    if (table->listing.blocks == 0)
        make_listing(e, copy, table);
    copy->listing = table->listing;
    slv_relocate(e, &node->relocations, (void *)&copy->listing.boxes, e->constants, SLV_GPU,
                 table->offsets[0]);
    slv_relocate(e, &node->relocations, (void *)&copy->listing.box_of_block, e->constants, SLV_GPU,
                 table->offsets[1]);
}
