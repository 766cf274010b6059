#include "montecarlo/kernels.h"

#include <selvedge/kernel.h>

#include "montecarlo/sampling.h"

SLV_KERNEL(clear_tallies, SLV_OUT(double, collisions), SLV_OUT(double, first_collisions),
           SLV_OUT(double, absorptions))
{
    *collisions = *first_collisions = *absorptions = 0;
}

/* Each particle enters in its own strip of the wall. Neighbours in memory then tally into nearby
 * cells, and most are born on the rank that they fly through. */
SLV_PARTICLE_KERNEL(enter, SLV_IN(double, number), SLV_SCALAR(count), SLV_CONSTANT(slab, medium),
                    SLV_OUT_N(double, position, 3))
{
    const philox4x32_ctr_t random = draw(medium.seed, *number, 0);
    position[0] = medium.mean_free_path * flight_length(random.v[0]);
    position[1] = uniform(random.v[1]);
    position[2] = (*number + uniform(random.v[2])) / count;
}

SLV_PARTICLE_KERNEL(collide_and_fly, SLV_IN(double, number), SLV_CONSTANT(slab, medium),
                    SLV_INOUT_N(double, position, 3), SLV_INOUT(int, events), SLV_OUT(int, alive),
                    SLV_SCATTER(double, collisions), SLV_SCATTER(double, first_collisions),
                    SLV_SCATTER(double, absorptions), SLV_SUM(flying))
{
    const philox4x32_ctr_t random = draw(medium.seed, *number, ++*events);
    *alive = uniform(random.v[0]) >= medium.absorbed_part;
    *flying = *alive;
    slv_add(collisions, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2), 1);
    if (*events == 1)
        slv_add(first_collisions, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2), 1);
    if (!*alive) {
        slv_add(absorptions, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2), 1);
        return;
    }
    double direction[3];
    isotropic_direction(random.v[1], random.v[2], direction);
    const double length = medium.mean_free_path * flight_length(random.v[3]);
    for (int axis = 0; axis < 3; axis++)
        position[axis] += length * direction[axis];
}
