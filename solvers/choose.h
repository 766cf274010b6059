/* Choices without a branch. With several ?: on one index, a CPU's compiler untangles the paths
 * between them, and then cannot vectorise the loop. */
#ifndef SLV_SOLVERS_CHOOSE_H
#define SLV_SOLVERS_CHOOSE_H

#include <selvedge/core.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#ifdef __CUDACC__
#define SLV_DEFINE_CHOICE(name, type, bits)             \
    SLV_FUNCTION type name(int test, type yes, type no) \
    {                                                   \
        return test ? yes : no;                         \
    }
#else
#define SLV_DEFINE_CHOICE(name, type, bits)                    \
    SLV_FUNCTION type name(int test, type yes, type no)        \
    {                                                          \
        const union {                                          \
            type value;                                        \
            bits pattern;                                      \
        } a = {yes}, b = {no};                                 \
        const bits mask = -(bits)test;                         \
        const union {                                          \
            bits pattern;                                      \
            type value;                                        \
        } chosen = {(a.pattern & mask) | (b.pattern & ~mask)}; \
        return chosen.value;                                   \
    }
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

/* `test` is 0 or 1. */
SLV_DEFINE_CHOICE(slv_choose, double, int64_t)
SLV_DEFINE_CHOICE(slv_choose_float, float, int32_t)

#endif
