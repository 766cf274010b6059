#include "scheduler/execute/sampler.h"

#include "datawarehouse/mesh/grid.h"
#include "datawarehouse/variable.h"
#include "runtime/runtime.h"

#include <limits.h>
#include <selvedge/detail/guard.h>
#include <selvedge/detail/swarm.h>

/* In a first pass. The tasks of a large graph get fewer each. */
enum {
    SPOTS_PER_GRAPH = 1024,
    MOST_PER_TASK = 64,
    FEWEST_PER_TASK = 4,
    MOST_PER_WALL = 16
};

/* Time, in points of the fastest kernels. The waits are about 300 times as long as the checks. */
static const struct costs {
    double wait, call, particle;
    int spots; /* of a later check */
} costs[SLV_SPACES] = {
    [SLV_HOST] = {0x1p23, 256, 16, 4},
    [SLV_GPU] = {0x1p33, 0x1p18, 16, 32},
};

static void count_task(const slv_task *task, void *count)
{
    *(int *)count += task->desc.kernel && slv_is_sampled(task->desc.kernel);
}

int slv_first_spots_in(const slv_graph *graph)
{
    if (graph->kernels_checked == graph->rt->kernels)
        return 0;
    int tasks = 0;
    slv_visit_tasks(graph, count_task, &tasks);
    return slv_clamp(SPOTS_PER_GRAPH / slv_max(tasks, 1), FEWEST_PER_TASK, MOST_PER_TASK);
}

int64_t slv_spots_in(const slv_piece *piece)
{
    if (!piece->swarm)
        return slv_box_volume(piece->box);
    const slv_range range = slv_range_of(piece->swarm);
    return range.end - range.first;
}

double slv_calls_between_checks_of(double points, slv_space space)
{
    return costs[space].wait / (costs[space].call + points);
}

double slv_calls_between_checks(const slv_sweep *sweep, slv_space space)
{
    double points = 0;
    for (int n = 0; n < sweep->piece_count; n++)
        points += (double)slv_spots_in(&sweep->pieces[n]);
    return slv_calls_between_checks_of(points, space) /
           (sweep->pieces->swarm ? costs[space].particle : 1);
}

/* SplitMix64. */
uint64_t slv_draw(uint64_t *seed)
{
    const uint64_t bits = slv_scramble(*seed);
    *seed += UINT64_C(0x9E3779B97F4A7C15);
    return bits;
}

bool slv_countdown_restart(slv_countdown *countdown, double mean)
{
    const bool ended = countdown->started;
    const uint64_t longest = (uint64_t)fmin(fmax(2 * mean, 1), 0x1p60);
    countdown->left = 1 + (int64_t)(slv_draw(&countdown->seed) % longest);
    countdown->started = true;
    return ended;
}

slv_spot slv_spot_at(const slv_piece *piece, int64_t number)
{
    slv_spot spot = {.piece = piece};
    if (piece->swarm)
        spot.particle = slv_range_of(piece->swarm).first + number;
    else
        slv_point_of(piece->box, number, spot.point);
    return spot;
}

/* Kernels often treat the two points at either end apart, so a quarter of the draws are there. */
static void draw_point(slv_box box, uint64_t *seed, int point[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const uint64_t bits = slv_draw(seed);
        const int length = slv_box_length(box, axis);
        const int ends[] = {0, 1, length - 2, length - 1};
        const int offset = bits % 16 < 4 ? ends[bits % 16] : (int)((bits >> 32) * length >> 32);
        point[axis] = box.lo[axis] + slv_clamp(offset, 0, length - 1);
    }
}

/* The task's points, or the whole layer of ghosts that the piece is a part of. */
static slv_box whole_of(const slv_sampler *sampler, slv_box part)
{
    const slv_task *task = sampler->task;
    if (task)
        return slv_points_of_task(task);
    const slv_box inside = slv_var_box(sampler->wall_of);
    for (int axis = 0; axis < 3; axis++) {
        if (part.lo[axis] < inside.hi[axis] && part.hi[axis] > inside.lo[axis]) {
            part.lo[axis] = inside.lo[axis];
            part.hi[axis] = inside.hi[axis];
        }
    }
    return part;
}

/* Those of the spread over the whole that lie in the piece. Its first and last points are in it. */
static int spread_over_points(const slv_sampler *sampler, const slv_piece *piece, slv_spot *spots)
{
    const slv_box whole = whole_of(sampler, piece->box);
    const int64_t volume = slv_box_volume(whole);
    const int wanted = slv_min(sampler->first_spots, sampler->task ? INT_MAX : MOST_PER_WALL);
    uint64_t seed = 0;
    int count = 0;
    for (int n = 0; n < wanted && n < volume; n++) {
        slv_spot spot = {.piece = piece};
        const int *at = spot.point;
        if (volume <= wanted || n < 2)
            slv_point_of(whole, volume <= wanted ? n : n * (volume - 1), spot.point);
        else
            draw_point(whole, &seed, spot.point);
        if (slv_box_contains(piece->box, slv_box_at(at[0], at[1], at[2])))
            spots[count++] = spot;
    }
    return count;
}

static int spread_over_particles(const slv_sampler *sampler, const slv_piece *piece,
                                 slv_spot *spots)
{
    const int64_t particles = slv_spots_in(piece);
    const int64_t in_all = piece->swarm->all->end - piece->swarm->all->first;
    const int64_t share = particles ? (sampler->first_spots * particles - 1) / in_all + 1 : 0;
    const int count = (int)(share < particles ? share : particles);
    for (int n = 0; n < count; n++)
        spots[n] = slv_spot_at(piece, n * particles / count);
    return count;
}

int slv_choose_spots(slv_sampler *sampler, const slv_sweep *sweep, slv_space space,
                     slv_spot spots[SLV_MOST_SPOTS])
{
    int count = 0;
    if (sampler->first_spots) {
        for (int n = 0; n < sweep->piece_count && count + MOST_PER_TASK <= SLV_MOST_SPOTS; n++)
            count += (sweep->pieces[n].swarm ? spread_over_particles : spread_over_points)(
                sampler, &sweep->pieces[n], spots + count);
        return count;
    }
    uint64_t *seed = &sampler->calls_to_check.seed;
    const slv_piece *piece = &sweep->pieces[slv_draw(seed) % (uint64_t)sweep->piece_count];
    const int64_t size = slv_spots_in(piece);
    for (; count < costs[space].spots && count < size; count++)
        spots[count] = slv_spot_at(piece, (int64_t)(slv_draw(seed) % (uint64_t)size));
    return count;
}
