/* Barriers and 8-byte all-reduces, one straight after another. The variants are barrier and
 * allreduce, and mpi_barrier and mpi_allreduce for MPI's blocking calls. In the variant
 * exchange, each rank sends `work` doubles to each other. */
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

typedef struct swap {
    slv_collective *gather;
    double *sent;
    double *received; /* its last value comes from the last rank */
    size_t length;
} swap;

static double exchange(void *state, int tuning, int steps)
{
    (void)tuning;
    swap *self = state;
    const double *last = &self->received[self->length * (size_t)ranks_count() - 1];
    const double start = ranks_start_clock();
    for (int step = 0; step < steps; step++) {
        self->sent[self->length - 1] = *last + 1;
        slv_collective_start(self->gather);
        slv_collective_wait(self->gather);
    }
    return ranks_max(bench_now() - start);
}

static void run_exchanges(const bench_case *given, slv_runtime *rt)
{
    swap self = {.length = given->work > 0 ? (size_t)given->work : 1};
    const size_t all = self.length * (size_t)ranks_count();
    self.sent = slv_allocate(rt, self.length * sizeof(double));
    self.received = slv_allocate(rt, all * sizeof(double));
    self.gather =
        slv_collective_create(rt, &(slv_collective_desc){.kind = SLV_COLLECTIVE_ALL_GATHER,
                                                         .bytes = self.length * sizeof(double),
                                                         .send = self.sent,
                                                         .receive = self.received});
    bench_result result = {0};
    if (self.gather) {
        result = bench_measure(given, exchange, &self, 1);
        result.answer = self.received[all - 1];
    }
    driver_finish(rt, &result);
}

static void run(const bench_case *given)
{
    chain self = {.reduces = bench_is(given, "allreduce") || bench_is(given, "mpi_allreduce")};
    slv_runtime *rt = driver_start(given);
    if (bench_is(given, "exchange")) {
        run_exchanges(given, rt);
        return;
    }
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
        bench_die("the variants are barrier, allreduce, exchange, mpi_barrier and mpi_allreduce, "
                  "not \"%s\"",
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
