/* Checks a kernel's body at one point, on either device. Not for direct use.
 *
 * The body runs on copies, so a check changes nothing. SLV_AT is compared with what the task
 * declares. What else a body must not read holds filler: the margins around each argument's
 * components, and an output before it is assigned. The body runs with low filler and with high, and
 * is mistaken if its results differ. More runs then find the argument, and rule out a body whose
 * results differ anyway, such as one that calls rand.
 */
#ifndef SELVEDGE_DETAIL_CHECK_H
#define SELVEDGE_DETAIL_CHECK_H

#include <selvedge/detail/arguments.h>
#include <selvedge/detail/scatter.h>

#define SLV_MARGIN_ 4
#define SLV_CONFIRMING_RUNS_ 65 /* odd, so that the last has high filler in the suspect */

typedef struct slv_operand_ {
    slv_arg_kind kind;
    slv_type type;
    void *copy;        /* of component 0, or of a scatter's rules */
    const void *point; /* in the variable */
    int copied;        /* the components in the copy */
    double identity;   /* of a term */
    slv_steps_across steps;
    slv_watch watch;
} slv_operand_;

/* Filler lies in slots: slot 2 n is the margins of operand n, and the next its first values. */
typedef struct slv_checker_ {
    const slv_inspection *inspection;
    slv_mistake *mistake;
    slv_operand_ *operands;
    int count;
    int runs;
    int high_slots; /* the first so many */
    int suspect;    /* a slot; -1 until there is one */
    int confirmed;
    uint64_t usual; /* the signature of the results with no high filler */
} slv_checker_;

SLV_FUNCTION double slv_value_in_(const void *values, slv_type type, int64_t at)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only scalars lack a copy */
    return type == SLV_DOUBLE  ? ((const double *)values)[at]
           : type == SLV_FLOAT ? (double)((const float *)values)[at]
                               : (double)((const int *)values)[at];
}

SLV_FUNCTION void slv_set_copy_(const slv_operand_ *it, int first, int end, double value)
{
    for (int c = first; c < end; c++) {
        if (it->type == SLV_DOUBLE)
            ((double *)it->copy)[c] = value;
        else if (it->type == SLV_FLOAT)
            ((float *)it->copy)[c] = (float)value;
        else
            ((int *)it->copy)[c] = (int)value;
    }
}

/* Each is exact in its type, and has a finite square. Adding 1 changes the high one. */
SLV_FUNCTION double slv_filler_(const slv_checker_ *checker, int slot)
{
    const slv_type type = checker->operands[slot / 2].type;
    if (slot < checker->high_slots)
        return 30011;
    return type == SLV_DOUBLE ? -0x1p500 : type == SLV_FLOAT ? -0x1p60 : -20011;
}

SLV_FUNCTION bool slv_has_margins_(const slv_operand_ *it)
{
    return it->kind <= SLV_ARG_INOUT || it->kind == SLV_ARG_TERM;
}

/* `n` is as in the argument's tuple, or of a constant its size. `room` has the margins too. */
SLV_OUT_OF_LINE_ void slv_add_operand_(slv_checker_ *checker, slv_arg_kind kind, slv_type type,
                                       int n, void *room)
{
    const slv_inspection *inspection = checker->inspection;
    const int arg = checker->count++;
    const slv_view view = slv_placed(inspection->views[arg], inspection->placing, arg);
    const int64_t size = type == SLV_DOUBLE ? sizeof(double) : sizeof(float);
    const int count = kind >= SLV_ARG_TERM ? 1 : SLV_COUNT_IN_(view, n);
    const int64_t skipped =
        inspection->member_uses >> arg & 1 ? (int64_t)inspection->member * n : 0;
    const slv_watch watch = {checker->mistake, &inspection->allowances[arg], arg, count};
    slv_operand_ it = {
        kind, type, room, view.data, n == SLV_ANY_ ? 1 : count, 0, slv_steps_in_(&view, 1), watch};
    if (kind == SLV_ARG_CONSTANT)
        it.point = (const char *)view.data + skipped;
    if (slv_has_margins_(&it))
        it.copy = (char *)room + SLV_MARGIN_ * size;
    if (kind <= SLV_ARG_INOUT)
        it.point = (const char *)view.data +
                   size * (inspection->own_uses >> arg & 1
                               ? inspection->particle * count
                               : slv_aim_(&view, n, inspection->point[0], inspection->point[1],
                                          inspection->point[2]) +
                                     skipped * view.strides.component);
    if (kind == SLV_ARG_TERM)
        it.identity = slv_identity((slv_reduction)n);
    if (kind == SLV_ARG_SCATTER) {
        slv_scatter *rules = (slv_scatter *)room;
        *rules = *view.scatter;
        rules->original = view.scatter;
        rules->extent[0] = 0;
        rules->mode = SLV_ADD_PLAINLY;
    }
    checker->operands[arg] = it;
}

SLV_FUNCTION void slv_lay_out_(const slv_checker_ *checker, int arg)
{
    const slv_operand_ *it = &checker->operands[arg];
    const int count = it->copied;
    if (it->kind == SLV_ARG_SCATTER)
        ((slv_scatter *)it->copy)->signature = 0;
    if (!slv_has_margins_(it))
        return;
    slv_set_copy_(it, -SLV_MARGIN_, count + SLV_MARGIN_, slv_filler_(checker, 2 * arg));
    for (int c = 0; c < count; c++)
        slv_set_copy_(it, c, c + 1,
                      it->kind == SLV_ARG_OUT ? slv_filler_(checker, 2 * arg + 1)
                      : it->kind == SLV_ARG_TERM
                          ? it->identity
                          : slv_value_in_(it->point, it->type, c * it->steps.strides.component));
}

SLV_FUNCTION void slv_note_mistake_(slv_mistake *mistake, slv_mistake_kind kind, int arg,
                                    int component)
{
    if (mistake->kind != SLV_NO_MISTAKE)
        return;
    mistake->kind = kind;
    mistake->arg = arg;
    mistake->component = component;
}

SLV_FUNCTION bool slv_is_result_(const slv_operand_ *it)
{
    return slv_has_margins_(it) && it->kind != SLV_ARG_IN;
}

/* It also notes a margin that was written. */
SLV_FUNCTION uint64_t slv_sign_results_(const slv_checker_ *checker)
{
    uint64_t signature = 0;
    for (int arg = 0; arg < checker->count; arg++) {
        const slv_operand_ *it = &checker->operands[arg];
        const int count = it->copied;
        if (it->kind == SLV_ARG_SCATTER)
            signature = 3 * signature + ((const slv_scatter *)it->copy)->signature;
        if (!slv_is_result_(it))
            continue;
        const double filler = slv_filler_(checker, 2 * arg);
        for (int c = -SLV_MARGIN_; c < count + SLV_MARGIN_; c++) {
            const double value = slv_value_in_(it->copy, it->type, c);
            if (c >= 0 && c < count)
                signature = slv_sign_(signature, value);
            else if (value != filler)
                slv_note_mistake_(checker->mistake, SLV_MISTAKE_INDEX, arg, 0);
        }
    }
    return signature;
}

SLV_FUNCTION void slv_look_for_nan_(const slv_checker_ *checker)
{
    for (int arg = 0; arg < checker->count; arg++) {
        const slv_operand_ *it = &checker->operands[arg];
        for (int c = 0; slv_is_result_(it) && c < it->copied; c++)
            if (isnan(slv_value_in_(it->copy, it->type, c)))
                slv_note_mistake_(checker->mistake, SLV_MISTAKE_NAN, arg, c);
    }
}

SLV_FUNCTION void slv_blame_suspect_(const slv_checker_ *checker)
{
    const int arg = checker->suspect / 2;
    const slv_operand_ *it = &checker->operands[arg];
    if (checker->suspect % 2 == 0)
        slv_note_mistake_(checker->mistake, SLV_MISTAKE_INDEX, arg, 0);
    for (int c = 0; c < it->copied; c++)
        if (slv_value_in_(it->copy, it->type, c) == slv_filler_(checker, checker->suspect))
            slv_note_mistake_(checker->mistake, SLV_MISTAKE_UNWRITTEN, arg, c);
    slv_note_mistake_(checker->mistake, SLV_MISTAKE_READS_OUTPUT, arg, 0);
}

/* Chooses the filler of the next run from the results of the last. False if none is needed. */
SLV_FUNCTION bool slv_weigh_run_(slv_checker_ *checker)
{
    const uint64_t results = slv_sign_results_(checker);
    const int slots = 2 * checker->count;
    const bool as_usual = results == checker->usual;
    if (checker->mistake->kind != SLV_NO_MISTAKE)
        return false;
    if (checker->runs == 1) {
        checker->usual = results;
        checker->high_slots = slots;
        return true;
    }
    if (checker->suspect < 0 && !as_usual)
        return checker->high_slots-- > 0;
    if (checker->suspect < 0 && checker->high_slots == slots) {
        slv_look_for_nan_(checker);
        return false;
    }
    if (checker->suspect < 0) {
        checker->suspect = checker->high_slots;
    } else if (as_usual != (checker->high_slots == checker->suspect)) {
        return false;
    } else if (++checker->confirmed == SLV_CONFIRMING_RUNS_) {
        slv_blame_suspect_(checker);
        return false;
    }
    checker->high_slots = checker->suspect + as_usual;
    return true;
}

/* Gets the operands ready for another run of the body, or else gives the verdict. */
SLV_OUT_OF_LINE_ bool slv_needs_run_(slv_checker_ *checker)
{
    if (checker->runs > 0 && !slv_weigh_run_(checker))
        return false;
    for (int arg = 0; arg < checker->count; arg++)
        slv_lay_out_(checker, arg);
    checker->runs++;
    return true;
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declared names */
#define SLV_ROOM_(kind, type, name, components, n)          \
    type name##_room_[(components) + 2 * SLV_MARGIN_];      \
    slv_add_operand_(&slv_checker_state_, kind, SLV_TYPE_OF_(type), n, name##_room_);
#define SLV_ROOM_IN(type, name, n)    SLV_ROOM_(SLV_ARG_IN, type, name, SLV_COMPONENTS_(n), n)
#define SLV_ROOM_OUT(type, name, n)   SLV_ROOM_(SLV_ARG_OUT, type, name, SLV_COMPONENTS_(n), n)
#define SLV_ROOM_INOUT(type, name, n) SLV_ROOM_(SLV_ARG_INOUT, type, name, SLV_COMPONENTS_(n), n)
#define SLV_ROOM_TERM(type, name, n)  SLV_ROOM_(SLV_ARG_TERM, type, name, 1, n)
#define SLV_ROOM_SCALAR(type, name, n) \
    slv_add_operand_(&slv_checker_state_, SLV_ARG_SCALAR, SLV_DOUBLE, n, NULL);
#define SLV_ROOM_CONSTANT(type, name, n) \
    slv_add_operand_(&slv_checker_state_, SLV_ARG_CONSTANT, SLV_DOUBLE, (int)sizeof(type), NULL);
#define SLV_ROOM_SCATTER(type, name, n)                                          \
    slv_scatter name##_rules_;                                                   \
    const slv_target name##_target_ = {NULL, &name##_rules_, SLV_TYPE_OF_(type), 0, NULL}; \
    slv_add_operand_(&slv_checker_state_, SLV_ARG_SCATTER, SLV_TYPE_OF_(type), n, &name##_rules_);

#define SLV_SHOW_COUNT_(name, n) , SLV_COUNT_IN_(slv_operands_[name##_number_].watch, n)
#define SLV_SHOW_IN(type, name, n)                                                   \
    , name##_room_ + SLV_MARGIN_, (const type *)slv_operands_[name##_number_].point, \
    slv_operands_[name##_number_].steps, &slv_operands_[name##_number_].watch SLV_SHOW_COUNT_(name, n)
#define SLV_SHOW_OUT(type, name, n)     , name##_room_ + SLV_MARGIN_ SLV_SHOW_COUNT_(name, n)
#define SLV_SHOW_INOUT                  SLV_SHOW_OUT
#define SLV_SHOW_TERM(type, name, n)    , name##_room_ + SLV_MARGIN_
#define SLV_SHOW_SCALAR(type, name, n)  , *(const type *)slv_operands_[name##_number_].point
#define SLV_SHOW_CONSTANT(type, name, n) , SLV_HOLD_##n##_(type, slv_operands_[name##_number_].point)
#define SLV_SHOW_SCATTER(type, name, n) , name##_target_ SLV_SHOW_COUNT_(name, n)

#define SLV_CHECK_(name, ...)                                                                    \
    void name##_check_(const slv_inspection *slv_inspection_, slv_mistake *slv_mistake_)             \
    {                                                                                            \
        enum { SLV_EACH_(SLV_NUMBER, __VA_ARGS__) };                                             \
        slv_operand_ slv_operands_[SLV_COUNT_(__VA_ARGS__)];                                     \
        slv_checker_ slv_checker_state_ = {slv_inspection_, slv_mistake_, slv_operands_, 0, 0, 0, -1, 0, 0}; \
        const int *const slv_at_ = slv_inspection_->point;                                       \
        memcpy(slv_mistake_->point, slv_at_, sizeof slv_mistake_->point);                            \
        SLV_EACH_(SLV_ROOM, __VA_ARGS__)                                                         \
        while (slv_needs_run_(&slv_checker_state_))                                              \
            name##_body_(slv_inspection_->geometry, slv_at_[0], slv_at_[1], slv_at_[2]           \
                         SLV_EACH_(SLV_SHOW, __VA_ARGS__));                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
