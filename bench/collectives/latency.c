/* Barriers and 8-byte all-reduces, one straight after another. The variants are barrier and
 * allreduce, and mpi_barrier and mpi_allreduce for MPI's blocking calls. */
#include "drivers/driver.h"

typedef struct chain {
    bool reduces;
    slv_collective *ours; /* NULL for MPI's */
    double term;
    double sum;
    double count; /* of the steps; in an all-reduce it goes through every sum */
} chain;

static double advance(void *state, int tuning, int steps)
{
    (void)tuning;
    chain *self = state;
    const double ranks = ranks_count();
    const double start = ranks_start_clock();
    for (int step = 0; step < steps; step++) {
        self->term = self->count + 1;
        if (self->ours) {
            slv_collective_start(self->ours);
            slv_collective_wait(self->ours);
        } else if (self->reduces) {
            CHECK_MPI(
                MPI_Allreduce(&self->term, &self->sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
        } else {
            CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
        }
        self->count = self->reduces ? self->sum / ranks : self->term;
    }
    return ranks_max(bench_now() - start);
}

static void run(const bench_case *given)
{
    chain self = {.reduces = bench_is(given, "allreduce") || bench_is(given, "mpi_allreduce")};
    slv_runtime *rt = driver_start(given);
    if (bench_is(given, "barrier"))
        self.ours = slv_collective_create(rt, &(slv_collective_desc){0});
    else if (bench_is(given, "allreduce"))
        self.ours =
            slv_collective_create(rt, &(slv_collective_desc){.kind = SLV_COLLECTIVE_ALL_REDUCE,
                                                             .reduction = SLV_REDUCE_SUM,
                                                             .bytes = sizeof self.term,
                                                             .send = &self.term,
                                                             .receive = &self.sum});
    else if (!self.reduces && !bench_is(given, "mpi_barrier"))
        bench_die("the variants are barrier, allreduce, mpi_barrier and mpi_allreduce, not \"%s\"",
                  given->variant);
    bench_result result = bench_measure(given, advance, &self, 1);
    result.answer = self.count;
    driver_finish(rt, &result);
}

int main(int argc, char **argv)
{
    ranks_each_case(argc, argv, run);
    return 0;
}
