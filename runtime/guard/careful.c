#include "runtime/guard/careful.h"

#include "runtime/base/box.h"
#include "runtime/host/workers.h"
#include "runtime/runtime.h"

#include <selvedge/detail/binned.h>
#include <selvedge/detail/cpu_vectors.h>
#include <string.h>

enum {
    TILE_POINTS = 4096, /* starting a tile costs as much as 200 light points */
    MOST_TILE_POINTS = TILE_POINTS + 2 * SLV_LANES,
    ROWS_AHEAD = 6
};

/* A reduction so far, as the loop itself would hold it, or binned. */
typedef struct total {
    slv_vector_ lanes[SLV_VECTORS_];
    double of_narrow_rows;
    slv_binned binned;
} total;

typedef struct walk {
    const slv_kernel *kernel;
    const slv_sweep *whole;
    slv_turns turns;

    slv_sweep sweep;
    slv_piece piece;
    slv_view views[SLV_MAX_USES];
    slv_tile tile;
    slv_result results[SLV_MAX_USES];
    total totals[SLV_MAX_USES];
} walk;

static int head_of(const slv_piece *piece, slv_box box)
{
    return (piece->aligned_i - box.lo[0]) & (SLV_LANES - 1);
}

/* The tile that starts at a point. Long rows are cut between chunks, so lanes keep their terms. */
static slv_box tile_at(const slv_piece *piece, int i, int j, int k)
{
    const slv_box box = piece->box;
    const int rows = slv_max(TILE_POINTS / slv_box_length(box, 0), 1);
    slv_box tile = {{i, j, k}, {box.hi[0], slv_min(j + rows, box.hi[1]), k + 1}};
    const int width = head_of(piece, tile) + TILE_POINTS;
    if (box.hi[0] - i >= width + SLV_LANES)
        tile.hi[0] = i + width;
    return tile;
}

/* Tiles come in the order of their points. An empty one is the end. */
static slv_box tile_after(const slv_piece *piece, slv_box tile)
{
    const slv_box box = piece->box;
    if (tile.hi[0] < box.hi[0])
        return tile_at(piece, tile.hi[0], tile.lo[1], tile.lo[2]);
    if (tile.hi[1] < box.hi[1])
        return tile_at(piece, box.lo[0], tile.hi[1], tile.lo[2]);
    return tile.hi[2] < box.hi[2] ? tile_at(piece, box.lo[0], box.lo[1], tile.hi[2]) : (slv_box){0};
}

static slv_box first_tile(const slv_piece *piece)
{
    const slv_box box = piece->box;
    return slv_box_empty(box) ? box : tile_at(piece, box.lo[0], box.lo[1], box.lo[2]);
}

int64_t slv_careful_tiles(const slv_sweep *sweep)
{
    int64_t tiles = 0;
    for (const slv_piece *piece = sweep->pieces; piece < sweep->pieces + sweep->piece_count;
         piece++)
        for (slv_box tile = first_tile(piece); !slv_box_empty(tile); tile = tile_after(piece, tile))
            tiles++;
    return tiles;
}

static bool is_output(const slv_arg *arg)
{
    return arg->kind == SLV_ARG_OUT || arg->kind == SLV_ARG_INOUT;
}

size_t slv_careful_scratch(const slv_kernel *kernel)
{
    size_t bytes = 0;
    for (const slv_arg *arg = kernel->args; arg < kernel->args + kernel->arg_count; arg++)
        if (is_output(arg) || arg->kind == SLV_ARG_TERM)
            bytes += slv_scratch_for(MOST_TILE_POINTS * arg->size * (size_t)arg->components);
    return bytes;
}

static bool compute(void *context, const slv_tile *tile)
{
    const walk *it = context;
    slv_load_tile(tile, NULL);
    it->kernel->cpu(&it->sweep);
    return true;
}

/* Inlined for each reduction, so that the lanes stay in registers. */
SLV_FUNCTION void merge_rows(slv_reduction reduction, total *sum, const double *terms, int count,
                             int width, int head)
{
    for (int n = 0; width < SLV_LANES && n < count; n++)
        sum->of_narrow_rows = slv_merge(reduction, sum->of_narrow_rows, terms[n]);
    const int tail = (width - head) % SLV_LANES;
    slv_vector_ lanes[SLV_VECTORS_];
    memcpy(lanes, sum->lanes, sizeof lanes);
    for (const double *row = terms; width >= SLV_LANES && row < terms + count; row += width) {
        if (head > 0)
            slv_merge_lanes_(reduction, lanes, row, 0, head, false);
        for (int x = head; x < width - tail; x += SLV_LANES)
            slv_merge_lanes_(reduction, lanes, row + x, 0, SLV_LANES, false);
        if (tail > 0)
            slv_merge_lanes_(reduction, lanes, row + width - SLV_LANES, SLV_LANES - tail, SLV_LANES,
                             false);
    }
    memcpy(sum->lanes, lanes, sizeof lanes);
}

/* The loop then takes one point at a time, as it does in narrow rows. */
static bool has_no_lanes(const slv_kernel *kernel)
{
    for (const slv_arg *arg = kernel->args; arg < kernel->args + kernel->arg_count; arg++)
        if (is_output(arg) && arg->varies)
            return true;
    return false;
}

static void merge_terms(walk *it, int n)
{
    const slv_reduction reduction = it->kernel->args[n].reduction;
    total *sum = &it->totals[n];
    const double *terms = it->views[n].data;
    const int count = (int)it->tile.points;
    const int width = has_no_lanes(it->kernel) ? 1 : slv_box_length(it->piece.box, 0);
    const int head = head_of(&it->piece, it->piece.box);
    if (it->whole->binned >> n & 1)
        slv_binned_add(&sum->binned, terms, count);
    else if (reduction == SLV_REDUCE_SUM)
        merge_rows(SLV_REDUCE_SUM, sum, terms, count, width, head);
    else if (reduction == SLV_REDUCE_MIN)
        merge_rows(SLV_REDUCE_MIN, sum, terms, count, width, head);
    else
        merge_rows(SLV_REDUCE_MAX, sum, terms, count, width, head);
}

/* Its whole cache lines are not read first. */
static void stream_row(char *to, const char *from, size_t bytes)
{
    const size_t head = slv_padding((uintptr_t)to, SLV_CACHE_LINE);
    size_t done = head < bytes ? head : bytes;
    memcpy(to, from, done);
    for (; done + SLV_CACHE_LINE <= bytes; done += SLV_CACHE_LINE)
        slv_store_chunk_(to + done, from + done, SLV_CACHE_LINE, true, false);
    memcpy(to + done, from + done, bytes - done);
}

/* The lines at the ends of a row have to be read, and are asked for early. */
static void stream_result(const slv_result *result)
{
    const slv_box box = result->box;
    const slv_view *home = &result->home;
    const int64_t size = (int64_t)slv_type_size(result->type);
    const int64_t bytes = slv_box_length(box, 0) * size;
    const char *from = result->scratch.data;
    for (int c = 0; c < result->components; c++) {
        for (int j = box.lo[1]; j < box.hi[1]; j++, from += bytes) {
            char *to = (char *)home->data + size * (slv_offset(home, box.lo[0], j, box.lo[2]) +
                                                    c * home->strides.component);
            __builtin_prefetch(to + ROWS_AHEAD * size * home->strides.row, 1);
            __builtin_prefetch(to + ROWS_AHEAD * size * home->strides.row + bytes - 1, 1);
            stream_row(to, from, (size_t)bytes);
        }
    }
}

static void keep_results(walk *it)
{
    if (!it->whole->streaming)
        slv_store_tile(&it->tile, NULL);
    for (int n = 0; it->whole->streaming && n < it->tile.result_count; n++)
        if (it->tile.results[n].home.data)
            stream_result(&it->tile.results[n]);
    for (int n = 0; n < it->kernel->arg_count; n++)
        if (it->kernel->args[n].kind == SLV_ARG_TERM)
            merge_terms(it, n);
}

static void run_tile(walk *it, const slv_piece *piece, slv_box box)
{
    it->piece.box = box;
    slv_tile_begin(&it->tile, slv_box_volume(box));
    for (int n = 0; n < it->kernel->arg_count; n++) {
        const slv_arg *arg = &it->kernel->args[n];
        if (arg->kind == SLV_ARG_TERM)
            it->views[n].data = slv_tile_terms(&it->tile, &it->turns, (int)it->tile.points,
                                               (size_t)it->tile.points * sizeof(double));
        else if (is_output(arg))
            it->views[n] = slv_tile_output(
                &it->tile, &it->turns, slv_placed(piece->views[n], piece->placing, n), box,
                arg->type, arg->varies ? piece->views[n].components : arg->components,
                arg->kind == SLV_ARG_INOUT);
    }
    if (slv_take_turns(&it->turns, &it->tile))
        keep_results(it);
}

static void open_totals(walk *it)
{
    for (int n = 0; n < it->kernel->arg_count; n++) {
        const slv_reduction reduction = it->kernel->args[n].reduction;
        it->totals[n] = (total){.of_narrow_rows = slv_identity(reduction)};
        for (int vector = 0; vector < SLV_VECTORS_; vector++)
            it->totals[n].lanes[vector] = slv_identities_(reduction);
    }
}

static void close_totals(const walk *it)
{
    for (int n = 0; n < it->kernel->arg_count; n++) {
        const slv_arg *arg = &it->kernel->args[n];
        const total *sum = &it->totals[n];
        void *partial = it->whole->pieces->views[n].data;
        if (it->whole->binned >> n & 1)
            *(slv_binned *)partial = sum->binned;
        else if (arg->kind == SLV_ARG_TERM)
            *(double *)partial = slv_fold_lanes_(arg->reduction, sum->lanes, sum->of_narrow_rows);
    }
}

/* Its two runs of each point are not timed apart, so half of the time counts as detection. */
static void sweep_point_by_point(const slv_kernel *kernel, slv_sweep sweep, slv_turns turns)
{
    slv_guard guard = *sweep.guard;
    guard.injections.first -= turns.points_done;
    turns.guard = sweep.guard = &guard;
    const double start = slv_seconds();
    kernel->cpu(&sweep);
    if (guard.end_try > 0)
        turns.counts[SLV_COUNT_DETECTING] = (unsigned long long)(0.5e12 * (slv_seconds() - start));
    slv_turns_end(&turns);
}

void slv_sweep_carefully(const slv_kernel *kernel, const slv_sweep *sweep, slv_turns turns)
{
    if (slv_verifies_each_point(kernel)) {
        sweep_point_by_point(kernel, *sweep, turns);
        return;
    }
    walk it; /* clearing it would take longer than a small tile */
    it.kernel = kernel;
    it.whole = sweep;
    it.turns = turns;
    it.turns.guard = sweep->guard;
    it.sweep = *sweep;
    it.sweep.pieces = &it.piece;
    it.sweep.piece_count = 1;
    it.sweep.streaming = false;
    it.sweep.binned = 0;
    it.sweep.keeps_terms = true;
    it.tile.results = it.results;
    it.tile.compute = compute;
    it.tile.context = &it;
    open_totals(&it);

    for (const slv_piece *piece = sweep->pieces; piece < sweep->pieces + sweep->piece_count;
         piece++) {
        it.piece = *piece;
        it.piece.views = it.views;
        it.piece.placing = NULL;
        for (int n = 0; n < kernel->arg_count; n++)
            it.views[n] = slv_placed(piece->views[n], piece->placing, n);
        for (slv_box tile = first_tile(piece); !slv_box_empty(tile); tile = tile_after(piece, tile))
            run_tile(&it, piece, tile);
    }
    if (sweep->streaming)
        slv_end_streaming_();
    if (!turns.is_twin)
        close_totals(&it);
    slv_turns_end(&it.turns);
}
