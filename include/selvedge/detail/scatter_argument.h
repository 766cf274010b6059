/* What the loops of SLV_KERNEL do with an SLV_SCATTER argument. Not for direct use.
 *
 * An update cannot be taken back, so such a kernel never repeats a point to fill a chunk or a tile.
 * It takes the CPU loop's scalar path, and the GPU loop's tile of one point. */
#ifndef SELVEDGE_DETAIL_SCATTER_ARGUMENT_H
#define SELVEDGE_DETAIL_SCATTER_ARGUMENT_H

#include <selvedge/detail/attempts.h>

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declared names */

/* A constant: whether any of the arguments is a scatter. */
#define SLV_SCATTERS_(...) (0 SLV_EACH_(SLV_OR_SCATTERS, __VA_ARGS__))
#define SLV_OR_SCATTERS_IN(type, name, n)
#define SLV_OR_SCATTERS_OUT(type, name, n)
#define SLV_OR_SCATTERS_INOUT(type, name, n)
#define SLV_OR_SCATTERS_TERM(type, name, n)
#define SLV_OR_SCATTERS_SCALAR(type, name, n)
#define SLV_OR_SCATTERS_CONSTANT(type, name, n)
#define SLV_OR_SCATTERS_SCATTER(type, name, n) + 1

#define SLV_PARAMETER_SCATTER(type, name, n) , const slv_target name, SLV_COUNT_PARAMETER_(name)
#define SLV_NUMBER_SCATTER(type, name, n)    name##_number_,
#define SLV_DESCRIBE_SCATTER(type, name, n)  SLV_DESCRIBE_(SLV_ARG_SCATTER, type, name, n)
#define SLV_FETCH_SCATTER(type, name, n) \
    slv_target name##_target_ = {slv_views_[name##_number_].data, slv_views_[name##_number_].scatter, \
                                 SLV_TYPE_OF_(type), name##_number_, NULL};
#define SLV_PASS_SCATTER(type, name, n)      , name##_target_, SLV_COUNT_IN_(slv_views_[name##_number_], n)
#define SLV_COMMIT_SCATTER(type, name, n)    slv_commit(name##_target_);
#define SLV_STORE_SCATTER                    SLV_COMMIT_SCATTER

#define SLV_AIM_SCATTER(type, name, n)
#define SLV_OPEN_SCATTER(type, name, n)
#define SLV_BLUR_SCATTER(type, name, n)
#define SLV_STAGE_SCATTER(type, name, n)
#define SLV_PREFETCH_SCATTER(type, name, n)
#define SLV_NARROW_SCATTER(type, name, n)
#define SLV_IF_AXIS_SCATTER(type, name, n)
#define SLV_LOAD_SCATTER(type, name, n)
#define SLV_KEEP_SCATTER(type, name, n)
#define SLV_GATHER_SCATTER(type, name, n)
#define SLV_FLUSH_SCATTER(type, name, n)
#define SLV_FLUSH_SOME_SCATTER(type, name, n) (void)slv_first_, (void)slv_end_;
#define SLV_CLEAR_SCATTER(type, name, n)
#define SLV_VISIT_SCATTER(type, name, n)
#define SLV_SETTLE_SCATTER(type, name, n)
#define SLV_WEIGH_SCATTER(type, name, n)
#define SLV_MODIFY_SCATTER(type, name, n)
#define SLV_OR_SUMS_SCATTER(type, name, n)
#define SLV_CLOSE_SCATTER(type, name, n)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
