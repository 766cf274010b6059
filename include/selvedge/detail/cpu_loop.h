/* The loop that a kernel's body is inlined into on the CPU. Not for direct use.
 *
 * Rows are swept in strips. Each position in a strip, a lane, has its own partial result for each
 * reduction, so the innermost loop carries no dependence and vectorises with no reordering.
 */
#ifndef SELVEDGE_DETAIL_CPU_LOOP_H
#define SELVEDGE_DETAIL_CPU_LOOP_H

#include <selvedge/detail/arguments.h>

#define SLV_LANES_ 256

SLV_FUNCTION void slv_clear_lanes_(slv_reduction reduction, double *lanes)
{
    for (int lane = 0; lane < SLV_LANES_; lane++)
        lanes[lane] = slv_identity(reduction);
}

SLV_FUNCTION double slv_fold_lanes_(slv_reduction reduction, double *lanes)
{
    for (int half = SLV_LANES_ / 2; half > 0; half /= 2)
        for (int lane = 0; lane < half; lane++)
            lanes[lane] = slv_merge(reduction, lanes[lane], lanes[lane + half]);
    return lanes[0];
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declared names */
#ifdef __clang__
#define SLV_INDEPENDENT_ _Pragma("clang loop vectorize(assume_safety)")
#else
#define SLV_INDEPENDENT_ _Pragma("GCC ivdep")
#endif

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
#define SLV_OPEN_TERM(type, name, n)                                \
    double name##_lanes_[SLV_LANES_] __attribute__((aligned(64)));  \
    slv_clear_lanes_(n, name##_lanes_);
#define SLV_OPEN_SCALAR(type, name, n)
#define SLV_OPEN_CONSTANT(type, name, n)

#define SLV_LOAD_IN(type, name, n)
#define SLV_LOAD_OUT(type, name, n) type name##_local_[n] = {0};
#define SLV_LOAD_INOUT(type, name, n)                 \
    type name##_local_[n];                            \
    for (int slv_c_ = 0; slv_c_ < (n); slv_c_++)      \
        name##_local_[slv_c_] = name##_at_[slv_lane_ + slv_c_ * name##_view_.strides.component];
#define SLV_LOAD_TERM(type, name, n) double name##_local_[1] = {slv_identity(n)};
#define SLV_LOAD_SCALAR(type, name, n)
#define SLV_LOAD_CONSTANT(type, name, n)

#define SLV_PASS_IN(type, name, n)     , name##_at_ + slv_lane_, name##_view_.strides
#define SLV_PASS_OUT(type, name, n)    , name##_local_
#define SLV_PASS_INOUT                 SLV_PASS_OUT
#define SLV_PASS_TERM                  SLV_PASS_OUT
#define SLV_PASS_SCALAR(type, name, n) , name##_value_
#define SLV_PASS_CONSTANT              SLV_PASS_SCALAR

#define SLV_STORE_IN(type, name, n)
#define SLV_STORE_OUT(type, name, n)                  \
    for (int slv_c_ = 0; slv_c_ < (n); slv_c_++)      \
        name##_at_[slv_lane_ + slv_c_ * name##_view_.strides.component] = name##_local_[slv_c_];
#define SLV_STORE_INOUT SLV_STORE_OUT
#define SLV_STORE_TERM(type, name, n) \
    name##_lanes_[slv_lane_] = slv_merge(n, name##_lanes_[slv_lane_], name##_local_[0]);
#define SLV_STORE_SCALAR(type, name, n)
#define SLV_STORE_CONSTANT(type, name, n)

#define SLV_CLOSE_IN(type, name, n)
#define SLV_CLOSE_OUT(type, name, n)
#define SLV_CLOSE_INOUT(type, name, n)
#define SLV_CLOSE_TERM(type, name, n) \
    *(double *)slv_sweep_->pieces->views[name##_number_].data = slv_fold_lanes_(n, name##_lanes_);
#define SLV_CLOSE_SCALAR(type, name, n)
#define SLV_CLOSE_CONSTANT(type, name, n)

#define SLV_LOOP_(name, ...)                                                                     \
    static void name##_cpu_loop_(const slv_sweep *slv_sweep_)                                    \
    {                                                                                            \
        enum { SLV_EACH_(SLV_NUMBER, __VA_ARGS__) };                                             \
        const slv_geometry slv_geometry_ = slv_sweep_->geometry;                                 \
        SLV_EACH_(SLV_OPEN, __VA_ARGS__)                                                         \
        for (int slv_piece_ = 0; slv_piece_ < slv_sweep_->piece_count; slv_piece_++) {           \
            const slv_box slv_box_ = slv_sweep_->pieces[slv_piece_].box;                         \
            const slv_view *const slv_views_ = slv_sweep_->pieces[slv_piece_].views;             \
            SLV_EACH_(SLV_FETCH, __VA_ARGS__)                                                    \
            for (int slv_k_ = slv_box_.lo[2]; slv_k_ < slv_box_.hi[2]; slv_k_++)                 \
            for (int slv_j_ = slv_box_.lo[1]; slv_j_ < slv_box_.hi[1]; slv_j_++)                 \
            for (int slv_i_ = slv_box_.lo[0]; slv_i_ < slv_box_.hi[0]; slv_i_ += SLV_LANES_) {   \
                const int slv_left_ = slv_box_.hi[0] - slv_i_;                                   \
                const int slv_width_ = slv_left_ < SLV_LANES_ ? slv_left_ : SLV_LANES_;          \
                SLV_EACH_(SLV_AIM, __VA_ARGS__)                                                  \
                SLV_INDEPENDENT_                                                                 \
                for (int slv_lane_ = 0; slv_lane_ < slv_width_; slv_lane_++) {                   \
                    SLV_EACH_(SLV_LOAD, __VA_ARGS__)                                             \
                    name##_body_(&slv_geometry_, slv_i_ + slv_lane_, slv_j_, slv_k_              \
                                 SLV_EACH_(SLV_PASS, __VA_ARGS__));                              \
                    SLV_EACH_(SLV_STORE, __VA_ARGS__)                                            \
                }                                                                                \
            }                                                                                    \
        }                                                                                        \
        SLV_EACH_(SLV_CLOSE, __VA_ARGS__)                                                        \
    }                                                                                            \
    static const slv_arg name##_args_[] = {SLV_EACH_(SLV_DESCRIBE, __VA_ARGS__)};                \
    SLV_C_LINKAGE_ const slv_gpu_loop name##_gpu_loop_;                                          \
    SLV_C_LINKAGE_ const slv_kernel name;                                                        \
    const slv_kernel name = {SLV_KERNEL_VERSION, #name, name##_args_, SLV_COUNT_(__VA_ARGS__),   \
                             name##_cpu_loop_, SLV_GPU_LOOP_OF_(name)};
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
