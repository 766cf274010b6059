/* What happens on the nodes, for one material at a time: walls, forces and contact. */
#include <selvedge/kernel.h>

#include "mpm/kernels.h"

/* Uintah's contacts take a mass, a speed or a ratio up to this for 0, whatever the units. */
#define NEGLIGIBLE 1e-14

/* Where a node's vector comes from, under the symmetry walls. */
typedef struct image {
    int offset[3];
    double sign[3]; /* of each component; 0 across a wall that the node lies on */
} image;

/* NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): sides are below 6 */
SLV_FUNCTION image image_of(const wall_set *walls, int i, int j, int k)
{
    const int index[3] = {i, j, k};
    image made;
    for (int axis = 0; axis < 3; axis++) {
        const int at = index[axis] - walls->mesh.extra[axis];
        const int last = walls->mesh.cells[axis];
        const int below = (at < 0) & walls->mirrored[2 * axis];
        const int above = (at > last) & walls->mirrored[2 * axis + 1];
        /* The low wall comes first, so across one cell only the high wall mirrors the other's 0. */
        const int pinned = ((at - 2 * above == 0) & walls->symmetry[2 * axis]) |
                           ((at == last) & walls->symmetry[2 * axis + 1]);
        made.offset[axis] = 2 * (below - above);
        made.sign[axis] = (1 - pinned) * (1 - 2 * (below | above));
    }
    return made;
}

/* The wall that sets a node's velocity, or -1. At an edge the later wall decides. */
SLV_FUNCTION int moving_wall_at(const wall_set *walls, int i, int j, int k)
{
    const int at[3] = {i - walls->mesh.extra[0], j - walls->mesh.extra[1],
                       k - walls->mesh.extra[2]};
    const int *last = walls->mesh.cells;
    int within = 1;
    for (int axis = 0; axis < 3; axis++)
        within &= (at[axis] >= 0) & (at[axis] <= last[axis]);
    int side = -1;
    for (int axis = 0; axis < 3; axis++) {
        side = (walls->moves[2 * axis] & (at[axis] < within)) ? 2 * axis : side;
        side =
            (walls->moves[2 * axis + 1] & (at[axis] > last[axis] - within)) ? 2 * axis + 1 : side;
    }
    return side;
}
/* NOLINTEND(bugprone-implicit-widening-of-multiplication-result) */

#define AT_IMAGE(name, from, c) \
    SLV_AT_N(name, (from).offset[0], (from).offset[1], (from).offset[2], c)

/* `sums` has the momentum, the force and the mass. */
SLV_KERNEL(find_velocity, SLV_TABLE(wall_set, walls), SLV_IN_N(double, sums, 7),
           SLV_OUT(double, mass), SLV_OUT_N(double, velocity, 3))
{
    const image from = image_of(walls, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2));
    const double there = AT_IMAGE(sums, from, 6) + EMPTY_MASS;
    for (int c = 0; c < 3; c++)
        velocity[c] = from.sign[c] * AT_IMAGE(sums, from, c) / there;
    *mass = sums[6];
}

/* What this leaves on mirrored nodes is never read. */
SLV_KERNEL(accelerate, SLV_TABLE(wall_set, walls), SLV_CONSTANT(body_forces, forces),
           SLV_SCALAR(dt), SLV_IN_N(double, sums, 7), SLV_IN_N(double, velocity, 3),
           SLV_OUT_N(double, trial, 3))
{
    const image from = image_of(walls, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2));
    const double own = sums[6] + EMPTY_MASS;
    const double per_mass = forces.yielding / own;
    for (int c = 0; c < 3; c++) {
        const double felt = from.sign[c] * sums[3 + c] * per_mass - forces.damping * velocity[c];
        trial[c] = velocity[c] + ((own > forces.least_mass ? felt : 0) + forces.gravity[c]) * dt;
    }
}

SLV_KERNEL(apply_walls, SLV_TABLE(wall_set, walls), SLV_SCALAR(dt), SLV_IN_N(double, velocity, 3),
           SLV_IN_N(double, trial, 3), SLV_OUT_N(double, velocity_star, 3),
           SLV_OUT_N(double, acceleration, 3))
{
    const image from = image_of(walls, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2));
    const int side = moving_wall_at(walls, SLV_INDEX(0) + from.offset[0],
                                    SLV_INDEX(1) + from.offset[1], SLV_INDEX(2) + from.offset[2]);
    const double per_dt = 1 / dt;
    for (int c = 0; c < 3; c++) {
        velocity_star[c] =
            from.sign[c] * (side < 0 ? AT_IMAGE(trial, from, c) : walls->velocity[side][c]);
        acceleration[c] = (velocity_star[c] - velocity[c]) * per_dt;
    }
}

/* A mixture sums a vector times the mass over several materials, and then the mass. */
SLV_KERNEL(clear_mixture, SLV_OUT_N(double, mixture, 4))
{
    mixture[0] = mixture[1] = mixture[2] = mixture[3] = 0;
}

SLV_KERNEL(add_to_mixture, SLV_IN(double, mass), SLV_IN_N(double, vector, 3),
           SLV_INOUT_N(double, mixture, 4))
{
    const double own = *mass + EMPTY_MASS;
    for (int c = 0; c < 3; c++)
        mixture[c] += vector[c] * own;
    mixture[3] += own;
}

SLV_KERNEL(share_velocity, SLV_IN_N(double, mixture, 4), SLV_INOUT_N(double, velocity, 3))
{
    for (int c = 0; c < 3; c++)
        velocity[c] = mixture[c] / mixture[3];
}

/* Linear between the waypoints, and constant beyond them. */
OUT_OF_LINE double speed_on_path(const waypoint *path, int count, double time, int axis)
{
    const waypoint *before = path;
    const waypoint *after = path + count - 1;
    while (after - before > 1) {
        const waypoint *middle = before + (after - before) / 2;
        before = middle->time < time ? middle : before;
        after = middle->time < time ? after : middle;
    }
    const double part = fmin(fmax((time - before->time) / (after->time - before->time), 0.0), 1.0);
    return part * after->velocity[axis] + (1 - part) * before->velocity[axis];
}

SLV_KERNEL(follow_master, SLV_CONSTANT(guidance, guide), SLV_TABLE(waypoint, path),
           SLV_SCALAR(time), SLV_IN(double, master_mass), SLV_IN_N(double, master_velocity, 3),
           SLV_INOUT_N(double, velocity, 3))
{
    for (int c = 0; c < 3; c++) {
        if (*master_mass <= NEGLIGIBLE || !guide.along[c])
            continue;
        if (time > guide.stop_time)
            velocity[c] = guide.velocity_after_stop[c];
        else if (guide.waypoint_count > 0)
            velocity[c] = speed_on_path(path, guide.waypoint_count, time, c);
        else
            velocity[c] = master_velocity[c];
    }
}

/* The change of a relative velocity that stops it along the normal, with Coulomb's friction. */
SLV_FUNCTION void stop_approach(const double relative[3], const double normal[3], double mu,
                                double change[3])
{
    const double approach = dot(relative, normal);
    double sliding[3];
    for (int c = 0; c < 3; c++)
        sliding[c] = relative[c] - normal[c] * approach;
    const double square = dot(sliding, sliding);
    const bool slides = square > NEGLIGIBLE;
    const double grip =
        slides ? fmin(mu * fabs(approach) / sqrt(square), dot(relative, sliding) / square) : 0;
    for (int c = 0; c < 3; c++)
        change[c] =
            slides && fabs(approach) <= NEGLIGIBLE ? 0 : -normal[c] * approach - sliding[c] * grip;
}

/* One material at a node that it shares with others. */
typedef struct touch {
    double mass;
    double others; /* the mass of the rest of the mixture */
    double outward[3];
    double others_outward[3]; /* a mean over all other materials, by mass */
    double relative[3];       /* its velocity less the mixture's */
    symmetric stress;
} touch;

/* Frictional contact by Bardenhagen's method. It acts where a material approaches the mixture or is
 * pressed against it. */
OUT_OF_LINE void find_change(const wall_set *walls, friction law, double dt, int i, int j, int k,
                             const touch *here, double change[3])
{
    const image from = image_of(walls, i, j, k);
    double normal[3];
    for (int c = 0; c < 3; c++) {
        normal[c] = from.sign[c] * (law.colinear ? (here->outward[c] - here->others_outward[c]) / 2
                                                 : here->outward[c]);
        change[c] = 0;
    }
    const double length = sqrt(dot(normal, normal));
    for (int c = 0; c < 3; c++)
        normal[c] /= length > 1e-15 ? length : 1;
    double traction[3];
    apply(here->stress, normal, traction);
    if (dot(traction, normal) >= -1e-12 && dot(here->relative, normal) <= 0)
        return;
    stop_approach(here->relative, normal, law.coefficient, change);

    /* Neither side may be moved by more than half a cell in the step. */
    double cells = 0;
    for (int c = 0; c < 3; c++)
        cells = fmax(cells, fabs(change[c]) / walls->mesh.spacing[c] * dt);
    const double moved = cells * fmax(1.0, here->mass / here->others);
    for (int c = 0; cells > NEGLIGIBLE && moved > 0.5 && c < 3; c++)
        change[c] *= 0.5 / moved;
}

/* `surfaces` is the mixture of `outward` over all materials. */
SLV_KERNEL(rub, SLV_TABLE(wall_set, walls), SLV_CONSTANT(friction, law), SLV_SCALAR(dt),
           SLV_IN(double, mass), SLV_IN_N(double, outward, 3), SLV_IN_N(double, stress, 6),
           SLV_IN_N(double, surfaces, 4), SLV_IN_N(double, mixture, 4),
           SLV_INOUT_N(double, velocity, 3))
{
    const double own = *mass + EMPTY_MASS;
    if (own <= NEGLIGIBLE * mixture[3] || mixture[3] - own <= NEGLIGIBLE)
        return;

    /* Unlike an index, SLV_AT_N loads nothing at the many nodes that have returned. */
    touch here;
    here.mass = own;
    here.others = mixture[3] - own;
    for (int c = 0; c < 6; c++)
        here.stress.at[c] = SLV_AT_N(stress, 0, 0, 0, c);
    const double rest = SLV_AT_N(surfaces, 0, 0, 0, 3) - own;
    for (int c = 0; c < 3; c++) {
        here.outward[c] = SLV_AT_N(outward, 0, 0, 0, c);
        here.others_outward[c] = (SLV_AT_N(surfaces, 0, 0, 0, c) - here.outward[c] * own) / rest;
        here.relative[c] = velocity[c] - SLV_AT_N(mixture, 0, 0, 0, c) / mixture[3];
    }
    double change[3];
    find_change(walls, law, dt, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2), &here, change);
    for (int c = 0; c < 3; c++)
        velocity[c] += change[c];
}
