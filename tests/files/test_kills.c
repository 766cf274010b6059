/* Whole jobs that are killed at random moments, or told to stop. */
#include "support/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SAVED "Saved the checkpoint of step "
#define BUSY "--output f --output-every 1 --checkpoint-every 1 --checkpoints-kept 1"

enum {
    KILLS = 8,
    MOST_RANKS = 2
};

typedef struct job {
    pid_t launcher;
    FILE *output;
    pid_t ranks[MOST_RANKS];
    int rank_count;
    int64_t first_saved;
    int64_t last_saved;
    uint64_t digest;
} job;

static job start(int ranks, const char *flags)
{
    char *command = text_of(
        "exec \"$0\" " MPIEXEC_RANKS_FLAG " %d \"$1\" --threads 1 --device cpu %s", ranks, flags);
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    const pid_t launcher = fork();
    if (launcher == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        execl("/bin/sh", "sh", "-c", command, MPIEXEC, SAMPLE, NULL);
        _exit(127);
    }
    free(command);
    const job started = {.launcher = launcher, .output = fdopen(ends[0], "r")};
    assert_true(launcher > 0 && started.output && close(ends[1]) == 0);
    return started;
}

/* False at the end of the job's output. */
static bool read_line(job *running)
{
    char line[4096];
    if (!fgets(line, sizeof line, running->output))
        return false;
    if (strstr(line, "damaged") || strstr(line, "error:") || strstr(line, "cannot be read"))
        fail_msg("%s", line);
    const char *last_word = strrchr(line, ' ');
    if (strstr(line, "process ") == line && running->rank_count < MOST_RANKS)
        running->ranks[running->rank_count++] = (pid_t)strtol(last_word, NULL, 10);
    if (strstr(line, "digest ") == line)
        running->digest = strtoull(last_word, NULL, 10);
    if (strstr(line, SAVED) == line)
        running->last_saved = strtoll(last_word, NULL, 10);
    if (!running->first_saved)
        running->first_saved = running->last_saved;
    return true;
}

static void await_checkpoint(job *running, int ranks)
{
    while (!running->last_saved || running->rank_count < ranks)
        assert_true(read_line(running));
}

static int finish(job *running)
{
    while (read_line(running))
        continue;
    int status = 0;
    assert_int_equal(waitpid(running->launcher, &status, 0), running->launcher);
    assert_int_equal(fclose(running->output), 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void assert_goes_on_as_unbroken(int64_t last_saved)
{
    const char *starts[] = {"--restart f", "--output whole"};
    uint64_t digests[2];
    for (int n = 0; n < 2; n++) {
        char *flags = text_of("%s --steps %" PRId64, starts[n], last_saved + 5);
        job rest = start(1, flags);
        assert_int_equal(finish(&rest), 0);
        digests[n] = rest.digest;
        free(flags);
    }
    assert_true(digests[0] != 0 && digests[0] == digests[1]);
    char *histories[] = {read_file("f/history.csv"), read_file("whole/history.csv")};
    assert_string_equal(histories[0], histories[1]);
    free(histories[0]);
    free(histories[1]);
}

static void assert_series_reaches(int64_t step)
{
    json_t *index = json_load_file("f/fields.vtkhdf.series", 0, NULL);
    const json_t *files = json_object_get(index, "files");
    assert_true((int64_t)json_array_size(files) > step);
    for (size_t n = 0; n < json_array_size(files); n++) {
        char *path =
            text_of("f/%s", json_string_value(json_object_get(json_array_get(files, n), "name")));
        assert_int_equal(access(path, R_OK), 0);
        free(path);
    }
    json_decref(index);
}

/* The job does little but write, so nearly every kill lands within a file. */
static void kills_lose_nothing_that_was_saved(void **state)
{
    (void)state;
    unsigned seed = (unsigned)time(NULL);
    print_message("seed %u\n", seed);
    int64_t last_saved = 0;
    for (int n = 0; n < KILLS; n++) {
        const int ranks = 1 + n % MOST_RANKS;
        job running =
            start(ranks, n ? BUSY " --steps 1000000 --restart f" : BUSY " --steps 1000000");
        await_checkpoint(&running, ranks);
        assert_true(running.first_saved > last_saved);
        usleep((useconds_t)rand_r(&seed) % 50000);
        assert_int_equal(kill(running.ranks[rand_r(&seed) % ranks], SIGKILL), 0);
        assert_int_not_equal(finish(&running), 0);
        last_saved = running.last_saved;
        assert_series_reaches(last_saved);
    }
    assert_goes_on_as_unbroken(last_saved);
}

static void the_launcher_passes_on_sigusr1(void **state)
{
    (void)state;
    job running = start(2, "--output f --checkpoint-every 50 --steps 1000000000 --stop-on-signal");
    await_checkpoint(&running, 2);
    assert_int_equal(kill(running.launcher, SIGUSR1), 0);
    assert_int_equal(finish(&running), 75);
    assert_goes_on_as_unbroken(running.last_saved);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(kills_lose_nothing_that_was_saved, enter_scratch_folder,
                                        leave_scratch_folder),
        cmocka_unit_test_setup_teardown(the_launcher_passes_on_sigusr1, enter_scratch_folder,
                                        leave_scratch_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
