/* The links of the device interface, on NCCL. Only a build that found NCCL has these. */
#ifndef SLV_GPU_CUDA_NCCL_H
#define SLV_GPU_CUDA_NCCL_H

#include "runtime/device/device.h"

#include <cuda_runtime_api.h>

typedef struct slv_nccl slv_nccl;

bool slv_nccl_name_job(slv_job_name *name, char *why_not, size_t size);

/* NULL if it fails. Later failures become the device's. */
slv_nccl *slv_nccl_open(slv_device *device, const slv_job_name *name, int rank, int ranks,
                        char *why_not, size_t size);

/* Every recording that uses it must be gone. */
void slv_nccl_close(slv_nccl *it);

void slv_nccl_exchange(slv_nccl *it, cudaStream_t stream, const slv_device_message *messages,
                       int count);
void slv_nccl_add_words(slv_nccl *it, cudaStream_t stream, void *to, const void *from,
                        size_t words);
void slv_nccl_abort(slv_nccl *it);

/* Looks for a failure of the network. For a host that is waiting. */
void slv_nccl_watch(slv_nccl *it);

#endif
