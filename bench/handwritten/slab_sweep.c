/* Rows are swept in whole aligned vectors, with no remainder loop: lanes on a wall or in the
 * padding store the value that they had. */
#include "handwritten/slab_sweep.h"

#include <limits.h>
#include <string.h>

#include "common/jacobi.h"
#include "common/vectors.h"

#define BLOCK_SIZES (SLAB_SWEEP_TUNINGS / 2)

typedef struct shape {
    int64_t row;
    int64_t plane;
    int last; /* where a row's last vector starts */
    mask first_inside;
    mask last_inside;
} shape;

/* Returns the squares of the changes. */
BENCH_FUNCTION vector relax(const shape *at, const double *u, double *next, mask inside,
                            bool streaming)
{
    __builtin_prefetch(u + at->plane + SLAB_LOOKAHEAD, 0, 2); /* into L2 */
    const vector old = load(u);
    const vector mean = JACOBI_MEAN(load(u + 1), load(u - 1), load(u + at->row), load(u - at->row),
                                    load(u + at->plane), load(u - at->plane));
    const vector value = (vector)(((mask)mean & inside) | ((mask)old & ~inside));
    if (streaming)
        STREAM(next, value);
    else
        memcpy(next, &value, sizeof value);
    return (value - old) * (value - old);
}

BENCH_FUNCTION vector relax_row(const shape *at, const double *u, double *next, bool streaming)
{
    const mask all = ~(mask){0};
    vector sum = relax(at, u, next, at->first_inside, streaming);
    for (int i = LANES; i < at->last; i += LANES)
        sum += relax(at, u + i, next + i, all, streaming);
    if (at->last > 0)
        sum += relax(at, u + at->last, next + at->last, at->last_inside, streaming);
    return sum;
}

BENCH_FUNCTION double relax_planes(const slab *fields, const double *u, double *next, int planes,
                                   int block_rows, bool streaming)
{
    const int cells = fields->cells;
    const int last = (cells - 1) / LANES * LANES;
    const shape at = {fields->row, fields->plane, last, lanes_between(1, cells),
                      lanes_between(1 - last, cells - last)};
    vector sum = {0};
    for (int first_row = 1; first_row < cells; first_row += block_rows) {
        const int end_row = first_row + block_rows < cells ? first_row + block_rows : cells;
        for (int k = 0; k < planes; k++)
            for (int j = first_row; j < end_row; j++) {
                const int64_t start = j * at.row + k * at.plane;
                sum += relax_row(&at, u + start, next + start, streaming);
            }
    }
    return sum_of_lanes(sum);
}

double slab_sweep(const slab *fields, int tuning, int step, int first_plane, int end_plane)
{
    static const int block_rows[BLOCK_SIZES] = {INT_MAX / 2, 64, 32, 16};
    const int rows = block_rows[tuning % BLOCK_SIZES];
    const bool streaming = tuning >= BLOCK_SIZES;
    const int planes = end_plane - first_plane;
    double residual = 0;
    for (int variable = 0; variable < fields->variables; variable++) {
        const double *u = slab_plane(fields, variable, step % 2, first_plane);
        double *next = slab_plane(fields, variable, 1 - step % 2, first_plane);
        residual += streaming ? relax_planes(fields, u, next, planes, rows, true)
                              : relax_planes(fields, u, next, planes, rows, false);
    }
    end_streaming();
    return residual;
}
