/* Runs each test on the ranks and devices that it asks for, all in one MPI job. */
#ifndef TESTS_SUPPORT_HARNESS_H
#define TESTS_SUPPORT_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "runtime/base/arena.h"
#include "runtime/runtime.h"

#include <selvedge/selvedge.h>

typedef enum test_device {
    CPU = 1,
    STAGED = 2, /* a GPU whose messages go through the host */
    DIRECT = 4, /* a GPU with a CUDA-aware MPI; on a real one, with the MPI that there is */
    HYBRID = 8,
    NCCL = 16, /* GPUs that send to each other. --nccl runs the tests for STAGED on these */

    GPU = STAGED,
    BOTH = CPU | GPU,
    EVERY_GPU = STAGED | DIRECT,
    EVERY_DEVICE = CPU | STAGED | DIRECT | HYBRID
} test_device;

typedef struct test {
    const char *name; /* NULL ends a suite */
    void (*run)(void);
    int ranks;
    unsigned devices; /* it runs once on each */
} test;

/* clang-format off */
#define TEST(function, ranks, devices) {#function, function, ranks, devices}
/* clang-format on */

typedef struct suite {
    const char *name;
    const test *tests;
    const struct suite *next;
} suite;

void add_suite(suite *added);

/* Begins a table of tests, which the command line selects by `name`. */
#define SUITE(name)                                                   \
    extern const test name##_suite[];                                 \
    __attribute__((constructor)) static void add_##name##_suite(void) \
    {                                                                 \
        static suite it = {#name, name##_suite, NULL};                \
        add_suite(&it);                                               \
    }                                                                 \
    const test name##_suite[]

/* Where the present test runs. */
typedef struct test_place {
    MPI_Comm comm;
    int rank;
    int ranks;
    test_device device;
    bool real_gpu;
    uint64_t seed; /* of the fake device */
} test_place;

extern test_place here;

/* The fake or the real driver, with a spy on its device. */
extern const slv_driver test_driver;

/* A number from the environment, by which a test is asked for more cases or for another seed. */
long setting(const char *name, long usual);

/* Splits words at spaces. They last until the next call. */
slv_runtime_desc command_line(const char *program, const char *arguments);

/* A runtime for the present test, with one thread unless the flags say otherwise. */
slv_runtime *start(const char *flags);
__attribute__((format(printf, 1, 2))) slv_runtime *start_formatted(const char *format, ...);

/* Lets --protect and --skew-steps apply to whatever they can, where they would be refused. */
slv_runtime *lenient(slv_runtime *rt);

/* One rank, one thread and the CPU, beside the present test's. */
slv_runtime *start_alone(void);

/* Ends a runtime that must not have failed. */
void finish(slv_runtime *rt);

#define assert_fine(rt) assert_string_equal(slv_failure_message(rt), "")

/* Every rank has this failure, with each of the phrases in its message. It is then cleared. */
#define assert_failure(rt, status, ...) \
    check_failure(__FILE__, __LINE__, rt, status, (const char *const[]){__VA_ARGS__, NULL})
void check_failure(const char *file, int line, slv_runtime *rt, slv_status status,
                   const char *const *phrases);

/* The same for a runtime that could not start. That cannot be cleared, so this ends it. */
void assert_start_fails(slv_runtime *rt, slv_status status, const char *phrase);

#define assert_contains(text, phrase) check_contains(__FILE__, __LINE__, text, phrase)
void check_contains(const char *file, int line, const char *text, const char *phrase);

#define assert_exactly(actual, expected) check_exactly(__FILE__, __LINE__, actual, expected)
void check_exactly(const char *file, int line, double actual, double expected);

#endif
