/* The species problem with OpenMP: a slab for each thread, and one barrier a step. */
#include <omp.h>
#include <stdlib.h>

#include "common/checksum.h"
#include "common/measure.h"
#include "common/memory.h"
#include "common/species.h"
#include "handwritten/species_sweep.h"

/* Blocks of 4 to 64 rows, with plain and with streaming stores. */
enum {
    FEWEST_ROWS = 4,
    TUNINGS = 2 * 5
};

typedef struct worker {
    _Alignas(CACHE_LINE) double masses[2]; /* of even and odd steps, to be added during the next */
    double *scratch;
} worker;

typedef struct solver {
    int cells;
    double *states[2], *wind;
    worker *workers;
    double mass;
} solver;

static void start(const solver *self)
{
    const ptrdiff_t n = self->cells;
#pragma omp parallel for
    for (ptrdiff_t row = 0; row < n * n; row++)
        for (ptrdiff_t i = 0; i < n; i++) {
            const ptrdiff_t index[3] = {i, row % n, row / n};
            double at[3];
            for (int axis = 0; axis < 3; axis++)
                at[axis] = 1.0 / self->cells * ((double)index[axis] + 0.5);
            for (int s = 0; s < SPECIES; s++)
                self->states[0][species_offset(n, SPECIES, row, i, s)] =
                    species_start(s, at[0], at[1], at[2]);
            for (int axis = 0; axis < 3; axis++)
                self->wind[species_offset(n, 3, row, i, axis)] = species_wind(at[(axis + 1) % 3]);
        }
}

static double add_masses(const worker *workers, int threads, int step)
{
    double mass = 0;
    for (int thread = 0; thread < threads; thread++)
        mass += workers[thread].masses[step % 2];
    return mass;
}

static double advance(void *state, int tuning, int steps)
{
    solver *self = state;
    const double began = bench_now();
#pragma omp parallel
    {
        const int thread = omp_get_thread_num();
        const int threads = omp_get_num_threads();
        worker *mine = &self->workers[thread];
        for (int step = 0; step < steps; step++) {
            const species_sweep sweep = {.cells = self->cells,
                                         .now = self->states[step % 2],
                                         .wind = self->wind,
                                         .next = self->states[1 - step % 2],
                                         .block_rows = FEWEST_ROWS << tuning / 2,
                                         .streams = tuning % 2};
            mine->masses[step % 2] =
                species_advance(&sweep, mine->scratch, self->cells * thread / threads,
                                self->cells * (thread + 1) / threads);
#pragma omp barrier
            if (thread == 0)
                self->mass = add_masses(self->workers, threads, step);
        }
    }
    return bench_now() - began;
}

static uint64_t checksum_of(const double *state, size_t n)
{
    uint64_t all = 0;
    for (size_t s = 0; s < SPECIES; s++) {
        uint64_t one = 0;
        for (size_t row = 0; row < n * n; row++)
            for (size_t i = 0; i < n; i++)
                one += checksum_term(state[species_offset(n, SPECIES, row, i, s)], row * n + i);
        all = checksum_with_field(all, one);
    }
    return all;
}

static void run(const bench_case *given)
{
    if (given->cells % SPECIES_SWEEP_MULTIPLE)
        bench_die("cells must be a multiple of %d", SPECIES_SWEEP_MULTIPLE);
    const size_t n = given->cells;
    const int threads = omp_get_max_threads();
    solver self = {.cells = given->cells,
                   .wind = bench_allocate(n * n, 3 * n * sizeof(double)),
                   .workers = bench_allocate(threads, sizeof(worker))};
    for (int version = 0; version < 2; version++)
        self.states[version] = bench_allocate(n * n, SPECIES * n * sizeof(double));
    for (int thread = 0; thread < threads; thread++)
        self.workers[thread].scratch =
            bench_allocate(species_scratch_size(given->cells), sizeof(double));

    start(&self);
    bench_result result = bench_measure(given, advance, &self, TUNINGS);
    start(&self);
    advance(&self, result.tuning, SPECIES_CHECKED_STEPS);
    result.answer = self.mass;
    result.checksum = checksum_of(self.states[SPECIES_CHECKED_STEPS % 2], n);
    bench_report(&result);

    for (int thread = 0; thread < threads; thread++)
        free(self.workers[thread].scratch);
    free(self.workers);
    free(self.wind);
    free(self.states[0]);
    free(self.states[1]);
}

int main(int argc, char **argv)
{
    bench_each_case(argc, argv, run);
    return 0;
}
