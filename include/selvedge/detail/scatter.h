/* How one update reaches its element. Not for direct use.
 *
 * This is compiled into users' programs, so any change needs a new SLV_KERNEL_VERSION. */
#ifndef SELVEDGE_DETAIL_SCATTER_H
#define SELVEDGE_DETAIL_SCATTER_H

#include <math.h>
#include <string.h>

#include <selvedge/core.h>

/* A longer transaction is cut. */
#define SLV_LOG_LENGTH 256

/* Only so many components can change their signs at a wall. */
#define SLV_MOST_REFLECTED 64

#define SLV_RARELY_(condition) __builtin_expect(!!(condition), 0)

#if defined(__CUDACC__) || !defined(__OPTIMIZE__)
#define SLV_UNROLL_(times)
#else
#define SLV_UNROLL_(times) SLV_SAY_PRAGMA_(GCC unroll times)
#define SLV_SAY_PRAGMA_(text) _Pragma(#text)
#endif

typedef enum slv_add_mode {
    SLV_ADD_ATOMICALLY,
    SLV_ADD_PLAINLY, /* no other thread has this array */
    SLV_ADD_TO_LOG
} slv_add_mode;

typedef enum slv_mishap_kind {
    SLV_NO_MISHAP,
    SLV_OUT_OF_REACH,
    SLV_BAD_TERM,
    SLV_SUM_TOO_LARGE,
    SLV_BAD_WEIGHTS /* its point holds their counts */
} slv_mishap_kind;

/* The first update of a target that went wrong. It lies in memory that the GPU reaches too. */
typedef struct slv_mishap {
    int kind;
    int point[3];
    int component;
    double term;
} slv_mishap;

typedef struct slv_update {
    void *element;
    double term;
    const struct slv_scatter *scatter;
} slv_update;

/* A worker's updates that are not yet made, and the runtime's functions for them. */
typedef struct slv_log {
    int count;
    void (*commit)(struct slv_log *log);
    /* Both may be NULL. One is told of an atomic update that lost a race; the other is shown each
     * update that a check makes, for --check. */
    void (*clash)(struct slv_log *log, const struct slv_scatter *scatter, const void *element);
    void (*rehearse)(struct slv_log *log, const struct slv_scatter *scatter, const int at[3],
                     int component);
    slv_update updates[SLV_LOG_LENGTH];
} slv_log;

/* A GPU's thread holds its record in local memory, which is set aside for every thread. */
#ifdef __CUDACC__
#define SLV_RECORD_LENGTH 64
#else
#define SLV_RECORD_LENGTH 256
#endif

typedef struct slv_recorded_update {
    int i, j, k;
    short target, component;
    double term;
} slv_recorded_update;

/* A part of one point's updates, which wait to be verified: see attempts.h. */
typedef struct slv_record {
    int count; /* of all that the body has asked for */
    int first; /* that is held */
    slv_recorded_update updates[SLV_RECORD_LENGTH];
} slv_record;

/* What one tile or launch may do to one target. */
typedef struct slv_scatter {
    int lo[3]; /* the points that are in reach and within the walls */
    unsigned extent[3];
    unsigned components;
    slv_type type;
    slv_add_mode mode;
    bool limited;   /* it has a limit */
    int64_t origin; /* as in slv_view */
    slv_strides strides;
    int64_t updates; /* counted on the CPU */
    slv_log *log;    /* NULL on the GPU */

    double limit;      /* on the size of terms and sums; 0 for none */
    double resolution; /* 0 for none */
    double inverse;

    slv_box reach;
    int period[3];         /* of the mirror images; 0 on an axis without walls */
    int between[3];        /* 1 if the walls lie between points, and 0 if on them */
    uint64_t reflected[6]; /* by side: a bit for each component that changes its sign there */
    slv_mishap *mishap;

    /* A copy with no extent only signs the updates. A check adds through one, and so does a point
     * that a finer level covers. */
    const struct slv_scatter *original;
    uint64_t signature;

    /* For particles on a refined grid: the rules in each of the level's blocks. The GPU is given
     * that table itself. */
    const struct slv_scatter *by_block;
} slv_scatter;

/* A tile on the CPU keeps its own mode and counts, so it takes over only where the block lies. */
SLV_FUNCTION slv_scatter *slv_rules_in_block_(slv_scatter *rules, int block)
{
#ifdef __CUDA_ARCH__
    return rules + block;
#else
    const slv_scatter *const local = &rules->by_block[block];
    memcpy(rules->lo, local->lo, sizeof rules->lo);
    memcpy(rules->extent, local->extent, sizeof rules->extent);
    rules->origin = local->origin;
    rules->strides = local->strides;
    rules->reach = local->reach;
    return rules;
#endif
}

SLV_FUNCTION uint64_t slv_sign_(uint64_t signature, double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    signature = (signature ^ bits) * UINT64_C(0x9E3779B97F4A7C15);
    return signature ^ signature >> 29;
}

#ifdef __CUDACC__
#define SLV_COLD_ static __device__ __host__ __attribute__((noinline, unused))
#else
#define SLV_COLD_ static __attribute__((noinline, unused, cold))
#endif

SLV_COLD_ void slv_note_mishap_(slv_mishap *mishap, int kind, int i, int j, int k, int component,
                                double term)
{
    int before = SLV_NO_MISHAP;
#ifdef __CUDA_ARCH__
    before = *(volatile int *)&mishap->kind ? kind : atomicCAS(&mishap->kind, before, kind);
#else
    __atomic_compare_exchange_n(&mishap->kind, &before, kind, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
#endif
    if (before != SLV_NO_MISHAP)
        return;
    mishap->point[0] = i;
    mishap->point[1] = j;
    mishap->point[2] = k;
    mishap->component = component;
    mishap->term = term;
}

SLV_COLD_ void slv_record_update_(slv_record *record, int target, int i, int j, int k,
                                  int component, double term)
{
    const unsigned place = (unsigned)(record->count++ - record->first);
    const slv_recorded_update update = {
        i, j, k, (short)target, (short)((unsigned)component > INT16_MAX ? -1 : component), term};
    if (place < SLV_RECORD_LENGTH)
        record->updates[place] = update;
}

SLV_FUNCTION int slv_mirror_(const slv_scatter *scatter, int axis, int index)
{
    const int64_t period = scatter->period[axis];
    if (period == 0)
        return index;
    const int64_t place = (index % period + period) % period;
    return (int)(2 * place + scatter->between[axis] > period
                     ? period - scatter->between[axis] - place
                     : place);
}

/* 1 or -1. Beyond a thin grid, an update is mirrored in its two walls by turns. */
SLV_COLD_ double slv_sign_of_stray_(const slv_scatter *scatter, int i, int j, int k, int component)
{
    const int at[3] = {i, j, k};
    uint64_t changes = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int cells = scatter->period[axis] / 2;
        const int high = at[axis] > 0;
        const int beyond = high ? at[axis] - cells + scatter->between[axis] : -at[axis];
        const int turns = cells && beyond > 0 ? (beyond - 1) / cells + 1 : 0;
        changes ^= (turns + 1) / 2 % 2 ? scatter->reflected[2 * axis + high] : 0;
        changes ^= turns / 2 % 2 ? scatter->reflected[2 * axis + !high] : 0;
    }
    return component < SLV_MOST_REFLECTED && changes >> component & 1 ? -1 : 1;
}

/* The element for an update outside the plain box, counted from that of point (0, 0, 0), or
 * INT64_MIN if it has none. */
SLV_COLD_ int64_t slv_place_stray_(slv_scatter *scatter, int i, int j, int k, int component,
                                   double term)
{
    const int at[3] = {i, j, k};
    bool in_reach = (unsigned)component < scatter->components;
    for (int axis = 0; axis < 3; axis++)
        in_reach =
            in_reach && at[axis] >= scatter->reach.lo[axis] && at[axis] < scatter->reach.hi[axis];
    if (scatter->original) {
        const double update[] = {(double)i, (double)j, (double)k, (double)component, term};
        for (int n = 0; n < 5; n++)
            scatter->signature = slv_sign_(scatter->signature, update[n]);
#ifndef __CUDA_ARCH__
        if (scatter->log && scatter->log->rehearse)
            scatter->log->rehearse(scatter->log, scatter->original, at, component);
#endif
        return INT64_MIN;
    }
    if (!in_reach) {
        slv_note_mishap_(scatter->mishap, SLV_OUT_OF_REACH, i, j, k, component, 0);
        return INT64_MIN;
    }
    return slv_mirror_(scatter, 0, i) + slv_mirror_(scatter, 1, j) * scatter->strides.row +
           slv_mirror_(scatter, 2, k) * scatter->strides.plane +
           component * scatter->strides.component;
}

SLV_FUNCTION void slv_check_sum_(slv_mishap *mishap, double limit, double sum)
{
    if (SLV_RARELY_(!(fabs(sum) < limit)))
        slv_note_mishap_(mishap, SLV_SUM_TOO_LARGE, 0, 0, 0, 0, sum);
}

/* These return the sum, which for an int has not wrapped. */
SLV_FUNCTION double slv_add_plainly_(slv_type type, void *element, double term)
{
    /* NOLINTBEGIN(clang-analyzer-core.NullDereference): a check's updates stop before this */
    if (type == SLV_DOUBLE)
        return *(double *)element += term;
    if (type == SLV_FLOAT)
        return *(float *)element += (float)term;
    const int before = *(int *)element;
    *(int *)element = (int)((unsigned)before + (unsigned)(int)term);
    return before + term;
    /* NOLINTEND(clang-analyzer-core.NullDereference) */
}

#ifdef __CUDACC__
static __device__ __forceinline__ double slv_add_on_gpu_(slv_type type, void *element, double term)
{
    if (type == SLV_DOUBLE)
        return atomicAdd((double *)element, term) + term;
    if (type == SLV_FLOAT)
        return atomicAdd((float *)element, (float)term) + (float)term;
    return atomicAdd((int *)element, (int)term) + term;
}

/* Atomics on one address wait for each other, so the warp's lanes that are at the same point sum
 * their terms first. Each adds that of the next such lane, and then looks twice as far. */
static __device__ __forceinline__ void slv_add_as_warp_(slv_type type, char *first, int64_t step,
                                                        const double *terms, int count)
{
    constexpr int at_once = 8;
    unsigned below;
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(below));
    const unsigned lanes = __match_any_sync(__activemask(), count);
    const unsigned peers = __match_any_sync(lanes, (unsigned long long)first);
    for (int done = 0; done < count; done += at_once) {
        double sums[at_once];
#pragma unroll
        for (int c = 0; c < at_once; c++)
            sums[c] = done + c < count ? terms[done + c] : 0;
        for (int next = __ffs(peers & ~(2 * below + 1)) - 1; __any_sync(lanes, next >= 0);) {
#pragma unroll
            for (int c = 0; c < at_once && done + c < count; c++) {
                const double other = __shfl_sync(lanes, sums[c], next);
                if (next >= 0)
                    sums[c] += other;
            }
            const int further = __shfl_sync(lanes, next, next);
            next = next >= 0 ? further : next;
        }
#pragma unroll
        for (int c = 0; c < at_once && done + c < count; c++)
            if (!(peers & below))
                slv_add_on_gpu_(type, first + (done + c) * step, sums[c]);
    }
}
#endif

#ifndef __CUDA_ARCH__
/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define SLV_SWAP_IN_SUM_(type)                                                               \
    type seen;                                                                               \
    __atomic_load((type *)element, &seen, __ATOMIC_RELAXED);                                 \
    for (;;) {                                                                               \
        type sum = seen + (type)term;                                                        \
        if (__atomic_compare_exchange((type *)element, &seen, &sum, false, __ATOMIC_RELAXED, \
                                      __ATOMIC_RELAXED))                                     \
            return sum;                                                                      \
        if (scatter->log && scatter->log->clash)                                             \
            scatter->log->clash(scatter->log, scatter, element);                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

SLV_FUNCTION double slv_add_atomically_(const slv_scatter *scatter, slv_type type, void *element,
                                        double term)
{
    if (type == SLV_INT)
        return __atomic_fetch_add((int *)element, (int)term, __ATOMIC_RELAXED) + term;
    if (type == SLV_FLOAT) {
        SLV_SWAP_IN_SUM_(float)
    }
    SLV_SWAP_IN_SUM_(double)
}
#endif

SLV_FUNCTION void slv_commit_(const slv_scatter *scatter)
{
#ifdef __CUDA_ARCH__
    (void)scatter;
#else
    if (scatter->mode == SLV_ADD_TO_LOG && scatter->log->count > 0)
        scatter->log->commit(scatter->log);
#endif
}

SLV_FUNCTION void slv_make_update_(slv_scatter *scatter, slv_type type, void *element, double term,
                                   bool limited)
{
#ifdef __CUDA_ARCH__
    /* An atomic whose result is not used does not hold up its thread. */
    if (limited)
        slv_check_sum_(scatter->mishap, scatter->limit, slv_add_on_gpu_(type, element, term));
    else
        slv_add_on_gpu_(type, element, term);
#else
    scatter->updates++;
    double sum = 0;
    if (__builtin_expect(scatter->mode == SLV_ADD_PLAINLY, 1)) {
        sum = slv_add_plainly_(type, element, term);
    } else if (scatter->mode == SLV_ADD_ATOMICALLY) {
        sum = slv_add_atomically_(scatter, type, element, term);
    } else {
        slv_log *const log = scatter->log;
        const slv_update update = {element, term, scatter};
        log->updates[log->count++] = update;
        __builtin_prefetch(element); /* a miss under a lock would hold up the others too */
        if (log->count == SLV_LOG_LENGTH)
            log->commit(log);
    }
    if (limited)
        slv_check_sum_(scatter->mishap, scatter->limit, sum);
#endif
}

/* For a target with a limit. False if the term is too large, which is a mishap. */
SLV_FUNCTION bool slv_round_term_(const slv_scatter *scatter, slv_type type, int i, int j, int k,
                                  int component, double *term)
{
    const double given = *term;
    if (type == SLV_INT)
        *term = rint(given);
    else if (scatter->resolution != 0)
        *term = rint(given * scatter->inverse) * scatter->resolution;
    if (SLV_RARELY_(!(fabs(*term) < scatter->limit))) {
        slv_note_mishap_(scatter->mishap, SLV_BAD_TERM, i, j, k, component, given);
        return false;
    }
    return true;
}

SLV_FUNCTION bool slv_is_stray_(const slv_scatter *scatter, int i, int j, int k, int component)
{
    return (unsigned)i - (unsigned)scatter->lo[0] >= scatter->extent[0] ||
           (unsigned)j - (unsigned)scatter->lo[1] >= scatter->extent[1] ||
           (unsigned)k - (unsigned)scatter->lo[2] >= scatter->extent[2] ||
           (component != 0 && (unsigned)component >= scatter->components);
}

SLV_FUNCTION void *slv_element_at_(void *data, const slv_scatter *scatter, slv_type type,
                                   int64_t offset)
{
    const int64_t size = type == SLV_DOUBLE ? sizeof(double) : sizeof(float);
    return (char *)data + (scatter->origin + offset) * size;
}

SLV_FUNCTION void slv_scatter_(void *data, slv_scatter *scatter, slv_type type, int i, int j, int k,
                               int component, double term)
{
    const bool limited = type == SLV_INT || scatter->limited;
    if (limited && !slv_round_term_(scatter, type, i, j, k, component, &term))
        return;
    int64_t offset = 0;
    if (SLV_RARELY_(slv_is_stray_(scatter, i, j, k, component))) {
        offset = slv_place_stray_(scatter, i, j, k, component, term);
        if (offset == INT64_MIN)
            return;
        term *= slv_sign_of_stray_(scatter, i, j, k, component);
    } else {
        offset = i + j * scatter->strides.row + k * scatter->strides.plane +
                 component * scatter->strides.component;
    }
    slv_make_update_(scatter, type, slv_element_at_(data, scatter, type, offset), term, limited);
}

SLV_COLD_ void slv_scatter_stray_(void *data, slv_scatter *scatter, slv_type type, int i, int j,
                                  int k, int component, double term)
{
    slv_scatter_(data, scatter, type, i, j, k, component, term);
}

/* One test of the reach, and on the CPU one of the mode, serves all the components. */
SLV_FUNCTION void slv_scatter_all_(void *data, slv_scatter *scatter, slv_type type, int i, int j,
                                   int k, const double *terms, int count)
{
    if (SLV_RARELY_(slv_is_stray_(scatter, i, j, k, count - 1))) {
        for (int c = 0; c < count; c++)
            slv_scatter_stray_(data, scatter, type, i, j, k, c, terms[c]);
        return;
    }
    const bool limited = type == SLV_INT || scatter->limited;
    const int64_t step =
        scatter->strides.component * (int64_t)(type == SLV_DOUBLE ? sizeof(double) : sizeof(float));
    char *const first = (char *)slv_element_at_(
        data, scatter, type, i + j * scatter->strides.row + k * scatter->strides.plane);
#ifdef __CUDA_ARCH__
    if (!limited)
        return slv_add_as_warp_(type, first, step, terms, count);
#else
    if (!limited && scatter->mode == SLV_ADD_PLAINLY) {
        scatter->updates += count;
        for (int c = 0; c < count; c++)
            slv_add_plainly_(type, first + c * step, terms[c]);
        return;
    }
#endif
    for (int c = 0; c < count; c++) {
        double term = terms[c];
        if (!limited || slv_round_term_(scatter, type, i, j, k, c, &term))
            slv_make_update_(scatter, type, first + c * step, term, limited);
    }
}

#endif
