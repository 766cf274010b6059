/* Fuzzes --restart, on a program with variables of every kind and particles. An input is a list of
 * changes to a whole checkpoint: plain damage, or a forgery whose checksums are right. */
#include "forgery.h"
#include "sample/model.h"
#include "support/walk.h"
#include "target.h"

#include <hdf5.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define CHECKPOINT "run/checkpoints/step_000002.h5"

enum {
    SAVED_STEPS = 2,
    ALL_STEPS = 4
};

typedef struct ending {
    int exit_status;
    uint64_t digest;
} ending;

static uint8_t *whole_file;
static size_t whole_size;
static uint64_t unbroken_digest;

/* HDF5 leaks when a file is damaged. What Selvedge leaves open in it is counted instead. */
const char *leaks_of_others(void) __asm__("__lsan_default_suppressions");
const char *leaks_of_others(void)
{
    return "leak:libhdf5";
}

static ending run(int64_t steps, const char *flag, const char *other_flag)
{
    const char *words[] = {"fuzzed", "--threads=1", "--device=cpu", flag, other_flag, NULL};
    slv_runtime *rt = slv_start(&(slv_runtime_desc){.argc = 5, .argv = (char **)words});
    const slv_grid_desc grid = {.cells = {5, 3, 2}, .patch = {3, 2, 2}, .periodic = {true}};
    model problem;
    model_declare(&problem, rt, &grid);
    const walk walkers = make_walk(rt, grid, (walk_rule){.reach = 9, .death_odds = 9}, 20, true);
    slv_run_once(walkers.birth);
    slv_run_once(walkers.step);
    problem.run.max_steps = steps;
    slv_run(problem.step, &problem.run, NULL);
    slv_run_once(walkers.birth);
    slv_var_stats positions = {0};
    slv_var_measure(walkers.position, &positions);
    const uint64_t digest = model_digest(&problem) + positions.checksum;
    REQUIRE(!slv_failure(rt) == !slv_failure_message(rt)[0]);
    return (ending){slv_finish(rt), digest};
}

static void end_mpi(void)
{
    REQUIRE(MPI_Finalize() == MPI_SUCCESS);
}

static void start(void)
{
    int level = 0;
    REQUIRE(MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level) == MPI_SUCCESS);
    REQUIRE(atexit(end_mpi) == 0);
    enter_own_folder();
    const ending unbroken = run(ALL_STEPS, "--no-output", "--no-output");
    REQUIRE(unbroken.exit_status == 0);
    unbroken_digest = unbroken.digest;
    REQUIRE(run(SAVED_STEPS, "--output=run", "--checkpoint-every=2").exit_status == 0);
    whole_file = read_file(CHECKPOINT, &whole_size);
}

/* False if the file is still whole. */
static bool damage(choices *from)
{
    uint8_t *bytes = malloc(whole_size);
    REQUIRE(bytes);
    memcpy(bytes, whole_file, whole_size);
    const size_t size = choose(from, 1) % 16 == 1 ? choose(from, 2) % whole_size : whole_size;
    while (from->left > 0) {
        const size_t place = choose(from, 2) % whole_size;
        bytes[place] ^= (uint8_t)choose(from, 1);
    }
    write_file(CHECKPOINT, bytes, size);
    const bool changed = size < whole_size || memcmp(bytes, whole_file, size) != 0;
    free(bytes);
    return changed;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!whole_file)
        start();
    choices from = {data, size};
    const bool forged = choose(&from, 1) % 8 != 0;
    if (forged) {
        write_file(CHECKPOINT, whole_file, whole_size);
        forge_checkpoint(CHECKPOINT, &from);
    }
    const bool changed = forged || damage(&from);

    /* A forgery may hold other values, but damage must be noticed or make no difference. */
    const ending found = run(ALL_STEPS, "--restart=run", "--no-output");
    REQUIRE(found.exit_status == 0 || (changed && found.exit_status == 1));
    REQUIRE(forged || found.exit_status != 0 || found.digest == unbroken_digest);
    REQUIRE(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL) == 0);
    return 0;
}
