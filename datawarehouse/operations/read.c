#include "datawarehouse/operations/read.h"

#include "datawarehouse/mesh/directory.h"
#include "datawarehouse/mesh/family.h"
#include "datawarehouse/particles/gather.h"
#include "datawarehouse/refinement/hierarchy.h"
#include "runtime/runtime.h"

#include <string.h>

void slv_require_value(const slv_var *var)
{
    slv_runtime *rt = var->grid->rt;
    if (!var->has_value)
        slv_fail(rt, SLV_BAD_INPUT, "\"%s\" has no value to look at: %s", var->name,
                 var->temporary ? "it is a temporary" : "no graph that has run computes it");
    if (rt->dry && !slv_failure(rt)) {
        slv_tell(rt, "note", "--dry-run ends where the program looks at \"%s\"", var->name);
        slv_fail(rt, SLV_ANSWERED, "--dry-run is over");
    }
}

slv_status slv_prepare_to_look_at(slv_var *var, slv_public_call call)
{
    slv_runtime *rt = var->grid->rt;
    slv_require_value(var);
    for (slv_var *on_level = var; on_level && !slv_failure(rt);
         on_level = slv_finer_with_value(on_level))
        slv_var_bring_to_host(on_level);
    return slv_begin_call(rt, call);
}

void slv_combine_bits(const slv_runtime *rt, void *values, size_t bytes)
{
    const size_t most = (size_t)rt->options.max_message_bytes;
    for (size_t done = 0; done < bytes; done += most)
        SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, (char *)values + done,
                              (int)(bytes - done < most ? bytes - done : most), MPI_BYTE, MPI_BOR,
                              rt->comm));
}

typedef struct reading {
    const slv_grid *grid; /* whose points are wanted */
    slv_array wanted;
    const slv_var *source; /* on the level that is being read */
    slv_arena arena;
} reading;

/* Without an array, it clears the points. */
static void copy_points(const slv_var *var, const slv_array *array, slv_box own, void *context)
{
    reading *it = context;
    const slv_box box = slv_box_intersect(slv_cells_over(it->grid, var->grid, own), it->wanted.box);
    if (array && var->grid == it->grid) {
        slv_array_copy(&it->wanted, array, box);
        return;
    }
    const slv_view to = slv_array_view(&it->wanted, SLV_HOST);
    const slv_view from = array ? slv_array_view(array, SLV_HOST) : (slv_view){0};
    for (int c = 0; c < var->components; c++) {
        SLV_FOR_BOX (box, i, j, k) {
            const slv_box over = slv_cells_over(var->grid, it->grid, slv_box_at(i, j, k));
            const int64_t at =
                slv_offset(&from, over.lo[0], over.lo[1], over.lo[2]) + c * from.strides.component;
            slv_store_as(var->type, to.data, slv_offset(&to, i, j, k) + c * to.strides.component,
                         array ? slv_load(var->type, from.data, at) : 0);
        }
    }
}

/* An orphan lies over a bare point of the coarser level, whose owner must leave it clear. */
static void copy_orphans(void *context)
{
    reading *it = context;
    const slv_var *var = it->source;
    const slv_grid *grid = var->grid;
    const int *period = grid->info.cells;
    const slv_block_list all = slv_all_blocks_of(grid->layout).blocks;
    SLV_FOR_EACH (each, all) {
        const slv_block *block = *each;
        const slv_boxes orphans = slv_orphans_of(&it->arena, block, var->stagger);
        SLV_FOR_EACH (box, orphans) {
            slv_array array = slv_is_own(block) ? slv_block_of(var, block) : (slv_array){0};
            int shift[3];
            for (int axis = 0; axis < 3; axis++)
                shift[axis] =
                    box->lo[axis] == period[axis] && grid->info.periodic[axis] ? -period[axis] : 0;
            array.origin -=
                shift[0] + shift[1] * array.strides.row + shift[2] * array.strides.plane;
            copy_points(var, slv_is_own(block) ? &array : NULL, slv_box_shift(*box, shift), it);
        }
    }
}

/* A patch that the level lacks reads as 0. */
static void copy_patches(const slv_var *var, slv_array wanted)
{
    for (int n = 0; n < var->grid->layout->own.count; n++) {
        const slv_block *block = &var->grid->layout->own.items[n];
        const slv_array array = slv_block_of(var, block);
        slv_array_copy(&wanted, &array, slv_box_intersect(block->patches, wanted.box));
    }
}

static void copy_levels(const slv_var *var, const slv_grid *grid, slv_array wanted)
{
    reading it = {grid, wanted, .source = var};
    for (; it.source && it.source->grid->depth <= grid->depth;
         it.source = slv_finer_with_value(it.source)) {
        slv_visit_points(it.source, it.source->grid != grid && slv_finer_with_value(it.source),
                         copy_points, &it);
        if (it.source != var && var->stagger)
            slv_work_in(grid->rt, &it.arena, copy_orphans, &it, "to read \"%s\"", var->name);
    }
    slv_arena_free(&it.arena);
}

slv_status slv_var_read_level(slv_var *var, int level, slv_box box, void *values)
{
    if (!var)
        return SLV_BAD_INPUT;
    slv_runtime *rt = var->grid->rt;
    if (level != 0 && (level < 0 || level >= var->grid->info.levels || var->particles)) {
        slv_fail(rt, SLV_BAD_INPUT, "slv_var_read_level: \"%s\" has no level %d", var->name, level);
        return slv_agree(rt);
    }
    const slv_grid *grid = level ? var->grid->hierarchy->grids[level] : var->grid;
    for (int axis = var->grid->info.dimensions; axis < 3; axis++) {
        box.lo[axis] = 0;
        box.hi[axis] = 1;
    }
    slv_given(rt, values, "slv_var_read", "place for the values");
    const bool per_patch = var->centering == SLV_PER_PATCH;
    const slv_box all = level == 0  ? slv_var_box(var)
                        : per_patch ? slv_all_patches(grid)
                                    : slv_all_points(grid, var->stagger);
    if (slv_box_empty(box) || !slv_box_contains(all, box))
        slv_fail(
            rt, SLV_BAD_INPUT,
            "slv_var_read: the box from (%d, %d, %d) up to (%d, %d, %d) is empty or outside \"%s\"",
            box.lo[0], box.lo[1], box.lo[2], box.hi[0], box.hi[1], box.hi[2], var->name);
    const struct {
        int level;
        slv_box box;
    } asked = {level, box};
    if (slv_prepare_to_look_at(
            var, (slv_public_call){"slv_var_read", var->name, &asked, .size = sizeof asked}) ||
        !values)
        return slv_failure(rt);

    slv_array wanted = slv_array_packed(var->type, var->components, box);
    wanted.memory[SLV_HOST].data = memset(values, 0, wanted.bytes);
    if (var->particles)
        slv_particles_gather(var, &wanted);
    else if (per_patch && level < slv_levels_with_value(var))
        copy_patches(slv_var_on(var, level), wanted);
    else if (!per_patch)
        copy_levels(var, grid, wanted);

    slv_combine_bits(rt, values, wanted.bytes);
    return slv_agree(rt);
}

slv_status slv_var_read(slv_var *var, slv_box box, void *values)
{
    return slv_var_read_level(var, 0, box, values);
}
