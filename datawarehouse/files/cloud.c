#include "datawarehouse/files/cloud.h"

#include "datawarehouse/files/columns.h"
#include "datawarehouse/files/component_names.h"
#include "datawarehouse/files/image.h"
#include "datawarehouse/files/names.h"
#include "runtime/runtime.h"

#include <stdlib.h>

enum {
    VTK_VERTEX = 1,
    ROWS_AT_ONCE = 1 << 16,
    DATASETS_OF_CELLS = 6
};

typedef struct cloud {
    slv_hdf file;
    hid_t group;
    slv_own_rows rows;
    int64_t *buffer;
} cloud;

/* A dataset of `length` numbers, of which the nth is first + n * step. */
static void write_sequence(const cloud *it, const char *name, hid_t type, int64_t length,
                           int64_t first, int step)
{
    slv_runtime *rt = it->file.rt;
    if (slv_agree(rt))
        return;
    const hid_t dataset =
        slv_hdf_add_dataset(&it->file, it->group, name, type, 1, (hsize_t[]){length});
    const slv_range own = slv_hdf_own_rows(&it->file, length);
    for (int64_t row = own.first; row < own.end && !slv_failure(rt); row += ROWS_AT_ONCE) {
        const int64_t count = own.end - row < ROWS_AT_ONCE ? own.end - row : ROWS_AT_ONCE;
        for (int64_t n = 0; n < count; n++) {
            if (type == H5T_NATIVE_UCHAR)
                ((unsigned char *)it->buffer)[n] = (unsigned char)(first + (row + n) * step);
            else
                it->buffer[n] = first + (row + n) * step;
        }
        slv_hdf_write_rows(&it->file, dataset, type, (slv_range){row, row + count}, it->buffer);
    }
    slv_hdf_release(&it->file, dataset);
}

/* The file has one piece, so that it does not depend on how many ranks wrote it. */
static void write_cells(const cloud *it)
{
    const int64_t count = it->rows.total;
    write_sequence(it, "NumberOfPoints", H5T_NATIVE_INT64, 1, count, 0);
    write_sequence(it, "NumberOfCells", H5T_NATIVE_INT64, 1, count, 0);
    write_sequence(it, "NumberOfConnectivityIds", H5T_NATIVE_INT64, 1, count, 0);
    write_sequence(it, "Types", H5T_NATIVE_UCHAR, count, VTK_VERTEX, 0);
    write_sequence(it, "Connectivity", H5T_NATIVE_INT64, count, 0, 1);
    write_sequence(it, "Offsets", H5T_NATIVE_INT64, count + 1, 0, 1);
}

static bool is_point_data(const slv_particles *set, const slv_var *var)
{
    return var->particles == set && var != slv_particles_position(set);
}

static void write_values(const cloud *it, slv_particles *set, slv_vars listed)
{
    if (slv_column_write(&it->file, it->group, "Points", slv_particles_position(set), it->rows,
                         SLV_DATASET_PLAIN))
        return;
    const hid_t group = slv_hdf_add_group(&it->file, it->group, "PointData");
    SLV_FOR_EACH (var, listed)
        if (is_point_data(set, *var))
            slv_column_write(&it->file, group, slv_dataset_name((*var)->name).text, *var, it->rows,
                             SLV_DATASET_PLAIN);
    slv_hdf_release(&it->file, group);
}

slv_status slv_cloud_write(const char *path, slv_particles *set, slv_vars listed, int64_t step,
                           double time)
{
    slv_runtime *rt = set->grid->rt;
    cloud it = {.rows = slv_own_rows_of(set)};
    size_t bytes_each = 1 + 2 * sizeof(int64_t) + slv_bytes_each(slv_particles_position(set));
    int64_t bytes_of_names = 0;
    SLV_FOR_EACH (var, listed) {
        bytes_each += is_point_data(set, *var) ? slv_bytes_each(*var) : 0;
        bytes_of_names += slv_component_names_bytes(*var);
    }
    if (!slv_hdf_create(&it.file, rt, path, it.rows.total * (int64_t)bytes_each + bytes_of_names,
                        set->var_count + DATASETS_OF_CELLS))
        return slv_hdf_commit(&it.file);

    it.group = slv_begin_vtkhdf(&it.file, NULL, "UnstructuredGrid", step, time);
    it.buffer = slv_calloc(rt, ROWS_AT_ONCE, sizeof *it.buffer);
    write_cells(&it);
    free(it.buffer);
    write_values(&it, set, listed);
    slv_hdf_release(&it.file, it.group);
    return slv_hdf_commit(&it.file);
}
