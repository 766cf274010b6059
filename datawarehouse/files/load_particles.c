/* New particles from a file of particles, a checkpoint, or any group of datasets. */
#include "datawarehouse/files/component_names.h"
#include "datawarehouse/files/names.h"
#include "datawarehouse/files/storage.h"
#include "datawarehouse/particles/import.h"
#include "runtime/runtime.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    VALUES_AT_ONCE = 1 << 16
};

typedef struct source {
    slv_hdf file;
    slv_path group;
    slv_path positions;
    int64_t total;
    slv_range rows; /* that this rank reads */
} source;

static bool has_link(const slv_hdf *file, const char *path)
{
    return H5Lexists(file->id, path, H5P_DEFAULT) > 0;
}

static void find_datasets(source *it, const slv_particles *set, const char *group)
{
    slv_runtime *rt = it->file.rt;
    const slv_path saved = slv_path_of(rt, "/particles/%s", set->name);
    const bool is_output = !group && has_link(&it->file, "/VTKHDF/Points");
    it->group = slv_path_of(rt, "%s",
                            group                             ? group
                            : is_output                       ? "/VTKHDF/PointData"
                            : has_link(&it->file, saved.text) ? saved.text
                                                              : "");
    it->positions = is_output ? slv_path_of(rt, "/VTKHDF/Points")
                              : slv_path_of(rt, "%s/position", it->group.text);
    if (!has_link(&it->file, it->positions.text))
        slv_fail(rt, SLV_BAD_INPUT, "%s has no dataset \"%s\" for particles \"%s\"",
                 it->file.path.text, it->positions.text, set->name);
}

/* Positions need have only the grid's axes. In either case the caller releases the dataset. */
static slv_hdf_table open_table(const source *it, const char *path, const slv_var *var)
{
    const slv_hdf *file = &it->file;
    const bool is_position = var == slv_particles_position(var->particles);
    const int fewest = is_position ? var->grid->info.dimensions : var->components;
    slv_check_storage(file, path);
    const slv_hdf_table table = slv_hdf_open_table(file, file->id, path);
    if (table.columns < fewest || table.columns > var->components ||
        table.rows > INT64_C(1) << 53 || (!is_position && table.rows != it->total))
        slv_fail(file->rt, SLV_BAD_INPUT,
                 "\"%s\" in %s must have a row for each particle, with %d values for \"%s\"", path,
                 file->path.text, var->components, var->name);
    slv_component_names_check(file, table.dataset, path, var);
    return table;
}

static bool can_hold(slv_type type, double value)
{
    return type == SLV_INT     ? value >= INT32_MIN && value <= INT32_MAX && value == floor(value)
           : type == SLV_FLOAT ? !isfinite(value) || fabs(value) <= FLT_MAX
                               : true;
}

/* Through doubles, since HDF5 would clamp what does not fit. */
static void read_variable(const source *it, const char *path, slv_var *var, double *buffer)
{
    slv_runtime *rt = it->file.rt;
    const slv_hdf_table from = open_table(it, path, var);
    void *to = slv_value_at(var, SLV_HOST, var->particles->newborn.first);
    const int64_t most = VALUES_AT_ONCE / var->components;
    for (int64_t first = it->rows.first; first < it->rows.end && !slv_failure(rt); first += most) {
        const slv_range rows = {first, it->rows.end - first < most ? it->rows.end : first + most};
        slv_hdf_read_rows(&it->file, from.dataset, H5T_NATIVE_DOUBLE, rows, buffer);
        for (int64_t n = 0; n < (rows.end - first) * from.columns; n++) {
            const int64_t row = first + n / from.columns;
            if (can_hold(var->type, buffer[n]))
                slv_store_as(var->type, to,
                             (row - it->rows.first) * var->components + n % from.columns,
                             buffer[n]);
            else
                slv_fail(rt, SLV_BAD_INPUT,
                         "\"%s\" in %s has %.17g in row %" PRId64 ", which \"%s\" cannot hold",
                         path, it->file.path.text, buffer[n], row, var->name);
        }
    }
    slv_hdf_release(&it->file, from.dataset);
}

static void read_variables(slv_particles *set, const void *context)
{
    const source *it = context;
    slv_runtime *rt = it->file.rt;
    double *buffer = slv_calloc(rt, VALUES_AT_ONCE, sizeof *buffer);
    for (int n = 0; buffer && n < set->var_count && !slv_failure(rt); n++) {
        const slv_path path = n == SLV_POSITION_VAR
                                  ? it->positions
                                  : slv_path_of(rt, "%s/%s", it->group.text,
                                                slv_dataset_name(set->vars[n]->name).text);
        if (has_link(&it->file, path.text))
            read_variable(it, path.text, set->vars[n], buffer);
    }
    free(buffer);
}

slv_status slv_particles_load(slv_particles *particles, const char *file, const char *group)
{
    if (!particles)
        return SLV_BAD_INPUT;
    slv_runtime *rt = particles->grid->rt;
    slv_given(rt, file, "slv_particles_load", "file");
    if (slv_agree_on(rt, __func__, particles->name) || !file || rt->dry)
        return slv_failure(rt);
    source it = {0};
    if (slv_hdf_open(&it.file, rt, file))
        find_datasets(&it, particles, group);
    if (!slv_failure(rt)) {
        const slv_hdf_table positions =
            open_table(&it, it.positions.text, slv_particles_position(particles));
        it.total = slv_failure(rt) ? 0 : positions.rows;
        it.rows = slv_hdf_own_rows(&it.file, it.total);
        slv_hdf_release(&it.file, positions.dataset);
    }
    slv_particles_import(particles, it.rows.end - it.rows.first, read_variables, &it,
                         slv_path_of(rt, "loading %s", file).text);
    slv_hdf_close(&it.file);
    return slv_agree(rt);
}
