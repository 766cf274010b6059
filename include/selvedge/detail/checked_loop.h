/* The loop that --check runs: one point at a time, stopping at the first fault. Not for direct use.
 */
#ifndef SELVEDGE_DETAIL_CHECKED_LOOP_H
#define SELVEDGE_DETAIL_CHECKED_LOOP_H

#include <selvedge/detail/arguments.h>

/* Every byte of an output starts as this. As any type, it is a value that no kernel means. */
#define SLV_UNWRITTEN_BYTE_ 0xFD

SLV_FUNCTION void slv_note_fault_(slv_fault *fault, slv_fault_kind kind, int arg, int component)
{
    if (fault->kind != SLV_NO_FAULT)
        return;
    fault->kind = kind;
    fault->arg = arg;
    fault->component = component;
}

SLV_FUNCTION bool slv_is_unwritten_(const void *value, size_t size)
{
    for (size_t n = 0; n < size; n++)
        if (((const unsigned char *)value)[n] != SLV_UNWRITTEN_BYTE_)
            return false;
    return true;
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declared names */
#define SLV_SPOIL_IN(type, name, n)
#define SLV_SPOIL_OUT(type, name, n) \
    __builtin_memset(name##_local_, SLV_UNWRITTEN_BYTE_, sizeof name##_local_);
#define SLV_SPOIL_INOUT(type, name, n)
#define SLV_SPOIL_TERM(type, name, n)
#define SLV_SPOIL_SCALAR(type, name, n)
#define SLV_SPOIL_CONSTANT(type, name, n)

#define SLV_WATCH_IN(type, name, n) \
    , SLV_IN_CHUNK_(name, 0), slv_steps_in_(&name##_view_, 1), &slv_watches_[name##_number_]
#define SLV_WATCH_OUT      SLV_PASS_OUT
#define SLV_WATCH_INOUT    SLV_PASS_INOUT
#define SLV_WATCH_TERM     SLV_PASS_TERM
#define SLV_WATCH_SCALAR   SLV_PASS_SCALAR
#define SLV_WATCH_CONSTANT SLV_PASS_CONSTANT

#define SLV_JUDGE_IN(type, name, n)
#define SLV_JUDGE_OUT(type, name, n)                                                  \
    for (int slv_c_ = 0; slv_c_ < (n); slv_c_++)                                      \
        if (slv_is_unwritten_(&name##_local_[slv_c_], sizeof(type)))                  \
            slv_note_fault_(slv_fault_, SLV_FAULT_UNWRITTEN, name##_number_, slv_c_); \
    SLV_JUDGE_INOUT(type, name, n)
#define SLV_JUDGE_INOUT(type, name, n)                                                \
    for (int slv_c_ = 0; slv_c_ < (n); slv_c_++)                                      \
        if (isnan((double)name##_local_[slv_c_]))                                     \
            slv_note_fault_(slv_fault_, SLV_FAULT_NAN, name##_number_, slv_c_);
#define SLV_JUDGE_TERM(type, name, n) SLV_JUDGE_INOUT(type, name, 1)
#define SLV_JUDGE_SCALAR(type, name, n)
#define SLV_JUDGE_CONSTANT(type, name, n)

/* It only looks. The plain loop then stores the results, so checking changes no bit of them. */
#define SLV_CHECKED_LOOP_(name, ...)                                                             \
    static void name##_checked_loop_(const slv_geometry *slv_geometry_,                          \
                                     const slv_piece *slv_piece_, const slv_watch *slv_watches_, \
                                     slv_fault *slv_fault_)                                      \
    {                                                                                            \
        enum { SLV_EACH_(SLV_NUMBER, __VA_ARGS__) };                                             \
        enum { slv_x_ = 0, slv_lane_ = 0 };                                                      \
        const slv_view *const slv_views_ = slv_piece_->views;                                    \
        const slv_placing *const slv_placing_ SLV_MAY_IDLE_ = slv_piece_->placing;               \
        const slv_box slv_box_ = slv_piece_->box;                                                \
        (void)slv_watches_;                                                                      \
        SLV_EACH_(SLV_FETCH, __VA_ARGS__)                                                        \
        for (int slv_k_ = slv_box_.lo[2]; slv_k_ < slv_box_.hi[2]; slv_k_++)                     \
        for (int slv_j_ = slv_box_.lo[1]; slv_j_ < slv_box_.hi[1]; slv_j_++)                     \
        for (int slv_i_ = slv_box_.lo[0]; slv_i_ < slv_box_.hi[0]; slv_i_++) {                   \
            slv_fault_->point[0] = slv_i_;                                                       \
            slv_fault_->point[1] = slv_j_;                                                       \
            slv_fault_->point[2] = slv_k_;                                                       \
            SLV_EACH_(SLV_AIM, __VA_ARGS__)                                                      \
            SLV_EACH_(SLV_LOAD, __VA_ARGS__)                                                     \
            SLV_EACH_(SLV_SPOIL, __VA_ARGS__)                                                    \
            name##_body_(slv_geometry_, slv_i_, slv_j_, slv_k_ SLV_EACH_(SLV_WATCH, __VA_ARGS__)); \
            SLV_EACH_(SLV_JUDGE, __VA_ARGS__)                                                    \
            if (slv_fault_->kind != SLV_NO_FAULT)                                                \
                return;                                                                          \
        }                                                                                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
