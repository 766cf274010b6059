#include "common/ranks.h"

#include <stddef.h>

void ranks_check(int error, const char *call)
{
    if (error != MPI_SUCCESS)
        bench_die("%s failed with error %d", call, error);
}

void ranks_each_case(int argc, char **argv, void (*run)(const bench_case *))
{
    int provided = 0;
    CHECK_MPI(MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided));
    bench_each_case(argc, argv, run);
    CHECK_MPI(MPI_Finalize());
}

int ranks_mine(void)
{
    int rank = 0;
    CHECK_MPI(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    return rank;
}

int ranks_count(void)
{
    int count = 0;
    CHECK_MPI(MPI_Comm_size(MPI_COMM_WORLD, &count));
    return count;
}

double ranks_start_clock(void)
{
    CHECK_MPI(MPI_Barrier(MPI_COMM_WORLD));
    return bench_now();
}

static double reduce(double mine, MPI_Op operation)
{
    double all = 0;
    CHECK_MPI(MPI_Allreduce(&mine, &all, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD));
    return all;
}

double ranks_max(double mine)
{
    return reduce(mine, MPI_MAX);
}

double ranks_sum(double mine)
{
    return reduce(mine, MPI_SUM);
}

void ranks_report(const bench_result *result)
{
    if (ranks_mine() == 0)
        bench_report(result);
}
