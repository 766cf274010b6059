#include "datawarehouse/field.h"

#include "datawarehouse/variable.h"

#include <search.h>

static void keep_name(void *name)
{
    (void)name;
}

static void release_layout(void *object)
{
    const slv_grid *grid = *(slv_grid **)object;
    slv_layout_free(grid->layout);
    tdestroy(grid->names, keep_name);
}

bool slv_lay_out(slv_grid *grid)
{
    slv_grid **holder =
        grid->layout ? NULL : (slv_grid **)slv_adopt(grid->rt, sizeof(void *), release_layout);
    if (!holder)
        return grid->layout != NULL;
    *holder = grid;
    grid->layout =
        grid->depth == 0
            ? slv_layout_of_grid(grid, slv_division_of(grid, grid->rt->ranks))
            : slv_layout_of_patches(grid, (int[3]){0}, (slv_patch_set){0}, (slv_dealt_patches){0});
    return grid->layout != NULL;
}

slv_box slv_own_points(const slv_var *var, const slv_block *block)
{
    return var->centering == SLV_PER_PATCH ? block->patches
                                           : slv_points_of(var->grid, var->stagger, block->cells);
}

slv_box slv_points_in_patches(const slv_var *var, slv_box patches)
{
    return slv_own_points(
        var, &(slv_block){.patches = patches, .cells = slv_cells_of(var->grid, patches)});
}

slv_field slv_field_in(const slv_layout *layout, const slv_var *var)
{
    slv_field field = {0};
    for (int array = 0; array < layout->array_count; array++) {
        field.arrays[array] = slv_array_for(layout, array, var->type, var->components,
                                            var->centering == SLV_PER_PATCH);
        field.arrays[array].page_offset = slv_page_offset_of(var);
    }
    return field;
}

void slv_field_free(slv_runtime *rt, slv_field *field)
{
    for (int array = 0; array < SLV_MAX_ARRAYS; array++)
        slv_array_free(rt, &field->arrays[array]);
}

slv_array slv_block_of(const slv_var *var, const slv_block *block)
{
    return slv_block_in(&var->field.arrays[block->array], block, var->centering == SLV_PER_PATCH);
}

/* Both layouts give this rank the same share of a whole grid. */
static void move_variable(slv_var *var, const slv_layout *before)
{
    slv_runtime *rt = var->grid->rt;
    slv_field moved = slv_field_in(var->grid->layout, var);
    SLV_FOR_EACH (from, before->own) {
        slv_array *source = &var->field.arrays[from->array];
        SLV_FOR_EACH (to, var->grid->layout->own)
            if (source->valid && slv_array_bring(rt, source, SLV_HOST) &&
                slv_array_bring(rt, &moved.arrays[to->array], SLV_HOST))
                slv_array_copy(
                    &moved.arrays[to->array], source,
                    slv_box_intersect(slv_own_points(var, from), slv_own_points(var, to)));
    }
    slv_field_free(rt, &var->field);
    var->field = moved;
}

void slv_forget_ghosts(slv_var *var)
{
    move_variable(var, var->grid->layout);
}

void slv_refit(slv_grid *grid)
{
    slv_layout *before = grid->layout;
    slv_layout *after =
        slv_layout_is_as_wished(before) ? NULL : slv_layout_of_grid(grid, before->division);
    if (!after)
        return;
    grid->layout = after;
    for (slv_var *var = grid->vars; var && !slv_same_arrays(before, after); var = var->next)
        move_variable(var, before);
    slv_layout_free(before);
    grid->rt->declarations++;
}
