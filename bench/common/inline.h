/* For code that Selvedge's kernels share with baselines, which do not include its headers. */
#ifndef BENCH_INLINE_H
#define BENCH_INLINE_H

#ifdef __CUDACC__
#define BENCH_FUNCTION static __host__ __device__ __forceinline__
#else
#define BENCH_FUNCTION static inline __attribute__((always_inline))
#endif

#endif
