/* Makes a kernel's math mean in C what it does in C++, and so on the GPU: a function works in
 * floats if all its arguments are floats, and takes an integer as a double. Not for direct use.
 *
 * <tgmath.h> would do most of this, but it takes the names I and complex from the user. */
#ifndef SELVEDGE_DETAIL_MATH_H
#define SELVEDGE_DETAIL_MATH_H

/* These declare the names, so they must come before the macros. */
#include <math.h>
#include <stdlib.h>

/* clang-format off */
#ifdef __CUDACC__

/* For these arguments, CUDA has only the host's functions. */
#define SLV_OF_INT_(name) static __host__ __device__ inline auto name(int x) { return name((double)x); }
#define SLV_OF_PAIR_(name, first, second) \
    static __host__ __device__ inline double name(first x, second y) { return name((double)x, (double)y); }
#define SLV_WITH_INT_(name)                                                                     \
    SLV_OF_PAIR_(name, double, int) SLV_OF_PAIR_(name, float, int) SLV_OF_PAIR_(name, int, int) \
    SLV_OF_PAIR_(name, int, double) SLV_OF_PAIR_(name, int, float)
#define SLV_OF_PAIRS_(name) \
    SLV_WITH_INT_(name) SLV_OF_PAIR_(name, float, double) SLV_OF_PAIR_(name, double, float)
SLV_OF_INT_(acos) SLV_OF_INT_(asin) SLV_OF_INT_(atan) SLV_OF_INT_(cbrt) SLV_OF_INT_(cos)
SLV_OF_INT_(exp) SLV_OF_INT_(exp2) SLV_OF_INT_(fabs) SLV_OF_INT_(log) SLV_OF_INT_(log10)
SLV_OF_INT_(log2) SLV_OF_INT_(sin) SLV_OF_INT_(sqrt) SLV_OF_INT_(tan) SLV_OF_INT_(tanh)
SLV_OF_PAIRS_(atan2) SLV_WITH_INT_(copysign) SLV_OF_PAIRS_(fdim) SLV_OF_PAIRS_(fmax)
SLV_OF_PAIRS_(fmin) SLV_OF_PAIRS_(fmod) SLV_OF_PAIRS_(hypot) SLV_OF_PAIRS_(remainder)

#elif !defined(__cplusplus)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is a function's */
#define SLV_FOR_TYPE_(name, x) _Generic((x), float: name##f, long double: name##l, default: name)
#define SLV_REAL_(x) _Generic((x), float: 0.0F, long double: 0.0L, default: 0.0)
#define SLV_FOR_TYPES_(name, x, y) SLV_FOR_TYPE_(name, SLV_REAL_(x) + SLV_REAL_(y))

#define abs(x) \
    _Generic((x), float: fabsf, double: fabs, long double: fabsl, long: labs, long long: llabs, default: abs)(x)

/* C allows any value but 0 for true. */
#undef isinf
#undef signbit
#define isinf(x) (__builtin_isinf(x) != 0)
#define signbit(x) (__builtin_signbit(x) != 0)

/* Unless the user has included <tgmath.h>. */
#ifndef sqrt
#define acos(...) SLV_FOR_TYPE_(acos, (__VA_ARGS__))(__VA_ARGS__)
#define acosh(...) SLV_FOR_TYPE_(acosh, (__VA_ARGS__))(__VA_ARGS__)
#define asin(...) SLV_FOR_TYPE_(asin, (__VA_ARGS__))(__VA_ARGS__)
#define asinh(...) SLV_FOR_TYPE_(asinh, (__VA_ARGS__))(__VA_ARGS__)
#define atan(...) SLV_FOR_TYPE_(atan, (__VA_ARGS__))(__VA_ARGS__)
#define atanh(...) SLV_FOR_TYPE_(atanh, (__VA_ARGS__))(__VA_ARGS__)
#define cbrt(...) SLV_FOR_TYPE_(cbrt, (__VA_ARGS__))(__VA_ARGS__)
#define ceil(...) SLV_FOR_TYPE_(ceil, (__VA_ARGS__))(__VA_ARGS__)
#define cos(...) SLV_FOR_TYPE_(cos, (__VA_ARGS__))(__VA_ARGS__)
#define cosh(...) SLV_FOR_TYPE_(cosh, (__VA_ARGS__))(__VA_ARGS__)
#define erf(...) SLV_FOR_TYPE_(erf, (__VA_ARGS__))(__VA_ARGS__)
#define erfc(...) SLV_FOR_TYPE_(erfc, (__VA_ARGS__))(__VA_ARGS__)
#define exp(...) SLV_FOR_TYPE_(exp, (__VA_ARGS__))(__VA_ARGS__)
#define exp2(...) SLV_FOR_TYPE_(exp2, (__VA_ARGS__))(__VA_ARGS__)
#define expm1(...) SLV_FOR_TYPE_(expm1, (__VA_ARGS__))(__VA_ARGS__)
#define fabs(...) SLV_FOR_TYPE_(fabs, (__VA_ARGS__))(__VA_ARGS__)
#define floor(...) SLV_FOR_TYPE_(floor, (__VA_ARGS__))(__VA_ARGS__)
#define ilogb(...) SLV_FOR_TYPE_(ilogb, (__VA_ARGS__))(__VA_ARGS__)
#define lgamma(...) SLV_FOR_TYPE_(lgamma, (__VA_ARGS__))(__VA_ARGS__)
#define llrint(...) SLV_FOR_TYPE_(llrint, (__VA_ARGS__))(__VA_ARGS__)
#define llround(...) SLV_FOR_TYPE_(llround, (__VA_ARGS__))(__VA_ARGS__)
#define log(...) SLV_FOR_TYPE_(log, (__VA_ARGS__))(__VA_ARGS__)
#define log10(...) SLV_FOR_TYPE_(log10, (__VA_ARGS__))(__VA_ARGS__)
#define log1p(...) SLV_FOR_TYPE_(log1p, (__VA_ARGS__))(__VA_ARGS__)
#define log2(...) SLV_FOR_TYPE_(log2, (__VA_ARGS__))(__VA_ARGS__)
#define logb(...) SLV_FOR_TYPE_(logb, (__VA_ARGS__))(__VA_ARGS__)
#define lrint(...) SLV_FOR_TYPE_(lrint, (__VA_ARGS__))(__VA_ARGS__)
#define lround(...) SLV_FOR_TYPE_(lround, (__VA_ARGS__))(__VA_ARGS__)
#define nearbyint(...) SLV_FOR_TYPE_(nearbyint, (__VA_ARGS__))(__VA_ARGS__)
#define rint(...) SLV_FOR_TYPE_(rint, (__VA_ARGS__))(__VA_ARGS__)
#define round(...) SLV_FOR_TYPE_(round, (__VA_ARGS__))(__VA_ARGS__)
#define sin(...) SLV_FOR_TYPE_(sin, (__VA_ARGS__))(__VA_ARGS__)
#define sinh(...) SLV_FOR_TYPE_(sinh, (__VA_ARGS__))(__VA_ARGS__)
#define sqrt(...) SLV_FOR_TYPE_(sqrt, (__VA_ARGS__))(__VA_ARGS__)
#define tan(...) SLV_FOR_TYPE_(tan, (__VA_ARGS__))(__VA_ARGS__)
#define tanh(...) SLV_FOR_TYPE_(tanh, (__VA_ARGS__))(__VA_ARGS__)
#define tgamma(...) SLV_FOR_TYPE_(tgamma, (__VA_ARGS__))(__VA_ARGS__)
#define trunc(...) SLV_FOR_TYPE_(trunc, (__VA_ARGS__))(__VA_ARGS__)
#define frexp(x, y) SLV_FOR_TYPE_(frexp, x)(x, y)
#define ldexp(x, y) SLV_FOR_TYPE_(ldexp, x)(x, y)
#define modf(x, y) SLV_FOR_TYPE_(modf, x)(x, y)
#define scalbln(x, y) SLV_FOR_TYPE_(scalbln, x)(x, y)
#define scalbn(x, y) SLV_FOR_TYPE_(scalbn, x)(x, y)
#define atan2(x, y) SLV_FOR_TYPES_(atan2, x, y)(x, y)
#define copysign(x, y) SLV_FOR_TYPES_(copysign, x, y)(x, y)
#define fdim(x, y) SLV_FOR_TYPES_(fdim, x, y)(x, y)
#define fmod(x, y) SLV_FOR_TYPES_(fmod, x, y)(x, y)
#define hypot(x, y) SLV_FOR_TYPES_(hypot, x, y)(x, y)
#define nextafter(x, y) SLV_FOR_TYPES_(nextafter, x, y)(x, y)
#define pow(x, y) SLV_FOR_TYPES_(pow, x, y)(x, y)
#define remainder(x, y) SLV_FOR_TYPES_(remainder, x, y)(x, y)
#define remquo(x, y, z) SLV_FOR_TYPES_(remquo, x, y)(x, y, z)
#define fma(x, y, z) SLV_FOR_TYPE_(fma, SLV_REAL_(x) + SLV_REAL_(y) + SLV_REAL_(z))(x, y, z)
#endif

#endif
/* clang-format on */

#ifndef __CUDACC__
#include <selvedge/detail/cpu_min_max.h>
#endif

#endif
