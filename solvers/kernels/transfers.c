/* From one level of the V-cycle to the next. */
#include "solvers/kernels/float_row.h"

/* 1 if a second fine volume belongs to coarse volume i. */
SLV_FUNCTION float second_part(slv_axis fine, int halves, int i)
{
    return slv_choose_float(halves & (2 * i < fine.last), 1, 0);
}

SLV_FUNCTION float add_plane(SLV_IN_PARAMETER(float, fine), slv_transfer t, float x, float y, int k)
{
    const int j = t.halves[1];
    return (SLV_AT(fine, 0, 0, k) + y * SLV_AT(fine, 0, j, k)) +
           x * (SLV_AT(fine, 1, 0, k) + y * SLV_AT(fine, 1, j, k));
}

SLV_FUNCTION float add_volumes(SLV_IN_PARAMETER(float, fine), slv_transfer t, int i, int j, int k)
{
    const float x = second_part(t.fine.x, t.halves[0], i);
    const float y = second_part(t.fine.y, t.halves[1], j);
    const float z = second_part(t.fine.z, t.halves[2], k);
    return add_plane(SLV_IN_ARGUMENT(fine), t, x, y, 0) +
           z * add_plane(SLV_IN_ARGUMENT(fine), t, x, y, t.halves[2]);
}

SLV_FUNCTION int within(slv_axis axis, int i)
{
    return (i >= axis.first) & (i <= axis.last);
}

/* These cover every point, so that their result needs no clearing. */
#define RESTRICT SLV_IN_ACROSS(float, fine), SLV_CONSTANT(slv_transfer, t), SLV_OUT(float, s)
#define RESTRICTED(diagonal)                                                                      \
    slv_choose_float(within(t.coarse.x, SLV_INDEX(0)) & within(t.coarse.y, SLV_INDEX(1)) &        \
                         within(t.coarse.z, SLV_INDEX(2)),                                        \
                     slv_over_diagonal(add_volumes(SLV_IN_ARGUMENT(fine), t, INDICES), diagonal), \
                     0)

SLV_KERNEL(slv_restrict_coarse, RESTRICT, COARSE)
{
    const slv_float_row row = slv_coarse_row(lines, mass_share, flux_share, INDICES);
    *s = RESTRICTED(slv_coarse_volume(lines, INDICES) * DIAGONAL(row));
}

SLV_KERNEL(slv_restrict_varying, RESTRICT, VARYING)
{
    const slv_float_row row = STORED_ROW(c, 1.0F);
    *s = RESTRICTED(DIAGONAL(row));
}

/* The coarser levels' part of the alignment: their correction times their residual. */
#define ALIGN SLV_IN(float, s), SLV_IN(float, z), SLV_CONSTANT(float, damping), SLV_SUM(alignment)

SLV_KERNEL(slv_align_coarse, ALIGN, COARSE)
{
    const slv_float_row row = slv_coarse_row(lines, mass_share, flux_share, INDICES);
    const float diagonal = slv_coarse_volume(lines, INDICES) * DIAGONAL(row);
    *alignment = (double)(diagonal * *s) * (double)(damping * *z);
}

SLV_KERNEL(slv_align_varying, ALIGN, VARYING)
{
    const slv_float_row row = STORED_ROW(c, 1.0F);
    *alignment = (double)(DIAGONAL(row) * *s) * (double)(damping * *z);
}

SLV_KERNEL(slv_prolong, SLV_IN_ACROSS(float, coarse), SLV_CONSTANT(float, damping),
           SLV_INOUT(float, z))
{
    *z += damping * *coarse;
}
