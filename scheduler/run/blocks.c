/* Lends a variable's memory to the program. */
#include "datawarehouse/particles/redistribute.h"
#include "datawarehouse/refinement/hierarchy.h"
#include "runtime/runtime.h"
#include "scheduler/run/changes.h"

#include <limits.h>
#include <selvedge/blocks.h>

typedef struct loan {
    slv_var *var;
    slv_space space;
    bool writes;
    slv_block_view *blocks;
    int capacity;
    int count;
    slv_arena arena;
} loan;

static bool lend_array(const loan *it, slv_array *array)
{
    if (!slv_array_bring(it->var->grid->rt, array, it->space))
        return false;
    if (it->writes)
        array->valid = slv_space_bit(it->space);
    return true;
}

static void add_block(loan *it, const slv_var *var, slv_box box, slv_view view)
{
    if (it->count < it->capacity)
        it->blocks[it->count] =
            (slv_block_view){var->grid->depth, box, view, slv_geometry_of(var->grid, var->stagger)};
    it->count++;
}

static void lend_particles(loan *it)
{
    slv_var *var = it->var;
    const int64_t count = var->particles->all.end;
    if (count > INT_MAX)
        slv_fail(var->grid->rt, SLV_BAD_INPUT,
                 "slv_var_blocks: this rank has more than %d particles with \"%s\"", INT_MAX,
                 var->name);
    else if (count > 0 && lend_array(it, slv_values_of(var)))
        add_block(it, var, (slv_box){.hi = {(int)count, 1, 1}},
                  (slv_view){slv_value_at(var, it->space, 0),
                             .strides = {.row = var->components, .component = 1}});
}

static void lend_levels(void *context)
{
    loan *it = context;
    for (slv_var *var = it->var; var; var = slv_finer_with_value(var)) {
        SLV_FOR_EACH (block, var->grid->layout->own) {
            if (!lend_array(it, &var->field.arrays[block->array]))
                return;
            const slv_array array = slv_block_of(var, block);
            const slv_view view = slv_array_view(&array, it->space);
            add_block(it, var, slv_own_points(var, block), view);
            const slv_boxes orphans = slv_orphans_of(&it->arena, block, var->stagger);
            SLV_FOR_EACH (box, orphans)
                add_block(it, var, *box, view);
        }
    }
}

static const char *find_mistake(const slv_var *var, const slv_blocks_desc *desc)
{
    if (var->temporary && (desc->writes || !var->has_value))
        return "it is a temporary";
    if (!var->has_value && !desc->writes)
        return "it has no value, since no graph that has run computes it";
    return desc->on_gpu && !var->grid->rt->device ? "they are wanted on the GPU, but none is in use"
                                                  : NULL;
}

int slv_var_blocks(slv_var *var, const slv_blocks_desc *desc, slv_block_view *blocks, int capacity)
{
    if (!var)
        return 0;
    slv_runtime *rt = var->grid->rt;
    if (slv_failure(rt) || !slv_given(rt, desc, "slv_var_blocks", "descriptor") ||
        (capacity > 0 && !slv_given(rt, blocks, "slv_var_blocks", "place for the blocks")))
        return 0;
    const char *mistake = find_mistake(var, desc);
    if (mistake)
        slv_fail(rt, SLV_BAD_INPUT, "cannot give the blocks of \"%s\": %s", var->name, mistake);
    if (slv_failure(rt) || (desc->writes && !slv_note_change(var)))
        return 0;
    var->has_value = true;
    if (rt->dry)
        return 0;

    loan it = {var, desc->on_gpu ? SLV_GPU : SLV_HOST, desc->writes, blocks, .capacity = capacity};
    if (var->particles)
        lend_particles(&it);
    else
        slv_work_in(rt, &it.arena, lend_levels, &it, "for the blocks of \"%s\"", var->name);
    slv_arena_free(&it.arena);
    if (desc->on_gpu) /* new memory is cleared in a queue */
        rt->device->calls->wait(rt->device);
    return slv_device_status(rt) || slv_failure(rt) ? 0 : it.count;
}

slv_hold *slv_var_hold(slv_var *var, const slv_block_view *block)
{
    if (!var || !slv_given(var->grid->rt, block, "slv_var_hold", "block"))
        return NULL;
    for (slv_var *on_level = var; on_level && block->view.data; on_level = on_level->finer)
        for (int array = 0; array < SLV_MAX_ARRAYS; array++)
            for (slv_space space = 0; space < SLV_SPACES; space++)
                if (on_level->field.arrays[array].memory[space].data == block->view.data)
                    return slv_memory_hold(var->grid->rt, space,
                                           &on_level->field.arrays[array].memory[space]);
    slv_fail(var->grid->rt, SLV_BAD_INPUT, "slv_var_hold: that is no present block of \"%s\"",
             var->name);
    return NULL;
}
