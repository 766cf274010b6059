/* The Jacobi sweep of one box, as the body of a task. Selvedge's patch functions and the peers'
 * tasks all call these, so that only their runtimes differ. */
#ifndef BENCH_RELAX_BOX_H
#define BENCH_RELAX_BOX_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct box_sweep {
    const double *u; /* at the box's first point, as is `next` */
    double *next;
    int64_t row; /* strides of both */
    int64_t plane;
    int size[3];
} box_sweep;

/* Returns the box's residual. */
double relax_box(const box_sweep *box);

/* Enqueues the sweep on a cudaStream_t. It adds to `residual`, which is in device memory. */
void relax_box_on_gpu(const box_sweep *box, double *residual, void *stream);

#ifdef __cplusplus
}
#endif

#endif
