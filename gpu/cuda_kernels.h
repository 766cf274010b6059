/* The runtime's own CUDA kernels. */
#ifndef SLV_GPU_CUDA_KERNELS_H
#define SLV_GPU_CUDA_KERNELS_H

#include "runtime/device/device.h"

#include <cuda_runtime_api.h>

SLV_BEGIN_C
cudaError_t slv_cuda_copy(cudaStream_t stream, const slv_copy *copies, int count, const int *halted,
                          uint64_t *stamps);
cudaError_t slv_cuda_fold(cudaStream_t stream, const slv_folds *folds, uint64_t *stamps);
cudaError_t slv_cuda_particles(cudaStream_t stream, const slv_particle_job *job);
cudaError_t slv_cuda_stamp(cudaStream_t stream, uint64_t *stamp);
cudaError_t slv_cuda_steer(cudaStream_t stream, cudaGraphConditionalHandle loop, slv_clocks clocks,
                           bool entering);
SLV_END_C

#endif
