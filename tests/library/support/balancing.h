/* Moves a grid's family to shares that random costs call for. */
#ifndef TESTS_SUPPORT_BALANCING_H
#define TESTS_SUPPORT_BALANCING_H

#include "support/harness.h"

/* Collective, with the same seed on every rank. Some ranks may end with nothing. */
void shuffle_shares(const slv_grid *grid, uint64_t seed);

/* The same as a run's callback, whose `user` is the grid. */
slv_status shuffle_after_step(const slv_run_result *so_far, void *grid);

/* Makes a patch function's call take that much longer, on either device. */
void delay(const slv_patch *patch, int microseconds);

#endif
