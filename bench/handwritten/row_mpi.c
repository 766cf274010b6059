/* The row of tiny tasks as a static MPI loop. On one rank it gives the cost of the work alone. */
#include "common/ranks.h"
#include "common/tiny_tasks.h"

typedef struct row {
    int count; /* of this rank's patches */
    int left;  /* ranks */
    int right;
    int work;
    double values[ROW_PATCHES + 2]; /* with a ghost at each end */
} row;

static void exchange(row *self)
{
    double *values = self->values;
    const int last = self->count;
    MPI_Request requests[4];
    values[0] = values[1];
    values[last + 1] = values[last];
    CHECK_MPI(MPI_Irecv(&values[0], 1, MPI_DOUBLE, self->left, 0, MPI_COMM_WORLD, &requests[0]));
    CHECK_MPI(
        MPI_Irecv(&values[last + 1], 1, MPI_DOUBLE, self->right, 0, MPI_COMM_WORLD, &requests[1]));
    CHECK_MPI(MPI_Isend(&values[1], 1, MPI_DOUBLE, self->left, 0, MPI_COMM_WORLD, &requests[2]));
    CHECK_MPI(
        MPI_Isend(&values[last], 1, MPI_DOUBLE, self->right, 0, MPI_COMM_WORLD, &requests[3]));
    CHECK_MPI(MPI_Waitall(4, requests, MPI_STATUSES_IGNORE));
}

static double advance(void *state, int tuning, int steps)
{
    (void)tuning;
    row *self = state;
    const double start = ranks_start_clock();
    for (int step = 0; step < steps; step++) {
        exchange(self);
        double left = self->values[0];
        for (int p = 1; p <= self->count; p++) {
            const double own = self->values[p];
            self->values[p] = row_task(left, own, self->values[p + 1], self->work);
            left = own;
        }
    }
    return ranks_max(bench_now() - start);
}

static void run(const bench_case *given)
{
    const int rank = ranks_mine();
    const int ranks = ranks_count();
    if (ranks > ROW_PATCHES)
        bench_die("%d ranks are too many for %d patches", ranks, ROW_PATCHES);
    row self = {.count = ROW_PATCHES * (rank + 1) / ranks - ROW_PATCHES * rank / ranks,
                .left = rank > 0 ? rank - 1 : MPI_PROC_NULL,
                .right = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL,
                .work = given->work};
    bench_result result = bench_measure(given, advance, &self, 1);
    double sum = 0;
    for (int p = 1; p <= self.count; p++)
        sum += self.values[p];
    result.answer = ranks_sum(sum) / ROW_PATCHES;
    ranks_report(&result);
}

int main(int argc, char **argv)
{
    ranks_each_case(argc, argv, run);
    return 0;
}
