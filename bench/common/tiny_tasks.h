/* Task bodies that do next to nothing, so that a runtime's own cost shows.
 *
 * "empty": a task per patch of a cube, which depends on the six around it and only counts itself.
 * "row":   a row of patches that each hold one number, with a chosen amount of arithmetic.
 *
 * The answer of both is the mean over the patches, and must be the number of steps.
 */
#ifndef BENCH_TINY_TASKS_H
#define BENCH_TINY_TASKS_H

#include "common/memory.h"

#define ROW_PATCHES 8

/* A patch's number, alone in its cache line. */
typedef struct patch_value {
    _Alignas(CACHE_LINE) double value;
} patch_value;

/* A patch's next number, which is the next step's only if all three are this step's. */
double row_task(double left, double own, double right, int work);

double mean_value(const patch_value *values, int count);

#endif
