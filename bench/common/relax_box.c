#include "common/relax_box.h"

#include "common/jacobi.h"

/* Each lane has its own sum, so that the loop vectorises and rows need no folding. */
enum {
    LANES = 8
};

/* Sweeps `width` points, of which the first `counted` add to the sums. */
BENCH_FUNCTION void relax_lanes(const box_sweep *box, int64_t start, int width, int counted,
                                double sums[LANES])
{
    const int64_t row = box->row;
    const int64_t plane = box->plane;
    const double *u = box->u + start;
    double *next = box->next + start;
#pragma omp simd
    for (int i = 0; i < width; i++) {
        const double mean =
            JACOBI_MEAN(u[i + 1], u[i - 1], u[i + row], u[i - row], u[i + plane], u[i - plane]);
        const double change = mean - u[i];
        sums[i] += i < counted ? change * change : 0;
        next[i] = mean;
    }
}

/* An odd remainder is swept first, by a whole vector that overlaps the next. */
BENCH_FUNCTION void relax_row(const box_sweep *box, int64_t start, double sums[LANES])
{
    const int remainder = box->size[0] % LANES;
    if (remainder > 0)
        relax_lanes(box, start, LANES, remainder, sums);
    for (int i = remainder; i < box->size[0]; i += LANES)
        relax_lanes(box, start + i, LANES, LANES, sums);
}

double relax_box(const box_sweep *box)
{
    const box_sweep own = *box; /* which no store can alias */
    double narrow[LANES] = {0}; /* apart, so that the others can stay in a register */
    double sums[LANES] = {0};
    for (int k = 0; k < own.size[2]; k++)
        for (int j = 0; j < own.size[1]; j++) {
            const int64_t start = j * own.row + k * own.plane;
            if (own.size[0] < LANES)
                relax_lanes(&own, start, own.size[0], LANES, narrow);
            else
                relax_row(&own, start, sums);
        }
    double residual = 0;
    for (int i = 0; i < LANES; i++)
        residual += sums[i] + narrow[i];
    return residual;
}
