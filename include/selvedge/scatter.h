/** @file
 * Scatter updates: many points, on many threads, add into the same elements.
 *
 *     SLV_KERNEL(deposit, SLV_IN(double, mass), SLV_SCATTER(double, density))
 *     {
 *         slv_add(density, SLV_INDEX(0) - 1, SLV_INDEX(1), SLV_INDEX(2), *mass / 2);
 *         slv_add(density, SLV_INDEX(0) + 1, SLV_INDEX(1), SLV_INDEX(2), *mass / 2);
 *     }
 *
 * The runtime keeps the updates apart as --scatter says, and sums those in a halo back to its
 * owner. On a refined grid it also hands those that cross a level's edge to the other level.
 * docs/guides/scatter.md has the rules.
 */
#ifndef SELVEDGE_SCATTER_H
#define SELVEDGE_SCATTER_H

#include <selvedge/detail/scatter.h>
#include <selvedge/task.h>

SLV_BEGIN_C

/** Adds into any point of the body's patch, or within `ghosts` of it, corners included. Like
 *  slv_modifies, it starts from what the graph computes, or else from the old value. */
SLV_API slv_use slv_scatters(slv_var *var, int ghosts);

/** The same scatter, starting from 0. It counts as computing all of the variable. */
SLV_API slv_use slv_from_zero(slv_use scatter);

/** The same scatter, with its terms and the values that it starts from rounded to multiples of a
 *  power of two. Sums are then exact, and so have the same bits in any order. A sum that reaches
 *  2^53 times the resolution, or 2^24 times for a float, ends the run. */
SLV_API slv_use slv_with_resolution(slv_use scatter, double resolution);

SLV_END_C

/** What a body adds into. Pass it by value. */
typedef struct slv_target {
    /** @cond */
    void *data;
    slv_scatter *scatter;
    int type;           /* an slv_type if the compiler knows it, or else -1 */
    int number;         /* of its argument */
    slv_record *record; /* takes its updates while they are being verified */
    /** @endcond */
} slv_target;

/** The target behind a patch function's view. A kernel's SLV_SCATTER argument is one already. */
SLV_FUNCTION slv_target slv_target_of(slv_view view)
{
    const slv_target target = {view.data, view.scatter, -1, 0, NULL};
    return target;
}

/** Adds to one component of the point with these global indices. They are not wrapped: -1 is a
 *  ghost like any other. An update beyond a wall goes to its mirror image, with the opposite sign
 * if an SLV_SYMMETRY reflects its component. One that is out of reach ends the run. */
SLV_FUNCTION void slv_add_n(slv_target target, int i, int j, int k, int component, double term)
{
    if (SLV_RARELY_(target.record))
        slv_record_update_(target.record, target.number, i, j, k, component, term);
    else
        slv_scatter_(target.data, target.scatter,
                     target.type < 0 ? target.scatter->type : (slv_type)target.type, i, j, k,
                     component, term);
}

/** The same for a variable of one component. */
SLV_FUNCTION void slv_add(slv_target target, int i, int j, int k, double term)
{
    slv_add_n(target, i, j, k, 0, term);
}

/** Adds `terms[c]` to component c of one point, for each c below `count`. It does what so many
 *  calls of slv_add_n do, and is faster. On the GPU, a kernel's threads that add to one point at
 * once first sum their terms among themselves. */
SLV_FUNCTION void slv_add_all(slv_target target, int i, int j, int k, const double *terms,
                              int count)
{
    if (SLV_RARELY_(target.record)) {
        for (int c = 0; c < count; c++)
            slv_record_update_(target.record, target.number, i, j, k, c, terms[c]);
        return;
    }
    slv_scatter_all_(target.data, target.scatter,
                     target.type < 0 ? target.scatter->type : (slv_type)target.type, i, j, k, terms,
                     count);
}

/** Ends a transaction: the body's updates, to all its targets, since the last. A kernel's loop does
 *  this after each point. It can change the speed, but never the result. */
SLV_FUNCTION void slv_commit(slv_target target)
{
    slv_commit_(target.scatter);
}

#endif
