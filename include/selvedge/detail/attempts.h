/* Verifies a kernel over particles, or one that scatters, point by point. Not for direct use.
 *
 * The body runs twice with its updates recorded and not made. If both runs give the same results
 * and updates, those are kept. A body with more updates than a record holds is run twice more for
 * each further part of them.
 */
#ifndef SELVEDGE_DETAIL_ATTEMPTS_H
#define SELVEDGE_DETAIL_ATTEMPTS_H

#include <selvedge/detail/arguments.h>
#include <selvedge/scatter.h>

/* One point's way through the turns of guard.h. */
typedef struct slv_attempt_ {
    const slv_guard *guard;
    int64_t point;
    int turn;
    slv_injection injection; /* its value counts down as the results are signed */
    uint32_t position;
    uint64_t signature;
    uint64_t twins;
    slv_record record;
} slv_attempt_;

typedef enum slv_verdict_ {
    SLV_RUN_AGAIN_,
    SLV_VERIFIED_,
    SLV_STUCK_
} slv_verdict_;

SLV_FUNCTION void slv_count_(const slv_guard *guard, slv_count what, unsigned long long amount)
{
#ifdef __CUDA_ARCH__
    atomicAdd(&guard->counts[what], amount);
#else
    __atomic_fetch_add(&guard->counts[what], amount, __ATOMIC_RELAXED);
#endif
}

SLV_FUNCTION void slv_begin_part_(slv_attempt_ *it, int first_update)
{
    it->turn = it->guard->end_try == 0;
    it->record.first = first_update;
    it->record.count = 0;
}

SLV_FUNCTION slv_attempt_ *slv_begin_attempts_(slv_attempt_ *it, const slv_guard *guard,
                                               int64_t nth_point)
{
    if (!guard)
        return NULL;
    it->guard = guard;
    it->point = nth_point;
    slv_begin_part_(it, 0);
    return it;
}

SLV_FUNCTION bool slv_is_last_part_(const slv_attempt_ *it)
{
    return it->record.count - it->record.first <= SLV_RECORD_LENGTH;
}

SLV_FUNCTION int slv_updates_held_(const slv_attempt_ *it)
{
    return slv_is_last_part_(it) ? it->record.count - it->record.first : SLV_RECORD_LENGTH;
}

/* Results are kept from the last part, so that is where faults are injected. */
SLV_OUT_OF_LINE_ void slv_begin_signing_(slv_attempt_ *it)
{
    const slv_injection none = {-1, 0};
    it->injection = slv_is_last_part_(it) ? slv_injection_at(it->guard, it->point, it->turn) : none;
    it->position = 0;
    it->signature = (uint64_t)it->record.count;
}

SLV_FUNCTION void slv_strike_(slv_attempt_ *it, void *value, int size)
{
    const int bit = it->injection.bit % (8 * size);
    ((unsigned char *)value)[bit / 8] ^= (unsigned char)(1U << bit % 8);
    slv_count_(it->guard, SLV_COUNT_INJECTED, 1);
}

SLV_FUNCTION void slv_sign_bytes_(slv_attempt_ *it, const void *bytes, int size)
{
    uint32_t words[sizeof(slv_recorded_update) / 4];
    uint64_t sum = 0;
    memcpy(words, bytes, (size_t)size);
    for (int n = 0; n < size / 4; n++)
        sum += slv_sign_word(words[n], it->position + (uint32_t)n);
    it->position += (uint32_t)size / 4;
    it->signature += sum;
}

SLV_OUT_OF_LINE_ void slv_sign_result_(slv_attempt_ *it, void *value, bool is_wide)
{
    if (it->injection.value-- == 0)
        slv_strike_(it, value, is_wide ? 8 : 4);
    if (is_wide)
        slv_sign_bytes_(it, value, 8);
    else
        slv_sign_bytes_(it, value, 4);
}

/* Follows the signing of the results. To an injected fault, all updates are one more value. */
SLV_OUT_OF_LINE_ slv_verdict_ slv_end_turn_(slv_attempt_ *it)
{
    const slv_guard *guard = it->guard;
    const int held = slv_updates_held_(it);
    if (it->injection.value == 0 && held > 0)
        slv_strike_(it,
                    &it->record.updates[slv_scramble((uint64_t)it->point) % (unsigned)held].term,
                    sizeof(double));
    for (int n = 0; n < held; n++)
        slv_sign_bytes_(it, &it->record.updates[n], sizeof(slv_recorded_update));
    if (it->turn++ % 2 == 0) {
        it->twins = it->signature;
    } else if (guard->end_try == 0 || it->signature == it->twins) {
        return SLV_VERIFIED_;
    } else if (it->turn < 2 * guard->end_try) {
        slv_count_(guard, SLV_COUNT_DETECTED, 1);
        slv_count_(guard, SLV_COUNT_RECOMPUTED, 1);
    } else {
        slv_count_(guard, SLV_COUNT_DETECTED, 1);
        slv_count_(guard, SLV_COUNT_UNMENDED, SLV_MOST_TRIES);
#ifdef __CUDA_ARCH__
        *guard->stuck_task = guard->task;
#else
        __atomic_store_n(guard->stuck_task, guard->task, __ATOMIC_RELAXED);
#endif
        return SLV_STUCK_;
    }
    it->record.count = 0;
    return SLV_RUN_AGAIN_;
}

SLV_OUT_OF_LINE_ void slv_make_recorded_(const slv_attempt_ *it, slv_target target)
{
    const slv_recorded_update *entry = it->record.updates;
    for (const slv_recorded_update *end = entry + slv_updates_held_(it); entry < end; entry++)
        if (entry->target == target.number)
            slv_scatter_(target.data, target.scatter, (slv_type)target.type, entry->i, entry->j,
                         entry->k, entry->component, entry->term);
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declared names */

/* Through a copy, or the results could never stay in registers. */
#define SLV_SIGN_VALUE_(type, value)                                                  \
    {                                                                                 \
        type slv_value_ = value;                                                      \
        slv_sign_result_(slv_attempt_of_, &slv_value_, sizeof(type) == sizeof(double)); \
        value = slv_value_;                                                           \
    }
#define SLV_SIGN_IN(type, name, n)
#define SLV_SIGN_OUT(type, name, n) SLV_FOR_COPIED_(name, n, SLV_SIGN_VALUE_(type, ((type *)name##_local_)[slv_c_]))
#define SLV_SIGN_INOUT SLV_SIGN_OUT
#define SLV_SIGN_TERM(type, name, n) SLV_SIGN_VALUE_(type, *(type *)name##_local_)
#define SLV_SIGN_SCALAR(type, name, n)
#define SLV_SIGN_CONSTANT(type, name, n)
#define SLV_SIGN_SCATTER(type, name, n)

#define SLV_DIVERT_IN(type, name, n)
#define SLV_DIVERT_OUT(type, name, n)
#define SLV_DIVERT_INOUT(type, name, n)
#define SLV_DIVERT_TERM(type, name, n)
#define SLV_DIVERT_SCALAR(type, name, n)
#define SLV_DIVERT_CONSTANT(type, name, n)
#define SLV_DIVERT_SCATTER(type, name, n) \
    name##_target_.record = slv_attempt_of_ ? &slv_attempt_of_->record : NULL;

#define SLV_REPLAY_IN(type, name, n)
#define SLV_REPLAY_OUT(type, name, n)
#define SLV_REPLAY_INOUT(type, name, n)
#define SLV_REPLAY_TERM(type, name, n)
#define SLV_REPLAY_SCALAR(type, name, n)
#define SLV_REPLAY_CONSTANT(type, name, n)
#define SLV_REPLAY_SCATTER(type, name, n) slv_make_recorded_(slv_attempt_of_, name##_target_);

/* A loop whose body has the phase SLV_DIVERT, computes the point, has SLV_VERIFY_, keeps the
 * results, and breaks. If `guard` is NULL, it runs once. */
#define SLV_ATTEMPTS_(guard, point)                                                              \
    slv_attempt_ slv_attempts_;                                                                  \
    slv_attempt_ *const slv_attempt_of_ = slv_begin_attempts_(&slv_attempts_, guard, point);     \
    for (;;)

/* The barrier makes the next run start from memory again. */
#define SLV_VERIFY_(...)                                                                         \
    if (SLV_RARELY_(slv_attempt_of_)) {                                                          \
        slv_begin_signing_(slv_attempt_of_);                                                     \
        SLV_EACH_(SLV_SIGN, __VA_ARGS__)                                                         \
        const slv_verdict_ slv_outcome_ = slv_end_turn_(slv_attempt_of_);                        \
        __asm__ volatile("" ::: "memory");                                                       \
        if (slv_outcome_ == SLV_STUCK_)                                                          \
            break;                                                                               \
        if (slv_outcome_ == SLV_RUN_AGAIN_)                                                      \
            continue;                                                                            \
        SLV_EACH_(SLV_REPLAY, __VA_ARGS__)                                                       \
        if (!slv_is_last_part_(slv_attempt_of_)) {                                               \
            slv_begin_part_(slv_attempt_of_, slv_attempt_of_->record.first + SLV_RECORD_LENGTH); \
            continue;                                                                            \
        }                                                                                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
