/* Runs the model on some of this program's ranks. Every rank makes every call here, and learns the
 * same outcome, so that all pass or fail an assertion together. */
#ifndef TESTS_FILES_SUPPORT_TRIAL_H
#define TESTS_FILES_SUPPORT_TRIAL_H

#include "sample/model.h"
#include "support/files.h"

typedef struct trial {
    int ranks; /* 1 by default */
    const char *flags;
    int64_t steps;      /* 12 by default */
    slv_grid_desc grid; /* 13 x 7 x 5 cells in uneven patches by default */
    slv_files_desc files;
    slv_adapt_desc levels; /* one by default */
    bool stop_on_signal;
    const struct slv_driver *driver; /* CUDA's by default */

    /* Takes the place of the one call of slv_run. */
    void (*program)(model *problem, slv_run_result *result);
} trial;

static inline trial with(trial given, int ranks, const char *flags, int64_t steps)
{
    given.ranks = ranks;
    given.flags = flags;
    given.steps = steps;
    return given;
}

typedef struct outcome {
    int exit_status;
    slv_run_result result; /* without its folder */
    uint64_t digest;
    char errors[4096]; /* standard error */
} outcome;

outcome attempt(trial given);

/* These assert the exit status, and the second some words of the message. */
outcome succeed(trial given);
void assert_fails(trial given, const char *words);

int world_rank(void);

/* Returns once every rank has got here. */
void meet(void);

/* The names in a folder, sorted, with a space between them. */
void assert_listing(const char *folder, const char *names);
void assert_same_file(const char *one, const char *other);

/* The caller frees the bytes. */
char *read_bytes(const char *path, size_t *size);

/* Rank 0 replaces the file, and the others wait for that. */
void write_bytes(const char *path, const char *bytes, size_t size);

/* Each test runs in an empty folder. */
int enter_shared_folder(void **state);
int leave_shared_folder(void **state);
#define FILE_TEST(test) \
    cmocka_unit_test_setup_teardown(test, enter_shared_folder, leave_shared_folder)

/* For programs that run twice: these steps, and then the usual run without `init`. */
void run_after_spin_up(model *problem, int64_t steps, slv_run_result *result);

/* A program with particles, which asserts that they end where they must. */
void walk_in_place_of_the_model(model *problem, slv_run_result *result);

/* The tests' own GPU, which runs on the CPU. */
extern const struct slv_driver fake_driver;

/* The suites. Each returns how many tests failed. */
int test_output(void);
int test_load(void);
int test_restart(void);
int test_changes(void);
int test_keeping(void);
int test_particles(void);
int test_level_restart(void);
int test_level_output(void);
int test_stops(void);
int test_faults(void);
int test_memory(void);
int test_dead_disk(void);
int test_fake_gpu(void);
int test_real_gpu(void);

#endif
