#include "datawarehouse/files/boxes.h"

#include "runtime/runtime.h"

#include <libdeflate.h>
#include <stdlib.h>

enum {
    ROW_LENGTH = 6
};

_Static_assert(sizeof(slv_box) == ROW_LENGTH * sizeof(int), "a box is a row as it is");

typedef struct merging {
    const slv_hierarchy *hierarchy;
    slv_level_boxes made;
} merging;

static void merge_levels(void *context)
{
    merging *it = context;
    slv_grid *const *grids = it->hierarchy->grids;
    SLV_APPEND(&it->made.arena, it->made.patches[0], slv_all_patches(grids[0]));
    for (int level = 1; level < slv_levels_in_use(it->hierarchy); level++)
        it->made.patches[level] =
            slv_merge_patches(&it->made.arena, grids[level]->layout->patches).boxes;
}

slv_level_boxes slv_boxes_of_levels(const slv_hierarchy *hierarchy)
{
    slv_runtime *rt = hierarchy->grids[0]->rt;
    merging it = {.hierarchy = hierarchy};
    slv_work_in(rt, &it.made.arena, merge_levels, &it, "to list the boxes of its levels");
    return it.made;
}

static bool starts_before(slv_box one, slv_box other)
{
    int axis = 2;
    while (axis > 0 && one.lo[axis] == other.lo[axis])
        axis--;
    return one.lo[axis] < other.lo[axis];
}

const char *slv_patches_of_boxes(slv_arena *arena, const slv_grid *level, slv_boxes boxes,
                                 slv_patch_set *patches)
{
    const slv_box all = slv_all_patches(level);
    int64_t count = 0;
    SLV_FOR_EACH (box, boxes) {
        for (int axis = 0; axis < 3; axis++)
            if (box->lo[axis] < 0 || box->lo[axis] >= box->hi[axis] || box->hi[axis] > all.hi[axis])
                return "are empty, or outside the domain";
        if (box > boxes.items && !starts_before(box[-1], *box))
            return "are out of order";
        if ((count += slv_box_volume(*box)) > SLV_MAX_PATCHES_PER_LEVEL)
            return "hold more patches than a level may have";
        slv_add_patches(arena, patches, *box);
    }
    slv_tidy_patches(arena, patches);
    return slv_count_patches(*patches) == count ? NULL : "overlap";
}

static int64_t crc_of(const void *rows, int count)
{
    return count ? libdeflate_crc32(0, rows, (size_t)count * sizeof(slv_box)) : 0;
}

void slv_box_rows_write(const slv_hdf *file, hid_t group, const char *name, const void *rows,
                        int count, slv_dataset_form form)
{
    if (slv_agree(file->rt))
        return;
    const hid_t dataset = slv_hdf_add_dataset(file, group, name, H5T_NATIVE_INT, 2,
                                              (hsize_t[]){(hsize_t)count, ROW_LENGTH});
    if (form == SLV_DATASET_CHECKED)
        slv_hdf_put(file, dataset, "crc32", H5T_NATIVE_INT64, 1, (int64_t[]){crc_of(rows, count)});
    if (file->rt->rank == 0)
        slv_hdf_write_rows(file, dataset, H5T_NATIVE_INT, (slv_range){0, count}, rows);
    slv_hdf_release(file, dataset);
}

void *slv_box_rows_read(const slv_hdf *file, const char *path, int *count, slv_dataset_form form)
{
    slv_runtime *rt = file->rt;
    const slv_hdf_table table = slv_hdf_open_table(file, file->id, path);
    const hid_t dataset = table.dataset;
    if (table.rows > SLV_MAX_PATCHES_PER_LEVEL || table.columns != ROW_LENGTH)
        slv_fail(rt, SLV_SYSTEM_FAILED, "cannot read %s: %s is not a list of at most %d boxes",
                 file->path.text, path, SLV_MAX_PATCHES_PER_LEVEL);
    *count = slv_failure(rt) ? 0 : (int)table.rows;
    void *rows = slv_calloc(rt, (size_t)*count + 1, sizeof(slv_box));
    if (rows && *count > 0)
        slv_hdf_check(file, H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, rows));
    if (!slv_failure(rt) && form == SLV_DATASET_CHECKED &&
        slv_hdf_get(file, dataset, "crc32") != crc_of(rows, *count))
        slv_fail(rt, SLV_SYSTEM_FAILED, "cannot read %s: the checksum of %s is wrong",
                 file->path.text, path);
    slv_hdf_release(file, dataset);
    if (!slv_failure(rt))
        return rows;
    free(rows);
    *count = 0;
    return NULL;
}
