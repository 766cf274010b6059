/* Slices terms for a binned sum while the CPU loop has them in registers. Not for direct use. */
#ifndef SELVEDGE_DETAIL_CPU_BINS_H
#define SELVEDGE_DETAIL_CPU_BINS_H

#include <selvedge/detail/binned.h>
#include <selvedge/detail/cpu_vectors.h>

typedef uint64_t slv_words_ __attribute__((vector_size(SLV_VECTOR_BYTES_)));

/* Slices that the sum has not been given yet. All zero sends the first terms the slow way. */
typedef struct slv_lane_bins_ {
    slv_words_ slices[SLV_BINS];
    slv_vector_ rounders[SLV_BINS];
    slv_vector_ limit; /* of the terms that the sum's level holds */
    int vectors;
} slv_lane_bins_;

SLV_FUNCTION bool slv_all_below_(slv_vector_ terms, slv_vector_ limit)
{
    const slv_vector_ sizes = (slv_vector_)((slv_mask_)terms & INT64_MAX);
#if SLV_VECTOR_BYTES_ == 64
    return _mm512_cmp_pd_mask((__m512d)sizes, (__m512d)limit, _CMP_NLT_UQ) == 0;
#elif SLV_VECTOR_BYTES_ == 32
    return _mm256_movemask_pd((__m256d)(sizes < limit)) == 0xF;
#else
    return sizes[0] < limit[0] && sizes[1] < limit[1];
#endif
}

/* Gives the sum the slices so far and some more terms, and starts afresh at its new level. */
static __attribute__((noinline, unused)) slv_lane_bins_
slv_settle_bins_(slv_binned *sum, slv_lane_bins_ bins, slv_vector_ more)
{
    slv_slicer slicer = slv_slicer_for((int)sum->level);
    uint64_t slices[SLV_BINS] = {0};
    double terms[SLV_VECTOR_LANES_];
    for (int lane = 0; lane < SLV_VECTOR_LANES_; lane++) {
        terms[lane] = more[lane];
        for (int n = 0; n < SLV_BINS; n++)
            slices[n] += bins.slices[n][lane];
    }
    for (int n = 0; n < SLV_BINS; n++)
        slv_binned_carry(sum, n,
                         slv_slices_in(&slicer, slices, n, bins.vectors * SLV_VECTOR_LANES_));
    slv_binned_add(sum, terms, SLV_VECTOR_LANES_);

    const slv_vector_ zeros = {0};
    slicer = slv_slicer_for((int)sum->level);
    for (int n = 0; n < SLV_BINS; n++) {
        bins.slices[n] = (slv_words_)zeros;
        bins.rounders[n] = zeros + slicer.rounders[n];
    }
    bins.limit = zeros + (slicer.scale == 1 ? slv_limit_of((int)sum->level) : 0);
    bins.vectors = 0;
    return bins;
}

SLV_FUNCTION void slv_bin_vector_(slv_binned *sum, slv_lane_bins_ *bins, slv_vector_ terms)
{
    if (__builtin_expect(!slv_all_below_(terms, bins->limit) ||
                             bins->vectors == SLV_BINNED_BATCH / (int)SLV_VECTOR_LANES_,
                         0)) {
        *bins = slv_settle_bins_(sum, *bins, terms);
        return;
    }
    bins->vectors++;
    _Pragma("GCC unroll 3") for (int n = SLV_BINS - 1; n >= 0; n--)
    {
        const slv_vector_ rounded = terms + bins->rounders[n];
        bins->slices[n] += (slv_words_)rounded;
        terms -= rounded - bins->rounders[n];
    }
}

SLV_FUNCTION void slv_bin_lanes_(void *sum, slv_lane_bins_ *bins, const double *terms, int first,
                                 int end, bool narrow)
{
    for (size_t n = 0; n < SLV_VECTORS_; n++)
        slv_bin_vector_((slv_binned *)sum, bins,
                        slv_terms_in_(SLV_REDUCE_SUM, terms, n, first, end, narrow));
}

SLV_FUNCTION void slv_bin_alone_(void *sum, slv_lane_bins_ *bins, double term)
{
    const slv_vector_ alone = {term};
    slv_bin_vector_((slv_binned *)sum, bins, alone);
}

SLV_FUNCTION slv_lane_bins_ slv_open_bins_(void *sum, bool binned)
{
    slv_lane_bins_ bins;
    __builtin_memset(&bins, 0, sizeof bins);
    if (binned)
        __builtin_memset(sum, 0, sizeof(slv_binned));
    return bins;
}

#endif
