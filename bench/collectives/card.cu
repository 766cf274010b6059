#include "collectives/card.h"

#include <algorithm>
#include <cstring>

#include "common/gpu.cuh"

namespace
{

constexpr int block_threads = 256;
constexpr int64_t most_blocks = 1024;

cudaStream_t stream_of(card_lane lane)
{
    static cudaStream_t streams[2];
    if (!streams[lane])
        CHECK_CUDA(cudaStreamCreateWithFlags(&streams[lane], cudaStreamNonBlocking));
    return streams[lane];
}

/* An element keeps to one thread, however often it is visited. */
__global__ void work(double *array, int64_t size, int intensity, int64_t visits)
{
    const int64_t first = threadIdx.x + (int64_t)blockDim.x * blockIdx.x;
    const int64_t stride = (int64_t)blockDim.x * gridDim.x;
    for (int64_t left = visits; left > 0; left -= size) {
        for (int64_t n = first; n < min(left, size); n += stride) {
            double value = array[n];
            for (int step = 0; step < intensity; step++)
                value = 0.5 * value + 1;
            array[n] = value;
        }
    }
}

} // namespace

void *card_allocate(size_t bytes, bool pinned)
{
    void *memory = nullptr;
    if (pinned) {
        CHECK_CUDA(cudaMallocHost(&memory, bytes));
        return std::memset(memory, 0, bytes);
    }
    CHECK_CUDA(cudaMalloc(&memory, bytes));
    CHECK_CUDA(cudaMemsetAsync(memory, 0, bytes, stream_of(CARD_COPYING)));
    card_wait(CARD_COPYING);
    return memory;
}

void card_free(void *memory, bool pinned)
{
    CHECK_CUDA(pinned ? cudaFreeHost(memory) : cudaFree(memory));
}

void card_copy(void *to, const void *from, size_t bytes)
{
    CHECK_CUDA(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_of(CARD_COPYING)));
}

void card_work(double *array, int64_t size, int intensity, int64_t visits)
{
    const unsigned blocks =
        divide_up(std::min({size, visits, most_blocks * block_threads}), block_threads);
    work<<<blocks, block_threads, 0, stream_of(CARD_COMPUTING)>>>(array, size, intensity, visits);
    CHECK_CUDA(cudaGetLastError());
}

void card_wait(card_lane lane)
{
    CHECK_CUDA(cudaStreamSynchronize(stream_of(lane)));
}
