#include "datawarehouse/files/storage.h"

#include "runtime/runtime.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_VIRTUAL_DEPTH = 8
};

static void check_filters(const slv_hdf *file, const char *path, hid_t creation)
{
    const int count = (int)slv_hdf_check(file, H5Pget_nfilters(creation));
    for (int n = 0; n < count; n++) {
        slv_short_text name = {""};
        const H5Z_filter_t filter = (H5Z_filter_t)slv_hdf_check(
            file, H5Pget_filter2(creation, (unsigned)n, NULL, NULL, NULL, sizeof name.text,
                                 name.text, NULL));
        if (H5Zfilter_avail(filter) <= 0)
            slv_fail(file->rt, SLV_BAD_INPUT,
                     "%s in %s is compressed with the filter \"%s\" (number %d), which this HDF5 "
                     "lacks; write it with gzip, or with none",
                     path, file->path.text, name.text, (int)filter);
    }
}

/* HDF5 reports a raw file that is missing, but not one that is cut short. */
static void check_raw_files(const slv_hdf *file, const char *path, hid_t dataset, hid_t creation)
{
    const int count = (int)slv_hdf_check(file, H5Pget_external_count(creation));
    hsize_t left = count > 0 ? H5Dget_storage_size(dataset) : 0;
    for (int n = 0; n < count && left > 0; n++) {
        slv_path name = {""};
        off_t offset = 0;
        hsize_t bytes = 0;
        struct stat status;
        slv_hdf_check(file, H5Pget_external(creation, (unsigned)n, sizeof name.text - 1, name.text,
                                            &offset, &bytes));
        bytes = bytes < left ? bytes : left;
        left -= bytes;
        if (stat(name.text, &status) == 0 && (hsize_t)status.st_size < (hsize_t)offset + bytes)
            slv_fail(file->rt, SLV_BAD_INPUT, "%s in %s keeps its values in %s, which is too short",
                     path, file->path.text, name.text);
    }
}

static bool is_in(slv_runtime *rt, const char *folder, const char *name, slv_path *found)
{
    *found = slv_path_of(rt, "%s/%s", folder, name);
    return access(found->text, F_OK) == 0;
}

/* Looks where HDF5 does, in the same order. `holder` has the virtual dataset. */
static bool find_source(slv_runtime *rt, slv_path holder, const char *name, slv_path *found)
{
    static const char origin[] = "${ORIGIN}";
    *found = holder;
    if (strcmp(name, ".") == 0 || (name[0] == '/' && is_in(rt, "", name + 1, found)))
        return true;
    name = name[0] == '/' ? strrchr(name, '/') + 1 : name;
    slv_path real = holder;
    const bool resolved = realpath(holder.text, real.text) != NULL;
    const char *beside = dirname(holder.text);
    const char *variable = getenv("HDF5_VDS_PREFIX");
    slv_path prefixes = slv_path_of(rt, "%s", variable ? variable : "");
    for (char *rest = prefixes.text, *prefix; (prefix = strsep(&rest, ":"));) {
        const bool relative = slv_starts_with(prefix, origin);
        const slv_path folder = slv_path_of(rt, "%s%s", relative ? beside : "",
                                            prefix + (relative ? strlen(origin) : 0));
        if (prefix[0] && is_in(rt, folder.text, name, found))
            return true;
    }
    return is_in(rt, beside, name, found) || is_in(rt, ".", name, found) ||
           (resolved && is_in(rt, dirname(real.text), name, found));
}

/* Turns each %% into %. False for a pattern, which stands for as many sources as there are. */
static bool unescape(char *name)
{
    for (char *sign = name; (sign = strchr(sign, '%')); sign++) {
        if (sign[1] != '%')
            return false;
        memmove(sign, sign + 1, strlen(sign));
    }
    return true;
}

static void check_dataset(const slv_hdf *file, const char *path, int depth);

static void check_source(const slv_hdf *file, const char *path, hid_t creation, size_t number,
                         int depth)
{
    slv_runtime *rt = file->rt;
    slv_path name = {""};
    slv_path within = {""};
    slv_hdf_check(file, H5Pget_virtual_filename(creation, number, name.text, PATH_MAX - 1));
    slv_hdf_check(file, H5Pget_virtual_dsetname(creation, number, within.text, PATH_MAX - 1));
    if (slv_failure(rt) || !unescape(name.text) || !unescape(within.text))
        return;
    slv_path found;
    bool there = find_source(rt, file->path, name.text, &found);
    if (there) {
        slv_hdf source;
        there = slv_hdf_open(&source, rt, found.text) &&
                H5Lexists(source.id, within.text, H5P_DEFAULT) > 0;
        if (there)
            check_dataset(&source, within.text, depth + 1);
        slv_hdf_close(&source);
    }
    if (!there)
        slv_fail(rt, SLV_BAD_INPUT, "%s in %s is virtual, and its source %s in %s is missing", path,
                 file->path.text, within.text, name.text);
}

static void check_dataset(const slv_hdf *file, const char *path, int depth)
{
    const hid_t dataset = slv_hdf_check(file, H5Dopen2(file->id, path, H5P_DEFAULT));
    const hid_t creation = slv_hdf_check(file, H5Dget_create_plist(dataset));
    check_filters(file, path, creation);
    check_raw_files(file, path, dataset, creation);
    size_t sources = 0;
    if (H5Pget_layout(creation) == H5D_VIRTUAL)
        slv_hdf_check(file, H5Pget_virtual_count(creation, &sources));
    if (sources > 0 && depth == MOST_VIRTUAL_DEPTH)
        slv_fail(file->rt, SLV_BAD_INPUT,
                 "%s in %s is virtual, and its sources go in a circle or more than %d deep", path,
                 file->path.text, MOST_VIRTUAL_DEPTH);
    for (size_t n = 0; n < sources && !slv_failure(file->rt); n++)
        check_source(file, path, creation, n, depth);
    slv_hdf_release(file, creation);
    slv_hdf_release(file, dataset);
}

void slv_check_storage(const slv_hdf *file, const char *dataset_path)
{
    check_dataset(file, dataset_path, 0);
}
