/* Each allocation of a run fails in turn, on one rank. No rank may hang or crash, the message must
 * name the lack of memory, and no checkpoint may be lost or taken for damaged. */
#include "support/trial.h"
#include "support/walk.h"

#include <errno.h>
#include <mpi.h>
#include <stdatomic.h>
#include <string.h>

#define SAVING "--output f --overwrite --checkpoint-every 1"

static atomic_int calls_to_failure; /* 0 or less for none */

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap names these */
void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size)
{
    if (calls_to_failure <= 0 || --calls_to_failure > 0)
        return __real_calloc(count, size);
    errno = ENOMEM;
    return NULL;
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* False if the run makes fewer calls than that. */
static bool fails_for_memory(trial given, int rank, int call)
{
    calls_to_failure = world_rank() == rank ? call : 0;
    const outcome found = attempt(given);
    int injected = calls_to_failure == 0;
    calls_to_failure = 0;
    assert_int_equal(MPI_Bcast(&injected, 1, MPI_INT, rank, MPI_COMM_WORLD), MPI_SUCCESS);
    if (found.exit_status != injected || (injected && !strstr(found.errors, "memory")) ||
        strstr(found.errors, "damaged"))
        fail_msg("allocation %d of rank %d gave status %d: %s", call, rank, found.exit_status,
                 found.errors);
    return injected;
}

/* The first is the runtime itself, without which a rank cannot reach the others. */
static void fail_each_allocation(trial given)
{
    for (int rank = 0; rank < given.ranks; rank++)
        for (int call = 2; fails_for_memory(given, rank, call);)
            call++;
}

/* A restart that fails must leave all that the next one needs. */
static void check_saving_and_restarting(trial given)
{
    given.ranks = 2;
    given.steps = 1;
    given.flags = SAVING;
    fail_each_allocation(given);
    given.flags = "--restart f --no-output";
    fail_each_allocation(given);
    assert_listing("f/checkpoints", "step_000001.h5");
}

static void levels_lack_memory(void **state)
{
    (void)state;
    check_saving_and_restarting((trial){.grid.cells = {12, 8}, .levels = {2, .every = 1}});
}

static void only_walk(model *problem, slv_run_result *result)
{
    const walk w = make_walk(problem->rt, (slv_grid_desc){.cells = {8}, .patch = {4}},
                             (walk_rule){.reach = 30, .death_odds = 9}, 200, true);
    slv_run_once(problem->run.init);
    slv_run(w.step, &(slv_run_desc){.init = w.birth, .max_steps = problem->run.max_steps}, result);
}

static void particles_lack_memory(void **state)
{
    (void)state;
    check_saving_and_restarting((trial){.grid.cells = {8}, .program = only_walk});
}

int test_memory(void)
{
    const struct CMUnitTest tests[] = {FILE_TEST(levels_lack_memory),
                                       FILE_TEST(particles_lack_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
