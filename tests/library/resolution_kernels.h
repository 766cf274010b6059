/* What the tests of several resolutions compute, shared by their kernels and their oracle. */
#ifndef TESTS_RESOLUTION_KERNELS_H
#define TESTS_RESOLUTION_KERNELS_H

#include <selvedge/core.h>

/* The offsets that are read: all from `low` to `high`, or without corners only those that pass
 * `near` on at most one axis. */
typedef struct pattern {
    int low[3];
    int high[3];
    int near_low[3];
    int near_high[3];
} pattern;

SLV_FUNCTION bool pattern_has(const pattern *p, int di, int dj, int dk)
{
    return (di < p->near_low[0] || di > p->near_high[0]) +
               (dj < p->near_low[1] || dj > p->near_high[1]) +
               (dk < p->near_low[2] || dk > p->near_high[2]) <=
           1;
}

/* Small whole numbers, so that sums are exact in any order and in floats. */
SLV_FUNCTION int point_value(int i, int j, int k, int salt)
{
    return (int)(((unsigned)i * 7919U + (unsigned)j * 104729U + (unsigned)k * 1299709U +
                  (unsigned)salt * 31U) %
                 101U);
}

SLV_FUNCTION int offset_weight(int di, int dj, int dk)
{
    return 1 + ((di + 3 * dj + 5 * dk) & 7);
}

SLV_BEGIN_C
extern const slv_kernel scribble;
extern const slv_kernel weigh_across;
SLV_END_C

#endif
