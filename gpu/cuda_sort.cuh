/* The job SLV_SORT_KEYS on the GPU. */
#ifndef SLV_GPU_CUDA_SORT_CUH
#define SLV_GPU_CUDA_SORT_CUH

#include "runtime/device/particle_job.h"

#include <cuda_runtime.h>

cudaError_t slv_cuda_sort_keys(cudaStream_t stream, const slv_particle_job *job);

#endif
