#include "common/relax_box.h"

#include "common/jacobi.h"

enum {
    STRIP = 256
};

/* Each column has its own sum, so that the loop vectorises and rows need no folding. */
static double relax_strip(const box_sweep *box, int first, int width)
{
    const int64_t row = box->row;
    const int64_t plane = box->plane;
    double sums[STRIP];
    for (int i = 0; i < width; i++)
        sums[i] = 0;
    for (int k = 0; k < box->size[2]; k++)
        for (int j = 0; j < box->size[1]; j++) {
            const double *u = box->u + first + j * row + k * plane;
            double *next = box->next + first + j * row + k * plane;
#pragma omp simd
            for (int i = 0; i < width; i++) {
                const double mean = JACOBI_MEAN(u[i + 1], u[i - 1], u[i + row], u[i - row],
                                                u[i + plane], u[i - plane]);
                sums[i] += (mean - u[i]) * (mean - u[i]);
                next[i] = mean;
            }
        }
    double residual = 0;
    for (int i = 0; i < width; i++)
        residual += sums[i];
    return residual;
}

double relax_box(const box_sweep *box)
{
    double residual = 0;
    for (int first = 0; first < box->size[0]; first += STRIP) {
        const int left = box->size[0] - first;
        residual += relax_strip(box, first, left < STRIP ? left : STRIP);
    }
    return residual;
}
