/* Flags, the environment, and the choice of a device. */
#include "runtime/start.h"
#include "support/capture.h"
#include "support/harness.h"
#include "support/models.h"

#include <stdlib.h>
#include <string.h>

typedef struct settings {
    bool on;
    int64_t steps;
    int cells[3];
    double tolerance;
    int scheme;
    const char *report;
    const char *operand;
} settings;

static settings given;

static const slv_flag flags[] = {
    {"quiet", NULL, "say less", .on = &given.on},
    {"steps", "N", "how many", .integer = &given.steps, .min = 1, .max = 100},
    {"cells", "N[,N,N]", "how large", .triple = given.cells, .min = 1},
    {"tolerance", "X", "how close", .real = &given.tolerance, .positive = true},
    {"scheme", "euler|rk3", "which", .choice = &given.scheme},
    {"report", "FILE", "where", .text = &given.report},
    {0},
};

static slv_runtime *start_program(const char *arguments, const slv_driver *driver)
{
    given = (settings){.steps = 7};
    slv_runtime_desc desc = command_line("some/folder/program", arguments);
    desc.flags = flags;
    desc.operand = &given.operand;
    desc.usage = "usage: program FILE";
    desc.threads = 3;
    return slv_start_with(&desc, driver);
}

static int count_none(const char **why_none)
{
    *why_none = "none is fitted";
    return 0;
}

static const slv_driver no_gpu = {.count = count_none};

static void flags_reach_their_targets(void)
{
    slv_runtime *rt = start_program(
        "--quiet --cells 2,3,4 in.ups --tolerance=1e-3 --scheme rk3 --report a.txt", &no_gpu);
    assert_true(given.on);
    assert_int_equal(given.steps, 7);
    assert_memory_equal(given.cells, ((int[]){2, 3, 4}), sizeof given.cells);
    assert_exactly(given.tolerance, 1e-3);
    assert_int_equal(given.scheme, 1);
    assert_string_equal(given.report, "a.txt");
    assert_string_equal(given.operand, "in.ups");
    finish(rt);

    rt = start_program("--cells 5 --steps 1e2 -- --quiet", &no_gpu);
    assert_memory_equal(given.cells, ((int[]){5, 5, 5}), sizeof given.cells);
    assert_int_equal(given.steps, 100);
    assert_false(given.on);
    assert_string_equal(given.operand, "--quiet");
    finish(rt);
}

static void bad_flags_are_named(void)
{
    static const char *const cases[][2] = {
        {"--speed 3", "unknown flag --speed"},
        {"--ste 3", "unknown flag --ste"},
        {"--stesp 3", "unknown flag --stesp; did you mean --steps?"},
        {"--cells 1-2-3", "--cells takes"},
        {"--cells 1,2,3,", "--cells takes"},
        {"-x", "unknown flag -x"},
        {"--steps", "--steps needs a value"},
        {"--report --quiet", "--report needs a value"},
        {"--quiet=2", "--quiet takes on or off, not \"2\""},
        {"--steps 101", "--steps takes a whole number from 1 to 100, not \"101\""},
        {"--steps 2.5", "--steps takes a whole number"},
        {"--steps 1e3", "--steps takes a whole number from 1 to 100, not \"1e3\""},
        {"--steps 1e999", "--steps takes"},
        {"--steps 3x", "not \"3x\""},
        {"--steps 99999999999999999999", "--steps takes"},
        {"--cells 1,2", "--cells takes N or N,N,N"},
        {"--cells 1,2,3,4", "--cells takes"},
        {"--cells 4294967297", "--cells takes"},
        {"--tolerance 0", "--tolerance takes a number above 0"},
        {"--tolerance nan", "not \"nan\""},
        {"--scheme rk", "--scheme takes euler|rk3, not \"rk\""},
        {"--threads 0", "--threads takes"},
        {"--device tpu", "--device takes auto|cpu|gpu|hybrid"},
        {"--fault-task x", "--fault-task needs --inject-faults"},
        {"--fault-tries 1", "--fault-tries needs --inject-faults"},
        {"--allow-changes", "--allow-changes needs --restart"},
        {"--compress 10", "--compress takes"},
        {"--io-hints a=1,b", "--io-hints takes KEY=VALUE"},
        {"--io-hints a=1,", "--io-hints takes KEY=VALUE"},
        {"--io-hints cb_nodes=0", "cb_nodes takes a whole number"},
        {"a b", "unexpected argument \"b\""},
    };
    for (int n = 0; n < SLV_LENGTH(cases); n++) {
        assert_start_fails(start_program(cases[n][0], &no_gpu), SLV_BAD_INPUT, cases[n][1]);
        assert_true(given.steps == 7 && given.cells[0] == 0 && given.tolerance == 0 &&
                    given.scheme == 0 && !given.report && !given.on);
    }
}

static void a_programs_flag_takes_the_place_of_the_runtimes(void)
{
    double angle = 0;
    slv_flag own[] = {{"skew", "DEGREES", "of the mesh", .real = &angle}, {0}, {0}};
    slv_runtime_desc desc = command_line("program", "--skew 30");
    desc.flags = own;
    setenv("SLV_SKEW", "off", 1);
    slv_runtime *rt = slv_start_with(&desc, &no_gpu);
    unsetenv("SLV_SKEW");
    assert_exactly(angle, 30);
    assert_string_equal(slv_runtime_describe(rt).skew, "off");
    finish(rt);
    own[1] = own[0];
    assert_start_fails(slv_start_with(&desc, &no_gpu), SLV_BAD_INPUT, "--skew is declared twice");
}

static void assert_threads(const char *arguments, int expected)
{
    slv_runtime *rt = start_program(arguments, &no_gpu);
    assert_int_equal(slv_runtime_describe(rt).threads, expected);
    finish(rt);
}

static void flags_override_the_environment_and_that_the_program(void)
{
    unsetenv("SLV_THREADS");
    assert_threads("", 3);
    setenv("SLV_THREADS", "2", 1);
    assert_threads("", 2);
    assert_threads("--threads 1", 1);
    setenv("SLV_THREADS", here.rank == 1 ? "many" : "1", 1);
    assert_start_fails(start_program("", &no_gpu), SLV_BAD_INPUT, "SLV_THREADS takes");
    unsetenv("SLV_THREADS");
}

static const char *answer_to(const char *question)
{
    begin_capture(stdout);
    slv_runtime *rt = start_program(question, &no_gpu);
    const char *printed = end_capture();
    assert_int_equal(slv_failure(rt), SLV_ANSWERED);
    assert_int_equal(slv_finish(rt), 0);
    return printed;
}

static void help_and_version_are_printed_once(void)
{
    const char *help = answer_to("--help");
    assert_int_equal(count_in(help, "usage: program FILE\n"), here.rank == 0);
    assert_int_equal(count_in(help, "--scheme euler|rk3"), here.rank == 0);
    assert_int_equal(count_in(help, "--threads N"), here.rank == 0);
    assert_int_equal(count_in(answer_to("-h"), "--threads N"), here.rank == 0);
    assert_string_equal(answer_to("--version"),
                        here.rank == 0 ? "program (Selvedge) " SLV_VERSION "\n" : "");
}

static void help_has_the_called_name_and_hides_the_tuning_flags(void)
{
    slv_runtime_desc desc = command_line("bin/selvedge-thing", "--help");
    desc.flags = flags;
    desc.usage = "Does a thing.";
    begin_capture(stdout);
    assert_int_equal(slv_finish(slv_start_with(&desc, &no_gpu)), 0);
    const char *help = end_capture();
    assert_contains(help, "usage: [mpirun -n N] selvedge-thing [flags]\n\nDoes a thing.\n\n"
                          "Flags:\n  --quiet ");
    assert_contains(help, "\nOutput:\n  --output DIR ");
    assert_int_equal(count_in(help, "--tree-radix"), 0);
    assert_int_equal(count_in(answer_to("--help-all --config absent"), "--tree-radix N"), 1);
}

static int count_on_first_rank(const char **why_none)
{
    return here.rank == 0 ? 1 : count_none(why_none);
}

static void the_gpu_is_used_only_if_every_rank_has_one(void)
{
    slv_driver partial = test_driver;
    partial.count = count_on_first_rank;
    slv_runtime *rt = start_program("", &partial);
    assert_string_equal(slv_runtime_describe(rt).device, "cpu");
    assert_string_equal(slv_runtime_describe(rt).gpu_messages, "");
    finish(rt);
    assert_start_fails(start_program("--device gpu", &partial), SLV_DEVICE_FAILED,
                       "none is fitted");

    rt = start_program("", &test_driver);
    assert_string_equal(slv_runtime_describe(rt).device, "gpu");
    finish(rt);
}

static slv_device *open_on_first_rank(int index, const char **why_not)
{
    *why_not = "it is busy";
    return here.rank == 0 ? test_driver.open(index, why_not) : NULL;
}

static void a_gpu_that_cannot_be_opened_is_reported(void)
{
    slv_driver busy = test_driver;
    busy.open = open_on_first_rank;
    assert_start_fails(start_program("", &busy), SLV_DEVICE_FAILED, "it is busy; --device cpu");
}

static slv_device *open_with_plain_mpi(int index, const char **why_not)
{
    slv_device *device = test_driver.open(index, why_not);
    if (!device)
        return NULL;
    static slv_device_calls calls;
    calls = *device->calls;
    calls.ask_mpi = NULL;
    device->calls = &calls;
    device->mpi_aware = false;
    return device;
}

static void assert_messages(const char *arguments, const slv_driver *driver)
{
    const heat h = make_heat(start_program(arguments, driver),
                             &(slv_grid_desc){{8, 8, 8}, .patch = {4, 4, 4}}, 1);
    const bool direct = h.rt->device->mpi_aware && !strstr(arguments, "staged");
    assert_string_equal(slv_runtime_describe(h.rt).gpu_messages, direct ? "direct" : "staged");
    RUN(h.step, .max_steps = 3);
    assert_int_equal(h.rt->pool.bytes[SLV_GPU] > 0, direct);
    assert_int_equal(h.rt->pool.bytes[SLV_HOST] > 0, !direct);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

static void messages_are_staged_where_they_must_be(void)
{
    slv_driver plain = test_driver;
    plain.open = open_with_plain_mpi;
    assert_messages("", &test_driver);
    assert_messages("--gpu-messages staged", &test_driver);
    assert_messages("", &plain);
    assert_start_fails(start_program("--gpu-messages direct", &plain), SLV_BAD_INPUT,
                       "this MPI does not take GPU memory");
}

SUITE(options) = {
    TEST(flags_reach_their_targets, 1, CPU),
    TEST(a_programs_flag_takes_the_place_of_the_runtimes, 1, CPU),
    TEST(bad_flags_are_named, 2, CPU),
    TEST(flags_override_the_environment_and_that_the_program, 2, CPU),
    TEST(help_and_version_are_printed_once, 2, CPU),
    TEST(help_has_the_called_name_and_hides_the_tuning_flags, 1, CPU),
    TEST(the_gpu_is_used_only_if_every_rank_has_one, 2, GPU),
    TEST(a_gpu_that_cannot_be_opened_is_reported, 2, GPU),
    TEST(messages_are_staged_where_they_must_be, 2, DIRECT),
    {0},
};
