/* Chooses when, and at which points, a kernel is checked.
 *
 * A kernel's first pass is checked at a spread of points that is the same for any layout. After
 * that, a few points are checked at random intervals. Those are counted in points swept and not in
 * time, so that a run finds the same mistake again.
 */
#ifndef SLV_SCHEDULER_EXECUTE_SAMPLER_H
#define SLV_SCHEDULER_EXECUTE_SAMPLER_H

#include "runtime/device/memory.h"
#include "scheduler/graph/graph.h"

#include <selvedge/detail/sweep.h>
#include <selvedge/wall.h>
#include <string.h>

enum {
    SLV_MOST_SPOTS = 256
};

typedef struct slv_countdown {
    int64_t left;
    uint64_t seed;
    bool started;
} slv_countdown;

/* Of a sweep that is made again and again. */
typedef struct slv_sampler {
    slv_countdown calls_to_check; /* on the CPU */
    const slv_kernel *kernel;
    const slv_task *task; /* NULL for a wall kernel */
    const slv_var *wall_of;
    const slv_wall_desc *wall;
    int to_mirror[3]; /* of all its ghosts, if the wall reads variables */
    int first_spots;  /* over all of the task's points; 0 once the first pass is checked */
} slv_sampler;

/* The tests cover the library's own kernels, and a solve has hundreds of first passes. */
static inline bool slv_is_sampled(const slv_kernel *kernel)
{
    return !kernel->of_library;
}

/* For each of the graph's kernels. It is 0 if they have had their first pass in another program. */
int slv_first_spots_in(const slv_graph *graph);

/* How many such calls take as long as should pass between two checks. */
double slv_calls_between_checks(const slv_sweep *sweep, slv_space space);
double slv_calls_between_checks_of(double points, slv_space space);

/* The next of a sequence of random numbers. */
uint64_t slv_draw(uint64_t *seed);

/* Starts a wait of about `mean`. False the first time, when no wait has ended. */
bool slv_countdown_restart(slv_countdown *countdown, double mean);

/* Returns how many there are. */
int slv_choose_spots(slv_sampler *sampler, const slv_sweep *sweep, slv_space space,
                     slv_spot spots[SLV_MOST_SPOTS]);

/* The points or particles of a piece, and one of them by its number. */
int64_t slv_spots_in(const slv_piece *piece);
slv_spot slv_spot_at(const slv_piece *piece, int64_t number);

#endif
