/* Starts MPI and reports, to show how much memory that alone takes. */
#include "common/ranks.h"

static void run(const bench_case *given)
{
    (void)given;
    ranks_report(&(bench_result){0});
}

int main(int argc, char **argv)
{
    ranks_each_case(argc, argv, run);
    return 0;
}
