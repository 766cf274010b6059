/* The loop that a kernel's body is inlined into on the CPU. Not for direct use.
 *
 * A row is swept in aligned chunks of a fixed width, so that each becomes whole vectors with no
 * remainder. A chunk at either end slides inwards to fit, and keeps only the lanes that are its
 * own. Each lane has its own partial result for each reduction, so nothing needs reordering.
 */
#ifndef SELVEDGE_DETAIL_CPU_LOOP_H
#define SELVEDGE_DETAIL_CPU_LOOP_H

#include <selvedge/detail/check.h>
#include <selvedge/detail/cpu_bins.h>
#include <selvedge/detail/scatter_argument.h>

/* The loop over lanes must be unrolled after it is vectorised, and not before. */
/* clang-format off */
#ifdef __clang__
#define SLV_EACH_LANE_ _Pragma("clang loop vectorize(assume_safety) vectorize_width(slv_lanes_)") \
    for (int64_t slv_lane_ = 0; slv_lane_ < slv_lanes_; slv_lane_++)
#else
#define SLV_EACH_LANE_ _Pragma("GCC ivdep") _Pragma("GCC unroll 4") \
    for (int64_t slv_lane_ = 0; slv_lane_ < slv_lanes_; slv_lane_++)
#endif
/* clang-format on */

SLV_FUNCTION int slv_wrap_(int index, int period)
{
    return index + (index < 0 ? period : 0) - (index >= period ? period : 0);
}

SLV_FUNCTION bool slv_has_kind_(const slv_arg *args, int count, slv_arg_kind kind)
{
    bool found = false;
    _Pragma("GCC unroll 32") for (int n = 0; n < count; n++) found = found || args[n].kind == kind;
    return found;
}

/* Or gcc would warn that spacing[axis] is out of bounds in the loop for all other values. */
SLV_FUNCTION unsigned slv_hidden_(unsigned axis)
{
    __asm__("" : "+r"(axis));
    return axis;
}

/* `value`, or `axis` if that is not negative. The value may be of any type. */
#ifdef __cplusplus
template <int Axis, typename Type> SLV_FUNCTION const Type &slv_pinned_(const Type &value)
{
    return value;
}
template <int Axis> SLV_FUNCTION int slv_pinned_(const int &value)
{
    return Axis < 0 ? value : Axis;
}
#define SLV_PINNED_(axis, value) slv_pinned_<axis>(value)
#else
#define SLV_PINNED_(axis, value) __builtin_choose_expr((axis) < 0, value, axis)
#endif

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses,readability-isolate-declaration,readability-function-size): the arguments are types and declared names, and a loop is one function */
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

#define SLV_DESCRIBE_(kind, type, name, n) \
    {#name, kind, SLV_TYPE_OF_(type), (n) == SLV_ANY_ ? 0 : SLV_COMPONENTS_(n), SLV_NO_REDUCTION, sizeof(type), \
     (n) < 0, SLV_NO_NUMBER, {NULL, NULL}, SLV_VARIES_(n)},

#define SLV_DESCRIBE_IN(type, name, n)    SLV_DESCRIBE_(SLV_ARG_IN, type, name, n)
#define SLV_DESCRIBE_OUT(type, name, n)   SLV_DESCRIBE_(SLV_ARG_OUT, type, name, n)
#define SLV_DESCRIBE_INOUT(type, name, n) SLV_DESCRIBE_(SLV_ARG_INOUT, type, name, n)
#define SLV_DESCRIBE_TERM(type, name, n)  {#name, SLV_ARG_TERM, SLV_DOUBLE, 1, n, sizeof(type), false, SLV_NO_NUMBER, {NULL, NULL}, false},
#define SLV_DESCRIBE_SCALAR(type, name, n) SLV_DESCRIBE_(SLV_ARG_SCALAR, type, name, n)
#define SLV_DESCRIBE_CONSTANT(type, name, n) \
    {#name, SLV_ARG_CONSTANT, SLV_DOUBLE, n, SLV_NO_REDUCTION, sizeof(type), false, SLV_NUMBER_BEHIND_((type *)NULL), \
     {SLV_SAMPLE_(type, -1LL), SLV_SAMPLE_(type, 0x5555555555555555LL)}, false},

/* C lets clang take a list without braces for the members in turn, and drop the rest of it.
 * clang-tidy would take minutes over such lists. */
#if defined(__clang__) && !defined(__cplusplus) && !defined(__clang_analyzer__) && \
    !__has_builtin(__builtin_clear_padding)
#define SLV_4096_LISTS_(...) SLV_16_LISTS_(SLV_16_LISTS_(SLV_16_LISTS_(__VA_ARGS__)))
#define SLV_16_LISTS_(...) SLV_4_LISTS_(SLV_4_LISTS_(__VA_ARGS__))
#define SLV_4_LISTS_(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define SLV_SAMPLE_(type, member)                                                        \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Weverything\"") \
    (const type[1]){SLV_4096_LISTS_(member)} _Pragma("clang diagnostic pop")
#else
#define SLV_SAMPLE_(type, member) NULL
#endif

/* After a long array of padded structs, gcc 12 clears members in place of padding,
 * but not within a union. There it unrolls the array, which would take long to optimize. */
#if __has_builtin(__builtin_clear_padding)
#define SLV_KNOWS_PADDING_ true
#define SLV_UNOPTIMIZED_ __attribute__((optimize("O0")))
#define SLV_CLEAR_CONSTANT(type, name, n)                     \
    if (slv_arg_ == name##_number_) {                         \
        typedef union { type slv_member_; } slv_whole_;       \
        __builtin_clear_padding((slv_whole_ *)slv_constant_); \
    }
#else
#define SLV_UNOPTIMIZED_
#define SLV_KNOWS_PADDING_ false
#define SLV_CLEAR_CONSTANT(type, name, n)
#endif
#define SLV_CLEAR_IN(type, name, n)
#define SLV_CLEAR_OUT(type, name, n)
#define SLV_CLEAR_INOUT(type, name, n)
#define SLV_CLEAR_TERM(type, name, n)
#define SLV_CLEAR_SCALAR(type, name, n)

#ifndef SLV_OF_LIBRARY_
#define SLV_OF_LIBRARY_ false
#endif

/* Follows a kernel's arguments and its loop. */
#define SLV_DEFINE_KERNEL_(name, over_particles, ...)                                            \
    static SLV_CHECK_(name, __VA_ARGS__)                                                         \
    SLV_UNOPTIMIZED_                                                                             \
    static bool name##_clear_padding_(int slv_arg_ SLV_MAY_IDLE_, void *slv_constant_ SLV_MAY_IDLE_) \
    {                                                                                            \
        enum { SLV_EACH_(SLV_NUMBER, __VA_ARGS__) };                                             \
        SLV_EACH_(SLV_CLEAR, __VA_ARGS__)                                                        \
        return SLV_KNOWS_PADDING_;                                                               \
    }                                                                                            \
    SLV_C_LINKAGE_ const slv_gpu_loop name##_gpu_loop_;                                          \
    SLV_C_LINKAGE_ const slv_kernel name;                                                        \
    const slv_kernel name = {SLV_KERNEL_VERSION, #name, name##_args_, SLV_COUNT_(__VA_ARGS__),   \
                             name##_cpu_loop_, name##_check_, name##_clear_padding_,             \
                             SLV_GPU_LOOP_OF_(name), over_particles, SLV_OF_LIBRARY_};

#define SLV_OPEN_IN(type, name, n)
#define SLV_OPEN_OUT(type, name, n)
#define SLV_OPEN_INOUT(type, name, n)
#define SLV_OPEN_TERM(type, name, n)                           \
    double name##_partial_ = slv_identity(n);                  \
    double *const name##_result_ = (double *)slv_sweep_->pieces->views[name##_number_].data; \
    const bool name##_binned_ = (n) == SLV_REDUCE_SUM && (slv_sweep_->binned >> name##_number_ & 1); \
    slv_lane_bins_ name##_bins_ = slv_open_bins_(name##_result_, name##_binned_); \
    slv_vector_ name##_lanes_[SLV_VECTORS_];                   \
    SLV_EACH_COMPONENT_(SLV_VECTORS_) name##_lanes_[slv_c_] = slv_identities_(n);
#define SLV_OPEN_SCALAR(type, name, n)
#define SLV_OPEN_CONSTANT(type, name, n)

/* Component c in the chunk that starts slv_x_ points into the row. */
#define SLV_IN_CHUNK_(name, c) (name##_at_ + slv_x_ + (c) * name##_view_.strides.component)

/* Hides where a row's pointers come from. The compiler would otherwise keep a running address for
 * every neighbour in every chunk, and spend longer on updating those than on a short row. */
#define SLV_BLUR_OUT(type, name, n) __asm__("" : "+r"(name##_at_));
#define SLV_BLUR_INOUT SLV_BLUR_OUT
/* A row with another ratio is read from a copy. */
#define SLV_BLUR_IN(type, name, n)                                                                \
    if ((n) < 0 && name##_view_.rows)                                                             \
        name##_at_ = (type *)name##_view_.rows->find(&slv_views_[name##_number_],                 \
                                                     &slv_sweep_->pieces[slv_p_].box, slv_j_, slv_k_); \
    SLV_BLUR_OUT(type, name, n)
#define SLV_BLUR_TERM(type, name, n)
#define SLV_BLUR_SCALAR(type, name, n)
#define SLV_BLUR_CONSTANT(type, name, n)

#define SLV_STAGE_IN(type, name, n)
#define SLV_STAGE_OUT(type, name, n) type name##_chunk_[SLV_COMPONENTS_(n)][slv_lanes_];
#define SLV_STAGE_INOUT SLV_STAGE_OUT
#define SLV_STAGE_TERM(type, name, n) double name##_chunk_[slv_lanes_];
#define SLV_STAGE_SCALAR(type, name, n)
#define SLV_STAGE_CONSTANT(type, name, n)

#define SLV_PREFETCH_IN(type, name, n) \
    SLV_EACH_COMPONENT_(SLV_VARIES_(n) ? 0 : (n)) {                                         \
        __builtin_prefetch(SLV_IN_CHUNK_(name, slv_c_) + name##_view_.ahead, 0, 2);         \
        if (slv_lanes_ * sizeof(type) > SLV_LANES * sizeof(double))                         \
            __builtin_prefetch(SLV_IN_CHUNK_(name, slv_c_) + name##_view_.ahead + SLV_LANES, 0, 2); \
    }
#define SLV_PREFETCH_OUT(type, name, n)
#define SLV_PREFETCH_INOUT SLV_PREFETCH_IN
#define SLV_PREFETCH_TERM(type, name, n)
#define SLV_PREFETCH_SCALAR(type, name, n)
#define SLV_PREFETCH_CONSTANT(type, name, n)

#define SLV_LOAD_IN(type, name, n) SLV_COPY_POINT_(type, name, n, SLV_IN_CHUNK_(name, 0) + slv_lane_)
#define SLV_LOAD_OUT(type, name, n) type name##_local_[SLV_COMPONENTS_(n)] = {0};
#define SLV_LOAD_INOUT(type, name, n) \
    type name##_local_[SLV_COMPONENTS_(n)]; \
    SLV_FOR_COPIED_(name, n, name##_local_[slv_c_] = SLV_IN_CHUNK_(name, slv_c_)[slv_lane_])
#define SLV_LOAD_TERM(type, name, n) double name##_local_[1] = {slv_identity(n)};
#define SLV_LOAD_SCALAR(type, name, n)
#define SLV_LOAD_CONSTANT(type, name, n)

#define SLV_PASS_OUT(type, name, n)    , name##_local_, SLV_COUNT_IN_(name##_view_, n)
#define SLV_PASS_INOUT                 SLV_PASS_OUT
#define SLV_PASS_TERM(type, name, n)   , name##_local_
#define SLV_PASS_SCALAR(type, name, n) , name##_value_
#define SLV_PASS_CONSTANT(type, name, n) \
    , SLV_PINNED_(((int)name##_number_ == (int)slv_axis_use_ ? (int)slv_axis_ : -1), name##_value_)

/* In a row too short for a chunk, a point's results go straight to their places. */
#define SLV_STORE_IN(type, name, n)
#define SLV_STORE_OUT(type, name, n) \
    SLV_FOR_COPIED_(name, n, *SLV_IN_CHUNK_(name, slv_c_) = name##_local_[slv_c_])
#define SLV_STORE_INOUT SLV_STORE_OUT
#define SLV_STORE_TERM(type, name, n)                                    \
    if (slv_keeping_) name##_result_[slv_row_start_ + slv_x_] = *name##_local_; \
    else if (name##_binned_) slv_bin_alone_(name##_result_, &name##_bins_, *name##_local_); \
    else name##_partial_ = slv_merge(n, name##_partial_, *name##_local_);
#define SLV_STORE_SCALAR(type, name, n)
#define SLV_STORE_CONSTANT(type, name, n)

#define SLV_KEEP_IN(type, name, n)
#define SLV_KEEP_OUT(type, name, n) \
    SLV_EACH_COMPONENT_(SLV_FIXED_(n)) name##_chunk_[slv_c_][slv_lane_] = name##_local_[slv_c_];
#define SLV_KEEP_INOUT SLV_KEEP_OUT
#define SLV_KEEP_TERM(type, name, n) name##_chunk_[slv_lane_] = *name##_local_;
#define SLV_KEEP_SCALAR(type, name, n)
#define SLV_KEEP_CONSTANT(type, name, n)

#define SLV_FLUSH_(name, n, streaming)                                           \
    SLV_EACH_COMPONENT_(SLV_FIXED_(n)) slv_store_chunk_(SLV_IN_CHUNK_(name, slv_c_), name##_chunk_[slv_c_], \
                                            sizeof *name##_chunk_, streaming, slv_narrow_);
#define SLV_FLUSH_IN(type, name, n)
#define SLV_FLUSH_OUT(type, name, n) SLV_FLUSH_(name, n, slv_streaming_)
#define SLV_FLUSH_INOUT(type, name, n) SLV_FLUSH_(name, n, false)
#define SLV_FLUSH_LANES_(name, n, first, end)                                                   \
    if (slv_careful_ && name##_binned_) slv_bin_lanes_(name##_result_, &name##_bins_, name##_chunk_, first, end, slv_narrow_); \
    else if (slv_keeping_) slv_keep_lanes_(name##_result_ + slv_row_start_ + slv_x_, name##_chunk_, first, end, slv_narrow_); \
    else slv_merge_lanes_(n, name##_lanes_, name##_chunk_, first, end, slv_narrow_);
#define SLV_FLUSH_TERM(type, name, n)                                                           \
    SLV_FLUSH_LANES_(name, n, 0, SLV_LANES)                                                     \
    if (slv_lanes_ > SLV_LANES)                                                                 \
        slv_merge_lanes_(n, name##_lanes_, name##_chunk_ + slv_lanes_ - SLV_LANES, 0, SLV_LANES, false);
#define SLV_FLUSH_SCALAR(type, name, n)
#define SLV_FLUSH_CONSTANT(type, name, n)

/* The same for the lanes from slv_first_ up to slv_end_. Their cache line is not wholly written, so
 * it has to be read, and is asked for early. A masked store would touch the next line too. */
#define SLV_ROWS_AHEAD_ 6
#define SLV_FLUSH_SOME_IN(type, name, n)
#define SLV_FLUSH_SOME_INOUT(type, name, n)                                                       \
    SLV_EACH_COMPONENT_(SLV_FIXED_(n)) {                                                          \
        type *const slv_to_ = SLV_IN_CHUNK_(name, slv_c_);                                        \
        __builtin_prefetch(slv_to_ + slv_first_ + SLV_ROWS_AHEAD_ * name##_view_.strides.row, 1); \
        _Pragma("GCC unroll 8") for (int slv_lane_ = 0; slv_lane_ < SLV_LANES; slv_lane_++)       \
            if (slv_lane_ >= slv_first_ && slv_lane_ < slv_end_)                                  \
                slv_to_[slv_lane_] = name##_chunk_[slv_c_][slv_lane_];                            \
    }
/* Storing an output's other lanes again does no harm, unless they are to be streamed, or were
 * worked out from a variable that has been modified there already. */
#define SLV_FLUSH_SOME_OUT(type, name, n) \
    if (slv_streaming_ || slv_modifies_) { SLV_FLUSH_SOME_INOUT(type, name, n) } else { SLV_FLUSH_(name, n, false) }
#define SLV_FLUSH_SOME_TERM(type, name, n) SLV_FLUSH_LANES_(name, n, slv_first_, slv_end_)
#define SLV_FLUSH_SOME_SCALAR(type, name, n)
#define SLV_FLUSH_SOME_CONSTANT(type, name, n)

#define SLV_CLOSE_IN(type, name, n)
#define SLV_CLOSE_OUT(type, name, n)
#define SLV_CLOSE_INOUT(type, name, n)
#define SLV_CLOSE_TERM(type, name, n) \
    if (name##_binned_) slv_settle_bins_((slv_binned *)name##_result_, name##_bins_, slv_identities_(n)); \
    else if (!slv_sweep_->keeps_terms) *name##_result_ = slv_fold_lanes_(n, name##_lanes_, name##_partial_);
#define SLV_CLOSE_SCALAR(type, name, n)
#define SLV_CLOSE_CONSTANT(type, name, n)

/* One point: lane slv_lane_ of the chunk at slv_x_. */
#define SLV_POINT_(name, ...)                                                                    \
    SLV_EACH_(SLV_LOAD, __VA_ARGS__)                                                             \
    name##_body_(&slv_geometry_, slv_wrap_(slv_i_ + slv_x_ + (int)slv_lane_, slv_period_),       \
                 slv_j_, slv_k_ SLV_EACH_(SLV_PASS, __VA_ARGS__));

#define SLV_EACH_POINT_(name, axis, ...)                                                         \
    {                                                                                            \
        enum { slv_axis_ = axis };                                                               \
        SLV_EACH_LANE_ {                                                                         \
            SLV_POINT_(name, __VA_ARGS__)                                                        \
            SLV_EACH_(SLV_KEEP, __VA_ARGS__)                                                     \
        }                                                                                        \
    }

#define SLV_OPEN_CHUNK_(lanes, ...)                                                              \
    enum { slv_lanes_ = lanes };                                                                 \
    const bool slv_narrow_ SLV_MAY_IDLE_ = SLV_HAS_NARROW_(__VA_ARGS__) && slv_lanes_ == SLV_LANES; \
    SLV_EACH_(SLV_STAGE, __VA_ARGS__)                                                            \
    SLV_EACH_(SLV_PREFETCH, __VA_ARGS__)

#define SLV_CHUNK_(name, lanes, axis, flush, ...)                                                \
    SLV_OPEN_CHUNK_(lanes, __VA_ARGS__)                                                          \
    SLV_EACH_POINT_(name, axis, __VA_ARGS__)                                                     \
    SLV_EACH_(flush, __VA_ARGS__)

#define SLV_NARROW_IN(type, name, n) || sizeof(type) < sizeof(double)
#define SLV_NARROW_OUT   SLV_NARROW_IN
#define SLV_NARROW_INOUT SLV_NARROW_IN
#define SLV_NARROW_TERM(type, name, n)
#define SLV_NARROW_SCALAR(type, name, n)
#define SLV_NARROW_CONSTANT(type, name, n)

/* A chunk of floats or ints is half a cache line, and half of the widest vector. So kernels with
 * such variables take two at once where they can, and stream only if terms are kept or binned. */
#define SLV_HAS_NARROW_(...) (0 SLV_EACH_(SLV_NARROW, __VA_ARGS__))
#define SLV_NO_PAIRS_(...)
#define SLV_PAIRS_(name, ...)                                                                    \
    if (SLV_HAS_NARROW_(__VA_ARGS__) && !((slv_i_ + slv_x_ - slv_piece_.aligned_i) & SLV_LANES)) { \
        for (; slv_x_ + SLV_LANES < slv_width_ - slv_tail_; slv_x_ += 2 * SLV_LANES) {           \
            SLV_CHUNK_(name, 2 * SLV_LANES, -1, SLV_FLUSH, __VA_ARGS__)                          \
        }                                                                                        \
        if (slv_x_ == slv_width_ - slv_tail_)                                                    \
            break;                                                                               \
    }

#define SLV_ROW_(name, pairs, ...)                                                               \
    SLV_EACH_(SLV_AIM, __VA_ARGS__)                                                              \
    SLV_EACH_(SLV_BLUR, __VA_ARGS__)                                                             \
    if (slv_head_ > 0) {                                                                         \
        const int slv_x_ = 0, slv_first_ = 0, slv_end_ = slv_head_;                              \
        SLV_CHUNK_(name, SLV_LANES, -1, SLV_FLUSH_SOME, __VA_ARGS__)                             \
    }                                                                                            \
    for (int slv_x_ = slv_head_; slv_x_ < slv_width_ - slv_tail_; slv_x_ += SLV_LANES) {         \
        pairs(name, __VA_ARGS__)                                                                 \
        SLV_CHUNK_(name, SLV_LANES, -1, SLV_FLUSH, __VA_ARGS__)                                  \
    }                                                                                            \
    if (slv_tail_ > 0) {                                                                         \
        const int slv_x_ = slv_width_ - SLV_LANES;                                               \
        const int slv_first_ = SLV_LANES - slv_tail_, slv_end_ = SLV_LANES;                      \
        SLV_CHUNK_(name, SLV_LANES, -1, SLV_FLUSH_SOME, __VA_ARGS__)                             \
    }

/* An index such as flux[1 + axis] keeps a body from vectorising, unless the compiler knows it. So
 * a kernel whose first int constant is 0, 1 or 2 has a loop for each of those. */
#define SLV_IF_AXIS_IN(type, name, n)
#define SLV_IF_AXIS_OUT(type, name, n)
#define SLV_IF_AXIS_INOUT(type, name, n)
#define SLV_IF_AXIS_TERM(type, name, n)
#define SLV_IF_AXIS_SCALAR(type, name, n)
#define SLV_IF_AXIS_CONSTANT(type, name, n) \
    (n) && SLV_NUMBER_BEHIND_((type *)NULL) == SLV_NUMBER_INT ? (int)name##_number_ :
#define SLV_GIVEN_AXIS_ slv_hidden_(*(const unsigned *)slv_views_[slv_axis_use_].data)

/* The chunks of SLV_ROW_, with one copy of the body for both ends. */
#define SLV_LEAN_ROW_(name, axis, ...)                                                           \
    SLV_EACH_(SLV_AIM, __VA_ARGS__)                                                              \
    SLV_EACH_(SLV_BLUR, __VA_ARGS__)                                                             \
    for (int slv_first_ = 0, slv_end_ = slv_head_;;                                              \
         slv_first_ = SLV_LANES - slv_tail_, slv_end_ = SLV_LANES) {                             \
        if (slv_end_ > 0) {                                                                      \
            const int slv_x_ = slv_first_ ? slv_width_ - SLV_LANES : 0;                          \
            SLV_CHUNK_(name, SLV_LANES, axis, SLV_FLUSH_SOME, __VA_ARGS__)                       \
            if (slv_first_)                                                                      \
                break;                                                                           \
        }                                                                                        \
        for (int slv_x_ = slv_head_; slv_x_ < slv_width_ - slv_tail_; slv_x_ += SLV_LANES) {     \
            SLV_CHUNK_(name, SLV_LANES, axis, SLV_FLUSH, __VA_ARGS__)                            \
        }                                                                                        \
        if (slv_tail_ == 0)                                                                      \
            break;                                                                               \
    }

/* The same with one copy for all. */
#define SLV_COMPACT_ROW_(name, ...)                                                              \
    SLV_EACH_(SLV_AIM, __VA_ARGS__)                                                              \
    SLV_EACH_(SLV_BLUR, __VA_ARGS__)                                                             \
    for (int slv_done_ = 0, slv_next_ = slv_head_ ? slv_head_ : SLV_LANES; slv_done_ < slv_width_; \
         slv_done_ = slv_next_, slv_next_ += SLV_LANES) {                                        \
        const int slv_x_ = slv_next_ > slv_width_ ? slv_width_ - SLV_LANES : slv_done_;          \
        const int slv_first_ = slv_done_ - slv_x_;                                               \
        const int slv_end_ = slv_next_ > slv_width_ ? SLV_LANES : slv_next_ - slv_x_;            \
        SLV_OPEN_CHUNK_(SLV_LANES, __VA_ARGS__)                                                  \
        SLV_EACH_POINT_(name, -1, __VA_ARGS__)                                                   \
        if (slv_end_ - slv_first_ == SLV_LANES) { SLV_EACH_(SLV_FLUSH, __VA_ARGS__) }            \
        else { SLV_EACH_(SLV_FLUSH_SOME, __VA_ARGS__) }                                          \
    }

#define SLV_EACH_ROW_(streaming, careful)                                             \
    const bool slv_streaming_ SLV_MAY_IDLE_ = streaming, slv_careful_ SLV_MAY_IDLE_ = careful; \
    const bool slv_keeping_ SLV_MAY_IDLE_ = (careful) && slv_sweep_->keeps_terms;        \
    int64_t slv_row_start_ SLV_MAY_IDLE_ = 0;                                            \
    for (int slv_k_ = slv_piece_.box.lo[2]; slv_k_ < slv_piece_.box.hi[2]; slv_k_++)     \
        for (int slv_j_ = slv_piece_.box.lo[1]; slv_j_ < slv_piece_.box.hi[1];           \
             slv_j_++, slv_row_start_ += slv_width_)

/* Each way of storing has a loop of its own, since a branch in a chunk costs a tenth of its time.
 * Debug builds get one, with the same bits, and compile in half the time. */
#if defined(__OPTIMIZE__) && !defined(SLV_COMPACT_LOOPS_)
#define SLV_LEAN_ROWS_(name, axis, ...)                                                          \
    SLV_EACH_ROW_(slv_sweep_->streaming, true) { SLV_LEAN_ROW_(name, axis, __VA_ARGS__) }
#define SLV_ROWS_(name, ...)                                                                     \
    const bool slv_is_careful_ = slv_has_kind_(name##_args_, SLV_COUNT_(__VA_ARGS__), SLV_ARG_TERM) && \
                                 (slv_sweep_->keeps_terms || slv_sweep_->binned);                \
    if (slv_axis_use_ >= 0 && SLV_GIVEN_AXIS_ == 0) {                                            \
        SLV_LEAN_ROWS_(name, 0, __VA_ARGS__)                                                     \
    } else if (slv_axis_use_ >= 0 && SLV_GIVEN_AXIS_ == 1) {                                     \
        SLV_LEAN_ROWS_(name, 1, __VA_ARGS__)                                                     \
    } else if (slv_axis_use_ >= 0 && SLV_GIVEN_AXIS_ == 2) {                                     \
        SLV_LEAN_ROWS_(name, 2, __VA_ARGS__)                                                     \
    } else if (slv_axis_use_ >= 0 && (slv_is_careful_ || slv_sweep_->streaming)) {               \
        SLV_LEAN_ROWS_(name, -1, __VA_ARGS__)                                                    \
    } else if (slv_axis_use_ < 0 && slv_is_careful_) {                                           \
        SLV_EACH_ROW_(slv_sweep_->streaming, true) { SLV_ROW_(name, SLV_NO_PAIRS_, __VA_ARGS__) }\
    } else if (slv_axis_use_ < 0 && !SLV_HAS_NARROW_(__VA_ARGS__) && slv_sweep_->streaming) {    \
        SLV_EACH_ROW_(true, false) { SLV_ROW_(name, SLV_NO_PAIRS_, __VA_ARGS__) }                \
    } else {                                                                                     \
        SLV_EACH_ROW_(false, false) { SLV_ROW_(name, SLV_PAIRS_, __VA_ARGS__) }                  \
    }
#else
#define SLV_ROWS_(name, ...) \
    SLV_EACH_ROW_(slv_sweep_->streaming, true) { SLV_COMPACT_ROW_(name, __VA_ARGS__) }
#endif

#define SLV_PIECE_(name, ...)                                                                    \
    if (SLV_SCATTERS_(__VA_ARGS__) || SLV_RESULTS_VARY_(__VA_ARGS__) || slv_width_ < SLV_LANES) {\
        enum { slv_axis_ = -1 };                                                                 \
        SLV_EACH_ROW_(false, true) {                                                             \
            SLV_EACH_(SLV_AIM, __VA_ARGS__)                                                      \
            SLV_EACH_(SLV_BLUR, __VA_ARGS__)                                                     \
            for (int slv_x_ = 0, slv_lane_ = 0; slv_x_ < slv_width_; slv_x_++) {                 \
                SLV_ATTEMPTS_(slv_guard_, slv_points_done_++) {                                  \
                    SLV_EACH_(SLV_DIVERT, __VA_ARGS__)                                           \
                    SLV_POINT_(name, __VA_ARGS__)                                                \
                    SLV_VERIFY_(__VA_ARGS__)                                                     \
                    SLV_EACH_(SLV_STORE, __VA_ARGS__)                                            \
                    break;                                                                       \
                }                                                                                \
            }                                                                                    \
        }                                                                                        \
    } else {                                                                                     \
        SLV_ROWS_(name, __VA_ARGS__)                                                             \
    }

#define SLV_LOOP_(name, ...)                                                                     \
    static const slv_arg name##_args_[] = {SLV_EACH_(SLV_DESCRIBE, __VA_ARGS__)};                \
    static void name##_cpu_loop_(const slv_sweep *slv_sweep_)                                    \
    {                                                                                            \
        enum { SLV_EACH_(SLV_NUMBER, __VA_ARGS__) };                                             \
        enum { slv_axis_use_ = SLV_EACH_(SLV_IF_AXIS, __VA_ARGS__) -1 };                         \
        const bool slv_modifies_ SLV_MAY_IDLE_ =                                                 \
            slv_has_kind_(name##_args_, SLV_COUNT_(__VA_ARGS__), SLV_ARG_INOUT);                 \
        const slv_geometry slv_geometry_ = slv_sweep_->geometry;                                 \
        const int slv_period_ = slv_sweep_->period;                                              \
        const slv_guard *const slv_guard_ =                                                      \
            SLV_SCATTERS_(__VA_ARGS__) && slv_guard_is_active(slv_sweep_->guard) ? slv_sweep_->guard : NULL; \
        int64_t slv_points_done_ = 0;                                                            \
        SLV_EACH_(SLV_OPEN, __VA_ARGS__)                                                         \
        for (int slv_p_ = 0; slv_p_ < slv_sweep_->piece_count; slv_p_++) {                       \
            const slv_piece slv_piece_ = slv_sweep_->pieces[slv_p_];                             \
            const slv_view *const slv_views_ = slv_piece_.views;                                 \
            const slv_placing *const slv_placing_ SLV_MAY_IDLE_ = slv_piece_.placing;            \
            const int slv_i_ = slv_piece_.box.lo[0];                                             \
            const int slv_width_ = slv_piece_.box.hi[0] - slv_i_;                                \
            const int slv_head_ = (slv_piece_.aligned_i - slv_i_) & (SLV_LANES - 1);             \
            const int slv_tail_ SLV_MAY_IDLE_ = (slv_width_ - slv_head_) & (SLV_LANES - 1);      \
            SLV_EACH_(SLV_FETCH, __VA_ARGS__)                                                    \
            SLV_PIECE_(name, __VA_ARGS__)                                                        \
        }                                                                                        \
        if (slv_sweep_->streaming)                                                               \
            slv_end_streaming_();                                                                \
        SLV_EACH_(SLV_CLOSE, __VA_ARGS__)                                                        \
    }                                                                                            \
    SLV_DEFINE_KERNEL_(name, false, __VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses,readability-isolate-declaration,readability-function-size) */
/* clang-format on */

#endif
