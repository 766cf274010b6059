/* Owners of device memory, streams and events. */
#ifndef BENCH_RESOURCES_CUH
#define BENCH_RESOURCES_CUH

#include "common/gpu.cuh"

struct not_copied {
    not_copied() = default;
    not_copied(const not_copied &) = delete;
    not_copied &operator=(const not_copied &) = delete;
};

/* Starts as zeros. */
struct device_doubles : not_copied {
    double *data = nullptr;

    explicit device_doubles(size_t count)
    {
        CHECK_CUDA(cudaMalloc(&data, count * sizeof(double)));
        CHECK_CUDA(cudaMemset(data, 0, count * sizeof(double)));
        CHECK_CUDA(cudaDeviceSynchronize());
    }

    ~device_doubles()
    {
        CHECK_CUDA(cudaFree(data));
    }

    double read(size_t index) const
    {
        double value = 0;
        CHECK_CUDA(cudaMemcpy(&value, data + index, sizeof value, cudaMemcpyDeviceToHost));
        return value;
    }
};

struct owned_stream : not_copied {
    cudaStream_t handle = nullptr;

    owned_stream()
    {
        CHECK_CUDA(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking));
    }

    ~owned_stream()
    {
        CHECK_CUDA(cudaStreamDestroy(handle));
    }
};

struct owned_event : not_copied {
    cudaEvent_t handle = nullptr;

    owned_event()
    {
        CHECK_CUDA(cudaEventCreateWithFlags(&handle, cudaEventDisableTiming));
    }

    ~owned_event()
    {
        CHECK_CUDA(cudaEventDestroy(handle));
    }
};

#endif
