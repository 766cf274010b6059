/* The kernels of the tests of families. */
#include "family_kernels.h"

#include <selvedge/kernel.h>

SLV_FUNCTION double sum_to_the_right(SLV_IN_PARAMETER(double, species))
{
    double sum = 0;
    for (int s = 0; s < SLV_COUNT(species); s++)
        sum += SLV_AT_N(species, 1, 0, 0, s);
    return sum;
}

SLV_KERNEL(mix_species, SLV_IN_ANY(double, species), SLV_CONSTANT(species_slip, slip),
           SLV_OUT(double, mixture))
{
    *mixture = sum_to_the_right(SLV_IN_ARGUMENT(species));
    if (slip.reads_past_the_last) /* a GPU sweeps on after its check, so nothing is loaded */
        (void)&SLV_AT_N(species, 0, 0, 0, SLV_COUNT(species));
    *mixture += slip.index ? species[slip.index] : 0;
}

SLV_KERNEL(react_species, SLV_IN_UP_TO(double, before, MOST_SPECIES), SLV_IN(double, mixture),
           SLV_CONSTANT(species_slip, slip), SLV_OUT_UP_TO(double, after, MOST_SPECIES),
           SLV_SUM(total))
{
    const int count = SLV_COUNT(after);
    for (int s = 0; s < count - slip.skips_the_last; s++)
        after[s] = before[count - 1 - s] / 2 + *mixture / (4 * count);
    *total = after[0] / 3;
}

SLV_PARTICLE_KERNEL(join_member, SLV_IN(double, number), SLV_CONSTANT(int, members),
                    SLV_OUT(int, member))
{
    *member = (int)*number % members;
}

SLV_PARTICLE_KERNEL(weigh_by_member, SLV_TABLE(double, weight), SLV_IN_N(double, pair, 2),
                    SLV_INOUT_UP_TO(double, own, 8), SLV_SCATTER_N(double, sums, 2),
                    SLV_SCATTER_ANY(int, counts))
{
    const double terms[2] = {*weight, 1};
    own[SLV_COUNT(own) - 1] += pair[1] - SLV_AT_N(pair, 0, 0, 0, 0) + *weight;
    slv_add_all(sums, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2), terms, 2);
    slv_add_n(counts, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2), SLV_COUNT(counts) - 1, 1);
}
