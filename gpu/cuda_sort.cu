/* Sorts particles' keys with CUB. It has a file of its own, since it is slow to compile. */
#include "gpu/cuda_sort.cuh"

#include <cub/device/device_radix_sort.cuh>

cudaError_t slv_cuda_sort_keys(cudaStream_t stream, const slv_particle_job *job)
{
    const slv_sorting &it = job->sorting;
    const uint32_t count = (uint32_t)job->range.end;
    cub::DoubleBuffer<uint64_t> keys(it.keys, it.keys + count);
    cub::DoubleBuffer<uint32_t> order(it.order, it.order + count);
    size_t spare_bytes = it.spare_bytes;
    const cudaError_t error = cub::DeviceRadixSort::SortPairs(
        it.order + 2 * (size_t)count, spare_bytes, keys, order, count, 0, it.key_bits, stream);
    if (error != cudaSuccess || order.Current() == it.order)
        return error;
    return cudaMemcpyAsync(it.order, order.Current(), count * sizeof *it.order,
                           cudaMemcpyDeviceToDevice, stream);
}
