/* Jacobi on one array with OpenMP: one parallel region, and one barrier a step. */
#include <omp.h>
#include <stdlib.h>

#include "common/measure.h"
#include "common/memory.h"
#include "handwritten/slab_sweep.h"

/* One for even steps and one for odd, so that they can be added while the next step runs. */
typedef struct partial_sums {
    _Alignas(CACHE_LINE) double of_step[2];
} partial_sums;

typedef struct solver {
    slab fields;
    partial_sums *partials; /* per thread */
    double residual;
} solver;

static double add_partials(const partial_sums *partials, int threads, int step)
{
    double sum = 0;
    for (int thread = 0; thread < threads; thread++)
        sum += partials[thread].of_step[step % 2];
    return sum;
}

static double advance(void *state, int tuning, int steps)
{
    solver *self = state;
    const double start = bench_now();
#pragma omp parallel
    {
        const int thread = omp_get_thread_num();
        const int threads = omp_get_num_threads();
        const int first = slab_cut(self->fields.cells, thread, threads);
        const int end = slab_cut(self->fields.cells, thread + 1, threads);
        for (int step = 0; step < steps; step++) {
            self->partials[thread].of_step[step % 2] =
                slab_sweep(&self->fields, tuning, step, first, end);
#pragma omp barrier
            if (thread == 0)
                self->residual = add_partials(self->partials, threads, step);
        }
    }
    return bench_now() - start;
}

static void run(const bench_case *given)
{
    solver self = {.fields = slab_create(given, 0, 1),
                   .partials = bench_allocate(omp_get_max_threads(), sizeof(partial_sums))};
    bench_result result = bench_measure(given, advance, &self, SLAB_SWEEP_TUNINGS);
    result.answer = self.residual;
    bench_report(&result);
    free(self.partials);
    slab_destroy(&self.fields);
}

int main(int argc, char **argv)
{
    bench_each_case(argc, argv, run);
    return 0;
}
