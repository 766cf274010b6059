/* The ways in which slv_deposit reaches its points. Not for direct use. */
#ifndef SELVEDGE_DETAIL_DEPOSIT_H
#define SELVEDGE_DETAIL_DEPOSIT_H

#ifdef __CUDACC__
#define SLV_ROLLED_ _Pragma("unroll 1")
#else
#define SLV_ROLLED_ _Pragma("GCC unroll 1")
#endif

/* What a particle deposits. */
typedef struct slv_load_ {
    const double *amounts;
    int count;
    const double *vectors;
    int components;
} slv_load_;

SLV_FUNCTION bool slv_are_counts_valid_(const slv_axis_weights along[3])
{
    return (unsigned)along[0].count - 1 < 3 && (unsigned)along[1].count - 1 < 3 &&
           (unsigned)along[2].count - 1 < 3;
}

SLV_FUNCTION void slv_deposit_on_point_(slv_target target, slv_weight weight, slv_load_ load)
{
    double terms[16];
    const int together = load.components < 16 ? load.components : 16;
    for (int n = 0; n < together; n++)
        terms[n] = slv_deposit_term(weight, n, load.amounts, load.count, load.vectors);
    slv_add_all(target, weight.i, weight.j, weight.k, terms, together);
    for (int n = together; n < load.components; n++)
        slv_add_n(target, weight.i, weight.j, weight.k, n,
                  slv_deposit_term(weight, n, load.amounts, load.count, load.vectors));
}

/* This serves every target. */
SLV_FUNCTION void slv_deposit_by_points_(slv_target target, const slv_axis_weights along[3],
                                         slv_load_ load)
{
    if (SLV_RARELY_(!slv_are_counts_valid_(along))) {
        slv_note_mishap_(target.scatter->mishap, SLV_BAD_WEIGHTS, along[0].count, along[1].count,
                         along[2].count, 0, 0);
        return;
    }
    SLV_ROLLED_
    for (int c = 0; c < along[2].count; c++) {
        SLV_ROLLED_
        for (int b = 0; b < along[1].count; b++) {
            SLV_ROLLED_
            for (int a = 0; a < along[0].count; a++)
                slv_deposit_on_point_(target, slv_weight_at(along, a, b, c), load);
        }
    }
}

/* The first point's element, or NULL unless all the points are in the plain box and take their
 * terms as they are. */
SLV_FUNCTION double *slv_first_of_deposit_(slv_target target, const slv_axis_weights along[3],
                                           int components)
{
    const slv_scatter *const scatter = target.scatter;
    const int i = along[0].first;
    const int j = along[1].first;
    const int k = along[2].first;
    if (target.record || (target.type < 0 ? scatter->type : (slv_type)target.type) != SLV_DOUBLE ||
        scatter->limited || !slv_are_counts_valid_(along) ||
        slv_is_stray_(scatter, i, j, k, components - 1) ||
        slv_is_stray_(scatter, i + along[0].count - 1, j + along[1].count - 1,
                      k + along[2].count - 1, 0))
        return NULL;
    return (double *)slv_element_at_(target.data, scatter, SLV_DOUBLE,
                                     i + j * scatter->strides.row + k * scatter->strides.plane);
}

#ifdef __CUDA_ARCH__
#include <selvedge/detail/gpu_deposit.cuh>
#else
SLV_FUNCTION void slv_deposit_rows_(double *first, slv_strides strides,
                                    const slv_axis_weights along[3], slv_load_ load, int width)
{
    SLV_ROLLED_
    for (int c = 0; c < along[2].count; c++) {
        SLV_ROLLED_
        for (int b = 0; b < along[1].count; b++) {
            slv_weight weights[3];
            for (int a = 0; a < width; a++)
                weights[a] = slv_weight_at(along, a, b, c);
            double *row = first + b * strides.row + c * strides.plane;
            SLV_UNROLL_(8)
            for (int n = 0; n < load.components; n++, row += strides.component)
                for (int a = 0; a < width; a++)
                    row[a] +=
                        slv_deposit_term(weights[a], n, load.amounts, load.count, load.vectors);
        }
    }
}

/* False if it has added nothing. */
SLV_FUNCTION bool slv_deposit_at_once_(slv_target target, const slv_axis_weights along[3],
                                       slv_load_ load)
{
    slv_scatter *const scatter = target.scatter;
    double *const first = slv_first_of_deposit_(target, along, load.components);
    if (!first || scatter->mode != SLV_ADD_PLAINLY)
        return false;
    scatter->updates += (int64_t)load.components * along[0].count * along[1].count * along[2].count;
    if (along[0].count == 2)
        slv_deposit_rows_(first, scatter->strides, along, load, 2);
    else if (along[0].count == 3)
        slv_deposit_rows_(first, scatter->strides, along, load, 3);
    else
        slv_deposit_rows_(first, scatter->strides, along, load, 1);
    return true;
}
#endif

#endif
