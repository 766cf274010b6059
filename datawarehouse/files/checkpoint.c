#include "datawarehouse/files/checkpoint.h"

#include "datawarehouse/files/columns.h"
#include "datawarehouse/files/finite.h"
#include "datawarehouse/files/names.h"
#include "datawarehouse/files/saved_levels.h"
#include "runtime/runtime.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define GRID_GROUP "grid%d"

enum {
    MAX_MANIFEST_BYTES = 1 << 28
};

/* A checkpoint has the oldest version that can hold it, so that the most releases read it. */
enum {
    FIRST_VERSION = 1,
    VERSION_WITH_LEVELS = 2,
    LATEST_VERSION = VERSION_WITH_LEVELS
};

slv_path slv_checkpoint_folder(slv_runtime *rt, const char *folder)
{
    return slv_path_of(rt, "%s/checkpoints", folder);
}

slv_path slv_checkpoint_path(slv_runtime *rt, const char *folder, int64_t step)
{
    return slv_step_path(rt, slv_checkpoint_folder(rt, folder).text, step, SLV_CHECKPOINT_ENDING);
}

typedef struct search {
    int64_t before;
    slv_checkpoints found;
} search;

static void note_checkpoint(slv_runtime *rt, const char *folder, const char *name, void *user)
{
    (void)rt;
    (void)folder;
    search *it = user;
    const int64_t step = slv_step_of_name(name, SLV_CHECKPOINT_ENDING);
    if (step < 0 || step >= it->before)
        return;
    it->found.newest = step > it->found.newest ? step : it->found.newest;
    it->found.oldest = step < it->found.oldest ? step : it->found.oldest;
    it->found.count++;
}

static slv_checkpoints search_before(slv_runtime *rt, const char *folder, int64_t step)
{
    search it = {step, {.oldest = step, .newest = -1}};
    slv_disk_list(rt, slv_checkpoint_folder(rt, folder).text, note_checkpoint, &it);
    return it.found;
}

slv_checkpoints slv_checkpoints_before(slv_runtime *rt, const char *folder, int64_t step)
{
    const slv_checkpoints none = {.newest = -1};
    slv_checkpoints found = rt->rank == 0 ? search_before(rt, folder, step) : none;
    SLV_MPI(MPI_Bcast(&found, sizeof found, MPI_BYTE, 0, rt->comm));
    return slv_agree(rt) ? none : found;
}

static void remove_checkpoint(slv_runtime *rt, const char *folder, int64_t step)
{
    const slv_path path = slv_checkpoint_path(rt, folder, step);
    if (remove(path.text) != 0)
        slv_disk_failed(rt, "remove", path.text);
}

void slv_checkpoints_drop_after(slv_runtime *rt, const char *folder, int64_t step, bool damaged)
{
    const slv_path within = slv_checkpoint_folder(rt, folder);
    for (int64_t newest = 0;
         !slv_failure(rt) && (newest = search_before(rt, folder, INT64_MAX).newest) > step;) {
        if (damaged)
            slv_disk_rename(rt, slv_checkpoint_path(rt, folder, newest).text,
                            slv_step_path(rt, within.text, newest, SLV_DAMAGED_ENDING).text);
        else
            remove_checkpoint(rt, folder, newest);
    }
}

static void remove_oldest(slv_runtime *rt, const char *folder, int64_t step, int kept)
{
    for (slv_checkpoints older;
         !slv_failure(rt) && (older = search_before(rt, folder, step)).count >= kept;)
        remove_checkpoint(rt, folder, older.oldest);
}

static void make_checkpoint_folder(slv_runtime *rt, const char *folder)
{
    const slv_path path = slv_checkpoint_folder(rt, folder);
    if (mkdir(path.text, 0777) == 0)
        slv_disk_sync(rt, folder);
    else if (errno != EEXIST)
        slv_disk_failed(rt, "make the folder", path.text);
}

/* Only rank 0 has the text. */
static void write_manifest(const slv_hdf *file, int64_t version, const char *text, hsize_t length)
{
    slv_hdf_put(file, file->id, "selvedge_checkpoint_version", H5T_NATIVE_INT64, 1, &version);
    const hid_t dataset =
        slv_hdf_add_dataset(file, file->id, "manifest", H5T_NATIVE_UCHAR, 1, &length);
    slv_hdf_put_crc(file, dataset, slv_crc_part(text, text ? (int64_t)length : 0, 0));
    if (text)
        slv_hdf_check(file,
                      H5Dwrite(dataset, H5T_NATIVE_UCHAR, H5S_ALL, H5S_ALL, H5P_DEFAULT, text));
    slv_hdf_release(file, dataset);
}

static void write_variables(const slv_hdf *file, slv_saved_vars vars)
{
    hid_t group = H5I_INVALID_HID;
    SLV_FOR_EACH (each, vars) {
        if (each == vars.items || each->grid_number != each[-1].grid_number) {
            slv_hdf_release(file, group);
            group = slv_hdf_add_group(file, file->id,
                                      slv_path_of(file->rt, GRID_GROUP, each->grid_number).text);
        }
        if (each->var->has_value)
            slv_dataset_write(file, group, each->var, NULL, SLV_DATASET_CHECKED);
    }
    slv_hdf_release(file, group);
    for (int n = 0; n < vars.count; n++)
        if (slv_opens_levels(vars, n))
            slv_levels_save(file, vars, &vars.items[n]);
}

slv_status slv_checkpoint_write(slv_runtime *rt, const char *folder, int64_t step,
                                const json_t *manifest, slv_saved_vars vars, int kept)
{
    char *text = rt->rank == 0 ? json_dumps(manifest, JSON_INDENT(1)) : NULL;
    if (text)
        make_checkpoint_folder(rt, folder);
    else if (rt->rank == 0)
        slv_fail(rt, SLV_NO_MEMORY, "there is no memory for a checkpoint's manifest");
    int64_t length = text ? (int64_t)strlen(text) : 0;
    SLV_MPI(MPI_Bcast(&length, 1, MPI_INT64_T, 0, rt->comm));
    int64_t bytes = length + slv_checkpoint_room_for(vars.particles);
    int64_t version = FIRST_VERSION;
    for (int n = 0; n < vars.count; n++) {
        const slv_var *var = vars.items[n].var;
        bytes += var->has_value ? slv_dataset_bytes(var, NULL, SLV_DATASET_CHECKED) : 0;
        if (slv_opens_levels(vars, n)) {
            bytes += slv_room_for_levels(vars, &vars.items[n]);
            version = VERSION_WITH_LEVELS;
        }
    }

    slv_hdf file;
    if (slv_hdf_create(&file, rt, slv_checkpoint_path(rt, folder, step).text, bytes,
                       vars.count + 1)) {
        write_manifest(&file, version, text, (hsize_t)length);
        write_variables(&file, vars);
        slv_particles_save(&file, vars.particles);
        slv_refuse_not_finite(rt, vars, step);
    }
    free(text);
    if (!slv_hdf_commit(&file) && rt->rank == 0)
        remove_oldest(rt, folder, step, kept);
    return slv_agree(rt);
}

static json_t *read_manifest(const slv_hdf *file)
{
    slv_runtime *rt = file->rt;
    const slv_hdf_table table = slv_hdf_open_table(file, file->id, "manifest");
    const hid_t dataset = table.dataset;
    const int64_t length = table.rows;
    const int64_t crc = slv_hdf_get(file, dataset, "crc32");
    char *text = !slv_failure(rt) && table.columns == 1 && length <= MAX_MANIFEST_BYTES
                     ? slv_calloc(rt, (size_t)length, 1)
                     : NULL;
    json_t *manifest = NULL;
    if (text &&
        slv_hdf_check(
            file, H5Dread(dataset, H5T_NATIVE_UCHAR, H5S_ALL, H5S_ALL, H5P_DEFAULT, text)) >= 0 &&
        slv_crc_part(text, length, 0) == crc)
        manifest = json_loadb(text, (size_t)length, 0, NULL);
    if (!manifest)
        slv_fail(rt, SLV_SYSTEM_FAILED, "cannot read %s: the manifest's checksum or form is wrong",
                 file->path.text);
    free(text);
    slv_hdf_release(file, dataset);
    return manifest;
}

json_t *slv_checkpoint_manifest(const slv_hdf *file)
{
    slv_runtime *rt = file->rt;
    const int64_t version =
        slv_failure(rt) ? 0 : slv_hdf_get(file, file->id, "selvedge_checkpoint_version");
    if (version < FIRST_VERSION || version > LATEST_VERSION)
        slv_fail(rt, SLV_BAD_INPUT,
                 "%s has format version %" PRId64 ", but Selvedge " SLV_VERSION
                 " reads versions %d to %d",
                 file->path.text, version, FIRST_VERSION, LATEST_VERSION);
    json_t *manifest = slv_failure(rt) ? NULL : read_manifest(file);
    if (!slv_agree(rt))
        return manifest;
    json_decref(manifest);
    return NULL;
}

/* What has been read of a variable. The first of an adapted grid also has that grid's levels. */
typedef struct arrival {
    slv_field values;
    slv_old_levels levels;
} arrival;

static void read_variables(const slv_hdf *file, slv_saved_vars vars, arrival *read)
{
    slv_runtime *rt = file->rt;
    for (int n = 0; !slv_agree(rt) && read && n < vars.count; n++) {
        const slv_saved_var *each = &vars.items[n];
        const slv_path path = slv_path_of(rt, "/" GRID_GROUP "/%s", each->grid_number,
                                          slv_dataset_name(each->var->name).text);
        /* These go first, since they may change the shape of level 0's arrays. */
        if (slv_opens_levels(vars, n))
            read[n].levels = slv_levels_read(file, vars, each);
        if (each->levels > 0)
            slv_dataset_read(file, path.text, each->var, NULL, SLV_DATASET_CHECKED,
                             &read[n].values);
    }
}

slv_status slv_checkpoint_load(const slv_hdf *file, slv_saved_vars vars)
{
    slv_runtime *rt = file->rt;
    arrival *read = slv_calloc(rt, (size_t)vars.count, sizeof *read);
    read_variables(file, vars, read);
    slv_particles_take(slv_particles_read(file, vars.particles));
    const bool whole = !slv_failure(rt);
    for (int n = 0; read && whole && n < vars.count; n++)
        if (vars.items[n].levels > 0)
            slv_var_take(vars.items[n].var, &read[n].values);
    for (int n = 0; read && n < vars.count; n++) {
        if (whole)
            slv_old_levels_swap(&read[n].levels);
        slv_old_levels_free(&read[n].levels);
        slv_field_free(rt, &read[n].values);
    }
    free(read);
    return slv_failure(rt);
}
