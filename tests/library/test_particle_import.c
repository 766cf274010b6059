/* Particles that come from a program's arrays, or from files. */
#include "support/folder.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/walk.h"

#include <hdf5.h>
#include <stdlib.h>

enum {
    WALKERS = 700
};

static walk make_empty_walk(const char *flags, int levels)
{
    static const slv_refined_region middle = {1, {0, 0}, {1, 1}};
    const slv_grid_desc grid = {{12, 10}, .patch = {3, 3}, .periodic = {true, true}};
    const walk w = make_walk(start(flags), grid, (walk_rule){.reach = 40}, WALKERS, false);
    ADAPT(w.grid, .levels = levels, .patch = 4, .regions = &middle, .region_count = 1,
          .lock_step = true);
    return w;
}

/* The first rank gives some, the last the rest, and any between them none. */
static void arrays_give_what_a_birth_would(void)
{
    static double positions[WALKERS][3];
    static float tags[WALKERS][2];
    const int first = here.rank == 0 ? 0 : 100;
    const int count = here.rank == here.ranks - 1 ? WALKERS - first : here.rank == 0 ? 100 : 0;
    for (int levels = 1; levels <= 2; levels++) {
        const walk w = make_empty_walk("", levels);
        for (int n = 0; n < WALKERS; n++) {
            for (int axis = 0; axis < 3; axis++)
                positions[n][axis] = WALK_LOWER + WALK_STEP * walk_start(&w.rule, n, axis);
            tags[n][1] = -(tags[n][0] = (float)n);
        }
        const slv_particle_values list[] = {
            {w.position, positions[first]}, {w.tag, tags[first]}, {0}};
        slv_particles_add(w.walkers, count, count ? list : NULL);
        RUN(w.step, .max_steps = 2);
        assert_walk_is_right(&w, 2);

        positions[WALKERS - 1][1] = NAN;
        slv_particles_add(w.walkers, count, list);
        assert_failure(w.rt, SLV_NOT_FINITE, "after slv_particles_add, number 699 of");
        slv_particles_add(w.walkers, count, list + 1);
        assert_failure(w.rt, SLV_BAD_INPUT, "lacks their position");
        slv_particles_add(w.walkers, -1, list);
        assert_failure(w.rt, SLV_BAD_INPUT, "negative");
        slv_particles_add(w.walkers, 1,
                          (slv_particle_values[]){{VARIABLE(w.grid, "u"), tags}, {0}});
        assert_failure(w.rt, SLV_BAD_INPUT, "not theirs");
        RUN(w.step, .max_steps = 1);
        assert_walk_is_right(&w, 3);
        finish(w.rt);
    }
}

static void a_walk_goes_on_from_its_output_or_its_checkpoint(void)
{
    static const char *const files[] = {"step_000002.particles.walkers.vtkhdf",
                                        "checkpoints/step_000002.h5"};
    const char *folder = make_folder("particle_import");
    char text[300];
    snprintf(text, sizeof text, "--output %s --checkpoint-every 2", folder);
    const walk first = make_empty_walk(text, 1);
    RUN(first.step, .init = first.birth, .max_steps = 2);
    finish(first.rt);
    for (int n = 0; n < SLV_LENGTH(files); n++) {
        const walk w = make_empty_walk("", 1 + n);
        snprintf(text, sizeof text, "%s/%s", folder, files[n]);
        slv_particles_load(w.walkers, text, NULL);
        RUN(w.step, .max_steps = 1);
        assert_walk_is_right(&w, 3);
        finish(w.rt);
    }
    remove_folder(folder);
}

static void write_table(hid_t file, const char *path, hsize_t rows, hsize_t columns,
                        const double *values)
{
    const hid_t links = H5Pcreate(H5P_LINK_CREATE);
    const hid_t space = H5Screate_simple(2, (hsize_t[]){rows, columns}, NULL);
    assert_true(H5Pset_create_intermediate_group(links, 1) >= 0);
    const hid_t dataset =
        H5Dcreate2(file, path, H5T_NATIVE_FLOAT, space, links, H5P_DEFAULT, H5P_DEFAULT);
    assert_true(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    assert_true(H5Dclose(dataset) >= 0 && H5Sclose(space) >= 0 && H5Pclose(links) >= 0);
}

static void write_groups(const char *path)
{
    static const double values[] = {0.5, 1, -1, 0, 1.5, 0.25};
    const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    write_table(file, "position", 3, 2, values);
    write_table(file, "age", 3, 1, values + 1);
    write_table(file, "halves/position", 3, 2, values);
    write_table(file, "halves/age", 3, 1, values);
    write_table(file, "short/position", 3, 2, values);
    write_table(file, "short/seen", 2, 1, values);
    write_table(file, "line/position", 3, 1, values);
    assert_true(H5Fclose(file) >= 0);
}

static void any_group_of_datasets_is_loaded_or_refused(void)
{
    static const char *const refusals[][2] = {{"halves", "has 0.5 in row 0, which \"age\" cannot"},
                                              {"short", "must have a row for each particle"},
                                              {"line", "must have a row for each particle"},
                                              {"absent", "has no dataset \"absent/position\""}};
    const char *folder = make_folder("particle_import");
    char path[300];
    snprintf(path, sizeof path, "%s/groups.h5", folder);
    if (here.rank == 0)
        write_groups(path);
    MPI_Barrier(here.comm);
    const walk w = make_empty_walk("", 1);
    assert_int_equal(slv_particles_load(w.walkers, path, NULL), SLV_OK);
    for (int n = 0; n < SLV_LENGTH(refusals); n++) {
        slv_particles_load(w.walkers, path, refusals[n][0]);
        assert_failure(w.rt, SLV_BAD_INPUT, refusals[n][1]);
    }
    assert_int_equal(slv_particles_describe(w.walkers).born, 3);
    assert_exactly(measure(w.position).sum, 2.25);
    assert_exactly(measure(w.age).min, -1);
    assert_exactly(measure(w.number).sum, 3);
    finish(w.rt);
    remove_folder(folder);
}

SUITE(particle_import) = {
    TEST(arrays_give_what_a_birth_would, 3, BOTH),
    TEST(a_walk_goes_on_from_its_output_or_its_checkpoint, 2, BOTH),
    TEST(any_group_of_datasets_is_loaded_or_refused, 2, CPU),
    {0},
};
