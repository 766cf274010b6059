/* The variants of jacobi_cuda. */
#ifndef BENCH_VARIANTS_CUH
#define BENCH_VARIANTS_CUH

#include "common/measure.h"

bench_result measure_single_array(const bench_case &given);
bench_result measure_patch_launches(const bench_case &given);
bench_result measure_patch_arrays(const bench_case &given);
bench_result measure_copy(const bench_case &given);

#endif
