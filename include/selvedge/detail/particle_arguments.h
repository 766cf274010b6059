/* The parts of SLV_PARTICLE_KERNEL that the CPU and GPU loops share. Not for direct use. */
#ifndef SELVEDGE_DETAIL_PARTICLE_ARGUMENTS_H
#define SELVEDGE_DETAIL_PARTICLE_ARGUMENTS_H

#include <selvedge/detail/binned.h>
#include <selvedge/detail/scatter_argument.h>
#include <selvedge/detail/swarm.h>

/* Out of line, so that a plain sum pays for neither its code nor its registers. */
SLV_COLD_ void slv_bin_term_(slv_binned *sum, double term)
{
    slv_binned_add(sum, &term, 1);
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declared names */
#define SLV_IS_BINNED_(name, n) ((n) == SLV_REDUCE_SUM && (slv_binned_uses_ >> name##_number_ & 1))

#define SLV_BEGIN_IN(type, name, n) const slv_view name##_whole_ = slv_views_[name##_number_];
#define SLV_BEGIN_OUT   SLV_FETCH_OUT
#define SLV_BEGIN_INOUT SLV_FETCH_OUT
#define SLV_BEGIN_TERM(type, name, n)           \
    double name##_partial_ = slv_identity(n);   \
    slv_binned name##_bins_;                    \
    if (SLV_IS_BINNED_(name, n)) memset(&name##_bins_, 0, sizeof name##_bins_);
#define SLV_BEGIN_SCALAR   SLV_FETCH_SCALAR
#define SLV_BEGIN_CONSTANT SLV_FETCH_CONSTANT
#define SLV_BEGIN_SCATTER  SLV_BEGIN_IN

/* Only the task says whether an input is the particle's own or its cell's. */
#define SLV_OF_PARTICLE_(type, name, n) \
    ((type *)name##_view_.data + slv_particle_ * SLV_COUNT_IN_(name##_view_, n))

/* The members before this particle's, and the elements of a grid variable that they take. */
#define SLV_MEMBER_OF_(name) (slv_member_uses_ >> name##_number_ & 1 ? (int64_t)slv_member_ : 0)
#define SLV_TO_MEMBER_(name, n) (SLV_MEMBER_OF_(name) * SLV_FIXED_(n) * name##_whole_.strides.component)

#define SLV_TAKE_IN(type, name, n)                                                       \
    const slv_view name##_view_ = slv_placed(name##_whole_, slv_home_, 1);               \
    const slv_steps_across name##_steps_ = slv_steps_in_(&name##_view_, n);              \
    SLV_COPY_POINT_(type, name, n, slv_own_uses_ >> name##_number_ & 1                   \
        ? SLV_OF_PARTICLE_(type, name, n)                                                \
        : (const type *)name##_view_.data + slv_offset(&name##_view_, slv_i_, slv_j_, slv_k_) + \
              SLV_TO_MEMBER_(name, n))
#define SLV_TAKE_OUT(type, name, n)                                          \
    type *const name##_at_ SLV_MAY_IDLE_ = SLV_OF_PARTICLE_(type, name, n); \
    type name##_local_[SLV_COMPONENTS_(n)] = {0};
#define SLV_TAKE_INOUT(type, name, n) \
    SLV_TAKE_OUT(type, name, n) SLV_FOR_COPIED_(name, n, name##_local_[slv_c_] = name##_at_[slv_c_])
#define SLV_TAKE_TERM(type, name, n) double name##_local_[1] = {slv_identity(n)};
#define SLV_TAKE_SCALAR(type, name, n)
#define SLV_TAKE_CONSTANT(type, name, n)
#define SLV_TAKE_SCATTER(type, name, n)                                                  \
    slv_target name##_target_ = {                                                        \
        (type *)name##_whole_.data + SLV_TO_MEMBER_(name, n),                            \
        slv_home_ ? slv_rules_in_block_(name##_whole_.scatter, slv_block_) : name##_whole_.scatter, \
        SLV_TYPE_OF_(type), name##_number_, NULL};

#define SLV_HAND_IN                 SLV_PASS_IN
#define SLV_HAND_OUT(type, name, n) , name##_local_, SLV_COUNT_IN_(name##_view_, n)
#define SLV_HAND_INOUT              SLV_HAND_OUT
#define SLV_HAND_TERM(type, name, n) , name##_local_
#define SLV_HAND_SCALAR             SLV_PASS_SCALAR
#define SLV_HAND_CONSTANT(type, name, n) , name##_value_ SLV_TO_ENTRY_##n##_(name)
#define SLV_TO_ENTRY_0_(name)       + SLV_MEMBER_OF_(name)
#define SLV_TO_ENTRY_1_(name)
#define SLV_HAND_SCATTER            SLV_PASS_SCATTER

#define SLV_RETURN_IN(type, name, n)
#define SLV_RETURN_OUT(type, name, n) \
    if (!SLV_STORE_AS_WARP_(name, n)) { SLV_FOR_COPIED_(name, n, name##_at_[slv_c_] = name##_local_[slv_c_]) }
#define SLV_RETURN_INOUT SLV_RETURN_OUT
#define SLV_RETURN_TERM(type, name, n)                                         \
    if (SLV_IS_BINNED_(name, n)) slv_bin_term_(&name##_bins_, *name##_local_); \
    else name##_partial_ = slv_merge(n, name##_partial_, *name##_local_);
#define SLV_RETURN_SCALAR(type, name, n)
#define SLV_RETURN_CONSTANT(type, name, n)
#define SLV_RETURN_SCATTER SLV_COMMIT_SCATTER

/* Runs the body for slv_particle_, unless that is on another level. */
#define SLV_RUN_PARTICLE_(name, ...)                                                       \
    const int slv_block_ = slv_block_of_particle(&slv_homes_, slv_particle_);              \
    if (slv_block_ < 0)                                                                    \
        continue;                                                                          \
    const slv_placing *const slv_home_ SLV_MAY_IDLE_ =                                     \
        slv_homes_.of ? slv_homes_.placings + slv_block_ : NULL;                           \
    const int slv_i_ = slv_locate(&slv_locator_, 0, slv_position_[3 * slv_particle_]);     \
    const int slv_j_ = slv_locate(&slv_locator_, 1, slv_position_[3 * slv_particle_ + 1]); \
    const int slv_k_ = slv_locate(&slv_locator_, 2, slv_position_[3 * slv_particle_ + 2]); \
    const int slv_member_ SLV_MAY_IDLE_ = slv_members_ ? slv_members_[slv_particle_] : 0;  \
    SLV_ATTEMPTS_(slv_guard_, slv_particle_ - slv_range_.first) {                          \
        SLV_EACH_(SLV_TAKE, __VA_ARGS__)                                                   \
        SLV_EACH_(SLV_DIVERT, __VA_ARGS__)                                                 \
        name##_body_(&slv_geometry_, slv_i_, slv_j_, slv_k_ SLV_EACH_(SLV_HAND, __VA_ARGS__)); \
        SLV_VERIFY_(__VA_ARGS__)                                                           \
        SLV_EACH_(SLV_RETURN, __VA_ARGS__)                                                 \
        break;                                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
