#include "scheduler/ir/slot.h"

#include <assert.h>

slv_slot *slv_slot_of_field(slv_compiler *c, const slv_var *var, const slv_layout *layout,
                            slv_field *field)
{
    slv_slot *slot = SLV_NEW(&c->scratch, slv_slot, 1);
    *slot = (slv_slot){c->slot_count++, var, .layout = layout};
    for (int array = 0; array < SLV_MAX_ARRAYS; array++)
        slot->arrays[array] = &field->arrays[array];
    return slot;
}

slv_slot *slv_home_slot(slv_compiler *c, slv_var *var)
{
    if (!c->home_slots[var->id]) {
        c->home_slots[var->id] = slv_slot_of_field(c, var, var->grid->layout, &var->field);
        SLV_APPEND(c->arena, c->program->variables, (slv_lasting){.var = var});
    }
    return c->home_slots[var->id];
}

static slv_slot *own_slot(slv_compiler *c, const slv_var *var, const slv_layout *layout)
{
    slv_slot *slot = slv_slot_of_field(c, var, layout, SLV_NEW(c->arena, slv_field, 1));
    assert(layout->array_count <= SLV_MAX_ARRAYS);
    slot->owned = true;
    return slot;
}

slv_slot *slv_new_slot(slv_compiler *c, const slv_var *var)
{
    slv_slot *slot = own_slot(c, var, var->grid->layout);
    const slv_field field = slv_field_in(slot->layout, var);
    for (int array = 0; array < slot->layout->array_count; array++) {
        *slot->arrays[array] = field.arrays[array];
        slv_array_set_apart(slot->arrays[array]);
    }
    return slot;
}

slv_slot *slv_buffer_slot(slv_compiler *c, const slv_var *var, const slv_layout *layout,
                          int64_t points)
{
    slv_slot *slot = own_slot(c, var, layout);
    for (int array = 0; array < layout->array_count; array++)
        *slot->arrays[array] = slv_array_flat(var->type, var->components, points > 0 ? points : 1);
    return slot;
}

/* The block of the source in whose array the window fits, or NULL. */
static const slv_block *counterpart_of(const slv_slot *source, const slv_block *reader,
                                       slv_box window, slv_where where)
{
    const int array = reader->array;
    if (reader->layout->grid->depth > 0 || array >= source->layout->array_count)
        return NULL;
    const slv_block *block = source->layout->in_array[array].items;
    return slv_space_of(where, block) == slv_space_of(where, reader) &&
                   slv_box_contains(source->arrays[array]->box, window)
               ? block
               : NULL;
}

slv_slot *slv_window_slot(slv_compiler *c, slv_slot *source, const slv_var *var,
                          slv_stencils stencils, const slv_layout *reader, slv_where where)
{
    slv_slot *slot = own_slot(c, var, reader);
    slv_site *windows = SLV_NEW(&c->scratch, slv_site, reader->own.count);
    slot->source = source;
    slot->windows = windows;
    int64_t used[SLV_MAX_ARRAYS] = {0};
    SLV_FOR_EACH (block, reader->own) {
        const slv_box box =
            slv_window_of(var->grid, var->stagger, reader->grid, stencils, block->cells);
        const slv_block *counterpart = counterpart_of(source, block, box, where);
        if (counterpart) {
            slot->arrays[block->array] = source->arrays[block->array];
            windows[block->index] = slv_site_of(counterpart);
            continue;
        }
        int64_t *points = &used[block->array];
        windows[block->index] = slv_site_in_buffer(
            &c->scratch, block, slv_box_empty(box) ? slv_box_at(0, 0, 0) : box, points);
        *slot->arrays[block->array] = slv_array_flat(var->type, var->components, *points);
    }
    return slot;
}
