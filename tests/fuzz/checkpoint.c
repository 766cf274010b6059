/* Fuzzes --restart, on a program with variables of every kind, particles, and one level or three.
 * An input is a list of changes to a whole checkpoint: plain damage, or a forgery whose checksums
 * are right. */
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

typedef struct original {
    int levels;
    uint8_t *file;
    size_t size;
    uint64_t unbroken_digest;
} original;

static original originals[] = {{.levels = 1}, {.levels = 3}};

/* HDF5 leaks when a file is damaged. What Selvedge leaves open in it is counted instead. */
const char *leaks_of_others(void) __asm__("__lsan_default_suppressions");
const char *leaks_of_others(void)
{
    return "leak:libhdf5";
}

static ending run(int levels, int64_t steps, const char *flag, const char *other_flag)
{
    const char *words[] = {"fuzzed",   "--threads=1", "--device=cpu", "--overwrite", flag,
                           other_flag, NULL};
    slv_runtime *rt = slv_start(&(slv_runtime_desc){.argc = 6, .argv = (char **)words});
    const slv_grid_desc grid = {.cells = {5, 3, 2}, .patch = {3, 2, 2}, .periodic = {true}};
    model problem;
    model_declare_on_levels(&problem, rt, &grid, (slv_adapt_desc){levels, .every = 3});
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
    for (original *whole = originals; whole < originals + 2; whole++) {
        const ending unbroken = run(whole->levels, ALL_STEPS, "--no-output", "--no-output");
        REQUIRE(unbroken.exit_status == 0);
        whole->unbroken_digest = unbroken.digest;
        REQUIRE(
            run(whole->levels, SAVED_STEPS, "--output=run", "--checkpoint-every=2").exit_status ==
            0);
        whole->file = read_file(CHECKPOINT, &whole->size);
    }
}

/* False if the file is still whole. */
static bool damage(const original *whole, choices *from)
{
    uint8_t *bytes = malloc(whole->size);
    REQUIRE(bytes);
    memcpy(bytes, whole->file, whole->size);
    const size_t size = choose(from, 1) % 16 == 1 ? choose(from, 2) % whole->size : whole->size;
    while (from->left > 0) {
        const size_t place = choose(from, 2) % whole->size;
        bytes[place] ^= (uint8_t)choose(from, 1);
    }
    write_file(CHECKPOINT, bytes, size);
    const bool changed = size < whole->size || memcmp(bytes, whole->file, size) != 0;
    free(bytes);
    return changed;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!originals[0].file)
        start();
    choices from = {data, size};
    const uint64_t kind = choose(&from, 1);
    const original *whole = &originals[kind / 8 % 2];
    const bool forged = kind % 8 != 0;
    if (forged) {
        write_file(CHECKPOINT, whole->file, whole->size);
        forge_checkpoint(CHECKPOINT, &from);
    }
    const bool changed = forged || damage(whole, &from);

    /* A forgery may hold other values, but damage must be noticed or make no difference. */
    const ending found = run(whole->levels, ALL_STEPS, "--restart=run", "--no-output");
    REQUIRE(found.exit_status == 0 || (changed && found.exit_status == 1));
    REQUIRE(forged || found.exit_status != 0 || found.digest == whole->unbroken_digest);
    REQUIRE(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL) == 0);
    return 0;
}
