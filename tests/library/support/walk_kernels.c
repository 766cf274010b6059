/* The kernels of the particles' walk in walk.h. */
#include "support/walk.h"

#include <selvedge/kernel.h>

SLV_PARTICLE_KERNEL(walk_place, SLV_IN(double, number), SLV_CONSTANT(walk_rule, rule),
                    SLV_OUT_N(double, position, 3), SLV_OUT_N(float, tag, 2))
{
    for (int axis = 0; axis < 3; axis++)
        position[axis] = WALK_LOWER + WALK_STEP * walk_start(&rule, *number, axis);
    tag[0] = (float)*number;
    tag[1] = -tag[0];
}

SLV_PARTICLE_KERNEL(walk_wander, SLV_IN(double, number), SLV_CONSTANT(walk_rule, rule),
                    SLV_INOUT_N(double, position, 3), SLV_INOUT(int, age), SLV_OUT(int, alive),
                    SLV_SUM(left))
{
    ++*age;
    for (int axis = 0; axis < 3; axis++)
        position[axis] += WALK_STEP * walk_jump(&rule, *number, *age, axis);
    if (rule.spoils && *number == 7)
        position[0] = rule.spoilt;
    *left = walk_survives(&rule, *number, *age);
    *alive = -5 * (int)*left; /* anything but 0 lives */
}

SLV_PARTICLE_KERNEL(walk_sample, SLV_IN(double, source), SLV_CONSTANT(walk_offset, offset),
                    SLV_OUT(double, seen), SLV_SUM(total))
{
    *seen = SLV_AT(source, offset.by[0], offset.by[1], offset.by[2]);
    *total = *seen / 3;
}

SLV_PARTICLE_KERNEL(walk_deposit, SLV_IN(double, weight), SLV_CONSTANT(walk_offset, offset),
                    SLV_SCATTER(double, density))
{
    slv_add(density, SLV_INDEX(0) + offset.by[0], SLV_INDEX(1) + offset.by[1],
            SLV_INDEX(2) + offset.by[2], *weight);
}
