/* Times a checkpoint of one field against a plain parallel HDF5 write of the same bytes, in
 * interleaved rounds. Each replaces the file of the round before. */
#include <hdf5.h>
#include <selvedge/selvedge.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/ranks.h"

#define PLAIN_FILE "checkpoint-bench-plain.h5"
#define CACHED_FILE "checkpoint-bench-cached.h5"

enum {
    MAX_ROUNDS = 99
};

/* A checkpoint is on the disk when it is done, so SYNCED is its like. CONTROL repeats that. */
enum {
    CHECKPOINT,
    SYNCED,
    CONTROL,
    CACHED,
    CONTENDERS
};

static hid_t check(hid_t result)
{
    if (result < 0) {
        perror("checkpoint_selvedge");
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    return result;
}

static hsize_t first_plane(int cells, int rank)
{
    return (hsize_t)cells * (hsize_t)rank / (hsize_t)ranks_count();
}

/* Each rank writes a slab of planes from one array, in one call. */
static double write_plainly(int cells, const double *slab, bool synced)
{
    const hsize_t whole[] = {cells, cells, cells};
    const hsize_t start[] = {first_plane(cells, ranks_mine()), 0, 0};
    const hsize_t count[] = {first_plane(cells, ranks_mine() + 1) - start[0], cells, cells};
    const double began = ranks_start_clock();
    const hid_t access = check(H5Pcreate(H5P_FILE_ACCESS));
    check(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    const hid_t file =
        check(H5Fcreate(synced ? PLAIN_FILE : CACHED_FILE, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    const hid_t space = check(H5Screate_simple(3, whole, NULL));
    const hid_t memory = check(H5Screate_simple(3, count, NULL));
    const hid_t dataset = check(
        H5Dcreate2(file, "u", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    check(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL));
    check(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, memory, space, H5P_DEFAULT, slab));
    if (synced)
        check(H5Fflush(file, H5F_SCOPE_GLOBAL));
    check(H5Dclose(dataset) | H5Sclose(memory) | H5Sclose(space));
    check(H5Fclose(file) | H5Pclose(access));
    const double seconds = ranks_max(bench_now() - began);

    /* Or the next contender would share the disk with this file's pages. */
    if (!synced && ranks_mine() == 0)
        check(unlink(CACHED_FILE));
    return seconds;
}

static slv_status fill(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(double, patch->views[0], i, j, k) = i + 1e-3 * j + 1e-6 * k;
    return SLV_OK;
}

static double write_checkpoint(slv_graph *step, const char **folder)
{
    const slv_run_desc run = {.max_steps = 1,
                              .files = {.folder = "checkpoint-bench.out",
                                        .no_fields = true,
                                        .checkpoint.steps = 1,
                                        .checkpoints_kept = 1}};
    slv_run_result result;
    const double began = ranks_start_clock();
    slv_run(step, &run, &result);
    *folder = result.folder;
    return ranks_max(bench_now() - began - result.seconds - result.compile_seconds);
}

/* The median and the range of `values`, each divided by its round's `divisors` if there are any. */
static void report(const char *what, const double *values, const double *divisors, int rounds)
{
    double sorted[MAX_ROUNDS];
    for (int round = 0; round < rounds; round++)
        sorted[round] = values[round] / (divisors ? divisors[round] : 1);
    qsort(sorted, (size_t)rounds, sizeof *sorted, bench_compare_doubles);
    printf("%-34s %.3f (%.3f to %.3f)\n", what, sorted[rounds / 2], sorted[0], sorted[rounds - 1]);
}

static void remove_files(const char *folder, int last_step)
{
    char checkpoint[64];
    snprintf(checkpoint, sizeof checkpoint, "checkpoints/step_%06d.h5", last_step);
    const char *const names[] = {checkpoint, "checkpoints", "history.csv", "used_settings.yaml",
                                 ""};
    for (size_t n = 0; n < sizeof names / sizeof *names; n++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%s", folder, names[n]);
        check(remove(path));
    }
    check(remove(PLAIN_FILE));
}

static void measure(slv_runtime *rt, slv_graph *step, int cells, const double *slab, int rounds)
{
    const char *folder = NULL;
    double seconds[CONTENDERS][MAX_ROUNDS] = {{0}};
    write_checkpoint(step, &folder);
    write_plainly(cells, slab, true);
    for (int round = 0; round < rounds && !slv_failure(rt); round++) {
        for (int turn = 0; turn < CONTENDERS; turn++) {
            const int which = round % 2 ? CONTENDERS - 1 - turn : turn;
            seconds[which][round] = which == CHECKPOINT
                                        ? write_checkpoint(step, &folder)
                                        : write_plainly(cells, slab, which != CACHED);
        }
    }
    if (slv_failure(rt) || ranks_mine() != 0)
        return;
    report("checkpoint, s", seconds[CHECKPOINT], NULL, rounds);
    report("plain and synced, s", seconds[SYNCED], NULL, rounds);
    report("plain into the page cache, s", seconds[CACHED], NULL, rounds);
    report("checkpoint / synced (target 1.5)", seconds[CHECKPOINT], seconds[SYNCED], rounds);
    report("synced / synced (control)", seconds[CONTROL], seconds[SYNCED], rounds);
    report("checkpoint / page cache", seconds[CHECKPOINT], seconds[CACHED], rounds);
    remove_files(folder, rounds + 1);
}

int main(int argc, char **argv)
{
    int64_t cells = 256;
    int64_t rounds = 9;
    const slv_flag flags[] = {
        {"cells", "N", "on each axis (256)", .integer = &cells, .min = 16, .max = 4096},
        {"rounds", "N", "times to run each (9)", .integer = &rounds, .min = 1, .max = MAX_ROUNDS},
        {0},
    };
    slv_runtime *rt = slv_start(&(slv_runtime_desc){.argc = argc, .argv = argv, .flags = flags});
    const int side = (int)cells;
    slv_grid *grid = slv_grid_create(rt, &(slv_grid_desc){.cells = {side, side, side}});
    slv_var *u = slv_var_create(grid, &(slv_var_desc){.name = "u"});
    slv_graph *step = slv_graph_create(rt, "fill");
    slv_graph_add(
        step, &(slv_task_desc){
                  .name = "fill", .function = fill, .any_box = true, .uses = {slv_computes(u)}});
    if (slv_run_once(step))
        return slv_finish(rt);

    const size_t count = (size_t)(cells * cells * (cells / ranks_count() + 1));
    double *slab = malloc(count * sizeof *slab);
    if (!slab)
        slv_fail(rt, SLV_NO_MEMORY, "there is no memory for the plain write");
    for (size_t n = 0; slab && n < count; n++)
        slab[n] = 1e-3 * (double)n;
    if (!slv_agree(rt))
        measure(rt, step, side, slab, (int)rounds);
    free(slab);
    return slv_finish(rt);
}
