/* The loops that a particle kernel's body is inlined into on the CPU. Not for direct use. */
#ifndef SELVEDGE_DETAIL_CPU_PARTICLE_LOOP_H
#define SELVEDGE_DETAIL_CPU_PARTICLE_LOOP_H

#include <selvedge/detail/cpu_loop.h>
#include <selvedge/detail/particle_arguments.h>

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declared names */
#define SLV_END_IN(type, name, n)
#define SLV_END_OUT(type, name, n)
#define SLV_END_INOUT(type, name, n)
#define SLV_END_TERM(type, name, n)                                                             \
    if (SLV_IS_BINNED_(name, n)) *(slv_binned *)slv_views_[name##_number_].data = name##_bins_; \
    else *(double *)slv_views_[name##_number_].data = name##_partial_;
#define SLV_END_SCALAR(type, name, n)
#define SLV_END_CONSTANT(type, name, n)
#define SLV_END_SCATTER(type, name, n)

#define SLV_FETCH_SWARM_(geometry, piece, ...)                                                   \
    enum { SLV_EACH_(SLV_NUMBER, __VA_ARGS__) };                                                 \
    const slv_geometry slv_geometry_ = geometry;                                                 \
    const slv_view *const slv_views_ = piece->views;                                             \
    const slv_placing *const slv_placing_ SLV_MAY_IDLE_ = NULL;                                  \
    const slv_locator slv_locator_ = slv_locator_of(&slv_geometry_, piece->box);                 \
    const double *const slv_position_ = piece->swarm->position;                                  \
    const unsigned slv_own_uses_ SLV_MAY_IDLE_ = piece->swarm->own_uses;                         \
    const slv_range slv_range_ = slv_range_of(piece->swarm);                                     \
    SLV_EACH_(SLV_FETCH, __VA_ARGS__)

#define SLV_EACH_PARTICLE_ \
    for (int64_t slv_particle_ = slv_range_.first; slv_particle_ < slv_range_.end; slv_particle_++)

#define SLV_PARTICLE_LOOP_(name, ...)                                                            \
    static void name##_cpu_loop_(const slv_sweep *slv_sweep_)                                    \
    {                                                                                            \
        SLV_FETCH_SWARM_(slv_sweep_->geometry, slv_sweep_->pieces, __VA_ARGS__)                  \
        const slv_watch *const slv_watches_ SLV_MAY_IDLE_ = NULL;                                \
        const unsigned slv_binned_uses_ SLV_MAY_IDLE_ = slv_sweep_->binned;                      \
        SLV_EACH_(SLV_BEGIN, __VA_ARGS__)                                                        \
        SLV_EACH_PARTICLE_ {                                                                     \
            SLV_TAKE_PARTICLE_(__VA_ARGS__)                                                      \
            SLV_CALL_FOR_PARTICLE_(name, __VA_ARGS__)                                            \
            SLV_EACH_(SLV_RETURN, __VA_ARGS__)                                                   \
        }                                                                                        \
        SLV_EACH_(SLV_END, __VA_ARGS__)                                                          \
    }                                                                                            \
    static void name##_checked_loop_(const slv_geometry *slv_given_, const slv_piece *slv_piece_, \
                                     const slv_watch *slv_watches_ SLV_MAY_IDLE_,                \
                                     slv_fault *slv_fault_)                                      \
    {                                                                                            \
        SLV_FETCH_SWARM_(*slv_given_, slv_piece_, __VA_ARGS__)                                   \
        SLV_EACH_PARTICLE_ {                                                                     \
            SLV_TAKE_PARTICLE_(__VA_ARGS__)                                                      \
            slv_fault_->point[0] = slv_i_;                                                       \
            slv_fault_->point[1] = slv_j_;                                                       \
            slv_fault_->point[2] = slv_k_;                                                       \
            SLV_EACH_(SLV_SPOIL, __VA_ARGS__)                                                    \
            SLV_CALL_FOR_PARTICLE_(name, __VA_ARGS__)                                            \
            SLV_EACH_(SLV_JUDGE, __VA_ARGS__)                                                    \
            if (slv_fault_->kind != SLV_NO_FAULT)                                                \
                return;                                                                          \
        }                                                                                        \
    }                                                                                            \
    static const slv_arg name##_args_[] = {SLV_EACH_(SLV_DESCRIBE, __VA_ARGS__)};                \
    SLV_C_LINKAGE_ const slv_gpu_loop name##_gpu_loop_;                                          \
    SLV_C_LINKAGE_ const slv_kernel name;                                                        \
    const slv_kernel name = {SLV_KERNEL_VERSION, #name, name##_args_, SLV_COUNT_(__VA_ARGS__),   \
                             name##_cpu_loop_, name##_checked_loop_, SLV_GPU_LOOP_OF_(name), true};
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
