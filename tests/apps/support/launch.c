#include "support/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_WORDS 64

static const char *device = "cpu";
static bool with_files;

void allow_files(void)
{
    with_files = true;
}

static int spawn_and_wait(char *const *words)
{
    const int writing = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_t files;
    assert_int_equal(posix_spawn_file_actions_init(&files), 0);
    assert_int_equal(posix_spawn_file_actions_addopen(&files, 0, "/dev/null", O_RDONLY, 0), 0);
    assert_int_equal(posix_spawn_file_actions_addopen(&files, 1, "stdout", writing, 0600), 0);
    assert_int_equal(posix_spawn_file_actions_addopen(&files, 2, "stderr", writing, 0600), 0);

    pid_t child = 0;
    int status = 0;
    assert_int_equal(posix_spawnp(&child, words[0], &files, NULL, words, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(posix_spawn_file_actions_destroy(&files), 0);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

int launch(int ranks, const char *command)
{
    assert_true(unlink("summary.json") == 0 || errno == ENOENT);

    /* Words end at a line break, so that the build's paths may hold spaces. The command's own
     * flags come last, and so override these. */
    const int name_length = (int)strcspn(command, " ");
    char *line = text_of("%s\n%s\n%d\n%s/%.*s --device %s --threads 1 --summary summary.json%s%s",
                         MPIEXEC, MPIEXEC_RANKS_FLAG, ranks, APPS, name_length, command, device,
                         with_files ? "" : " --no-output", command + name_length);
    for (char *space = strstr(line, APPS "/") + strlen(APPS); (space = strchr(space, ' '));)
        *space = '\n';
    char *words[MAX_WORDS] = {0};
    char *rest = line;
    for (int n = 0; n < MAX_WORDS - 1; n++)
        words[n] = strsep(&rest, "\n");
    assert_null(rest);

    const int status = spawn_and_wait(words);
    free(line);
    return status;
}

void run_app(int ranks, const char *command)
{
    const int status = launch(ranks, command);
    char *errors = read_file("stderr");
    if (status != 0)
        fail_msg("%s on %d ranks gave status %d:\n%s", command, ranks, status, errors);
    free(errors);
}

void assert_refused(int ranks, const char *command, const char *words)
{
    const int status = launch(ranks, command);
    char *errors = read_file("stderr");
    assert_contains(errors, words);
    if (status != 1 || strstr(strchrnul(strstr(errors, words), '\n'), words))
        fail_msg("%s should give status 1 and one message, but gave %d:\n%s", command, status,
                 errors);
    free(errors);
}

/* Returns a new reference. */
static json_t *summary_value(const char *path)
{
    json_t *summary = json_load_file("summary.json", 0, NULL);
    json_t *value = summary;
    char *keys = text_of("%s", path);
    for (char *rest = keys; rest;) {
        const char *key = strsep(&rest, ".");
        value = json_is_array(value) ? json_array_get(value, key[0] - '0')
                                     : json_object_get(value, key);
    }
    free(keys);
    json_incref(value);
    json_decref(summary);
    if (!value)
        fail_msg("the summary has no %s", path);
    return value;
}

double summary_number(const char *path)
{
    json_t *value = summary_value(path);
    assert_true(json_is_number(value));
    const double number = json_number_value(value);
    json_decref(value);
    return number;
}

void assert_summary_text(const char *path, const char *expected)
{
    json_t *value = summary_value(path);
    assert_non_null(json_string_value(value));
    assert_string_equal(json_string_value(value), expected);
    json_decref(value);
}

void assert_summary_near(const char *path, double expected, double relative_tolerance)
{
    const double found = summary_number(path);
    if (fabs(found - expected) > relative_tolerance * fabs(expected))
        fail_msg("%s is %.17g, not %.17g", path, found, expected);
}

uint64_t summary_checksum(const char *field)
{
    char *path = text_of("fields.%s.checksum", field);
    json_t *value = summary_value(path);
    assert_int_equal(json_string_length(value), 16);
    const uint64_t checksum = strtoull(json_string_value(value), NULL, 16);
    json_decref(value);
    free(path);
    return checksum;
}

/* Only sums depend on the order of their terms. */
static void compare_members(const char *prefix, json_t *expected)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(expected, key, value)
    {
        char *path = text_of("%s%s", prefix, key);
        const bool is_sum = strcmp(key, "sum") == 0 || strcmp(key, "residual") == 0;
        if (json_is_number(value))
            assert_summary_near(path, json_number_value(value), is_sum ? 1e-11 : 0);
        else if (strcmp(key, "checksum") == 0)
            assert_summary_text(path, json_string_value(value));
        free(path);
    }
}

void assert_uintah_result(const char *name)
{
    char *path = path_of_input(name, "json");
    json_t *expected = json_load_file(path, 0, NULL);
    void *field = json_object_iter(json_object_get(expected, "fields"));
    assert_non_null(field);
    char *prefix = text_of("fields.%s.", json_object_iter_key(field));
    compare_members("", expected);
    compare_members(prefix, json_object_iter_value(field));
    free(prefix);
    json_decref(expected);
    free(path);
}

/* Asks with --device auto, so that a GPU that fails is not taken for a missing one. */
bool choose_device(int argc, char **argv)
{
    if (argc < 2 || strcmp(argv[1], "gpu") != 0)
        return true;
    void *folder = NULL;
    assert_int_equal(enter_scratch_folder(&folder), 0);
    device = "auto";
    run_app(1, "poisson --cells 2 --steps 1");
    json_t *chosen = summary_value("settings.device");
    const bool has_gpu = strcmp(json_string_value(chosen), "gpu") == 0;
    json_decref(chosen);
    assert_int_equal(leave_scratch_folder(&folder), 0);
    device = "gpu";
    return has_gpu;
}
