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
        {(void *)point, 0, strides, 0, {0}, 0, {NULL}}, type, COMPONENTS_OF(type), watch};
    return made;
}

/* A body is inlined some sixty times for the GPU, so it is one call with few arguments. */
OUT_OF_LINE uint64_t hash_inputs(const recipe *given, int cells, double scalar, int i, int j, int k,
                                 const void *a, slv_strides a_strides, const slv_watch *a_watch,
                                 const void *b, slv_strides b_strides, const slv_watch *b_watch,
                                 slv_type b_type)
{
    const operand inputs[2] = {operand_at(a, a_strides, a_watch, SLV_DOUBLE),
                               operand_at(b, b_strides, b_watch, b_type)};
    uint64_t hash = first_hash(&given->key, cells, scalar, i, j, k);
    for (int n = 0; n < 2; n++) {
        int at[3] = {i, j, k};
        const reach r = reach_at(given, n, cells, at);
        hash = mix_around(hash, inputs[n], &r, i, j, k);
    }
    return hash;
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

#define INPUTS(to) FORM(SLV_IN_N, double, a), FORM(SLV_IN_N, to, b)
#define GIVEN SLV_SCALAR(scalar), SLV_CONSTANT(recipe, given)
#define ARGUMENTS(to, kind) INPUTS(to), FORM(kind, to, out), GIVEN
#define POINT SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2)

#define HASH(to)                                                                           \
    hash_inputs(&given, SLV_CELLS(0), scalar, POINT, a_point_, a_steps_.strides, a_watch_, \
                b_point_, b_steps_.strides, b_watch_, CODE_##to)
#define EVALUATE(to, modifies) store_output(HASH(to), out, CODE_##to, modifies)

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
    SLV_KERNEL(compute_and_bound_##to, ARGUMENTS(to, SLV_OUT_N), SLV_MIN(least), SLV_MAX(most))   \
    {                                                                                             \
        const uint64_t hash = EVALUATE(to, false);                                                \
        *least = term_of(hash, 1);                                                                \
        *most = term_of(hash, 2);                                                                 \
    }                                                                                             \
    SLV_KERNEL(modify_and_sum_##to, ARGUMENTS(to, SLV_INOUT_N), SLV_SUM(sum))      \
    {                                                                                             \
        *sum = term_of(EVALUATE(to, true), 0);                                              \
    }                                                                                             \
    SLV_KERNEL(scatter_##to, ARGUMENTS(to, SLV_SCATTER_N))                                        \
    {                                                                                             \
        scatter_from(HASH(to), &given, out, CODE_##to, COMPONENTS_OF(CODE_##to), POINT);          \
    }

#define DEFINE_WALL(type)                                                                         \
    SLV_KERNEL(wall_##type, FORM(SLV_IN_N, type, mirror), FORM(SLV_OUT_N, type, ghost),           \
               SLV_SCALAR(scalar), SLV_CONSTANT(hash_key, key))                                   \
    {                                                                                             \
        const uint64_t hash = first_hash(&key, SLV_CELLS(0), scalar, POINT);                      \
        for (int c = 0; c < COMPONENTS_OF(CODE_##type); c++)                                      \
            ghost[c] = (type)value_of(mix(hash, SLV_AT_N(mirror, 0, 0, 0, c)), c, CODE_##type);   \
    }

FOR_TYPES(DEFINE_KERNELS)
FOR_TYPES(DEFINE_WALL)
/* clang-format on */

SLV_KERNEL(only_reduce, INPUTS(double), GIVEN, SLV_SUM(sum), SLV_MIN(least), SLV_MAX(most))
{
    const uint64_t hash = HASH(double);
    *sum = term_of(hash, 0);
    *least = term_of(hash, 1);
    *most = term_of(hash, 2);
}

SLV_KERNEL(reject_by_courant, SLV_OUT(double, courant), SLV_SCALAR(dt), SLV_CONSTANT(double, most),
           SLV_MAX(rejection))
{
    *courant = dt * SLV_CELLS(0);
    *rejection = *courant > most;
}

#define PARTICLE                                                          \
    SLV_CONSTANT(slv_geometry, domain), SLV_INOUT_N(double, position, 3), \
        SLV_INOUT(double, charge), SLV_INOUT(int, alive)

SLV_FUNCTION void become(particle_state it, const slv_geometry *domain, double *position,
                         double *charge, int *alive)
{
    for (int axis = 0; axis < 3; axis++)
        position[axis] = slv_position(domain, axis, it.cell[axis]);
    *charge = it.charge;
    *alive = it.alive;
}

SLV_PARTICLE_KERNEL(bear_particles, GIVEN, PARTICLE, SLV_IN(double, number))
{
    const uint64_t hash = first_hash(&given.key, given.key.cells, scalar, (int)*number, 0, 0);
    become(particle_after(hash, &domain, NULL), &domain, position, charge, alive);
}

SLV_PARTICLE_KERNEL(move_particles, ARGUMENTS(double, SLV_SCATTER_N), SLV_SUM(sum), PARTICLE)
{
    int cell[3] = {0, 0, 0};
    for (int axis = 0; axis < 3 && domain.cells[axis]; axis++)
        cell[axis] = (int)((position[axis] - domain.lower[axis]) / domain.spacing[axis]);
    const uint64_t hash = mix(HASH(double), *charge);
    scatter_from(hash, &given, out, SLV_DOUBLE, 1, POINT);
    *sum = term_of(hash, 0);
    become(particle_after(hash, &domain, cell), &domain, position, charge, alive);
}
