#include "support/trial.h"

#include "runtime/start.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_WORDS 32

int world_rank(void)
{
    int rank = 0;
    assert_int_equal(MPI_Comm_rank(MPI_COMM_WORLD, &rank), MPI_SUCCESS);
    return rank;
}

/* Ranks that sit a trial out sleep, and leave the cores to the others. */
void meet(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    assert_int_equal(MPI_Ibarrier(MPI_COMM_WORLD, &request), MPI_SUCCESS);
    for (int done = 0, pause = 50; !done; pause += pause < 2000 ? pause / 8 : 0) {
        for (int n = 0; n < 4 && !done; n++)
            assert_int_equal(MPI_Test(&request, &done, MPI_STATUS_IGNORE), MPI_SUCCESS);
        if (!done)
            usleep(pause);
    }
}

static void run_model(trial given, MPI_Comm comm, outcome *found)
{
    char *line = text_of("model --threads 1 --device cpu %s", given.flags ? given.flags : "");
    char *words[MAX_WORDS] = {0};
    int count = 0;
    char *rest = NULL;
    for (char *word = strtok_r(line, " ", &rest); word && count < MAX_WORDS - 1;
         word = strtok_r(NULL, " ", &rest))
        words[count++] = word;
    slv_runtime *rt = slv_start_with(
        &(slv_runtime_desc){
            .argc = count, .argv = words, .comm = &comm, .stop_on_signal = given.stop_on_signal},
        given.driver ? given.driver : &slv_gpu_driver);

    if (!given.grid.cells[0])
        memcpy(given.grid.cells, (int[]){13, 7, 5}, sizeof given.grid.cells);
    if (!given.grid.patch[0])
        memcpy(given.grid.patch, (int[]){4, 3, 2}, sizeof given.grid.patch);
    model problem;
    model_declare_on_levels(&problem, rt, &given.grid, given.levels);
    problem.run.max_steps = given.steps ? given.steps : 12;
    problem.run.files = given.files;
    if (given.program)
        given.program(&problem, &found->result);
    else
        slv_run(problem.step, &problem.run, &found->result);
    found->result.folder = NULL;
    found->digest = model_digest(&problem);
    found->exit_status = slv_finish(rt);
    free(line);
}

outcome attempt(trial given)
{
    outcome found = {0};
    const bool takes_part = world_rank() < (given.ranks ? given.ranks : 1);
    MPI_Comm comm = MPI_COMM_NULL;
    meet();
    assert_int_equal(MPI_Comm_split(MPI_COMM_WORLD, takes_part ? 0 : MPI_UNDEFINED, 0, &comm),
                     MPI_SUCCESS);
    if (takes_part) {
        const int errors = memfd_create("errors", 0);
        const int terminal = dup(STDERR_FILENO);
        assert_int_equal(dup2(errors, STDERR_FILENO), STDERR_FILENO);
        run_model(given, comm, &found);
        assert_int_equal(dup2(terminal, STDERR_FILENO), STDERR_FILENO);
        assert_true(pread(errors, found.errors, sizeof found.errors - 1, 0) >= 0);
        assert_int_equal(close(errors) | close(terminal), 0);
        assert_int_equal(MPI_Comm_free(&comm), MPI_SUCCESS);
    }
    const int own_status = found.exit_status;
    meet();
    assert_int_equal(MPI_Bcast(&found, sizeof found, MPI_BYTE, 0, MPI_COMM_WORLD), MPI_SUCCESS);
    if (takes_part)
        assert_int_equal(own_status, found.exit_status);
    return found;
}

outcome succeed(trial given)
{
    const outcome found = attempt(given);
    if (found.exit_status != 0)
        fail_msg("%s gave status %d: %s", given.flags ? given.flags : "a run", found.exit_status,
                 found.errors);
    return found;
}

void assert_fails(trial given, const char *words)
{
    const outcome found = attempt(given);
    assert_contains(found.errors, words);
    assert_int_equal(found.exit_status, 1);
}

void run_after_spin_up(model *problem, int64_t steps, slv_run_result *result)
{
    slv_run_desc spin_up = problem->run;
    spin_up.max_steps = steps;
    slv_run(problem->step, &spin_up, NULL);
    problem->run.init = NULL;
    slv_run(problem->step, &problem->run, result);
}

static int is_named(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

void assert_listing(const char *folder, const char *names)
{
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_named, alphasort);
    assert_true(count >= 0);
    char found[4096] = "";
    for (int n = 0; n < count; n++) {
        const size_t used = strlen(found);
        assert_true(snprintf(found + used, sizeof found - used, "%s%s", n ? " " : "",
                             entries[n]->d_name) > 0);
        free(entries[n]);
    }
    free((void *)entries);
    assert_string_equal(found, names);
}

char *read_bytes(const char *path, size_t *size)
{
    struct stat status = {0};
    const int file = open(path, O_RDONLY);
    assert_int_equal(fstat(file, &status), 0);
    *size = (size_t)status.st_size;
    char *bytes = malloc(*size + 1);
    assert_non_null(bytes);
    assert_int_equal(read(file, bytes, *size), *size);
    assert_int_equal(close(file), 0);
    return bytes;
}

void write_bytes(const char *path, const char *bytes, size_t size)
{
    meet();
    if (world_rank() == 0) {
        const int file = open(path, O_WRONLY | O_CREAT, 0600);
        assert_int_equal(write(file, bytes, size), size);
        assert_int_equal(ftruncate(file, (off_t)size) | close(file), 0);
    }
    meet();
}

void assert_same_file(const char *one, const char *other)
{
    size_t sizes[2];
    char *bytes[] = {read_bytes(one, &sizes[0]), read_bytes(other, &sizes[1])};
    if (sizes[0] != sizes[1] || memcmp(bytes[0], bytes[1], sizes[0]) != 0)
        fail_msg("%s and %s differ", one, other);
    free(bytes[0]);
    free(bytes[1]);
}

int enter_shared_folder(void **state)
{
    char path[PATH_MAX] = "";
    if (world_rank() == 0 && (enter_scratch_folder(state) != 0 || !getcwd(path, sizeof path)))
        path[0] = '\0';
    return MPI_Bcast(path, PATH_MAX, MPI_CHAR, 0, MPI_COMM_WORLD) == MPI_SUCCESS ? chdir(path) : -1;
}

int leave_shared_folder(void **state)
{
    meet();
    return world_rank() == 0 ? leave_scratch_folder(state) : chdir("/");
}
