/* The kernels of the tests of scatters. */
#ifndef TESTS_SCATTER_KERNELS_H
#define TESTS_SCATTER_KERNELS_H

#include <selvedge/patch.h>
#include <selvedge/scatter.h>

/* Each point makes `count` updates, at random in all that it may reach. */
typedef struct spray {
    uint64_t seed;
    int count;
    int cells[3];
    int patch[3];
    int below[3]; /* how far past the patch's cells */
    int above[3];
    int last_too[3]; /* the task has a point on the high wall */
    double unit;     /* terms are small multiples of this */
} spray;

typedef struct droplet {
    int at[3];
    int component;
    int units;
} droplet;

/* Every point of `from` adds `term` to one element. */
typedef struct shot {
    slv_box from;
    int at[3];
    int component;
    double term;
} shot;

SLV_FUNCTION int draw(uint64_t *state, int choices)
{
    *state = (*state ^ *state >> 29) * UINT64_C(0xBF58476D1CE4E5B9) + 1;
    return (int)((*state >> 33) % (uint64_t)choices);
}

SLV_FUNCTION droplet droplet_of(const spray *how, int i, int j, int k, int n)
{
    const int source[3] = {i, j, k};
    uint64_t state = how->seed + (uint64_t)(((i * 1009LL + j) * 1009 + k) * 1009 + n);
    draw(&state, 1);
    droplet made = {{0, 0, 0}, draw(&state, 2), 0};
    made.units = draw(&state, 12) - 3;
    for (int axis = 0; axis < 3; axis++) {
        const int cells = how->cells[axis];
        const int size = how->patch[axis];
        const int lo = (source[axis] < cells ? source[axis] : cells - 1) / size * size;
        const int hi = lo + size < cells ? lo + size : cells + how->last_too[axis];
        made.at[axis] =
            lo - how->below[axis] + draw(&state, hi - lo + how->below[axis] + how->above[axis]);
    }
    return made;
}

SLV_FUNCTION void spray_from(const spray *how, int i, int j, int k, slv_target pairs,
                             slv_target floats, slv_target counts)
{
    for (int n = 0; n < how->count; n++) {
        const droplet d = droplet_of(how, i, j, k, n);
        slv_add_n(pairs, d.at[0], d.at[1], d.at[2], d.component, d.units * how->unit);
        slv_add(floats, d.at[0], d.at[1], d.at[2], d.units * how->unit);
        slv_add(counts, d.at[0], d.at[1], d.at[2], d.units);
    }
}

/* A call of a patch function with the uses of spray_points, but for the sum. */
typedef struct spray_call {
    slv_box box;
    slv_view views[5];
} spray_call;

SLV_FUNCTION void spray_box(const spray_call *call)
{
    const slv_target pairs = slv_target_of(call->views[0]);
    SLV_FOR_BOX (call->box, i, j, k) {
        spray_from((const spray *)call->views[4].data, i, j, k, pairs,
                   slv_target_of(call->views[1]), slv_target_of(call->views[2]));
        if (i % 2)
            slv_commit(pairs);
    }
}

SLV_BEGIN_C

/* Scatters of two doubles, a float and an int; inout, which gets 1 more; constant spray; sum of 1.
 */
extern const slv_kernel spray_points;
extern const slv_kernel shoot; /* scatter, constant shot */

void cuda_enqueue_spray(void *stream, const spray_call *call);

extern const slv_kernel deposit_across;
SLV_END_C

#endif
