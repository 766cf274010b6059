/* The formula as kernels, for each form of input and output. */
#include "property/kernels.h"

#include "property/formula.h"

#include <selvedge/kernel.h>

/* A copy of the recipe in each inlined body would be most of nvcc's work. */
#ifdef __CUDACC__
#undef SLV_PARAMETER_CONSTANT
#undef SLV_FETCH_CONSTANT
#define SLV_PARAMETER_CONSTANT(type, name, n) , const type &name
#define SLV_FETCH_CONSTANT(type, name, n) \
    const type &name##_value_ = *(const type *)slv_views_[name##_number_].data;
#endif

SLV_FUNCTION operand operand_at(const void *point, slv_strides strides, const slv_watch *watch,
                                slv_type type)
{
    const operand made = {
        {(void *)point, 0, strides, 0, {0}, {NULL}}, type, COMPONENTS_OF(type), watch};
    return made;
}

/* A body is inlined some sixty times for the GPU, so it is one call with few arguments. All of a
 * grid's arrays have the same strides. */
OUT_OF_LINE uint64_t hash_inputs(const recipe *given, double scalar, int i, int j, int k,
                                 slv_strides strides, const void *a, const slv_watch *a_watch,
                                 const void *b, const slv_watch *b_watch, slv_type b_type)
{
    uint64_t hash = first_hash(given->salt, scalar, i, j, k);
    hash =
        mix_around(hash, operand_at(a, strides, a_watch, SLV_DOUBLE), &given->reaches[0], i, j, k);
    return mix_around(hash, operand_at(b, strides, b_watch, b_type), &given->reaches[1], i, j, k);
}

SLV_FUNCTION uint64_t store_output(uint64_t hash, void *out, slv_type type, bool modifies)
{
    for (int c = 0; c < COMPONENTS_OF(type); c++) {
        if (modifies)
            hash = mix(hash, load(out, type, c));
        store(out, type, c, value_of(hash, c, type));
    }
    return hash;
}

#define CODE_double SLV_DOUBLE
#define CODE_float SLV_FLOAT
#define CODE_int SLV_INT
#define FORM(kind, type, name) kind(type, name, COMPONENTS_OF(CODE_##type))

#define ARGUMENTS(to, kind)                                                                    \
    FORM(SLV_IN_N, double, a), FORM(SLV_IN_N, to, b), FORM(kind, to, out), SLV_SCALAR(scalar), \
        SLV_CONSTANT(recipe, given)

#define EVALUATE(to, modifies)                                                                     \
    store_output(hash_inputs(&given, scalar, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2),             \
                             a_steps_.strides, a_point_, a_watch_, b_point_, b_watch_, CODE_##to), \
                 out, CODE_##to, modifies)

/* clang-format off */
#define DEFINE_KERNELS(to)                                                                  \
    SLV_KERNEL(compute_##to, ARGUMENTS(to, SLV_OUT_N))                             \
    {                                                                                             \
        EVALUATE(to, false);                                                                \
    }                                                                                             \
    SLV_KERNEL(modify_##to, ARGUMENTS(to, SLV_INOUT_N))                            \
    {                                                                                             \
        EVALUATE(to, true);                                                                 \
    }                                                                                             \
    SLV_KERNEL(compute_and_reduce_##to, ARGUMENTS(to, SLV_OUT_N), SLV_SUM(sum),    \
               SLV_MIN(least), SLV_MAX(most))                                                     \
    {                                                                                             \
        const uint64_t hash = EVALUATE(to, false);                                          \
        *sum = term_of(hash, 0);                                                                  \
        *least = term_of(hash, 1);                                                                \
        *most = term_of(hash, 2);                                                                 \
    }                                                                                             \
    SLV_KERNEL(modify_and_sum_##to, ARGUMENTS(to, SLV_INOUT_N), SLV_SUM(sum))      \
    {                                                                                             \
        *sum = term_of(EVALUATE(to, true), 0);                                              \
    }

#define DEFINE_WALL(type)                                                                         \
    SLV_KERNEL(wall_##type, FORM(SLV_IN_N, type, mirror), FORM(SLV_OUT_N, type, ghost),           \
               SLV_SCALAR(scalar), SLV_CONSTANT(int, salt))                                       \
    {                                                                                             \
        const uint64_t hash = first_hash(salt, scalar, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2)); \
        for (int c = 0; c < COMPONENTS_OF(CODE_##type); c++)                                      \
            ghost[c] = (type)value_of(mix(hash, SLV_AT_N(mirror, 0, 0, 0, c)), c, CODE_##type);   \
    }

FOR_TYPES(DEFINE_KERNELS)
FOR_TYPES(DEFINE_WALL)
/* clang-format on */
