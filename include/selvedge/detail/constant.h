/* The type of a constant, as far as a kernel and a task can compare it. Not for direct use. */
#ifndef SELVEDGE_DETAIL_CONSTANT_H
#define SELVEDGE_DETAIL_CONSTANT_H

/* Signed and unsigned count as one. */
typedef enum slv_number {
    SLV_NO_NUMBER, /* a struct, or data behind a void pointer */
    SLV_NUMBER_DOUBLE,
    SLV_NUMBER_FLOAT,
    SLV_NUMBER_INT,
    SLV_NUMBER_LONG
} slv_number;

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define SLV_EACH_NUMBER_(each)                                            \
    each(double, SLV_NUMBER_DOUBLE) each(float, SLV_NUMBER_FLOAT)         \
    each(int, SLV_NUMBER_INT)       each(unsigned, SLV_NUMBER_INT)        \
    each(long, SLV_NUMBER_LONG)     each(unsigned long, SLV_NUMBER_LONG)  \
    each(long long, SLV_NUMBER_LONG) each(unsigned long long, SLV_NUMBER_LONG)

#ifdef __cplusplus
#define SLV_NUMBER_OVERLOAD_(type, number) \
    constexpr slv_number slv_number_behind_(const type *) { return number; }
extern "C++" {
SLV_EACH_NUMBER_(SLV_NUMBER_OVERLOAD_)
SLV_NUMBER_OVERLOAD_(void, SLV_NO_NUMBER)
}
#define SLV_NUMBER_BEHIND_(pointer) slv_number_behind_(pointer)
#else
#define SLV_NUMBER_CASE_(type, number) type *: number, const type *: number,
#define SLV_NUMBER_BEHIND_(pointer) \
    _Generic(pointer, SLV_EACH_NUMBER_(SLV_NUMBER_CASE_) default: SLV_NO_NUMBER)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
