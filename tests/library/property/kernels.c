/* The formula as kernels, for each form of input and output. */
#include "property/kernels.h"

#include "property/formula.h"

#include <selvedge/kernel.h>

SLV_FUNCTION operand operand_at(const void *point, slv_strides strides, const slv_watch *watch,
                                slv_type type)
{
    const operand made = {
        {(void *)point, 0, strides, 0, {0}, {NULL}}, type, COMPONENTS_OF(type), watch};
    return made;
}

SLV_FUNCTION uint64_t evaluate(const recipe *given, double scalar, int i, int j, int k, operand a,
                               operand b, void *out, bool modifies)
{
    uint64_t hash = first_hash(given->salt, scalar, i, j, k);
    hash = mix_around(hash, a, &given->reaches[0], i, j, k);
    hash = mix_around(hash, b, &given->reaches[1], i, j, k);
    for (int c = 0; c < b.components; c++) {
        if (modifies)
            hash = mix(hash, load(out, b.type, c));
        store(out, b.type, c, value_of(hash, c, b.type));
    }
    return hash;
}

#define CODE_double SLV_DOUBLE
#define CODE_float SLV_FLOAT
#define CODE_int SLV_INT
#define FORM(kind, type, name) kind(type, name, COMPONENTS_OF(CODE_##type))

#define ARGUMENTS(from, to, kind)                                                            \
    FORM(SLV_IN_N, from, a), FORM(SLV_IN_N, to, b), FORM(kind, to, out), SLV_SCALAR(scalar), \
        SLV_CONSTANT(recipe, given)

#define EVALUATE(from, to, modifies)                                   \
    evaluate(&given, scalar, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2), \
             operand_at(a, a_steps_.strides, a_watch_, CODE_##from),   \
             operand_at(b, b_steps_.strides, b_watch_, CODE_##to), out, modifies)

/* clang-format off */
#define DEFINE_KERNELS(from, to)                                                                  \
    SLV_KERNEL(compute_##from##_##to, ARGUMENTS(from, to, SLV_OUT_N))                             \
    {                                                                                             \
        EVALUATE(from, to, false);                                                                \
    }                                                                                             \
    SLV_KERNEL(modify_##from##_##to, ARGUMENTS(from, to, SLV_INOUT_N))                            \
    {                                                                                             \
        EVALUATE(from, to, true);                                                                 \
    }                                                                                             \
    SLV_KERNEL(compute_and_reduce_##from##_##to, ARGUMENTS(from, to, SLV_OUT_N), SLV_SUM(sum),    \
               SLV_MIN(least), SLV_MAX(most))                                                     \
    {                                                                                             \
        const uint64_t hash = EVALUATE(from, to, false);                                          \
        *sum = term_of(hash, 0);                                                                  \
        *least = term_of(hash, 1);                                                                \
        *most = term_of(hash, 2);                                                                 \
    }                                                                                             \
    SLV_KERNEL(modify_and_sum_##from##_##to, ARGUMENTS(from, to, SLV_INOUT_N), SLV_SUM(sum))      \
    {                                                                                             \
        *sum = term_of(EVALUATE(from, to, true), 0);                                              \
    }

#define DEFINE_WALL(type)                                                                         \
    SLV_KERNEL(wall_##type, FORM(SLV_IN_N, type, mirror), FORM(SLV_OUT_N, type, ghost),           \
               SLV_SCALAR(scalar), SLV_CONSTANT(int, salt))                                       \
    {                                                                                             \
        const uint64_t hash = first_hash(salt, scalar, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2)); \
        for (int c = 0; c < COMPONENTS_OF(CODE_##type); c++)                                      \
            ghost[c] = (type)value_of(mix(hash, SLV_AT_N(mirror, 0, 0, 0, c)), c, CODE_##type);   \
    }

FOR_PAIRS_OF_TYPES(DEFINE_KERNELS)
FOR_TYPES(DEFINE_WALL)
/* clang-format on */
