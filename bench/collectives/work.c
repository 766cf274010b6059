#include "collectives/work.h"

#include <math.h>
#include <stdlib.h>

#include "collectives/card.h"
#include "common/memory.h"
#include "common/ranks.h"

enum {
    CHUNK = 64, /* elements that advance together, so that the loop vectorises and never stalls */
    MOST_FITS = 24,
    TRIES = 3
};

void work_open(work *it)
{
    it->size = (it->size + CHUNK - 1) / CHUNK * CHUNK;
    if (it->on_cpu)
        it->cpu_array = bench_allocate((size_t)it->size, sizeof(double));
    for (int64_t n = 0; it->on_cpu && n < it->size; n++)
        it->cpu_array[n] = 1;
    if (it->on_gpu)
        it->gpu_array = card_allocate((size_t)it->size * sizeof(double), false);
    for (int end = 0; it->copy && end < 2; end++)
        it->copy_ends[end] =
            card_allocate((size_t)it->copy_bytes, end == (it->copy == COPY_TO_HOST));
}

void work_close(work *it)
{
    free(it->cpu_array);
    if (it->on_gpu)
        card_free(it->gpu_array, false);
    for (int end = 0; it->copy && end < 2; end++)
        card_free(it->copy_ends[end], end == (it->copy == COPY_TO_HOST));
}

static void work_on_cpu(work *it, int64_t visits)
{
    for (; visits > 0; visits -= CHUNK) {
        double *values = it->cpu_array + it->position;
        for (int step = 0; step < it->intensity; step++)
            for (int n = 0; n < CHUNK; n++)
                values[n] = 0.5 * values[n] + 1;
        it->position = it->position + CHUNK < it->size ? it->position + CHUNK : 0;
    }
}

static void work_on_gpu(work *it, int64_t visits)
{
    card_work(it->gpu_array, it->size, it->intensity, visits);
    card_wait(CARD_COMPUTING);
}

static int64_t fit(work *it, void (*run)(work *, int64_t), double seconds)
{
    double visits = 64 * CHUNK;
    for (int pass = 0; pass < MOST_FITS; pass++) {
        double least = HUGE_VAL;
        for (int again = 0; again < TRIES; again++) {
            const double start = bench_now();
            run(it, (int64_t)visits);
            least = fmin(least, bench_now() - start);
        }
        visits = fmax(CHUNK, visits * fmin(seconds / least, 64));
        if (fabs(seconds / least - 1) < 0.03)
            break;
    }
    return (int64_t)visits;
}

void work_fit(work *it, double seconds)
{
    it->slice_seconds = seconds / it->slices;
    if (it->on_cpu)
        it->cpu_visits = fit(it, work_on_cpu, it->slice_seconds);
    /* Ranks may share a GPU, so one fits it for all while the others leave it alone. */
    if (it->on_gpu && ranks_mine() == 0)
        it->gpu_visits = fit(it, work_on_gpu, seconds);
    CHECK_MPI(MPI_Bcast(&it->gpu_visits, 1, MPI_INT64_T, 0, MPI_COMM_WORLD));
}

void work_begin(work *it)
{
    if (it->on_gpu)
        card_work(it->gpu_array, it->size, it->intensity, it->gpu_visits);
}

/* With the GPU alone, the host only bides its time until the next test. */
void work_slice(work *it)
{
    if (it->on_cpu)
        work_on_cpu(it, it->cpu_visits);
    else if (it->slices > 1)
        for (const double end = bench_now() + it->slice_seconds; bench_now() < end;)
            continue;
}

void work_end(const work *it)
{
    if (it->on_gpu)
        card_wait(CARD_COMPUTING);
}

void work_begin_copy(const work *it)
{
    if (it->copy)
        card_copy(it->copy_ends[1], it->copy_ends[0], (size_t)it->copy_bytes);
}

void work_end_copy(const work *it)
{
    if (it->copy)
        card_wait(CARD_COPYING);
}
