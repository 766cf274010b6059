#include "scheduler/compile/slots.h"

#include "datawarehouse/wall.h"

static slv_slot *new_slot(slv_compiler *c, const slv_var *var, slv_field *field, bool owned)
{
    slv_slot *slot = SLV_NEW(c->arena, slv_slot, 1);
    slot->like = var;
    for (int block = 0; block < var->grid->store->block_count; block++)
        slot->buffers[block] = slv_buffer_new(c, &field->arrays[block], var->name, owned);
    return slot;
}

slv_slot *slv_home_slot(slv_compiler *c, slv_var *var)
{
    if (!c->home_slots[var->id]) {
        c->home_slots[var->id] = new_slot(c, var, &var->field, false);
        SLV_APPEND(c->arena, c->program->variables, (slv_lasting){.var = var});
    }
    return c->home_slots[var->id];
}

/* One variable's ghosts or points must not lie where another counts on zeros. */
static bool same_zeros(const slv_var *a, const slv_var *b)
{
    const unsigned walls = slv_zero_walls(a);
    return walls == slv_zero_walls(b) && (!walls || a->stagger == b->stagger);
}

static bool same_shape(const slv_var *a, const slv_var *b)
{
    return a->grid == b->grid && a->type == b->type && a->components == b->components &&
           (a->centering == SLV_PER_PATCH) == (b->centering == SLV_PER_PATCH) && same_zeros(a, b);
}

slv_slot *slv_spare_slot(slv_compiler *c, const slv_var *var)
{
    SLV_FOR_EACH (each, c->spare_slots) {
        if (!(*each)->taken && same_shape((*each)->like, var)) {
            (*each)->taken = true;
            return *each;
        }
    }
    slv_field *field = SLV_NEW(c->arena, slv_field, 1);
    *field = slv_field_for(var);
    for (int block = 0; block < SLV_MAX_BLOCKS; block++)
        slv_array_set_apart(&field->arrays[block]);
    slv_slot *slot = new_slot(c, var, field, true);
    slot->taken = true;
    SLV_APPEND(c->arena, c->spare_slots, slot);
    return slot;
}

static bool can_read_in_place(const slv_step *step, const slv_binding *read, int block, slv_box box)
{
    const slv_store *source = read->var->grid->store;
    return block < source->block_count &&
           slv_space_of(step->where, &source->blocks[block]) ==
               slv_space_of(step->where, &step->store->blocks[block]) &&
           slv_box_contains(read->slot->buffers[block]->array->box, box);
}

slv_slot *slv_window_slot(slv_compiler *c, const slv_step *step, const slv_binding *read)
{
    const slv_var *var = read->var;
    slv_slot *slot = SLV_NEW(c->arena, slv_slot, 1);
    slot->like = var;
    slot->source = read->slot;
    for (int block = 0; block < step->store->block_count; block++) {
        const slv_box box =
            slv_window_of(var, step->store->grid, read->stencils, step->store->blocks[block].cells);
        if (can_read_in_place(step, read, block, box)) {
            slot->buffers[block] = read->slot->buffers[block];
            continue;
        }
        const slv_box held = slv_box_empty(box) ? slv_span(0, 1) : box;
        slot->buffers[block] =
            slv_buffer_like(c, slv_array_packed(var->type, var->components, held), var->name);
    }
    return slot;
}
