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

SLV_FUNCTION bool is_clear_of_walls(const lattice *mesh, int i, int j, int k)
{
    return (unsigned)(k - mesh->extra[2] - 1) < (unsigned)(mesh->cells[2] - 1) &&
           (unsigned)(j - mesh->extra[1] - 1) < (unsigned)(mesh->cells[1] - 1) &&
           (unsigned)(i - mesh->extra[0] - 1) < (unsigned)(mesh->cells[0] - 1);
}

/* Gives a node the velocity of a wall that sets it. At an edge the later wall decides. */
SLV_FUNCTION void move_with_walls(const wall_set *walls, int i, int j, int k, double velocity[3])
{
    const int at[3] = {i - walls->mesh.extra[0], j - walls->mesh.extra[1],
                       k - walls->mesh.extra[2]};
    const int *last = walls->mesh.cells;
    int within = 1;
    for (int axis = 0; axis < 3; axis++)
        within &= (at[axis] >= 0) & (at[axis] <= last[axis]);
    UNROLLED for (int side = 0; side < 6; side++)
    {
        const int inside = side % 2 ? last[side / 2] - at[side / 2] : at[side / 2];
        const int moved = walls->moves[side] & (inside < within);
        for (int c = 0; c < 3; c++) {
            const double given = walls->velocity[side][c];
            velocity[c] = moved ? given : velocity[c];
        }
    }
}
/* NOLINTEND(bugprone-implicit-widening-of-multiplication-result) */

#define AT_HOME(name, c) SLV_AT_N(name, 0, 0, 0, c)
#define AT_IMAGE(name, from, c) \
    SLV_AT_N(name, (from).offset[0], (from).offset[1], (from).offset[2], c)

SLV_KERNEL(add_finer_sums, SLV_IN(double, finer), SLV_IN(double, finest), SLV_INOUT(double, sum))
{
    *sum += *finer + *finest;
}

SLV_KERNEL(clear_mass, SLV_OUT(double, mass))
{
    *mass = 0;
}

SLV_KERNEL(find_velocity, SLV_TABLE(wall_set, walls), SLV_IN_N(double, sums, 7),
           SLV_INOUT(double, mass), SLV_OUT_N(double, velocity, 3))
{
    const image from = image_of(walls, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2));
    const double per_mass = 1 / (AT_IMAGE(sums, from, SUM_OF_MASS) + walls->mesh.empty_mass);
    for (int c = 0; c < 3; c++)
        velocity[c] = from.sign[c] * AT_IMAGE(sums, from, c) * per_mass;
    *mass = sums[SUM_OF_MASS];
}

/* What this leaves on mirrored nodes is never read. */
SLV_KERNEL(accelerate, SLV_TABLE(wall_set, walls), SLV_CONSTANT(body_forces, forces),
           SLV_SCALAR(dt), SLV_IN_N(double, sums, 7), SLV_IN_N(double, velocity, 3),
           SLV_OUT_N(double, trial, 3))
{
    const image from = image_of(walls, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2));
    const double own = sums[SUM_OF_MASS] + walls->mesh.empty_mass;
    const double per_mass = forces.yielding / own;
    for (int c = 0; c < 3; c++) {
        const double felt =
            from.sign[c] * sums[SUM_OF_FORCE + c] * per_mass - forces.damping * velocity[c];
        trial[c] = velocity[c] + ((own > forces.least_mass ? felt : 0) + forces.gravity[c]) * dt;
    }
}

SLV_KERNEL(apply_walls, SLV_TABLE(wall_set, walls), SLV_IN_N(double, trial, 3),
           SLV_OUT_N(double, velocity_star, 3))
{
    if (is_clear_of_walls(&walls->mesh, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2))) {
        for (int c = 0; c < 3; c++)
            velocity_star[c] = trial[c];
        return;
    }
    const image from = image_of(walls, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2));
    for (int c = 0; c < 3; c++)
        velocity_star[c] = AT_IMAGE(trial, from, c);
    move_with_walls(walls, SLV_INDEX(0) + from.offset[0], SLV_INDEX(1) + from.offset[1],
                    SLV_INDEX(2) + from.offset[2], velocity_star);
    for (int c = 0; c < 3; c++)
        velocity_star[c] *= from.sign[c];
}

/* For the output alone. */
SLV_KERNEL(find_acceleration, SLV_SCALAR(dt), SLV_IN(double, before), SLV_IN(double, after),
           SLV_OUT(double, acceleration))
{
    *acceleration = (*after - *before) / dt;
}

/* A mixture sums a vector times the mass over several materials, and then the mass. Most materials
 * are absent from most nodes, and their vectors are not even loaded. */
SLV_KERNEL(mix, SLV_TABLE(involvement, involved), SLV_IN_ANY(double, masses),
           SLV_IN_ANY(double, vectors), SLV_OUT_N(double, mixture, 4))
{
    mixture[0] = mixture[1] = mixture[2] = 0;
    mixture[3] = EMPTY_MASS;
    for (int m = 0; m < SLV_COUNT(masses); m++) {
        const double mass = AT_HOME(masses, m);
        if (mass == 0 || !involved[m])
            continue;
        for (int c = 0; c < 3; c++)
            mixture[c] += AT_HOME(vectors, 3 * m + c) * mass;
        mixture[3] += mass;
    }
}

SLV_KERNEL(share_velocity, SLV_CONSTANT(involvement, involved), SLV_IN_N(double, mixture, 4),
           SLV_INOUT_N(double, velocity, 3))
{
    for (int c = 0; c < 3; c++)
        velocity[c] = involved && mixture[3] > EMPTY_MASS ? mixture[c] / mixture[3] : velocity[c];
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
           SLV_CONSTANT(int64_t, master), SLV_SCALAR(time), SLV_IN_ANY(double, masses),
           SLV_IN_ANY(double, velocities), SLV_INOUT_N(double, velocity, 3))
{
    for (int c = 0; c < 3; c++) {
        if (!guide.along[c] || AT_HOME(masses, (int)master) <= NEGLIGIBLE)
            continue;
        if (time > guide.stop_time)
            velocity[c] = guide.velocity_after_stop[c];
        else if (guide.waypoint_count > 0)
            velocity[c] = speed_on_path(path, guide.waypoint_count, time, c);
        else
            velocity[c] = AT_HOME(velocities, 3 * (int)master + c);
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

/* `surfaces` is the mixture of `outwards` over all materials. Few nodes get past the first test, so
 * what only they read is taken as SLV_IN_ANY, which is not prefetched. */
SLV_KERNEL(rub, SLV_CONSTANT(friction, law), SLV_TABLE(wall_set, walls), SLV_SCALAR(dt),
           SLV_IN(double, mass), SLV_IN_ANY(double, outwards), SLV_IN_ANY(double, stresses),
           SLV_IN_ANY(double, surfaces), SLV_IN_ANY(double, mixture),
           SLV_INOUT_N(double, velocity, 3))
{
    const double own = *mass;
    if (own == 0 || law.material < 0)
        return;
    const double all = AT_HOME(mixture, 3);
    if (own <= NEGLIGIBLE * all || all - own <= NEGLIGIBLE)
        return;

    touch here;
    here.mass = own;
    here.others = all - own;
    for (int c = 0; c < 6; c++)
        here.stress.at[c] = AT_HOME(stresses, 6 * law.material + c);
    const double rest = AT_HOME(surfaces, 3) - own;
    for (int c = 0; c < 3; c++) {
        here.outward[c] = AT_HOME(outwards, 3 * law.material + c);
        here.others_outward[c] = (AT_HOME(surfaces, c) - here.outward[c] * own) / rest;
        here.relative[c] = velocity[c] - AT_HOME(mixture, c) / all;
    }
    double change[3];
    find_change(walls, law, dt, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2), &here, change);
    for (int c = 0; c < 3; c++)
        velocity[c] += change[c];
}
