/* The loop that a kernel's body is inlined into on the CPU. Not for direct use.
 *
 * A row is swept in aligned chunks of a fixed width, so that each becomes whole vectors with no
 * remainder. A chunk at either end slides inwards to fit, and keeps only the lanes that are its
 * own. Each lane has its own partial result for each reduction, so nothing needs reordering.
 */
#ifndef SELVEDGE_DETAIL_CPU_LOOP_H
#define SELVEDGE_DETAIL_CPU_LOOP_H

#include <selvedge/detail/checked_loop.h>

#ifdef __SSE2__
#include <immintrin.h>
#endif

/* A vector, unlike an array, stays in a register. */
typedef double slv_lanes_ __attribute__((vector_size(SLV_LANES * sizeof(double))));

/* clang-format off */
#ifdef __clang__
#define SLV_EACH_LANE_ _Pragma("clang loop vectorize(assume_safety) unroll(disable)") \
    for (int64_t slv_lane_ = 0; slv_lane_ < SLV_LANES; slv_lane_++)
#else
#define SLV_EACH_LANE_ _Pragma("GCC ivdep") _Pragma("GCC unroll 1") \
    for (int64_t slv_lane_ = 0; slv_lane_ < SLV_LANES; slv_lane_++)
#endif
/* clang-format on */

SLV_FUNCTION void slv_merge_lanes_(slv_reduction reduction, slv_lanes_ *lanes, const double *terms)
{
    double merged[SLV_LANES];
    __builtin_memcpy(merged, lanes, sizeof merged);
    SLV_EACH_LANE_ merged[slv_lane_] = slv_merge(reduction, merged[slv_lane_], terms[slv_lane_]);
    __builtin_memcpy(lanes, merged, sizeof merged);
}

SLV_FUNCTION double slv_fold_lanes_(slv_reduction reduction, const slv_lanes_ *lanes, double value)
{
    double each[SLV_LANES];
    __builtin_memcpy(each, lanes, sizeof each);
    for (int lane = 0; lane < SLV_LANES; lane++)
        value = slv_merge(reduction, value, each[lane]);
    return value;
}

/* Stores an aligned chunk without first reading its cache line, where the CPU can. */
SLV_FUNCTION void slv_stream_(void *to, const void *from, size_t bytes)
{
#if defined(__AVX512F__)
    if (bytes % 64 == 0) {
        for (size_t n = 0; n < bytes / 64; n++)
            _mm512_stream_pd((double *)to + 8 * n, _mm512_loadu_pd((const double *)from + 8 * n));
        return;
    }
#endif
#if defined(__AVX__)
    for (size_t n = 0; n < bytes / 32; n++)
        _mm256_stream_pd((double *)to + 4 * n, _mm256_loadu_pd((const double *)from + 4 * n));
#elif defined(__SSE2__)
    for (size_t n = 0; n < bytes / 16; n++)
        _mm_stream_pd((double *)to + 2 * n, _mm_loadu_pd((const double *)from + 2 * n));
#else
    __builtin_memcpy(to, from, bytes);
#endif
}

SLV_FUNCTION void slv_end_streaming_(void)
{
#ifdef __SSE2__
    _mm_sfence();
#endif
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses,readability-isolate-declaration): the arguments are types and declared names */
#define SLV_EACH_COMPONENT_(n) _Pragma("GCC unroll 64") for (int slv_c_ = 0; slv_c_ < (n); slv_c_++)

#ifdef __cplusplus
#define SLV_C_LINKAGE_ extern "C"
#else
#define SLV_C_LINKAGE_ extern
#endif

/* selvedge_add_kernels defines SLV_KERNELS_ON_GPU when it builds the file for the GPU too. */
#ifdef SLV_KERNELS_ON_GPU
#define SLV_GPU_LOOP_OF_(name) &name##_gpu_loop_
#else
#define SLV_GPU_LOOP_OF_(name) NULL
#endif

#define SLV_BODY_SPECIFIERS_ SLV_FUNCTION

/* By behaviour and not by name, so that typedefs work. */
#define SLV_TYPE_OF_(type) \
    ((int)((type)0.5 * 2) == 0 ? SLV_INT : sizeof(type) == sizeof(float) ? SLV_FLOAT : SLV_DOUBLE)
#define SLV_DESCRIBE_(kind, type, name, n) \
    {#name, kind, SLV_TYPE_OF_(type), n, SLV_NO_REDUCTION, sizeof(type)},

#define SLV_DESCRIBE_IN(type, name, n)    SLV_DESCRIBE_(SLV_ARG_IN, type, name, n)
#define SLV_DESCRIBE_OUT(type, name, n)   SLV_DESCRIBE_(SLV_ARG_OUT, type, name, n)
#define SLV_DESCRIBE_INOUT(type, name, n) SLV_DESCRIBE_(SLV_ARG_INOUT, type, name, n)
#define SLV_DESCRIBE_TERM(type, name, n)  {#name, SLV_ARG_TERM, SLV_DOUBLE, 1, n, sizeof(type)},
#define SLV_DESCRIBE_SCALAR(type, name, n) SLV_DESCRIBE_(SLV_ARG_SCALAR, type, name, n)
#define SLV_DESCRIBE_CONSTANT(type, name, n) \
    {#name, SLV_ARG_CONSTANT, SLV_DOUBLE, 1, SLV_NO_REDUCTION, sizeof(type)},

#define SLV_OPEN_IN(type, name, n)
#define SLV_OPEN_OUT(type, name, n)
#define SLV_OPEN_INOUT(type, name, n)
#define SLV_OPEN_TERM(type, name, n)            \
    double name##_partial_ = slv_identity(n);   \
    slv_lanes_ name##_lanes_ = {0};             \
    name##_lanes_ += name##_partial_;
#define SLV_OPEN_SCALAR(type, name, n)
#define SLV_OPEN_CONSTANT(type, name, n)

/* Component c in the chunk that starts slv_x_ points into the row. */
#define SLV_IN_CHUNK_(name, c) (name##_at_ + slv_x_ + (c) * name##_view_.strides.component)

/* Hides where a row's pointers come from. The compiler would otherwise keep a running address for
 * every neighbour in every chunk, and spend longer on updating those than on a short row. */
#define SLV_BLUR_IN(type, name, n) __asm__("" : "+r"(name##_at_));
#define SLV_BLUR_OUT   SLV_BLUR_IN
#define SLV_BLUR_INOUT SLV_BLUR_IN
#define SLV_BLUR_TERM(type, name, n)
#define SLV_BLUR_SCALAR(type, name, n)
#define SLV_BLUR_CONSTANT(type, name, n)

#define SLV_STAGE_IN(type, name, n)
#define SLV_STAGE_OUT(type, name, n) type name##_chunk_[n][SLV_LANES];
#define SLV_STAGE_INOUT SLV_STAGE_OUT
#define SLV_STAGE_TERM(type, name, n) double name##_chunk_[SLV_LANES];
#define SLV_STAGE_SCALAR(type, name, n)
#define SLV_STAGE_CONSTANT(type, name, n)

#define SLV_PREFETCH_IN(type, name, n) \
    SLV_EACH_COMPONENT_(n) __builtin_prefetch(SLV_IN_CHUNK_(name, slv_c_) + name##_view_.ahead, 0, 2);
#define SLV_PREFETCH_OUT(type, name, n)
#define SLV_PREFETCH_INOUT SLV_PREFETCH_IN
#define SLV_PREFETCH_TERM(type, name, n)
#define SLV_PREFETCH_SCALAR(type, name, n)
#define SLV_PREFETCH_CONSTANT(type, name, n)

#define SLV_LOAD_IN(type, name, n)
#define SLV_LOAD_OUT(type, name, n) type name##_local_[n] = {0};
#define SLV_LOAD_INOUT(type, name, n) \
    type name##_local_[n];            \
    SLV_EACH_COMPONENT_(n) name##_local_[slv_c_] = SLV_IN_CHUNK_(name, slv_c_)[slv_lane_];
#define SLV_LOAD_TERM(type, name, n) double name##_local_[1] = {slv_identity(n)};
#define SLV_LOAD_SCALAR(type, name, n)
#define SLV_LOAD_CONSTANT(type, name, n)

#define SLV_PASS_IN(type, name, n)     , SLV_IN_CHUNK_(name, 0) + slv_lane_, name##_view_.strides, NULL
#define SLV_PASS_OUT(type, name, n)    , name##_local_
#define SLV_PASS_INOUT                 SLV_PASS_OUT
#define SLV_PASS_TERM                  SLV_PASS_OUT
#define SLV_PASS_SCALAR(type, name, n) , name##_value_
#define SLV_PASS_CONSTANT              SLV_PASS_SCALAR

/* In a row too short for a chunk, a point's results go straight to their places. */
#define SLV_STORE_IN(type, name, n)
#define SLV_STORE_OUT(type, name, n) \
    SLV_EACH_COMPONENT_(n) *SLV_IN_CHUNK_(name, slv_c_) = name##_local_[slv_c_];
#define SLV_STORE_INOUT SLV_STORE_OUT
#define SLV_STORE_TERM(type, name, n) name##_partial_ = slv_merge(n, name##_partial_, *name##_local_);
#define SLV_STORE_SCALAR(type, name, n)
#define SLV_STORE_CONSTANT(type, name, n)

#define SLV_KEEP_IN(type, name, n)
#define SLV_KEEP_OUT(type, name, n) \
    SLV_EACH_COMPONENT_(n) name##_chunk_[slv_c_][slv_lane_] = name##_local_[slv_c_];
#define SLV_KEEP_INOUT SLV_KEEP_OUT
#define SLV_KEEP_TERM(type, name, n) name##_chunk_[slv_lane_] = *name##_local_;
#define SLV_KEEP_SCALAR(type, name, n)
#define SLV_KEEP_CONSTANT(type, name, n)

#define SLV_FLUSH_IN(type, name, n)
#define SLV_FLUSH_OUT(type, name, n)                                                                \
    if (slv_streaming_) {                                                                           \
        SLV_EACH_COMPONENT_(n)                                                                      \
            slv_stream_(SLV_IN_CHUNK_(name, slv_c_), name##_chunk_[slv_c_], sizeof *name##_chunk_); \
    } else {                                                                                        \
        SLV_FLUSH_INOUT(type, name, n)                                                              \
    }
#define SLV_FLUSH_INOUT(type, name, n)     \
    SLV_EACH_COMPONENT_(n) SLV_EACH_LANE_  \
        SLV_IN_CHUNK_(name, slv_c_)[slv_lane_] = name##_chunk_[slv_c_][slv_lane_];
#define SLV_FLUSH_TERM(type, name, n) slv_merge_lanes_(n, &name##_lanes_, name##_chunk_);
#define SLV_FLUSH_SCALAR(type, name, n)
#define SLV_FLUSH_CONSTANT(type, name, n)

/* The same for the lanes from slv_first_ up to slv_end_. */
#define SLV_ROWS_AHEAD_ 6
#define SLV_OWN_LANE_ ((slv_lane_ >= slv_first_) & (slv_lane_ < slv_end_))
#define SLV_FLUSH_SOME_IN(type, name, n)
#define SLV_FLUSH_SOME_OUT(type, name, n)                                                         \
    SLV_EACH_COMPONENT_(n) {                                                                      \
        type *const slv_to_ = SLV_IN_CHUNK_(name, slv_c_);                                        \
        __builtin_prefetch(slv_to_ + slv_first_ + SLV_ROWS_AHEAD_ * name##_view_.strides.row, 1); \
        _Pragma("GCC unroll 8") for (int slv_lane_ = 0; slv_lane_ < SLV_LANES; slv_lane_++)       \
            if (SLV_OWN_LANE_)                                                                    \
                slv_to_[slv_lane_] = name##_chunk_[slv_c_][slv_lane_];                            \
    }
#define SLV_FLUSH_SOME_INOUT SLV_FLUSH_SOME_OUT
#define SLV_FLUSH_SOME_TERM(type, name, n)                                                    \
    SLV_EACH_LANE_                                                                            \
        name##_chunk_[slv_lane_] = SLV_OWN_LANE_ ? name##_chunk_[slv_lane_] : slv_identity(n); \
    SLV_FLUSH_TERM(type, name, n)
#define SLV_FLUSH_SOME_SCALAR(type, name, n)
#define SLV_FLUSH_SOME_CONSTANT(type, name, n)

#define SLV_CLOSE_IN(type, name, n)
#define SLV_CLOSE_OUT(type, name, n)
#define SLV_CLOSE_INOUT(type, name, n)
#define SLV_CLOSE_TERM(type, name, n) \
    *(double *)slv_sweep_->pieces->views[name##_number_].data = \
        slv_fold_lanes_(n, &name##_lanes_, name##_partial_);
#define SLV_CLOSE_SCALAR(type, name, n)
#define SLV_CLOSE_CONSTANT(type, name, n)

/* One point: lane slv_lane_ of the chunk at slv_x_. */
#define SLV_POINT_(name, keep, ...)                                                              \
    SLV_EACH_(SLV_LOAD, __VA_ARGS__)                                                             \
    name##_body_(&slv_geometry_, slv_i_ + slv_x_ + (int)slv_lane_, slv_j_, slv_k_                \
                 SLV_EACH_(SLV_PASS, __VA_ARGS__));                                              \
    SLV_EACH_(keep, __VA_ARGS__)

#define SLV_CHUNK_(name, flush, ...)                                                             \
    SLV_EACH_(SLV_STAGE, __VA_ARGS__)                                                            \
    SLV_EACH_(SLV_PREFETCH, __VA_ARGS__)                                                         \
    SLV_EACH_LANE_ {                                                                             \
        SLV_POINT_(name, SLV_KEEP, __VA_ARGS__)                                                  \
    }                                                                                            \
    SLV_EACH_(flush, __VA_ARGS__)

#define SLV_ROW_(name, ...)                                                                      \
    SLV_EACH_(SLV_AIM, __VA_ARGS__)                                                              \
    SLV_EACH_(SLV_BLUR, __VA_ARGS__)                                                             \
    if (slv_width_ < SLV_LANES) {                                                                \
        for (int slv_x_ = 0, slv_lane_ = 0; slv_x_ < slv_width_; slv_x_++) {                     \
            SLV_POINT_(name, SLV_STORE, __VA_ARGS__)                                             \
        }                                                                                        \
        continue;                                                                                \
    }                                                                                            \
    if (slv_head_ > 0) {                                                                         \
        const int slv_x_ = 0, slv_first_ = 0, slv_end_ = slv_head_;                              \
        SLV_CHUNK_(name, SLV_FLUSH_SOME, __VA_ARGS__)                                            \
    }                                                                                            \
    for (int slv_x_ = slv_head_; slv_x_ < slv_width_ - slv_tail_; slv_x_ += SLV_LANES) {         \
        SLV_CHUNK_(name, SLV_FLUSH, __VA_ARGS__)                                                 \
    }                                                                                            \
    if (slv_tail_ > 0) {                                                                         \
        const int slv_x_ = slv_width_ - SLV_LANES;                                               \
        const int slv_first_ = SLV_LANES - slv_tail_, slv_end_ = SLV_LANES;                      \
        SLV_CHUNK_(name, SLV_FLUSH_SOME, __VA_ARGS__)                                            \
    }

#define SLV_LOOP_(name, ...)                                                                     \
    static void name##_cpu_loop_(const slv_sweep *slv_sweep_)                                    \
    {                                                                                            \
        enum { SLV_EACH_(SLV_NUMBER, __VA_ARGS__) };                                             \
        const slv_geometry slv_geometry_ = slv_sweep_->geometry;                                 \
        const bool slv_streaming_ = slv_sweep_->streaming;                                       \
        SLV_EACH_(SLV_OPEN, __VA_ARGS__)                                                         \
        for (int slv_p_ = 0; slv_p_ < slv_sweep_->piece_count; slv_p_++) {                       \
            const slv_piece slv_piece_ = slv_sweep_->pieces[slv_p_];                             \
            const slv_view *const slv_views_ = slv_piece_.views;                                 \
            const int slv_i_ = slv_piece_.box.lo[0];                                             \
            const int slv_width_ = slv_piece_.box.hi[0] - slv_i_;                                \
            const int slv_head_ = (slv_piece_.aligned_i - slv_i_) & (SLV_LANES - 1);             \
            const int slv_tail_ = (slv_width_ - slv_head_) & (SLV_LANES - 1);                    \
            SLV_EACH_(SLV_FETCH, __VA_ARGS__)                                                    \
            for (int slv_k_ = slv_piece_.box.lo[2]; slv_k_ < slv_piece_.box.hi[2]; slv_k_++)     \
                for (int slv_j_ = slv_piece_.box.lo[1]; slv_j_ < slv_piece_.box.hi[1]; slv_j_++) { \
                    SLV_ROW_(name, __VA_ARGS__)                                                  \
                }                                                                                \
        }                                                                                        \
        SLV_EACH_(SLV_CLOSE, __VA_ARGS__)                                                        \
        if (slv_streaming_)                                                                      \
            slv_end_streaming_();                                                                \
    }                                                                                            \
    SLV_CHECKED_LOOP_(name, __VA_ARGS__)                                                         \
    static const slv_arg name##_args_[] = {SLV_EACH_(SLV_DESCRIBE, __VA_ARGS__)};                \
    SLV_C_LINKAGE_ const slv_gpu_loop name##_gpu_loop_;                                          \
    SLV_C_LINKAGE_ const slv_kernel name;                                                        \
    const slv_kernel name = {SLV_KERNEL_VERSION, #name, name##_args_, SLV_COUNT_(__VA_ARGS__),   \
                             name##_cpu_loop_, name##_checked_loop_, SLV_GPU_LOOP_OF_(name)};
/* NOLINTEND(bugprone-macro-parentheses,readability-isolate-declaration) */
/* clang-format on */

#endif
