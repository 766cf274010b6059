#include "support/fake_trial.h"

#include <selvedge/detail/guard.h>

#include <string.h>

enum {
    MOST_THREADS = 512,
    TWIN = 15
};

typedef struct trial {
    const slv_guard *guard;
    int turn, thread;
    uint32_t position;
    uint64_t signature;
} trial;

/* Only the device's thread uses these. */
static uint64_t twins[MOST_THREADS];
static bool disagrees;

static void open_trial(void *room, const void *guard, float share)
{
    (void)share;
    *(trial *)room = (trial){guard, .turn = 2 * ((const slv_guard *)guard)->first_try};
}

static int begin_turn(void *room, int thread)
{
    trial *it = room;
    it->signature = it->position = 0;
    return it->thread = thread ^ (it->turn % 2 ? 0 : TWIN);
}

static void strike(void *room, void *value, int size, long long point, int number)
{
    const trial *it = room;
    const slv_injection injection = slv_injection_at(it->guard, point, it->turn);
    if (injection.value != number)
        return;
    const int bit = injection.bit % (8 * size);
    ((unsigned char *)value)[bit / 8] ^= (unsigned char)(1U << bit % 8);
    it->guard->counts[SLV_COUNT_INJECTED]++;
}

static void sign(void *room, const void *value, int size)
{
    trial *it = room;
    for (int at = 0; at < size; at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, (const char *)value + at, sizeof word);
        it->signature += slv_sign_word(word, it->position++);
    }
}

static int end_turn(void *room, void (*sync)(void))
{
    trial *it = room;
    const slv_guard *guard = it->guard;
    const bool is_twin = it->turn++ % 2 == 0;
    if (is_twin)
        twins[it->thread] = it->signature;
    disagrees = !is_twin && (disagrees || twins[it->thread] != it->signature);
    sync();
    const bool failed = disagrees;
    sync();
    if (is_twin || it->thread > 0)
        return !is_twin && (!failed || it->turn == 2 * guard->end_try);
    guard->counts[SLV_COUNT_RECOMPUTED] += it->turn > 2;
    guard->counts[SLV_COUNT_DETECTED] += failed;
    if (!failed || it->turn < 2 * guard->end_try)
        return !failed;
    if (guard->sound) {
        *guard->sound = 0;
    } else {
        guard->counts[SLV_COUNT_UNMENDED] += SLV_MOST_TRIES;
        *guard->stuck_task = guard->task;
    }
    return 1;
}

const struct fake_trial_calls fake_trial = {open_trial, begin_turn, strike, sign, end_turn};
