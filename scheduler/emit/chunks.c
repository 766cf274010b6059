#include "scheduler/emit/chunks.h"

enum {
    /* On an adapted grid, a chunk's arrays stay in a core's cache from one task to the next. */
    USUAL_CHUNK_CELLS = 16384,
    FEWEST_CHUNK_CELLS = 2048,
    FEWEST_CHUNKS_PER_WORKER = 4,
    MOST_CHUNKS_PER_WORKER = 96
};

static int workers_of(const slv_chunks *chunks)
{
    return chunks->layout->grid->rt->placement.threads;
}

static int axis_to_share(slv_box cells, int workers)
{
    int longest = 2;
    for (int axis = 2; axis >= 0; axis--) {
        if (slv_box_length(cells, axis) >= 2 * workers)
            return axis;
        if (slv_box_length(cells, axis) > slv_box_length(cells, longest))
            longest = axis;
    }
    return longest;
}

/* Only one block is the CPU's own, so all start at chunk 0. */
static void cut_for_workers(slv_chunks *chunks)
{
    chunks->count = workers_of(chunks);
    SLV_FOR_EACH (block, chunks->layout->own) {
        const int axis = axis_to_share(block->cells, chunks->count);
        chunks->slabs[block->index] =
            (slv_block_slabs){axis, 0, slv_min(chunks->count, slv_box_length(block->cells, axis))};
    }
}

static void cut_for_cache(slv_chunks *chunks)
{
    const int axis = chunks->layout->grid->info.dimensions - 1;
    double cells = 0;
    SLV_FOR_EACH (block, chunks->layout->own)
        cells += (double)slv_box_volume(block->cells);
    cells /= workers_of(chunks);
    const double wanted =
        fmax(fmax(fmin(cells / FEWEST_CHUNKS_PER_WORKER, USUAL_CHUNK_CELLS), FEWEST_CHUNK_CELLS),
             cells / MOST_CHUNKS_PER_WORKER);
    double in_last = wanted;
    SLV_FOR_EACH (block, chunks->layout->own) {
        const double volume = (double)slv_box_volume(block->cells);
        const int count = slv_clamp((int)(volume / wanted), 1, slv_box_length(block->cells, axis));
        const bool joins = count == 1 && in_last < wanted;
        chunks->slabs[block->index] = (slv_block_slabs){axis, chunks->count - joins, count};
        chunks->count += count - joins;
        in_last = joins ? in_last + volume : volume;
    }
}

const slv_chunks *slv_chunks_of(slv_emitter *e, const slv_layout *layout)
{
    SLV_FOR_EACH (known, e->chunks)
        if ((*known)->layout == layout)
            return *known;
    slv_chunks *chunks = SLV_NEW(e->scratch, slv_chunks, 1);
    *chunks =
        (slv_chunks){layout, .slabs = SLV_NEW(e->scratch, slv_block_slabs, layout->own.count)};
    (layout->grid->hierarchy ? cut_for_cache : cut_for_workers)(chunks);
    SLV_APPEND(e->scratch, e->chunks, chunks);
    return chunks;
}

static int chunk_at(const slv_block *block, slv_block_slabs slabs, int index)
{
    const int64_t length = slv_box_length(block->cells, slabs.axis);
    const int lo = block->cells.lo[slabs.axis];
    const int64_t layer = slv_clamp(index, lo, lo + (int)length - 1) - lo;
    return slabs.first_chunk + (int)(((layer + 1) * slabs.count - 1) / length);
}

slv_box slv_chunks_under(const slv_chunks *chunks, const slv_block *block, slv_box box)
{
    const slv_block_slabs slabs = chunks->slabs[block->index];
    slv_box span = slv_span(slabs.first_chunk, 1);
    if (slabs.count > 1) {
        span.lo[0] = chunk_at(block, slabs, box.lo[slabs.axis]);
        span.hi[0] = chunk_at(block, slabs, box.hi[slabs.axis] - 1) + 1;
    }
    return span;
}

slv_box slv_part_in_chunk(const slv_chunks *chunks, const slv_block *block, int chunk, slv_box box)
{
    const slv_block_slabs slabs = chunks->slabs[block->index];
    const int number = chunk - slabs.first_chunk;
    const int axis = slabs.axis;
    if (slabs.count == 1)
        return box;
    const slv_box slab = slv_box_slice(block->cells, axis, number, slabs.count);
    if (number > 0)
        box.lo[axis] = slv_max(box.lo[axis], slab.lo[axis]);
    if (number < slabs.count - 1)
        box.hi[axis] = slv_min(box.hi[axis], slab.hi[axis]);
    return box;
}

int slv_home_of_chunk(const slv_chunks *chunks, int chunk)
{
    return (int)((int64_t)chunk * workers_of(chunks) / slv_max(chunks->count, 1));
}

int slv_home_of_box(const slv_chunks *chunks, const slv_block *block, slv_box cells)
{
    const int axis = chunks->slabs[block->index].axis;
    const int workers = workers_of(chunks);
    const double middle = 0.5 * cells.lo[axis] + 0.5 * cells.hi[axis] - block->cells.lo[axis];
    const double part = middle * workers / slv_box_length(block->cells, axis);
    return (int)fmin(fmax(part, 0), workers - 1);
}

void slv_place_in_wavefront(slv_emitter *e, slv_node *node, const slv_chunks *chunks, int chunk)
{
    if (!chunks->layout->grid->hierarchy)
        return;
    node->position = (float)chunk / (float)slv_max(chunks->count, 1);
    e->draft.has_wavefront = true;
}

void slv_add_to_footprint(slv_emitter *e, slv_footprint *print, const slv_block *block, slv_box box)
{
    if (!block->layout->grid->hierarchy)
        SLV_APPEND(e->scratch, print->boxes, box);
    else
        print->chunks = slv_box_around(
            print->chunks, slv_chunks_under(slv_chunks_of(e, block->layout), block, box));
}

bool slv_take_whole_level(slv_emitter *e, slv_footprint *print, const slv_layout *layout,
                          slv_space space)
{
    if (space != SLV_GPU || !layout->grid->hierarchy)
        return false;
    print->chunks = slv_span(0, slv_chunks_of(e, layout)->count);
    return true;
}

void slv_touch_footprint(slv_emitter *e, slv_node *node, slv_buffer *buffer, slv_space space,
                         const slv_footprint *print, slv_zone zone, bool writes)
{
    SLV_FOR_EACH (box, print->boxes)
        (writes ? slv_writes : slv_reads)(e, node, buffer, space, *box);
    slv_box chunks = print->chunks;
    chunks.lo[1] = zone == SLV_GHOSTS;
    chunks.hi[1] = zone == SLV_POINTS ? 1 : 2;
    if (!slv_box_empty(print->chunks))
        (writes ? slv_writes : slv_reads)(e, node, buffer, space, chunks);
}
