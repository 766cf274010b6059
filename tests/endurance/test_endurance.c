/* A long run of a small problem keeps its memory flat, MPI's, HDF5's and CUDA's included. It makes
 * a million steps unless --steps says otherwise, and takes all the runtime's flags. */
#include "runtime/runtime.h"
#include "sample/model.h"

#include <dirent.h>
#include <inttypes.h>
#include <malloc.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    SKIPPED = 77,
    LOOKS = 10,
    WARM_LOOK = 2 /* by then every library has filled its caches */
};

enum {
    HEAP,
    RESIDENT,
    GPU,
    FILES,
    GAUGES
};

static const struct {
    const char *name;
    int64_t slack;
} gauges[GAUGES] = {
    {"heap bytes", 1 << 16}, {"resident bytes", 1 << 20}, {"GPU bytes free", 0}, {"open files", 0}};

typedef struct trial {
    slv_runtime *rt;
    int64_t steps;
    int looks;
    int64_t readings[LOOKS][GAUGES];
} trial;

static int64_t resident_bytes(void)
{
    char line[256] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    assert_true(file && fgets(line, sizeof line, file) && fclose(file) == 0);
    return strtoll(strchr(line, ' '), NULL, 10) * sysconf(_SC_PAGESIZE);
}

static int64_t open_files(void)
{
    int64_t count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (folder && readdir(folder))
        count++;
    assert_true(folder && closedir(folder) == 0);
    return count;
}

static slv_status look(const slv_run_result *so_far, void *user)
{
    (void)so_far;
    trial *it = user;
    slv_device *device = it->rt->device;
    const struct mallinfo2 heap = mallinfo2();
    int64_t *reading = it->readings[it->looks++];
    reading[HEAP] = (int64_t)(heap.uordblks + heap.hblkhd);
    reading[RESIDENT] = resident_bytes();
    reading[GPU] = device ? (int64_t)device->calls->free_bytes(device) : 0;
    reading[FILES] = open_files();
    return SLV_OK;
}

static void memory_stays_flat(void **state)
{
    trial *it = *state;
    model problem;
    model_declare(&problem, it->rt, &(slv_grid_desc){.cells = {8, 8, 8}, .patch = {4, 4, 4}});
    problem.run.callback = look;
    problem.run.callback_every = it->steps / LOOKS;
    problem.run.max_steps = LOOKS * problem.run.callback_every;
    problem.run.user = it;
    slv_run(problem.step, &problem.run, NULL);
    assert_string_equal(slv_failure_message(it->rt), "");
    assert_int_equal(it->looks, LOOKS);

    bool flat = true;
    for (int gauge = 0; gauge < GAUGES; gauge++) {
        const int64_t warm = it->readings[WARM_LOOK - 1][gauge];
        const int64_t last = it->readings[LOOKS - 1][gauge];
        printf("rank %d, %s: %" PRId64 " after step %" PRId64 ", and %+" PRId64 " by step %" PRId64
               "\n",
               it->rt->rank, gauges[gauge].name, warm, WARM_LOOK * problem.run.callback_every,
               last - warm, problem.run.max_steps);
        flat = flat && (gauge == GPU ? warm - last : last - warm) <= gauges[gauge].slack;
    }
    assert_true(flat);
}

int main(int argc, char **argv)
{
    trial it = {.steps = 1000000};
    const slv_flag flags[] = {{"steps", "N", "steps to make", .integer = &it.steps, .min = LOOKS},
                              {0}};
    it.rt = slv_start(&(slv_runtime_desc){.argc = argc, .argv = argv, .flags = flags});
    const slv_status status = slv_failure(it.rt);
    const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(memory_stays_flat, &it)};
    const int failed = status ? 0 : cmocka_run_group_tests(tests, NULL, NULL);
    const int exit_status = slv_finish(it.rt);
    return status == SLV_DEVICE_FAILED ? SKIPPED : failed || exit_status;
}
