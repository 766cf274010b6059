/* The runtime's own CUDA kernels. */
#ifndef SLV_GPU_CUDA_KERNELS_H
#define SLV_GPU_CUDA_KERNELS_H

#include "runtime/device/device.h"

#include <cuda_runtime_api.h>

SLV_BEGIN_C
/* CUDA would load a kernel at its first launch, within a step and perhaps beside NCCL's. */
cudaError_t slv_cuda_load_copies(void);
cudaError_t slv_cuda_load_folds(void);

cudaError_t slv_cuda_copy(cudaStream_t stream, const slv_copy *copies, int count, const int *halted,
                          uint64_t *stamps);
cudaError_t slv_cuda_fold(cudaStream_t stream, const slv_folds *folds, uint64_t *stamps);
cudaError_t slv_cuda_edit(cudaStream_t stream, const slv_edits *edits);
cudaError_t slv_cuda_merge(cudaStream_t stream, const slv_block_merge *merge);
cudaError_t slv_cuda_particles(cudaStream_t stream, const slv_particle_job *job);
cudaError_t slv_cuda_fill_bins(cudaStream_t stream, const slv_bin_job *job);
cudaError_t slv_cuda_stamp(cudaStream_t stream, uint64_t *stamp);
cudaError_t slv_cuda_steer(cudaStream_t stream, cudaGraphConditionalHandle loop, slv_clocks clocks,
                           bool entering);
SLV_END_C

#endif
