/* The loop that a particle kernel's body is inlined into on the CPU. Not for direct use. */
#ifndef SELVEDGE_DETAIL_CPU_PARTICLE_LOOP_H
#define SELVEDGE_DETAIL_CPU_PARTICLE_LOOP_H

#include <selvedge/detail/cpu_loop.h>
#include <selvedge/detail/particle_arguments.h>

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declared names */
#define SLV_STORE_AS_WARP_(name, n) false

#define SLV_END_IN(type, name, n)
#define SLV_END_OUT(type, name, n)
#define SLV_END_INOUT(type, name, n)
#define SLV_END_TERM(type, name, n)                                                             \
    if (SLV_IS_BINNED_(name, n)) *(slv_binned *)slv_views_[name##_number_].data = name##_bins_; \
    else *(double *)slv_views_[name##_number_].data = name##_partial_;
#define SLV_END_SCALAR(type, name, n)
#define SLV_END_CONSTANT(type, name, n)
#define SLV_END_SCATTER(type, name, n)

/* A plain loop has no levels, members or verifying, whose tests would add a quarter to a small body. */
#ifdef SLV_COMPACT_LOOPS_
#define SLV_IS_PLAIN_(sweep) false
#else
#define SLV_IS_PLAIN_(sweep) \
    (!(sweep)->pieces->swarm->homes.of && !(sweep)->pieces->swarm->member && !slv_guard_is_active((sweep)->guard))
#endif

#define SLV_PARTICLE_LOOP_(name, ...)                                                            \
    static const slv_arg name##_args_[] = {SLV_EACH_(SLV_DESCRIBE, __VA_ARGS__)};                \
    SLV_FUNCTION void name##_over_particles_(const slv_sweep *slv_sweep_, const bool slv_plain_) \
    {                                                                                            \
        enum { SLV_EACH_(SLV_NUMBER, __VA_ARGS__) };                                             \
        const slv_geometry slv_geometry_ = slv_sweep_->geometry;                                 \
        const slv_piece *const slv_piece_ = slv_sweep_->pieces;                                  \
        const slv_view *const slv_views_ = slv_piece_->views;                                    \
        const slv_placing *const slv_placing_ SLV_MAY_IDLE_ = NULL;                              \
        const slv_locator slv_locator_ = slv_locator_of(&slv_geometry_, slv_piece_->box);        \
        const double *const slv_position_ = slv_piece_->swarm->position;                         \
        const unsigned slv_own_uses_ SLV_MAY_IDLE_ = slv_piece_->swarm->own_uses;                \
        const unsigned slv_binned_uses_ SLV_MAY_IDLE_ = slv_sweep_->binned;                      \
        const slv_range slv_range_ = slv_range_of(slv_piece_->swarm);                            \
        slv_homes slv_homes_ = slv_piece_->swarm->homes;                                         \
        slv_homes_.of = slv_plain_ ? NULL : slv_homes_.of;                                       \
        const int *const slv_members_ = slv_plain_ ? NULL : slv_piece_->swarm->member;           \
        const unsigned slv_member_uses_ SLV_MAY_IDLE_ = slv_piece_->swarm->member_uses;          \
        const slv_guard *const slv_guard_ =                                                      \
            !slv_plain_ && slv_guard_is_active(slv_sweep_->guard) ? slv_sweep_->guard : NULL;    \
        SLV_EACH_(SLV_BEGIN, __VA_ARGS__)                                                        \
        for (int64_t slv_particle_ = slv_range_.first; slv_particle_ < slv_range_.end;           \
             slv_particle_++) {                                                                  \
            SLV_RUN_PARTICLE_(name, __VA_ARGS__)                                                 \
        }                                                                                        \
        SLV_EACH_(SLV_END, __VA_ARGS__)                                                          \
    }                                                                                            \
    static void name##_cpu_loop_(const slv_sweep *slv_sweep_)                                    \
    {                                                                                            \
        if (SLV_IS_PLAIN_(slv_sweep_))                                                           \
            name##_over_particles_(slv_sweep_, true);                                            \
        else                                                                                     \
            name##_over_particles_(slv_sweep_, false);                                           \
    }                                                                                            \
    SLV_DEFINE_KERNEL_(name, true, __VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
