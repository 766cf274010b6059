/* What the CPU loop does with a chunk of results. Not for direct use. */
#ifndef SELVEDGE_DETAIL_CPU_VECTORS_H
#define SELVEDGE_DETAIL_CPU_VECTORS_H

#include <selvedge/detail/sweep.h>

#ifdef __SSE2__
#include <immintrin.h>
#endif

/* A chunk's results are taken up in the widest vectors. Loading one stalls if the compiler stored
 * it in halves, which is why kernels are built with -mprefer-vector-width=512. */
#if defined(__AVX512F__)
#define SLV_VECTOR_BYTES_ 64
#elif defined(__AVX__)
#define SLV_VECTOR_BYTES_ 32
#else
#define SLV_VECTOR_BYTES_ 16
#endif

/* Vectors, unlike arrays, stay in registers. */
typedef double slv_vector_ __attribute__((vector_size(SLV_VECTOR_BYTES_)));
typedef int64_t slv_mask_ __attribute__((vector_size(SLV_VECTOR_BYTES_)));

enum {
    SLV_VECTOR_LANES_ = SLV_VECTOR_BYTES_ / sizeof(double),
    SLV_VECTORS_ = SLV_LANES / SLV_VECTOR_LANES_
};

SLV_FUNCTION slv_vector_ slv_select_(slv_mask_ mask, slv_vector_ yes, slv_vector_ no)
{
    return (slv_vector_)((mask & (slv_mask_)yes) | (~mask & (slv_mask_)no));
}

SLV_FUNCTION slv_vector_ slv_identities_(slv_reduction reduction)
{
    const slv_vector_ zeros = {0};
    return zeros + slv_identity(reduction);
}

/* Eight floats fill only half of the widest vector, and then the compiler stores doubles in halves
 * too. Those of such a `narrow` kernel are loaded in halves. */
SLV_FUNCTION slv_vector_ slv_take_up_(const void *from, bool narrow)
{
#if SLV_VECTOR_BYTES_ == 64
    if (narrow)
        return (slv_vector_)_mm512_insertf64x4(
            _mm512_castpd256_pd512(_mm256_loadu_pd((const double *)from)),
            _mm256_loadu_pd((const double *)from + 4), 1);
#endif
    (void)narrow;
    slv_vector_ whole;
    __builtin_memcpy(&whole, from, sizeof whole);
    return whole;
}

/* Vector n of a chunk's terms. Only the lanes from `first` up to `end` count. */
SLV_FUNCTION slv_vector_ slv_terms_in_(slv_reduction reduction, const double *terms, size_t n,
                                       int first, int end, bool narrow)
{
    static const double numbers[SLV_LANES] = {0, 1, 2, 3, 4, 5, 6, 7};
    const slv_vector_ all = slv_take_up_(terms + n * SLV_VECTOR_LANES_, narrow);
    if (end - first == SLV_LANES)
        return all;
    const slv_vector_ lane = slv_take_up_(numbers + n * SLV_VECTOR_LANES_, false);
    return slv_select_((slv_mask_)((lane >= (double)first) & (lane < (double)end)), all,
                       slv_identities_(reduction));
}

SLV_FUNCTION void slv_merge_lanes_(slv_reduction reduction, slv_vector_ *partials,
                                   const double *terms, int first, int end, bool narrow)
{
    for (size_t n = 0; n < SLV_VECTORS_; n++) {
        const slv_vector_ b = slv_terms_in_(reduction, terms, n, first, end, narrow);
        const slv_vector_ a = partials[n];
        const slv_mask_ is_nan = (slv_mask_)(b != b); /* NOLINT(misc-redundant-expression) */
        const slv_mask_ better = is_nan | (slv_mask_)(reduction == SLV_REDUCE_MIN ? b < a : b > a);
        partials[n] = reduction == SLV_REDUCE_SUM ? a + b : slv_select_(better, b, a);
    }
}

SLV_FUNCTION double slv_fold_lanes_(slv_reduction reduction, const slv_vector_ *partials,
                                    double value)
{
    for (int n = 0; n < SLV_VECTORS_; n++)
        for (int lane = 0; lane < SLV_VECTOR_LANES_; lane++)
            value = slv_merge(reduction, value, partials[n][lane]);
    return value;
}

/* The chunk is aligned, and its cache line is not read first. False if the CPU cannot do that. */
SLV_FUNCTION bool slv_stream_chunk_(char *target, const char *source, size_t bytes, bool narrow)
{
    size_t done = 0;
#if SLV_VECTOR_BYTES_ == 64
    for (; done + 64 <= bytes; done += 64)
        _mm512_stream_pd((double *)(target + done), (__m512d)slv_take_up_(source + done, narrow));
#endif
#if defined(__AVX__)
    for (; done < bytes; done += 32)
        _mm256_stream_pd((double *)(target + done),
                         _mm256_loadu_pd((const double *)(source + done)));
#elif defined(__SSE2__)
    for (; done < bytes; done += 16)
        _mm_stream_pd((double *)(target + done), _mm_loadu_pd((const double *)(source + done)));
#endif
    (void)target, (void)source, (void)narrow;
    return done >= bytes;
}

SLV_FUNCTION void slv_store_chunk_(void *to, const void *from, size_t bytes, bool streaming,
                                   bool narrow)
{
    char *const target = (char *)to;
    const char *const source = (const char *)from;
    if (streaming && slv_stream_chunk_(target, source, bytes, narrow))
        return;
    size_t done = 0;
    for (; done + SLV_VECTOR_BYTES_ <= bytes; done += SLV_VECTOR_BYTES_) {
        const slv_vector_ piece = slv_take_up_(source + done, narrow);
        __builtin_memcpy(target + done, &piece, sizeof piece);
    }
    __builtin_memcpy(target + done, source + done, bytes - done);
}

SLV_FUNCTION void slv_keep_lanes_(double *to, const double *terms, int first, int end, bool narrow)
{
    if (end - first == SLV_LANES)
        slv_store_chunk_(to, terms, SLV_LANES * sizeof *terms, false, narrow);
    for (int lane = 0; end - first < SLV_LANES && lane < SLV_LANES; lane++)
        if (lane >= first && lane < end)
            to[lane] = terms[lane];
}

SLV_FUNCTION void slv_end_streaming_(void)
{
#ifdef __SSE2__
    _mm_sfence();
#endif
}

#endif
