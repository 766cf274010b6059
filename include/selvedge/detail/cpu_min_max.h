/* Gives kernels an fmin and an fmax that vectorise, which libm's do not. As on a GPU, a NaN loses
 * to a number, and -0 is less than +0. Not for direct use; it is a part of math.h. */
#ifndef SELVEDGE_DETAIL_CPU_MIN_MAX_H
#define SELVEDGE_DETAIL_CPU_MIN_MAX_H

#include <math.h>

#include <selvedge/core.h>

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses,misc-redundant-expression,readability-isolate-declaration): the arguments are types and operators */

/* Equal numbers differ at most in the sign of a zero, which `merge` settles. It takes masks, since
 * gcc would thread a second ?: through the first, and end with three times the instructions. */
#define SLV_EXTREME_(name, real, bits, beats, merge)                   \
    SLV_FUNCTION real name(real a, real b)                             \
    {                                                                  \
        real found = a beats b ? a : b;                                \
        bits of_found, of_a;                                           \
        __builtin_memcpy(&of_found, &found, sizeof found);             \
        __builtin_memcpy(&of_a, &a, sizeof a);                         \
        const bits lost = -(bits)(b != b), tied = -(bits)(a == b);     \
        of_found = merge;                                              \
        __builtin_memcpy(&found, &of_found, sizeof found);             \
        return found;                                                  \
    }
#define SLV_OR_ (of_found & ~lost) | (of_a & (lost | tied))
#define SLV_AND_ (of_found | lost) & (of_a | ~(lost | tied))
SLV_EXTREME_(slv_fmin_, double, int64_t, <, SLV_OR_)
SLV_EXTREME_(slv_fmax_, double, int64_t, >, SLV_AND_)
SLV_EXTREME_(slv_fminf_, float, int32_t, <, SLV_OR_)
SLV_EXTREME_(slv_fmaxf_, float, int32_t, >, SLV_AND_)

#ifdef __cplusplus
#define SLV_FOR_ANY_TYPES_(name)                                                  \
    template <typename A, typename B> SLV_FUNCTION auto slv_any_##name##_(A a, B b) \
    {                                                                             \
        typedef decltype(name(a, b)) real;                                        \
        return sizeof(real) == sizeof(float)    ? (real)slv_##name##f_((float)a, (float)b)  \
               : sizeof(real) == sizeof(double) ? (real)slv_##name##_((double)a, (double)b) \
                                                : name(a, b);                     \
    }
extern "C++" {
SLV_FOR_ANY_TYPES_(fmin)
SLV_FOR_ANY_TYPES_(fmax)

/* For std::fmin and the like, which the macros rename too. */
namespace std {
using ::slv_any_fmin_; using ::slv_any_fmax_; using ::slv_fminf_; using ::slv_fmaxf_;
}
}
#define fmin(...) slv_any_fmin_(__VA_ARGS__)
#define fmax(...) slv_any_fmax_(__VA_ARGS__)
#else
#undef fmin /* of <tgmath.h> */
#undef fmax
#define SLV_FOR_ANY_TYPES_(name, x, y) \
    _Generic(SLV_REAL_(x) + SLV_REAL_(y), float: slv_##name##f_, long double: name##l, default: slv_##name##_)
#define fmin(x, y) SLV_FOR_ANY_TYPES_(fmin, x, y)(x, y)
#define fmax(x, y) SLV_FOR_ANY_TYPES_(fmax, x, y)(x, y)
#endif
#define fminf(...) slv_fminf_(__VA_ARGS__)
#define fmaxf(...) slv_fmaxf_(__VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses,misc-redundant-expression,readability-isolate-declaration) */
/* clang-format on */

#endif
