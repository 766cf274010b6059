/* Jacobi with MPI: a slab per rank, whose inner planes are swept while its ghost planes travel. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/ranks.h"
#include "handwritten/slab_sweep.h"

enum {
    REQUESTS_PER_VARIABLE = 4
};

typedef struct solver {
    slab fields;
    int request_count;
    MPI_Request *requests[2]; /* for each version */
    double residual;
} solver;

/* Planes are contiguous, so nothing is packed. */
static void plan_side(const slab *fields, int variable, int version, int side,
                      MPI_Request *requests)
{
    const int rank = ranks_mine() + side;
    const int peer = rank >= 0 && rank < ranks_count() ? rank : MPI_PROC_NULL;
    const int rim = side < 0 ? fields->first_plane : fields->end_plane - 1;
    CHECK_MPI(MPI_Recv_init(slab_plane(fields, variable, version, rim + side), (int)fields->plane,
                            MPI_DOUBLE, peer, variable, MPI_COMM_WORLD, &requests[0]));
    CHECK_MPI(MPI_Send_init(slab_plane(fields, variable, version, rim), (int)fields->plane,
                            MPI_DOUBLE, peer, variable, MPI_COMM_WORLD, &requests[1]));
}

static MPI_Request *plan_exchange(const solver *self, int version)
{
    MPI_Request *requests = bench_allocate(self->request_count, sizeof(MPI_Request));
    MPI_Request *next = requests;
    for (int variable = 0; variable < self->fields.variables; variable++)
        for (int side = -1; side <= 1; side += 2, next += 2)
            plan_side(&self->fields, variable, version, side, next);
    return requests;
}

static double advance(void *state, int tuning, int steps)
{
    solver *self = state;
    const slab *fields = &self->fields;
    const int inner_first = fields->first_plane + (ranks_mine() > 0);
    const int inner_end = fields->end_plane - (ranks_mine() < ranks_count() - 1);
    if (inner_end < inner_first)
        bench_die("%d cells are too few for %d ranks", fields->cells, ranks_count());

    const double start = ranks_start_clock();
    for (int step = 0; step < steps; step++) {
        MPI_Request *requests = self->requests[step % 2];
        CHECK_MPI(MPI_Startall(self->request_count, requests));
        double residual = slab_sweep(fields, tuning, step, inner_first, inner_end);
        CHECK_MPI(MPI_Waitall(self->request_count, requests, MPI_STATUSES_IGNORE));
        residual += slab_sweep(fields, tuning, step, fields->first_plane, inner_first);
        residual += slab_sweep(fields, tuning, step, inner_end, fields->end_plane);
        self->residual = ranks_sum(residual);
    }
    return ranks_max(bench_now() - start);
}

static void run(const bench_case *given)
{
    solver self = {.fields = slab_create(given, ranks_mine(), ranks_count()),
                   .request_count = REQUESTS_PER_VARIABLE * given->variables};
    for (int version = 0; version < 2; version++)
        self.requests[version] = plan_exchange(&self, version);

    bench_result result = bench_measure(given, advance, &self, SLAB_SWEEP_TUNINGS);
    result.answer = self.residual;
    ranks_report(&result);

    for (int version = 0; version < 2; version++) {
        for (int n = 0; n < self.request_count; n++)
            CHECK_MPI(MPI_Request_free(&self.requests[version][n]));
        free(self.requests[version]);
    }
    slab_destroy(&self.fields);
}

int main(int argc, char **argv)
{
    ranks_each_case(argc, argv, run);
    return 0;
}
