#include "datawarehouse/files/columns.h"

#include "datawarehouse/files/component_names.h"
#include "datawarehouse/files/finite.h"
#include "datawarehouse/files/names.h"
#include "datawarehouse/particles/redistribute.h"
#include "runtime/runtime.h"

#include <stdlib.h>

#define SET_GROUP "/particles/%s"

struct slv_saved_particles {
    slv_saved_particles *next;
    slv_particles *set;
    slv_particles_info totals;
    int64_t count;
    int64_t capacity;
    slv_array values[SLV_MAX_PARTICLE_VARS];
};

slv_own_rows slv_own_rows_of(const slv_particles *set)
{
    const int64_t first = slv_count_on_earlier_ranks(set->grid->rt, set->all.end);
    return (slv_own_rows){{first, first + set->all.end}, set->totals.count};
}

static uint32_t crc_of(const slv_var *var, slv_own_rows rows, const void *values)
{
    const int64_t bytes = (int64_t)slv_bytes_each(var);
    return slv_crc_part(values, values ? (rows.own.end - rows.own.first) * bytes : 0,
                        (rows.total - rows.own.end) * bytes);
}

slv_status slv_column_write(const slv_hdf *file, hid_t group, const char *name, slv_var *var,
                            slv_own_rows rows, slv_dataset_form form)
{
    slv_runtime *rt = file->rt;
    if (slv_agree(rt))
        return slv_failure(rt);
    const hsize_t lengths[] = {(hsize_t)rows.total, (hsize_t)var->components};
    const hid_t dataset = slv_hdf_add_dataset(file, group, name, slv_hdf_type_of(var),
                                              var->components > 1 ? 2 : 1, lengths);
    if (form != SLV_DATASET_CHECKED)
        slv_component_names_write(file, dataset, var);
    slv_array_bring(rt, slv_values_of(var), SLV_HOST);
    if (!slv_agree(rt)) {
        const char *values = slv_value_at(var, SLV_HOST, 0);
        slv_note_not_finite(var, values, rows.own.end - rows.own.first);
        slv_hdf_write_rows(file, dataset, slv_hdf_type_of(var), rows.own, values);
        slv_hdf_start_sync(file);
        if (form == SLV_DATASET_CHECKED)
            slv_hdf_put_crc(file, dataset, crc_of(var, rows, values));
    }
    slv_hdf_release(file, dataset);
    return slv_agree(rt);
}

int64_t slv_checkpoint_room_for(const slv_particles *sets)
{
    int64_t bytes = 0;
    for (const slv_particles *set = sets; set; set = set->next)
        bytes += set->totals.count * (int64_t)slv_particle_bytes(set) +
                 (set->var_count + 2) * (int64_t)SLV_ROOM_PER_OBJECT +
                 set->grid->rt->ranks * (int64_t)sizeof(slv_range);
    return bytes;
}

static void save_set(const slv_hdf *file, slv_particles *set)
{
    const slv_runtime *rt = file->rt;
    const slv_own_rows rows = slv_own_rows_of(set);
    const hid_t group =
        slv_hdf_add_group(file, file->id, slv_path_of(file->rt, SET_GROUP, set->name).text);
    slv_hdf_put(file, group, "count", H5T_NATIVE_INT64, 1, &set->totals.count);
    slv_hdf_put(file, group, "born", H5T_NATIVE_INT64, 1, &set->totals.born);
    slv_hdf_put(file, group, "died", H5T_NATIVE_INT64, 1, &set->totals.died);
    slv_hdf_put(file, group, "escaped", H5T_NATIVE_INT64, 1, &set->totals.escaped);
    slv_hdf_put(file, group, "ranks", H5T_NATIVE_INT, 1, &rt->ranks);

    /* No variable's dataset has a dot in its name. */
    const hid_t starts = slv_hdf_add_dataset(file, group, "ranks.rows", H5T_NATIVE_INT64, 2,
                                             (hsize_t[]){rt->ranks, 2});
    slv_hdf_write_rows(file, starts, H5T_NATIVE_INT64, (slv_range){rt->rank, rt->rank + 1},
                       &rows.own);
    slv_hdf_release(file, starts);
    for (int n = 0; n < set->var_count; n++)
        slv_column_write(file, group, slv_dataset_name(set->vars[n]->name).text, set->vars[n], rows,
                         SLV_DATASET_CHECKED);
    slv_hdf_release(file, group);
}

void slv_particles_save(const slv_hdf *file, slv_particles *sets)
{
    if (sets && !slv_agree(file->rt))
        slv_hdf_release(file, slv_hdf_add_group(file, file->id, "particles"));
    for (slv_particles *set = sets; set && !slv_agree(file->rt); set = set->next)
        save_set(file, set);
}

static hid_t open_rows(const slv_hdf *file, hid_t group, const char *name, int64_t rows,
                       int columns)
{
    const slv_hdf_table table = slv_hdf_open_table(file, group, name);
    if (table.rows != rows || table.columns != columns)
        slv_fail(file->rt, SLV_SYSTEM_FAILED,
                 "cannot read %s: the particles' \"%s\" has the wrong shape", file->path.text,
                 name);
    return table.dataset;
}

/* As many ranks as wrote them read back their own, so that their order stays as it was. */
static slv_own_rows choose_rows(const slv_hdf *file, hid_t group, int64_t total)
{
    slv_runtime *rt = file->rt;
    slv_range own = slv_hdf_own_rows(file, total);
    if (slv_hdf_get(file, group, "ranks") == rt->ranks) {
        const hid_t starts = open_rows(file, group, "ranks.rows", rt->ranks, 2);
        slv_hdf_read_rows(file, starts, H5T_NATIVE_INT64, (slv_range){rt->rank, rt->rank + 1},
                          &own);
        slv_hdf_release(file, starts);
    }
    const bool possible = own.first >= 0 && own.first <= own.end && own.end <= total;
    if (slv_count_on_earlier_ranks(rt, possible ? own.end - own.first : 0) != own.first ||
        !possible || (rt->rank == rt->ranks - 1 && own.end != total))
        slv_fail(rt, SLV_SYSTEM_FAILED, "cannot read %s: the ranks' rows of particles do not fit",
                 file->path.text);
    return (slv_own_rows){own, total};
}

static void read_column(const slv_hdf *file, hid_t group, const slv_var *var, slv_own_rows rows,
                        slv_array *values)
{
    slv_runtime *rt = file->rt;
    const hid_t dataset =
        open_rows(file, group, slv_dataset_name(var->name).text, rows.total, var->components);
    if (!slv_failure(rt) && slv_array_bring(rt, values, SLV_HOST))
        slv_hdf_read_rows(file, dataset, slv_hdf_type_of(var), rows.own,
                          values->memory[SLV_HOST].data);
    slv_hdf_check_crc(
        file, dataset, crc_of(var, rows, values->memory[SLV_HOST].data),
        slv_path_of(rt, "\"%.1000s\" of particles \"%s\"", var->name, var->particles->name).text);
    slv_hdf_release(file, dataset);
}

static int64_t get_count(const slv_hdf *file, hid_t group, const char *name)
{
    return slv_hdf_count(file, name, slv_hdf_get(file, group, name));
}

static void read_set(const slv_hdf *file, slv_saved_particles *saved)
{
    slv_runtime *rt = file->rt;
    const slv_particles *set = saved->set;
    const slv_path path = slv_path_of(rt, SET_GROUP, set->name);
    const hid_t group = slv_hdf_check(file, H5Gopen2(file->id, path.text, H5P_DEFAULT));
    saved->totals =
        (slv_particles_info){get_count(file, group, "count"), get_count(file, group, "born"),
                             get_count(file, group, "died"), get_count(file, group, "escaped")};
    /* A wrong count must show as damage, before it can show as a lack of memory. */
    const slv_var *first = set->vars[0];
    slv_hdf_release(file, open_rows(file, group, slv_dataset_name(first->name).text,
                                    saved->totals.count, first->components));
    const slv_own_rows rows = choose_rows(file, group, saved->totals.count);
    if (!slv_agree(rt)) {
        saved->count = rows.own.end - rows.own.first;
        saved->capacity = saved->count + 1;
        slv_memory_check(
            rt, path.text,
            (double[SLV_SPACES]){(double)saved->capacity * (double)slv_particle_bytes(set)});
    }
    for (int n = 0; n < set->var_count && !slv_agree(rt); n++) {
        saved->values[n] = slv_particle_array(set->vars[n], saved->capacity);
        read_column(file, group, set->vars[n], rows, &saved->values[n]);
    }
    slv_hdf_release(file, group);
}

slv_saved_particles *slv_particles_read(const slv_hdf *file, slv_particles *sets)
{
    slv_saved_particles *all = NULL;
    for (slv_particles *set = sets; set && !slv_agree(file->rt); set = set->next) {
        slv_saved_particles *saved = slv_calloc(file->rt, 1, sizeof *saved);
        if (saved) {
            saved->next = all;
            saved->set = set;
            all = saved;
        }
        if (!slv_agree(file->rt) && saved)
            read_set(file, saved);
    }
    slv_agree(file->rt);
    return all;
}

void slv_particles_take(slv_saved_particles *saved)
{
    for (slv_saved_particles *next = NULL; saved; saved = next) {
        slv_particles *set = saved->set;
        slv_runtime *rt = set->grid->rt;
        const bool taken = !slv_agree(rt);
        for (int n = 0; n < set->var_count; n++) {
            if (taken)
                slv_array_swap(slv_values_of(set->vars[n]), &saved->values[n]);
            slv_array_free(rt, &saved->values[n]);
        }
        if (taken) {
            set->all.end = saved->count;
            set->capacity = saved->capacity;
            set->totals = saved->totals;
        }
        /* A refined grid has yet to get its levels. The next program brings them to their homes. */
        if (taken && set->grid->hierarchy)
            rt->declarations++;
        else if (taken)
            slv_particles_redistribute(&(slv_particle_work){.set = set, .space = SLV_HOST}, 0,
                                       "the restart");
        next = saved->next;
        free(saved);
    }
}
