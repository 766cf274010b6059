#include "resolution_kernels.h"

#include <selvedge/kernel.h>

SLV_KERNEL(scribble, SLV_OUT(double, u), SLV_OUT_N(float, pair, 2), SLV_SCALAR(salt))
{
    *u = point_value(SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2), (int)salt);
    pair[0] = (float)(*u + 1);
    pair[1] = (float)(2 * *u);
}

SLV_FUNCTION double difference(SLV_IN_PARAMETER(float, pair), int di, int dj, int dk)
{
    return (double)(SLV_AT_N(pair, di, dj, dk, 0) - 3 * SLV_AT_N(pair, di, dj, dk, 1));
}

SLV_KERNEL(weigh_across, SLV_IN_ACROSS(double, u), SLV_IN_ACROSS_N(float, pair, 2),
           SLV_CONSTANT(pattern, offsets), SLV_OUT(double, sum))
{
    *sum = 0;
    for (int dk = offsets.low[2]; dk <= offsets.high[2]; dk++)
        for (int dj = offsets.low[1]; dj <= offsets.high[1]; dj++)
            for (int di = offsets.low[0]; di <= offsets.high[0]; di++)
                if (pattern_has(&offsets, di, dj, dk))
                    *sum +=
                        offset_weight(di, dj, dk) * (1000 * SLV_AT(u, di, dj, dk) +
                                                     difference(SLV_IN_ARGUMENT(pair), di, dj, dk));
}
