/* The CPU sweep of the hand-written Jacobi programs. */
#ifndef BENCH_SLAB_SWEEP_H
#define BENCH_SLAB_SWEEP_H

#include "common/slab.h"

/* Four sizes of cache block, each with ordinary and with streaming stores. */
#define SLAB_SWEEP_TUNINGS 8

/* Makes step number `step` of every variable on these planes, and returns their residual. */
double slab_sweep(const slab *fields, int tuning, int step, int first_plane, int end_plane);

#endif
