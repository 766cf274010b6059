#include "scheduler/emit/emit.h"

#include "scheduler/emit/drawing.h"
#include "scheduler/emit/hazards.h"
#include "scheduler/emit/loops.h"
#include "scheduler/execute/sampler.h"
#include "scheduler/ir/entries.h"

static void list_reservations(slv_emitter *e)
{
    /* Arrays that trade memory need the same kinds of it. */
    for (bool changed = true; changed;) {
        changed = false;
        for (int n = 0; n < e->traded.count; n += 2) {
            slv_buffer *one = e->traded.items[n];
            slv_buffer *other = e->traded.items[n + 1];
            changed = changed || one->spaces != other->spaces;
            one->spaces = other->spaces = one->spaces | other->spaces;
        }
    }
    SLV_FOR_EACH (each, e->buffers)
        SLV_APPEND(e->arena, e->program->reservations,
                   (slv_reservation){(*each)->array, (*each)->spaces, (*each)->owned});
}

static void list_limits(slv_compiler *c)
{
    slv_program *program = c->program;
    for (slv_scalar *scalar = c->rt->scalars; scalar; scalar = scalar->next)
        if (program->levels > 0 && c->reducers[scalar->id])
            SLV_APPEND(c->arena, program->limits, (slv_limit){scalar, scalar->subcycling_runs > 0});
}

void slv_emit(slv_compiler *c, slv_op *root, FILE *drawing)
{
    slv_program *program = c->program;
    if (program->levels > 0 && program->steps_of_level[program->levels - 1] > 1)
        slv_place_substeps(c);
    slv_emitter e = {c,        c->rt,       program,
                     c->arena, &c->scratch, .first_spots = slv_first_spots_in(c->graph)};
    slv_pass_state pass = {slv_buffer_new(&e, &program->entries, "scalars", true),
                           SLV_BY_ID(c, struct slv_tally *)};
    e.pass = e.passes = &pass;
    pass.entries->spaces = slv_space_bit(SLV_HOST);
    e.constants = slv_buffer_new(&e, &program->constants, "constants", true);
    if (drawing)
        slv_sketch_begin(&e);
    list_limits(c);
    slv_emit_loop(&e, root);
    list_reservations(&e);
    if (drawing)
        slv_draw_sketch(&e, drawing);
}
