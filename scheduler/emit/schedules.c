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

static bool belongs_in(const slv_bundle *bundle, const slv_box_pair *pair, int peer)
{
    return bundle->peer == peer && in_same_array(bundle->to, pair->to.block) &&
           in_same_array(bundle->from, pair->from.block);
}

static slv_bundle *bundle_for(slv_emitter *e, slv_schedule *schedule, const slv_box_pair *pair,
                              int peer)
{
    for (int n = schedule->bundles.count - 1; n >= 0; n--)
        if (belongs_in(&schedule->bundles.items[n], pair, peer))
            return &schedule->bundles.items[n];
    SLV_APPEND(e->scratch, schedule->bundles,
               (slv_bundle){pair->to.block, pair->from.block, .peer = peer});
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

slv_schedule *slv_schedule_of(slv_emitter *e, slv_transfer *transfer)
{
    if (transfer->emitted)
        return transfer->emitted;
    slv_schedule *schedule = transfer->emitted = SLV_NEW(e->scratch, slv_schedule, 1);
    const int rank = e->rt->rank;
    slv_bundle *bundle = NULL;
    SLV_FOR_EACH (each, transfer->pairs) {
        const slv_box_pair *pair = each;
        int peer = 0;
        if (pair->to.block->rank != rank || pair->from.block->rank != rank)
            pair = with_message(e, schedule, *pair, &peer);
        if (!bundle || !belongs_in(bundle, pair, peer))
            bundle = bundle_for(e, schedule, pair, peer);
        bundle->points += slv_box_volume(pair->box);
        SLV_APPEND(e->scratch, bundle->pairs, pair);
        /* For the tables, since another core may have planned them. */
        __builtin_prefetch(pair->to.placing);
        __builtin_prefetch(pair->from.placing);
    }
    return schedule;
}

static inline slv_box source_of(const slv_box_pair *pair, slv_box box, const int finer[3])
{
    box = slv_box_shift(box, pair->to_source);
    for (int axis = 0; axis < 3; axis++) {
        const int by = finer[axis];
        box.lo[axis] = by > 0 ? box.lo[axis] * (1 << by) : box.lo[axis] >> -by;
        box.hi[axis] = by > 0 ? box.hi[axis] * (1 << by) : ((box.hi[axis] - 1) >> -by) + 1;
    }
    return box;
}

static slv_box_end end_at(const slv_placing *at, int i, int j, int k)
{
    return (slv_box_end){at->origin + i + j * at->row + k * at->plane, at->row, at->plane};
}

void slv_set_copy_box(slv_copy_box *made, const slv_box_pair *pair, const slv_box *box,
                      const int finer[3])
{
    int from[3];
    for (int axis = 0; axis < 3; axis++) {
        const int start = made->start[axis] = box->lo[axis] + pair->to_source[axis];
        from[axis] = finer[axis] > 0 ? start * (1 << finer[axis]) : start >> -finer[axis];
        made->extent[axis] = box->hi[axis] - box->lo[axis];
    }
    made->to = end_at(pair->to.placing, box->lo[0], box->lo[1], box->lo[2]);
    made->from = end_at(pair->from.placing, from[0], from[1], from[2]);
    made->scale = pair->scale;
    made->shift = pair->shift;
    made->first_block = 0;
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
    if (!pair->to.block && (finer[0] | finer[1] | finer[2])) {
        add_box(e, &drafts[span.lo[0]], pair, pair->box);
        return;
    }
    const int back[3] = {pair->box.lo[0] - box.lo[0], pair->box.lo[1] - box.lo[1],
                         pair->box.lo[2] - box.lo[2]};
    for (int chunk = span.lo[0]; chunk < span.hi[0]; chunk++)
        add_box(e, &drafts[chunk], pair,
                slv_box_shift(slv_part_in_chunk(chunks, block, chunk, box), back));
}

static const int *finer_for(const slv_move *move, const slv_box_pair *pair)
{
    static const int same[3] = {0};
    return pair->from.block ? move->transfer->finer : same;
}

static void add_to_footprints(slv_emitter *e, slv_table *table, const slv_move *move,
                              const slv_box_pair *pair, slv_box box)
{
    const int *finer = finer_for(move, pair);
    /* For slopes, or for the other points of a coarser cell. */
    const int margin = move->kind == SLV_COPY_CHOOSE ? 3 : (finer[0] | finer[1] | finer[2]) < 0;
    if (pair->to.block)
        slv_add_to_footprint(e, &table->written, pair->to.block, box);
    if (pair->from.block)
        slv_add_to_footprint(
            e, &table->read, pair->from.block,
            slv_box_grow(source_of(pair, box, finer), (int[3]){margin, margin, margin}));
}

/* False if they follow from the boxes. The hazards follow no single patch through a transfer. */
static bool take_whole_footprints(slv_emitter *e, slv_table *table, const slv_move *move,
                                  const slv_bundle *bundle, slv_space space)
{
    if (move->var->centering == SLV_PER_PATCH) {
        table->written.boxes = table->read.boxes = slv_one_box(e->scratch, SLV_ALL_INDICES);
        return true;
    }
    const bool written =
        !bundle->to || slv_take_whole_level(e, &table->written, bundle->to->layout, space);
    const bool read =
        !bundle->from || slv_take_whole_level(e, &table->read, bundle->from->layout, space);
    return written && read;
}

static void add_whole_table(slv_emitter *e, const slv_move *move, slv_bundle *bundle,
                            slv_space space)
{
    const slv_block *block = bundle->to ? bundle->to : bundle->from;
    const slv_box first =
        slv_chunks_under(slv_chunks_of(e, block->layout), block, bundle->pairs.items[0]->box);
    slv_table table = {SLV_NEW_UNSET(e->arena, slv_copy_box, bundle->pairs.count),
                       .chunk = first.lo[0]};
    const bool whole = take_whole_footprints(e, &table, move, bundle, space);
    SLV_FOR_EACH (each, bundle->pairs) {
        const slv_box_pair *pair = *each;
        slv_set_copy_box(&table.boxes[table.count++], pair, &pair->box, finer_for(move, pair));
        if (!whole)
            add_to_footprints(e, &table, move, pair, pair->box);
    }
    SLV_APPEND(e->scratch, bundle->tables[false], table);
}

static void add_tables_by_chunk(slv_emitter *e, const slv_move *move, slv_bundle *bundle)
{
    const slv_chunks *chunks = slv_chunks_of(e, (bundle->to ? bundle->to : bundle->from)->layout);
    draft *drafts = SLV_NEW(e->scratch, draft, chunks->count);
    SLV_FOR_EACH (pair, bundle->pairs)
        add_by_chunk(e, drafts, chunks, move, *pair);
    for (int n = 0; n < chunks->count; n++) {
        slv_table table = {SLV_NEW_UNSET(e->arena, slv_copy_box, drafts[n].count), .chunk = n};
        SLV_FOR_EACH (part, drafts[n]) {
            slv_set_copy_box(&table.boxes[table.count++], part->pair, &part->box,
                             finer_for(move, part->pair));
            add_to_footprints(e, &table, move, part->pair, part->box);
        }
        if (table.count > 0)
            SLV_APPEND(e->scratch, bundle->tables[true], table);
    }
}

slv_tables slv_tables_of(slv_emitter *e, const slv_move *move, slv_bundle *bundle, slv_space space,
                         bool by_chunk)
{
    by_chunk = by_chunk && move->var->centering != SLV_PER_PATCH;
    if (bundle->tables[by_chunk].count == 0 && by_chunk)
        add_tables_by_chunk(e, move, bundle);
    else if (bundle->tables[by_chunk].count == 0)
        add_whole_table(e, move, bundle, space);
    return bundle->tables[by_chunk];
}

/* Copies that count their units in different ways may share a table, so each has its own boxes. */
static void make_listing(slv_emitter *e, const slv_copy *copy, const slv_table *shared,
                         slv_table_listing *made)
{
    slv_copy_listing *listing = &made->listing;
    slv_table table = *shared;
    if (shared->listings[0].listing.blocks || shared->listings[1].listing.blocks)
        table.boxes = memcpy(SLV_NEW_UNSET(e->arena, slv_copy_box, table.count), table.boxes,
                             (size_t)table.count * sizeof *table.boxes);
    int64_t units = 0;
    for (int n = 0; n < table.count; n++)
        units += slv_units_in(copy, &table.boxes[n]);
    listing->units =
        SLV_COPY_THREADS * (int)fmin(1 + (double)units / SLV_COPY_THREADS / USUAL_THREAD_BLOCKS,
                                     MOST_UNITS_PER_THREAD);
    for (int n = 0; n < table.count; n++) {
        table.boxes[n].first_block = listing->blocks;
        listing->blocks +=
            (unsigned)((slv_units_in(copy, &table.boxes[n]) - 1) / listing->units + 1);
    }
    int *box_of_block = SLV_NEW_UNSET(e->arena, int, listing->blocks);
    for (int n = table.count - 1, block = (int)listing->blocks; n >= 0; n--)
        for (const int first = (int)table.boxes[n].first_block; block > first;)
            box_of_block[--block] = n;
    made->offsets[0] = slv_add_constant(e, table.boxes, (size_t)table.count * sizeof *table.boxes);
    made->offsets[1] = slv_add_constant(e, box_of_block, listing->blocks * sizeof *box_of_block);
}

void slv_list_table(slv_emitter *e, slv_node *node, slv_copy *copy, slv_table *table)
{
    assert(node->space == SLV_GPU);
    slv_table_listing *listed = &table->listings[slv_goes_by_parents(copy->kind)];
    if (listed->listing.blocks == 0)
        make_listing(e, copy, table, listed);
    copy->listing = listed->listing;
    slv_relocate(e, &node->relocations, (void *)&copy->listing.boxes, e->constants, SLV_GPU,
                 listed->offsets[0]);
    slv_relocate(e, &node->relocations, (void *)&copy->listing.box_of_block, e->constants, SLV_GPU,
                 listed->offsets[1]);
}
