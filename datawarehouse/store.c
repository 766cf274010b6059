#include "datawarehouse/store.h"

#include "datawarehouse/variable.h"
#include "runtime/geometry/layout.h"
#include "runtime/runtime.h"

#include <string.h>

static void add_block(slv_store *store, slv_box patches, slv_space space)
{
    if (!slv_box_empty(patches))
        store->blocks[store->block_count++] =
            (slv_block){patches, slv_cells_of(store->grid, patches), space};
}

static void arrange(slv_store *store)
{
    int axis = 2;
    while (axis > 0 && slv_box_length(store->share, axis) < 2)
        axis--;
    const double wanted = store->grid->rt->device ? store->wanted_cpu_part : 1;
    const double cpu_part = store->undivided ? round(wanted) : wanted;
    slv_box on_cpu = store->share;
    slv_box on_gpu = store->share;
    on_gpu.lo[axis] += (int)lround(cpu_part * slv_box_length(store->share, axis));
    on_cpu.hi[axis] = on_gpu.lo[axis];

    memset(store->blocks, 0, sizeof store->blocks);
    store->block_count = 0;
    add_block(store, on_gpu, SLV_GPU);
    add_block(store, on_cpu, SLV_HOST);
    for (int each = 0; each < 3; each++)
        store->ghosts[each] = slv_max(store->wanted_ghosts[each], store->skewing_ghosts[each]);
}

slv_store slv_store_with_share(const slv_store *store, slv_box share)
{
    slv_store changed = *store;
    changed.share = share;
    arrange(&changed);
    return changed;
}

slv_store *slv_store_of(slv_grid *grid)
{
    slv_store *store = grid->store ? grid->store : slv_adopt(grid->rt, sizeof *store, NULL);
    if (!store || grid->store)
        return store;
    store->grid = grid;
    if (grid->depth == 0)
        store->share = slv_share_of(grid, grid->rt->ranks, grid->rt->rank);
    arrange(store);
    return grid->store = store;
}

slv_box slv_own_points(const slv_var *var, const slv_block *block)
{
    return var->centering == SLV_PER_PATCH ? block->patches
                                           : slv_points_of(var->grid, var->stagger, block->cells);
}

slv_box slv_points_in_patches(const slv_var *var, slv_box patches)
{
    return slv_own_points(var, &(slv_block){patches, .cells = slv_cells_of(var->grid, patches)});
}

/* All centerings get one shape, so that any temporaries of one type can share an array. */
static slv_array array_around(const slv_grid *grid, slv_box cells, const int ghosts[3],
                              slv_type type, int components)
{
    const slv_box box =
        slv_box_grow(slv_points_of(grid, slv_stagger_of(grid, SLV_NODE), cells), ghosts);
    /* Short rows would be mostly padding, and a refined level has few others. */
    const int line = grid->rt->device ? SLV_LONGEST_LINE : SLV_LANES;
    return slv_array_padded(type, components, box, cells.lo[0],
                            slv_box_length(box, 0) < (grid->depth > 0 ? 16 : 2) * line ? 1 : line);
}

slv_array slv_shape_around(const slv_grid *grid, slv_box cells, const int ghosts[3])
{
    return array_around(grid, cells, ghosts, SLV_DOUBLE, 1);
}

static slv_array array_for(const slv_store *store, const slv_var *var, const slv_block *block)
{
    if (var->grid->depth > 0)
        return slv_array_flat(var->type, var->components, store->elements);
    if (var->centering == SLV_PER_PATCH)
        return slv_array_packed(var->type, var->components, block->patches);
    return array_around(var->grid, block->cells, store->ghosts, var->type, var->components);
}

slv_field slv_field_for(const slv_var *var)
{
    return slv_field_in(var->grid->store, var);
}

slv_field slv_field_in(const slv_store *store, const slv_var *var)
{
    slv_field field = {0};
    for (int block = 0; block < store->block_count; block++) {
        field.arrays[block] = array_for(store, var, &store->blocks[block]);
        field.arrays[block].page_offset = slv_page_offset_of(var);
    }
    return field;
}

void slv_field_free(slv_runtime *rt, slv_field *field)
{
    for (int block = 0; block < SLV_MAX_BLOCKS; block++)
        slv_array_free(rt, &field->arrays[block]);
}

static void move_variable(slv_var *var, const slv_store *before)
{
    slv_runtime *rt = var->grid->rt;
    slv_field moved = slv_field_for(var);
    for (int from = 0; from < before->block_count; from++) {
        slv_array *source = &var->field.arrays[from];
        for (int to = 0; source->valid && to < var->grid->store->block_count; to++)
            if (slv_array_bring(rt, source, SLV_HOST) &&
                slv_array_bring(rt, &moved.arrays[to], SLV_HOST))
                slv_array_copy(
                    &moved.arrays[to], source,
                    slv_box_intersect(slv_own_points(var, &before->blocks[from]),
                                      slv_own_points(var, &var->grid->store->blocks[to])));
    }
    slv_field_free(rt, &var->field);
    var->field = moved;
}

void slv_forget_ghosts(slv_var *var)
{
    move_variable(var, var->grid->store);
}

void slv_store_refit(slv_store *store)
{
    const slv_store before = *store;
    arrange(store);
    if (memcmp(before.ghosts, store->ghosts, sizeof store->ghosts) == 0 &&
        memcmp(before.blocks, store->blocks, sizeof store->blocks) == 0)
        return;
    for (slv_var *var = store->vars; var; var = var->next)
        move_variable(var, &before);
    store->grid->rt->declarations++;
}
