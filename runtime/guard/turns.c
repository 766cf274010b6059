#include "runtime/guard/turns.h"

#include "runtime/base/box.h"
#include "runtime/guard/signature.h"
#include "runtime/runtime.h"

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

static size_t bytes_of(const slv_result *result)
{
    return (size_t)(slv_box_volume(result->box) * result->components) * slv_type_size(result->type);
}

static slv_result *add_result(slv_tile *tile, const slv_turns *turns, slv_box box, slv_type type,
                              int components)
{
    slv_result *result = &tile->results[tile->result_count++];
    const int64_t row = slv_box_length(box, 0);
    *result = (slv_result){
        .scratch = {.data = turns->scratch + tile->scratch_used,
                    .strides = {row, row * slv_box_length(box, 1), slv_box_volume(box)},
                    .components = components},
        .box = box,
        .type = type,
        .components = components,
        .values = slv_box_volume(box)};
    result->scratch.origin = -slv_offset(&result->scratch, box.lo[0], box.lo[1], box.lo[2]);
    tile->scratch_used += slv_scratch_for(bytes_of(result));
    return result;
}

slv_view slv_tile_output(slv_tile *tile, const slv_turns *turns, slv_view view, slv_box box,
                         slv_type type, int components, bool modifies)
{
    slv_result *result = add_result(tile, turns, box, type, components);
    result->modifies = modifies;
    result->home = view;
    return result->scratch;
}

double *slv_tile_terms(slv_tile *tile, const slv_turns *turns, int count, size_t bytes)
{
    slv_result *result =
        add_result(tile, turns, slv_span(0, (int)(bytes / sizeof(double))), SLV_DOUBLE, 1);
    result->values = count;
    return result->scratch.data;
}

/* Scratch memory is pinned, so the device reaches it. */
static void copy_result(const slv_result *result, const slv_view *to, const slv_view *from,
                        slv_device *device)
{
    if (slv_box_empty(result->box))
        return;
    slv_copy copy = {.type = result->type, .components = result->components};
    slv_copy_box box;
    slv_copy_between(&copy, &box, to, from, result->box);
    if (device)
        device->calls->copy(device, 0, &copy, 1, NULL);
    else
        slv_copy_on_host(&copy);
}

void slv_load_tile(const slv_tile *tile, slv_device *device)
{
    for (const slv_result *it = tile->results; it < tile->results + tile->result_count; it++)
        if (it->modifies)
            copy_result(it, &it->scratch, &it->home, device);
}

void slv_store_tile(const slv_tile *tile, slv_device *device)
{
    for (const slv_result *it = tile->results; it < tile->results + tile->result_count; it++)
        if (it->home.data)
            copy_result(it, &it->home, &it->scratch, device);
}

/* Points of a patch function may share a value. The same flip of it in both twins could not be
 * seen, so there the owner takes the twin's injected faults too. */
static bool flip(const slv_tile *tile, int64_t point, slv_injection injection, int aimed_at,
                 int turn)
{
    const slv_result *result = tile->results;
    for (; injection.value >= result->components; result++)
        injection.value -= result->components;
    const int64_t values = result->values;
    if (values == 0 || turn != (values < tile->points ? aimed_at | 1 : aimed_at))
        return false;
    const size_t size = slv_type_size(result->type);
    const size_t bit = (size_t)injection.bit % (8 * size);
    unsigned char *value = (unsigned char *)result->scratch.data +
                           (size_t)(injection.value * values + point % values) * size;
    value[bit / 8] ^= (unsigned char)(1U << bit % 8);
    return true;
}

static void inject(slv_turns *turns, const slv_tile *tile, int turn)
{
    const slv_guard *guard = turns->guard;
    const int64_t first = turns->points_done;
    if (!slv_injections_within(&guard->injections, first, first + tile->points))
        return;
    for (int aimed_at = guard->end_try > 0 ? turn & ~1 : turn; aimed_at <= turn; aimed_at++) {
        for (int64_t point = 0; point < tile->points; point++) {
            const slv_injection injection = slv_injection_at(guard, first + point, aimed_at);
            if (injection.value >= 0 && flip(tile, point, injection, aimed_at, turn))
                turns->counts[SLV_COUNT_INJECTED]++;
        }
    }
}

static uint64_t sign(const slv_tile *tile)
{
    uint64_t signature = 0;
    uint32_t position = 0;
    for (int n = 0; n < tile->result_count; n++) {
        const size_t count = bytes_of(&tile->results[n]) / sizeof(uint32_t);
        signature += slv_sign_words(tile->results[n].scratch.data, count, position);
        position += (uint32_t)count;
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
    slv_pin_thread(turns->placement, slv_twin_of(turns->worker, turns->placement->threads));
    const bool taken = take_turn(turns, tile, turn, signature);
    slv_pin_thread(turns->placement, turns->worker);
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
