#include "common/relax_box.h"

#include <stdbool.h>
#include <string.h>

#include "common/jacobi.h"
#include "common/vectors.h"

/* Like the hand-written sweep, this prefetches, and streams where that pays: in long rows of
 * arrays that outgrow the cache. */
enum {
    LOOKAHEAD = 512,
    ROWS_AHEAD = 6,
    SHORTEST_STREAMED_ROW = 48,
    SMALLEST_STREAMED_PLANE = 100 * 100
};

BENCH_FUNCTION vector mean_around(const box_sweep *box, const double *u)
{
    __builtin_prefetch(u + box->plane + LOOKAHEAD, 0, 2);
    return JACOBI_MEAN(load(u + 1), load(u - 1), load(u + box->row), load(u - box->row),
                       load(u + box->plane), load(u - box->plane));
}

/* A whole vector at the end of a row, of which the lanes from `first` up to `end` count. */
BENCH_FUNCTION vector relax_end(const box_sweep *box, int64_t at, int first, int end,
                                bool streaming)
{
    const vector mean = mean_around(box, box->u + at);
    const vector change = (vector)((mask)(mean - load(box->u + at)) & lanes_between(first, end));
    if (!streaming) {
        memcpy(box->next + at, &mean, sizeof mean);
        return change * change;
    }
    __builtin_prefetch(box->next + at + first + ROWS_AHEAD * box->row, 1);
    for (int lane = 0; lane < LANES; lane++)
        if (lane >= first && lane < end)
            box->next[at + lane] = mean[lane];
    return change * change;
}

BENCH_FUNCTION vector relax_row(const box_sweep *box, int64_t start, bool streaming)
{
    const int width = box->size[0];
    const int head = (int)(-(uintptr_t)(box->next + start) % sizeof(vector) / sizeof(double));
    const int tail = (width - head) % LANES;
    vector sum = head > 0 ? relax_end(box, start, 0, head, streaming) : (vector){0};
    for (int64_t at = start + head; at < start + width - tail; at += LANES) {
        const vector mean = mean_around(box, box->u + at);
        const vector change = mean - load(box->u + at);
        sum += change * change;
        if (streaming)
            STREAM(box->next + at, mean);
        else
            memcpy(box->next + at, &mean, sizeof mean);
    }
    if (tail > 0)
        sum += relax_end(box, start + width - LANES, LANES - tail, LANES, streaming);
    return sum;
}

BENCH_FUNCTION double relax_wide_box(box_sweep box, bool streaming)
{
    vector sum = {0};
    for (int k = 0; k < box.size[2]; k++)
        for (int j = 0; j < box.size[1]; j++)
            sum += relax_row(&box, j * box.row + k * box.plane, streaming);
    if (streaming)
        end_streaming();
    return sum_of_lanes(sum);
}

static double relax_narrow_box(box_sweep box)
{
    double residual = 0;
    for (int k = 0; k < box.size[2]; k++)
        for (int j = 0; j < box.size[1]; j++) {
            const double *u = box.u + j * box.row + k * box.plane;
            double *next = box.next + j * box.row + k * box.plane;
#pragma omp simd reduction(+ : residual)
            for (int i = 0; i < box.size[0]; i++) {
                next[i] = JACOBI_MEAN(u[i + 1], u[i - 1], u[i + box.row], u[i - box.row],
                                      u[i + box.plane], u[i - box.plane]);
                residual += (next[i] - u[i]) * (next[i] - u[i]);
            }
        }
    return residual;
}

double relax_box(const box_sweep *box)
{
    if (box->size[0] < LANES)
        return relax_narrow_box(*box);
    if (box->size[0] >= SHORTEST_STREAMED_ROW && box->plane >= SMALLEST_STREAMED_PLANE)
        return relax_wide_box(*box, true);
    return relax_wide_box(*box, false);
}
