/* Transfers between a grid and one with half its cells on each axis, and sweeps to compare with. */
#include <selvedge/kernel.h>

SLV_KERNEL(set_to_one, SLV_OUT(double, u))
{
    *u = 1;
}

SLV_KERNEL(smooth, SLV_IN(double, u), SLV_OUT(double, next))
{
    *next = 1 + (SLV_AT(u, -1, 0, 0) + SLV_AT(u, 1, 0, 0) + SLV_AT(u, 0, -1, 0) +
                 SLV_AT(u, 0, 1, 0) + SLV_AT(u, 0, 0, -1) + SLV_AT(u, 0, 0, 1)) *
                    0.125;
}

SLV_FUNCTION double sum_of_four(SLV_IN_PARAMETER(double, u), int dk)
{
    return SLV_AT(u, 0, 0, dk) + SLV_AT(u, 1, 0, dk) + SLV_AT(u, 0, 1, dk) + SLV_AT(u, 1, 1, dk);
}

SLV_KERNEL(average_down, SLV_IN_ACROSS(double, fine), SLV_OUT(double, coarse))
{
    *coarse =
        (sum_of_four(SLV_IN_ARGUMENT(fine), 0) + sum_of_four(SLV_IN_ARGUMENT(fine), 1)) * 0.125;
}

SLV_KERNEL(add_parent, SLV_IN_ACROSS(double, coarse), SLV_INOUT(double, fine))
{
    *fine += *coarse;
}

SLV_FUNCTION double along_row(SLV_IN_PARAMETER(double, u), int i, int dj, int dk)
{
    const double below = SLV_AT(u, -1, dj, dk);
    const double above = SLV_AT(u, 1, dj, dk);
    return 3 * SLV_AT(u, 0, dj, dk) + (i & 1 ? above : below);
}

SLV_KERNEL(add_trilinear, SLV_IN_ACROSS(double, coarse), SLV_INOUT(double, fine))
{
    const int i = SLV_INDEX(0);
    const int dj = SLV_INDEX(1) & 1 ? 1 : -1;
    const int dk = SLV_INDEX(2) & 1 ? 1 : -1;
    *fine += (9 * along_row(SLV_IN_ARGUMENT(coarse), i, 0, 0) +
              3 * along_row(SLV_IN_ARGUMENT(coarse), i, dj, 0) +
              3 * along_row(SLV_IN_ARGUMENT(coarse), i, 0, dk) +
              along_row(SLV_IN_ARGUMENT(coarse), i, dj, dk)) *
             (1.0 / 64);
}
