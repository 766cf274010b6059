#include "datawarehouse/files/saved_levels.h"

#include "datawarehouse/files/boxes.h"
#include "datawarehouse/files/names.h"
#include "datawarehouse/mesh/family.h"
#include "runtime/runtime.h"

#include <stdlib.h>

#define LEVEL_GROUP "/grid%d.level%d"

/* No variable's dataset has a dot in its name. */
#define BOXES "patch.boxes"

static bool is_on(const slv_saved_var *saved, const slv_saved_var *first, int level)
{
    return saved->grid_number == first->grid_number && level < slv_levels_with_value(saved->var);
}

int64_t slv_room_for_levels(slv_saved_vars vars, const slv_saved_var *first)
{
    const slv_hierarchy *hierarchy = first->var->grid->hierarchy;
    slv_level_boxes boxes = slv_boxes_of_levels(hierarchy);
    int64_t bytes = 0;
    for (int level = 1; level < hierarchy->desc.levels; level++) {
        const slv_boxes *patches = &boxes.patches[level];
        bytes += patches->count * (int64_t)sizeof(slv_box) + 2 * (int64_t)SLV_ROOM_PER_OBJECT;
        SLV_FOR_EACH (each, vars)
            if (is_on(each, first, level))
                bytes += SLV_ROOM_PER_OBJECT + slv_dataset_bytes(slv_var_on(each->var, level),
                                                                 patches, SLV_DATASET_CHECKED);
    }
    slv_arena_free(&boxes.arena);
    return bytes;
}

void slv_levels_save(const slv_hdf *file, slv_saved_vars vars, const slv_saved_var *first)
{
    const slv_hierarchy *hierarchy = first->var->grid->hierarchy;
    slv_level_boxes boxes = slv_boxes_of_levels(hierarchy);
    for (int level = 1; level < hierarchy->desc.levels && !slv_agree(file->rt); level++) {
        const slv_boxes *patches = &boxes.patches[level];
        const hid_t group = slv_hdf_add_group(
            file, file->id, slv_path_of(file->rt, LEVEL_GROUP, first->grid_number, level).text);
        slv_box_rows_write(file, group, BOXES, patches->items, patches->count, SLV_DATASET_CHECKED);
        SLV_FOR_EACH (each, vars)
            if (is_on(each, first, level))
                slv_dataset_write(file, group, slv_var_on(each->var, level), patches,
                                  SLV_DATASET_CHECKED);
        slv_hdf_release(file, group);
    }
    slv_arena_free(&boxes.arena);
}

typedef struct reading {
    const slv_hdf *file;
    slv_hierarchy *hierarchy;
    int grid_number;
    slv_arena arena;
    slv_boxes boxes[SLV_MAX_LEVELS]; /* from malloc */
    slv_patch_set patches[SLV_MAX_LEVELS];
} reading;

/* A restart adds the margins that its own ghosts need, so a level need only lie over the last. */
static bool is_nested(reading *it, int level)
{
    const slv_grid *fine = it->hierarchy->grids[level];
    const slv_grid *coarse = it->hierarchy->grids[level - 1];
    slv_patch_set both = {0};
    SLV_FOR_EACH (run, it->patches[level - 1])
        SLV_APPEND(&it->arena, both, *run);
    SLV_FOR_EACH (box, it->boxes[level])
        slv_add_patches_under(&it->arena, &both, coarse,
                              slv_cells_over(coarse, fine, slv_cells_of(fine, *box)));
    slv_tidy_patches(&it->arena, &both);
    return slv_same_patches(both, it->patches[level - 1]);
}

static void read_patches(void *context)
{
    reading *it = context;
    slv_runtime *rt = it->file->rt;
    for (int level = 1; level < it->hierarchy->desc.levels && !slv_failure(rt); level++) {
        const slv_path group = slv_path_of(rt, LEVEL_GROUP, it->grid_number, level);
        if (slv_hdf_check(it->file, H5Lexists(it->file->id, group.text, H5P_DEFAULT)) <= 0)
            return; /* the first job had fewer levels */
        const slv_path path = slv_path_of(rt, LEVEL_GROUP "/" BOXES, it->grid_number, level);
        it->boxes[level].items =
            slv_box_rows_read(it->file, path.text, &it->boxes[level].count, SLV_DATASET_CHECKED);
        const char *mistake = slv_patches_of_boxes(&it->arena, it->hierarchy->grids[level],
                                                   it->boxes[level], &it->patches[level]);
        if (!mistake && level > 1 && !is_nested(it, level))
            mistake = "are not nested in the level before";
        if (mistake)
            slv_fail(rt, SLV_SYSTEM_FAILED, "cannot read %s: the boxes of level %d %s",
                     it->file->path.text, level, mistake);
    }
}

static void read_on_levels(const reading *it, const slv_saved_var *saved)
{
    slv_runtime *rt = it->file->rt;
    for (int level = 1; level < saved->levels && !slv_agree(rt); level++) {
        slv_var *on_level = slv_var_on(saved->var, level);
        const slv_path path = slv_path_of(rt, LEVEL_GROUP "/%s", it->grid_number, level,
                                          slv_dataset_name(on_level->name).text);
        on_level->has_value = !slv_dataset_read(it->file, path.text, on_level, &it->boxes[level],
                                                SLV_DATASET_CHECKED, &on_level->field);
    }
}

slv_old_levels slv_levels_read(const slv_hdf *file, slv_saved_vars vars, const slv_saved_var *first)
{
    slv_runtime *rt = file->rt;
    reading it = {file, first->var->grid->hierarchy, .grid_number = first->grid_number};
    slv_work_in(rt, &it.arena, read_patches, &it, "for the patches in %s", file->path.text);
    slv_old_levels old = {0};
    if (!slv_agree(rt))
        old = slv_old_levels_of_patches(it.hierarchy, it.patches, true);
    if (!slv_agree(rt)) {
        slv_old_levels_swap(&old);
        SLV_FOR_EACH (each, vars)
            if (each->grid_number == first->grid_number)
                read_on_levels(&it, each);
        slv_old_levels_swap(&old);
    }
    for (int level = 0; level < SLV_MAX_LEVELS; level++)
        free(it.boxes[level].items);
    slv_arena_free(&it.arena);
    return old;
}
