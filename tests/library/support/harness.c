#include "support/harness.h"

#include "runtime/start.h"
#include "support/fake_device.h"
#include "support/spy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SKIPPED = 77,
    MOST_RUNS = 512,
    MOST_WORDS = 32,
    LINE_SIZE = 1024
};

test_place here;

static int count_devices(const char **why_none)
{
    return here.real_gpu ? slv_gpu_driver.count(why_none) : 1;
}

static bool pci_address(int index, char *address, int size)
{
    return here.real_gpu && slv_gpu_driver.pci_address(index, address, size);
}

static slv_device *open_device(int index, const char **why_not)
{
    slv_device *device =
        spy_on(here.real_gpu
                   ? slv_gpu_driver.open(index, why_not)
                   : fake_device_open(here.seed * 8 + (uint64_t)here.rank, here.device == DIRECT));
    if (here.device != NCCL) /* which a machine with several cards would choose */
        spy_hide_links();
    return device;
}

const slv_driver test_driver = {count_devices, pci_address, open_device};

long setting(const char *name, long usual)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : usual;
}

slv_runtime_desc command_line(const char *program, const char *arguments)
{
    static char line[LINE_SIZE];
    static char *words[MOST_WORDS];
    snprintf(line, sizeof line, "%s %s", program, arguments);
    int count = 0;
    char *rest = NULL;
    for (char *word = strtok_r(line, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        words[count++] = word;
    words[count] = NULL;
    return (slv_runtime_desc){.argc = count, .argv = words, .comm = &here.comm};
}

slv_runtime *start(const char *flags)
{
    slv_runtime_desc desc = command_line(
        here.device == STAGED ? "test --threads 1 --gpu-messages staged"
        : here.device == NCCL && !strstr(flags, "--device") ? "test --threads 1 --gpu-messages nccl"
                                                            : "test --threads 1",
        flags);
    desc.device = here.device == CPU      ? SLV_DEVICE_CPU
                  : here.device == HYBRID ? SLV_DEVICE_HYBRID
                                          : SLV_DEVICE_GPU;
    return slv_start_with(&desc, &test_driver);
}

slv_runtime *start_formatted(const char *format, ...)
{
    char flags[LINE_SIZE / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(flags, sizeof flags, format, arguments);
    va_end(arguments);
    return start(flags);
}

slv_runtime *lenient(slv_runtime *rt)
{
    rt->modes.lenient = true;
    return rt;
}

slv_runtime *start_alone(void)
{
    MPI_Comm alone = MPI_COMM_SELF;
    return slv_start(&(slv_runtime_desc){.threads = 1, .device = SLV_DEVICE_CPU, .comm = &alone});
}

void finish(slv_runtime *rt)
{
    assert_fine(rt);
    assert_int_equal(slv_finish(rt), 0);
}

void check_contains(const char *file, int line, const char *text, const char *phrase)
{
    if (!strstr(text, phrase))
        fail_msg("%s:%d: rank %d expected [%s] in [%s]", file, line, here.rank, phrase, text);
}

void check_exactly(const char *file, int line, double actual, double expected)
{
    if (actual != expected)
        fail_msg("%s:%d: rank %d has %.17g, not %.17g", file, line, here.rank, actual, expected);
}

void check_failure(const char *file, int line, slv_runtime *rt, slv_status status,
                   const char *const *phrases)
{
    if (slv_failure(rt) != status)
        fail_msg("%s:%d: rank %d has status %d, not %d: [%s]", file, line, here.rank,
                 (int)slv_failure(rt), (int)status, slv_failure_message(rt));
    for (; *phrases; phrases++)
        check_contains(file, line, slv_failure_message(rt), *phrases);
    slv_failure_clear(rt);
}

void assert_start_fails(slv_runtime *rt, slv_status status, const char *phrase)
{
    assert_failure(rt, status, phrase);
    assert_null(slv_grid_create(rt, &(slv_grid_desc){.cells = {8}}));
    assert_int_equal(slv_finish(rt), status == SLV_ANSWERED ? 0 : 1);
}

typedef struct test_run {
    const test *test;
    test_device device;
    char name[128];
} test_run;

/* A teardown, so that it follows a skipped test too. Ranks with no part in a test sleep here, and
 * leave the cores to the others. */
static int wait_for_all_ranks(void **state)
{
    (void)state;
    if (here.comm != MPI_COMM_NULL)
        MPI_Comm_free(&here.comm);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
        usleep(500);
    return 0;
}

static void run_on_its_ranks(void **state)
{
    const test_run *run = *state;
    int size = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &here.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    here.ranks = run->test->ranks;
    here.device = run->device;
    here.seed = 0;
#ifndef SLV_HAS_NCCL
    if (here.real_gpu && here.device == NCCL)
        skip();
#endif
    if (size < here.ranks)
        fail_msg("this needs %d ranks; start more, or give --single-rank", here.ranks);
    MPI_Comm_split(MPI_COMM_WORLD, here.rank < here.ranks ? 0 : MPI_UNDEFINED, 0, &here.comm);
    if (here.comm != MPI_COMM_NULL)
        run->test->run();
}

static bool is_given(int argc, char **argv, const char *word)
{
    for (int n = 1; n < argc; n++)
        if (strcmp(argv[n], word) == 0)
            return true;
    return false;
}

static size_t choose_runs(int argc, char **argv, const suite *from, test_run *runs)
{
    static const char *const devices[] = {"cpu", "staged", "direct", "hybrid", "nccl"};
    const bool only_nccl = is_given(argc, argv, "--nccl");
    const bool single_rank = is_given(argc, argv, "--single-rank");
    size_t count = 0;
    for (const test *each = from->tests; each->name; each++) {
        if (!(is_given(argc, argv, from->name) || is_given(argc, argv, each->name)) ||
            (single_rank && each->ranks > 1))
            continue;
        unsigned wanted = each->devices;
        if (only_nccl)
            wanted = wanted & STAGED && each->ranks > 1 ? NCCL : 0;
        for (int n = here.real_gpu ? 1 : 0; n < SLV_LENGTH(devices); n++) {
            if (!(wanted >> n & 1))
                continue;
            test_run *run = &runs[count++];
            *run = (test_run){.test = each, .device = (test_device)(1 << n)};
            snprintf(run->name, sizeof run->name, "%s (%s, %d rank%s)", each->name, devices[n],
                     each->ranks, each->ranks == 1 ? "" : "s");
        }
    }
    return count;
}

static int run_under_mpi(test_run *runs, size_t count)
{
    static struct CMUnitTest tests[MOST_RUNS];
    for (size_t n = 0; n < count; n++)
        tests[n] = (struct CMUnitTest){.name = runs[n].name,
                                       .test_func = run_on_its_ranks,
                                       .teardown_func = wait_for_all_ranks,
                                       .initial_state = &runs[n]};
    int level = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &here.rank);
    if (here.rank > 0 && !freopen("/dev/null", "w", stdout))
        return EXIT_FAILURE;
    /* NCCL lets ranks share a card only if it takes them for different hosts. */
    char host[32];
    snprintf(host, sizeof host, "rank-%d", here.rank);
    setenv("NCCL_HOSTID", host, 0);
    setenv("NCCL_SOCKET_IFNAME", "lo", 0);
    /* A rank that went on to the next test would leave the others waiting. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    const int failed = _cmocka_run_group_tests("library", tests, count, NULL, NULL);
    MPI_Finalize();
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const suite *suites;

void add_suite(suite *added)
{
    added->next = suites;
    suites = added;
}

int main(int argc, char **argv)
{
    static test_run runs[MOST_RUNS];
    here.real_gpu = is_given(argc, argv, "--gpu");
    const char *why_none = "";
    if (count_devices(&why_none) == 0) {
        printf("skipped: there is no GPU: %s\n", why_none);
        return SKIPPED;
    }
    size_t chosen = 0;
    for (const suite *each = suites; each; each = each->next)
        chosen += choose_runs(argc, argv, each, runs + chosen);
    if (chosen > 0)
        return run_under_mpi(runs, chosen);
    fprintf(
        stderr,
        "usage: [mpirun -n N] %s [--gpu] [--nccl] [--single-rank] SUITE|TEST...\nsuites:", argv[0]);
    for (const suite *each = suites; each; each = each->next)
        fprintf(stderr, " %s", each->name);
    fputc('\n', stderr);
    return EXIT_FAILURE;
}
