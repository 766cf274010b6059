#include "runtime/guard/turns.h"

#include "runtime/geometry/box.h"
#include "runtime/runtime.h"

#include <string.h>

void slv_tile_begin(slv_tile *tile, int64_t points)
{
    tile->points = points;
    tile->scratch_used = 0;
    tile->result_count = 0;
}

size_t slv_scratch_for(size_t bytes)
{
    return bytes + slv_padding(bytes, SLV_CACHE_LINE);
}

static size_t bytes_of(const slv_copy *store)
{
    return (size_t)slv_copy_volume(store) * slv_type_size(store->type);
}

static slv_result *add_result(slv_tile *tile, const slv_turns *turns, slv_box box, slv_type type,
                              int components)
{
    slv_result *result = &tile->results[tile->result_count++];
    const int width = slv_max(slv_box_length(box, 0), 0);
    const int rows = slv_max(slv_box_length(box, 1), 0);
    const int planes = slv_max(slv_box_length(box, 2), 0);
    *result =
        (slv_result){.store =
                         {
                             .from = turns->scratch + tile->scratch_used,
                             .from_strides = {width, (int64_t)width * rows, slv_box_volume(box)},
                             .extent = {width, rows, planes, components},
                             .type = type,
                         },
                     .values = slv_box_volume(box)};
    tile->scratch_used += slv_scratch_for(bytes_of(&result->store));
    return result;
}

slv_view slv_tile_output(slv_tile *tile, const slv_turns *turns, slv_view view, slv_box box,
                         slv_type type, int components, bool modifies)
{
    slv_result *result = add_result(tile, turns, box, type, components);
    result->modifies = modifies;
    result->store.to_strides = view.strides;
    result->store.to = (char *)view.data + slv_offset(&view, box.lo[0], box.lo[1], box.lo[2]) *
                                               (int64_t)slv_type_size(type);
    slv_view scratch = {.data = (void *)result->store.from, .strides = result->store.from_strides};
    scratch.origin = -slv_offset(&scratch, box.lo[0], box.lo[1], box.lo[2]);
    return scratch;
}

double *slv_tile_terms(slv_tile *tile, const slv_turns *turns, int count, size_t bytes)
{
    const slv_box doubles = {.hi = {(int)(bytes / sizeof(double)), 1, 1}};
    slv_result *result = add_result(tile, turns, doubles, SLV_DOUBLE, 1);
    result->values = count;
    return (double *)result->store.from;
}

slv_copy slv_result_load(const slv_result *result)
{
    slv_copy load = result->store;
    load.to = (void *)result->store.from;
    load.to_strides = result->store.from_strides;
    load.from = result->store.to;
    load.from_strides = result->store.to_strides;
    return load;
}

/* Points of a patch function may share a value. The same flip of it in both twins could not be
 * seen, so there the owner takes the twin's strikes too. */
static bool flip(const slv_tile *tile, int64_t point, slv_strike strike, int aimed_at, int turn)
{
    const slv_result *result = tile->results;
    for (; strike.value >= result->store.extent[3]; result++)
        strike.value -= result->store.extent[3];
    const int64_t values = result->values;
    if (values == 0 || turn != (values < tile->points ? aimed_at | 1 : aimed_at))
        return false;
    const size_t size = slv_type_size(result->store.type);
    const size_t bit = (size_t)strike.bit % (8 * size);
    unsigned char *value = (unsigned char *)result->store.from +
                           (size_t)(strike.value * values + point % values) * size;
    value[bit / 8] ^= (unsigned char)(1U << bit % 8);
    return true;
}

static void inject(slv_turns *turns, const slv_tile *tile, int turn)
{
    const slv_guard *guard = turns->guard;
    const int64_t first = turns->points_done;
    if (!slv_strikes_within(&guard->strikes, first, first + tile->points))
        return;
    for (int aimed_at = guard->end_try > 0 ? turn & ~1 : turn; aimed_at <= turn; aimed_at++) {
        for (int64_t point = 0; point < tile->points; point++) {
            const slv_strike strike = slv_strike_at(guard, first + point, aimed_at);
            if (strike.value >= 0 && flip(tile, point, strike, aimed_at, turn))
                turns->counts[SLV_COUNT_INJECTED]++;
        }
    }
}

static uint64_t sign(const slv_tile *tile)
{
    uint64_t signature = 0;
    uint32_t position = 0;
    for (int n = 0; n < tile->result_count; n++) {
        const char *words = tile->results[n].store.from;
        const size_t bytes = bytes_of(&tile->results[n].store);
        for (size_t at = 0; at < bytes; at += sizeof(uint32_t)) {
            uint32_t word;
            memcpy(&word, words + at, sizeof word);
            signature += slv_sign_word(word, position++);
        }
    }
    return signature;
}

static bool take_turn(slv_turns *turns, const slv_tile *tile, int turn, uint64_t *signature)
{
    const bool timed = turn != 1;
    const double start = timed ? slv_seconds() : 0;
    if (!tile->compute(tile->context, tile))
        return false;
    inject(turns, tile, turn);
    if (signature)
        *signature = sign(tile);
    if (timed)
        turns->counts[turn == 0 ? SLV_COUNT_DETECTING : SLV_COUNT_RECOVERING] +=
            (unsigned long long)(1e12 * (slv_seconds() - start));
    return true;
}

/* A retry borrows the twin's core, or one that is always wrong would agree with itself. */
static bool take_twins_turn(slv_turns *turns, const slv_tile *tile, int turn, uint64_t *signature)
{
    if (!turns->signatures)
        return take_turn(turns, tile, turn, signature);
    slv_take_seat(turns->placement, slv_twin_of(turns->worker, turns->placement->threads));
    const bool taken = take_turn(turns, tile, turn, signature);
    slv_take_seat(turns->placement, turns->worker);
    return taken;
}

static bool verify(slv_turns *turns, const slv_tile *tile, const uint64_t *given)
{
    const slv_guard *guard = turns->guard;
    for (int attempt = guard->first_try; attempt < guard->end_try; attempt++, given = NULL) {
        uint64_t twins = given ? *given : 0;
        uint64_t owners = 0;
        turns->counts[SLV_COUNT_RECOMPUTED] += attempt > 0;
        if ((!given && !take_twins_turn(turns, tile, 2 * attempt, &twins)) ||
            !take_turn(turns, tile, 2 * attempt + 1, &owners))
            return false;
        if (twins == owners)
            return true;
        turns->counts[SLV_COUNT_DETECTED]++;
    }
    if (guard->sound) {
        __atomic_store_n(guard->sound, 0, __ATOMIC_RELAXED);
    } else {
        turns->counts[SLV_COUNT_UNMENDED] += SLV_MOST_TRIES;
        __atomic_store_n(guard->stuck_task, guard->task, __ATOMIC_RELAXED);
    }
    return false;
}

bool slv_take_turns(slv_turns *turns, const slv_tile *tile)
{
    uint64_t *signature = turns->signatures ? turns->signatures++ : NULL;
    bool stores = false;
    if (turns->is_twin)
        take_turn(turns, tile, 2 * turns->guard->first_try, signature);
    else if (turns->guard->end_try > 0)
        stores = verify(turns, tile, signature);
    else
        stores = take_turn(turns, tile, 1, NULL);
    turns->points_done += tile->points;
    return stores;
}

void slv_turns_end(const slv_turns *turns)
{
    for (int n = 0; n < SLV_COUNTS; n++)
        if (turns->counts[n])
            __atomic_fetch_add(&turns->guard->counts[n], turns->counts[n], __ATOMIC_RELAXED);
}
