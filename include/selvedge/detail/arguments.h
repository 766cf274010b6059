/* The parts of SLV_KERNEL that the CPU and GPU loops share. Not for direct use.
 *
 * An argument is a tuple (kind, type, name, n). SLV_EACH_(PHASE, arguments) expands
 * PHASE_kind(type, name, n) for each, so a loop is a list of phases with one line per kind.
 */
#ifndef SELVEDGE_DETAIL_ARGUMENTS_H
#define SELVEDGE_DETAIL_ARGUMENTS_H

#include <selvedge/detail/sweep.h>

#ifdef __CUDACC__
#define SLV_OUT_OF_LINE_ static __device__ __host__ __attribute__((noinline, unused))
#else
#define SLV_OUT_OF_LINE_ static __attribute__((noinline, unused))
#endif

SLV_FUNCTION slv_mistake_kind slv_judge_read_(const slv_watch *watch, const int offset[3], int c)
{
    const slv_allowance *may = watch->allowance;
    int far_axes = 0;
    bool readable = true;
    for (int axis = 0; axis < 3; axis++) {
        const int d = offset[axis];
        if (d < -may->far[0][axis] || d > may->far[1][axis])
            return SLV_MISTAKE_BEYOND_GHOSTS;
        const int own = watch->mistake->point[axis];
        const int index = (may->finer[axis] ? slv_anchor(own, may->finer[axis]) : own) + d;
        far_axes += d < -may->near[0][axis] || d > may->near[1][axis];
        readable = readable && index >= may->readable.lo[axis] && index < may->readable.hi[axis];
    }
    if (far_axes > 1 || !readable)
        return readable ? SLV_MISTAKE_CORNER : SLV_MISTAKE_BEYOND_WALL;
    return c < 0 || c >= watch->components ? SLV_MISTAKE_COMPONENT : SLV_NO_MISTAKE;
}

/* Out of line, since a body may have a hundred reads. */
SLV_OUT_OF_LINE_ bool slv_allows_read_(const slv_watch *watch, int di, int dj, int dk, int c)
{
    const int offset[3] = {di, dj, dk};
    const slv_mistake_kind kind = slv_judge_read_(watch, offset, c);
    slv_mistake *mistake = watch->mistake;
    if (kind != SLV_NO_MISTAKE && mistake->kind == SLV_NO_MISTAKE) {
        const slv_mistake found = {kind,
                                   watch->arg,
                                   {mistake->point[0], mistake->point[1], mistake->point[2]},
                                   {di, dj, dk},
                                   c};
        *mistake = found;
    }
    return kind == SLV_NO_MISTAKE;
}

/* Only a check gives a watch, so in the loops its test folds away. */
SLV_FUNCTION int64_t slv_step_(slv_steps_across steps, const slv_watch *watch, int di, int dj,
                               int dk, int c)
{
    if (watch && !slv_allows_read_(watch, di, dj, dk, c))
        return 0;
    const int64_t along = (int64_t)(di >> steps.deal_bits) * (1 << steps.repeat_bits) +
                          (di & ((1 << steps.deal_bits) - 1)) * steps.run;
    return along + dj * steps.strides.row + dk * steps.strides.plane + c * steps.strides.component;
}

SLV_FUNCTION slv_steps_across slv_steps_in_(const slv_view *view, int n)
{
    const slv_steps_across in_array = {view->strides, 0, 0, 0};
#ifdef __CUDACC__
    (void)n;
    return in_array;
#else
    return n < 0 && view->rows ? view->rows->steps : in_array;
#endif
}

/* slv_offset for a point of the task. An input that may lie on another grid has a negative `n`. */
SLV_FUNCTION int64_t slv_aim_(const slv_view *view, int n, int i, int j, int k)
{
    if (n > 0)
        return slv_offset(view, i, j, k);
    return slv_offset(view, slv_anchor(i, view->finer[0]), slv_anchor(j, view->finer[1]),
                      slv_anchor(k, view->finer[2]));
}

/* A GPU's thread would copy a large constant to its own memory, so that is held by reference. */
#ifdef __cplusplus
template <typename Type, bool Large = (sizeof(Type) > 256)> struct slv_read_only_ {
    typedef const Type held;
};
template <typename Type> struct slv_read_only_<Type, true> {
    typedef const Type &held;
};
#define SLV_READ_ONLY_(type) slv_read_only_<type>::held
#else
#define SLV_READ_ONLY_(type) const type
#endif

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declared names */
#define SLV_SPREAD_(...) __VA_ARGS__
#define SLV_DISPATCH_(phase, kind, type, name, n) phase##kind(type, name, n)
#define SLV_EXPAND_(...) SLV_DISPATCH_(__VA_ARGS__)
#define SLV_PHASE_(phase, a) SLV_EXPAND_(phase, SLV_SPREAD_ a)
#define SLV_EACH_1_(f, x, a) f(x, a)
#define SLV_EACH_2_(f, x, a, ...) f(x, a) SLV_EACH_1_(f, x, __VA_ARGS__)
#define SLV_EACH_3_(f, x, a, ...) f(x, a) SLV_EACH_2_(f, x, __VA_ARGS__)
#define SLV_EACH_4_(f, x, a, ...) f(x, a) SLV_EACH_3_(f, x, __VA_ARGS__)
#define SLV_EACH_5_(f, x, a, ...) f(x, a) SLV_EACH_4_(f, x, __VA_ARGS__)
#define SLV_EACH_6_(f, x, a, ...) f(x, a) SLV_EACH_5_(f, x, __VA_ARGS__)
#define SLV_EACH_7_(f, x, a, ...) f(x, a) SLV_EACH_6_(f, x, __VA_ARGS__)
#define SLV_EACH_8_(f, x, a, ...) f(x, a) SLV_EACH_7_(f, x, __VA_ARGS__)
#define SLV_EACH_9_(f, x, a, ...) f(x, a) SLV_EACH_8_(f, x, __VA_ARGS__)
#define SLV_EACH_10_(f, x, a, ...) f(x, a) SLV_EACH_9_(f, x, __VA_ARGS__)
#define SLV_EACH_11_(f, x, a, ...) f(x, a) SLV_EACH_10_(f, x, __VA_ARGS__)
#define SLV_EACH_12_(f, x, a, ...) f(x, a) SLV_EACH_11_(f, x, __VA_ARGS__)
#define SLV_EACH_13_(f, x, a, ...) f(x, a) SLV_EACH_12_(f, x, __VA_ARGS__)
#define SLV_EACH_14_(f, x, a, ...) f(x, a) SLV_EACH_13_(f, x, __VA_ARGS__)
#define SLV_EACH_15_(f, x, a, ...) f(x, a) SLV_EACH_14_(f, x, __VA_ARGS__)
#define SLV_EACH_16_(f, x, a, ...) f(x, a) SLV_EACH_15_(f, x, __VA_ARGS__)
#define SLV_EACH_17_(f, x, a, ...) f(x, a) SLV_EACH_16_(f, x, __VA_ARGS__)
#define SLV_EACH_18_(f, x, a, ...) f(x, a) SLV_EACH_17_(f, x, __VA_ARGS__)
#define SLV_EACH_19_(f, x, a, ...) f(x, a) SLV_EACH_18_(f, x, __VA_ARGS__)
#define SLV_EACH_20_(f, x, a, ...) f(x, a) SLV_EACH_19_(f, x, __VA_ARGS__)
#define SLV_EACH_21_(f, x, a, ...) f(x, a) SLV_EACH_20_(f, x, __VA_ARGS__)
#define SLV_EACH_22_(f, x, a, ...) f(x, a) SLV_EACH_21_(f, x, __VA_ARGS__)
#define SLV_EACH_23_(f, x, a, ...) f(x, a) SLV_EACH_22_(f, x, __VA_ARGS__)
#define SLV_EACH_24_(f, x, a, ...) f(x, a) SLV_EACH_23_(f, x, __VA_ARGS__)
#define SLV_EACH_25_(f, x, a, ...) f(x, a) SLV_EACH_24_(f, x, __VA_ARGS__)
#define SLV_EACH_26_(f, x, a, ...) f(x, a) SLV_EACH_25_(f, x, __VA_ARGS__)
#define SLV_EACH_27_(f, x, a, ...) f(x, a) SLV_EACH_26_(f, x, __VA_ARGS__)
#define SLV_EACH_28_(f, x, a, ...) f(x, a) SLV_EACH_27_(f, x, __VA_ARGS__)
#define SLV_EACH_29_(f, x, a, ...) f(x, a) SLV_EACH_28_(f, x, __VA_ARGS__)
#define SLV_EACH_30_(f, x, a, ...) f(x, a) SLV_EACH_29_(f, x, __VA_ARGS__)
#define SLV_EACH_31_(f, x, a, ...) f(x, a) SLV_EACH_30_(f, x, __VA_ARGS__)
#define SLV_EACH_32_(f, x, a, ...) f(x, a) SLV_EACH_31_(f, x, __VA_ARGS__)
#define SLV_33RD_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, \
    a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, count, ...) count
#define SLV_COUNT_(...) SLV_33RD_(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, \
    20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define SLV_EACH_PASTE_(count) SLV_EACH_##count##_
#define SLV_EACH_OF_(count) SLV_EACH_PASTE_(count)
#define SLV_MAP_(f, x, ...) SLV_EACH_OF_(SLV_COUNT_(__VA_ARGS__))(f, x, __VA_ARGS__)
#define SLV_EACH_(phase, ...) SLV_EACH_OF_(SLV_COUNT_(__VA_ARGS__))(SLV_PHASE_, phase, __VA_ARGS__)

#define SLV_MAY_IDLE_ __attribute__((unused))

/* By behaviour and not by name, so that typedefs work. */
#define SLV_TYPE_OF_(type) \
    ((int)((type)0.5 * 2) == 0 ? SLV_INT : sizeof(type) == sizeof(float) ? SLV_FLOAT : SLV_DOUBLE)

/* The `n` of an input is negative if it may lie on another grid. That of a variable whose number
 * of components varies is SLV_ANY_ plus the most that it may have, if there is a most. */
#define SLV_ANY_ 65536
#define SLV_VARIES_(n) ((n) >= SLV_ANY_)
#define SLV_FIXED_(n) ((n) < 0 ? -(n) : SLV_VARIES_(n) ? 0 : (n))

/* The room in a copy of a point, the components that a variable has, and those that are copied. */
#define SLV_COMPONENTS_(n) ((n) > SLV_ANY_ ? (n) - SLV_ANY_ : (n) == SLV_ANY_ ? 1 : SLV_FIXED_(n))
#define SLV_COUNT_IN_(view, n) (SLV_VARIES_(n) ? (view).components : SLV_FIXED_(n))
#define SLV_FOR_COPIED_(name, n, statement)                                           \
    SLV_EACH_COMPONENT_(SLV_FIXED_(n)) { statement; }                                 \
    for (int slv_c_ = 0; (n) > SLV_ANY_ && slv_c_ < name##_view_.components; slv_c_++) { statement; }

/* A constant: whether any of the arguments is an output whose number of components varies. */
#define SLV_RESULTS_VARY_(...) (0 SLV_EACH_(SLV_OR_VARIES, __VA_ARGS__))
#define SLV_OR_VARIES_IN(type, name, n)
#define SLV_OR_VARIES_OUT(type, name, n) + SLV_VARIES_(n)
#define SLV_OR_VARIES_INOUT SLV_OR_VARIES_OUT
#define SLV_OR_VARIES_TERM(type, name, n)
#define SLV_OR_VARIES_SCALAR(type, name, n)
#define SLV_OR_VARIES_CONSTANT(type, name, n)
#define SLV_OR_VARIES_SCATTER(type, name, n)

/* An input's components lie far apart, so the body gets a copy of its point's, which it can index.
 * Those that it does not use are never loaded. */
#define SLV_COPY_POINT_(type, name, n, point)                \
    const type *const name##_point_ = point;                 \
    type name##_copy_[SLV_COMPONENTS_(n)];                   \
    SLV_FOR_COPIED_(name, n, name##_copy_[slv_c_] = name##_point_[slv_c_ * name##_steps_.strides.component])
#define SLV_PASS_IN(type, name, n) \
    , SLV_COMPONENTS_(n) > 1 ? name##_copy_ : name##_point_, name##_point_, name##_steps_, NULL, \
    SLV_COUNT_IN_(name##_view_, n)

/* How the body holds a constant, and what that is given the bytes. The `n` of a table is 0. */
#define SLV_HELD_1_(type) SLV_READ_ONLY_(type)
#define SLV_HELD_0_(type) const type *const
#define SLV_HOLD_1_(type, bytes) *(const type *)bytes
#define SLV_HOLD_0_(type, bytes) (const type *)bytes

/* The body's parameters. */
#define SLV_COUNT_PARAMETER_(name)            const int name##_count_ SLV_MAY_IDLE_
#define SLV_PARAMETER_IN(type, name, n)       , SLV_IN_PARAMETER(type, name)
#define SLV_PARAMETER_OUT(type, name, n)      , type *const name, SLV_COUNT_PARAMETER_(name)
#define SLV_PARAMETER_INOUT                   SLV_PARAMETER_OUT
#define SLV_PARAMETER_TERM(type, name, n)     , type *const name
#define SLV_PARAMETER_SCALAR(type, name, n)   , const type name SLV_MAY_IDLE_
#define SLV_PARAMETER_CONSTANT(type, name, n) , SLV_HELD_##n##_(type) name SLV_MAY_IDLE_

#define SLV_BODY_(name, ...) SLV_BODY_WITH_(name, SLV_EACH_(SLV_PARAMETER, __VA_ARGS__))
#define SLV_BODY_WITH_(name, ...)                                                       \
    SLV_BODY_SPECIFIERS_ void name##_body_(                                             \
        const slv_geometry *const slv_geometry_ SLV_MAY_IDLE_,                          \
        const int slv_i_ SLV_MAY_IDLE_, const int slv_j_ SLV_MAY_IDLE_,                 \
        const int slv_k_ SLV_MAY_IDLE_ __VA_ARGS__)

/* Enumerators that give each argument's position. */
#define SLV_NUMBER_IN(type, name, n)       name##_number_,
#define SLV_NUMBER_OUT(type, name, n)      name##_number_,
#define SLV_NUMBER_INOUT(type, name, n)    name##_number_,
#define SLV_NUMBER_TERM(type, name, n)     name##_number_,
#define SLV_NUMBER_SCALAR(type, name, n)   name##_number_,
#define SLV_NUMBER_CONSTANT(type, name, n) name##_number_,

/* Takes each argument from slv_views_ into a local, which no store can alias. */
#define SLV_FETCH_IN(type, name, n) \
    SLV_FETCH_OUT(type, name, n) const slv_steps_across name##_steps_ SLV_MAY_IDLE_ = slv_steps_in_(&name##_view_, n);
#define SLV_FETCH_OUT(type, name, n) \
    const slv_view name##_view_ = slv_placed(slv_views_[name##_number_], slv_placing_, name##_number_);
#define SLV_FETCH_INOUT                 SLV_FETCH_OUT
#define SLV_FETCH_TERM(type, name, n)
#define SLV_FETCH_SCALAR(type, name, n) \
    const type name##_value_ = *(const type *)slv_views_[name##_number_].data;
#define SLV_FETCH_CONSTANT(type, name, n) \
    SLV_HELD_##n##_(type) name##_value_ = SLV_HOLD_##n##_(type, slv_views_[name##_number_].data);

/* Points at each variable's element for point (slv_i_, slv_j_, slv_k_). */
#define SLV_AIM_IN(type, name, n) \
    type *name##_at_ SLV_MAY_IDLE_ = \
        (type *)name##_view_.data + slv_aim_(&name##_view_, n, slv_i_, slv_j_, slv_k_);
#define SLV_AIM_OUT   SLV_AIM_IN
#define SLV_AIM_INOUT SLV_AIM_IN
#define SLV_AIM_TERM(type, name, n)
#define SLV_AIM_SCALAR(type, name, n)
#define SLV_AIM_CONSTANT(type, name, n)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
