/* usage: mpirun -n 6 test_files SUITE */
#include "support/trial.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(void);
    } suites[] = {{"output", test_output},
                  {"load", test_load},
                  {"restart", test_restart},
                  {"stops", test_stops},
                  {"faults", test_faults},
                  {"dead_disk", test_dead_disk},
                  {"particles", test_particles},
                  {"fake_gpu", test_fake_gpu},
                  {"real_gpu", test_real_gpu},
                  {"level_restart", test_level_restart},
                  {"level_output", test_level_output},
                  {"memory", test_memory},
                  {"changes", test_changes},
                  {"keeping", test_keeping}};
    int level = 0;
    if (argc != 2 || MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level) != MPI_SUCCESS)
        return EXIT_FAILURE;
    if (world_rank() != 0 && !freopen("/dev/null", "w", stdout))
        return EXIT_FAILURE;
    int status = EXIT_FAILURE;
    for (size_t n = 0; n < COUNT(suites); n++)
        if (strcmp(argv[1], suites[n].name) == 0)
            status = suites[n].run();
    return MPI_Finalize() == MPI_SUCCESS ? status : EXIT_FAILURE;
}
