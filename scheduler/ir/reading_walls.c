#include "scheduler/ir/reading_walls.h"

#include "datawarehouse/use.h"
#include "datawarehouse/wall.h"
#include "scheduler/graph/wall_reads.h"
#include "scheduler/ir/ghost_moves.h"

typedef struct planner {
    slv_compiler *c;
    const slv_op *reader;
    slv_op *op;

    /* Of the present block: the ghosts to fill, by use. Those of one slot are with its first. */
    const slv_block *block;
    slv_boxes ghosts[SLV_MAX_USES];
} planner;

/* All points but those beyond these walls. */
static slv_box short_of(const slv_var *var, unsigned walls)
{
    const slv_box all = slv_var_box(var);
    slv_box box = SLV_ALL_INDICES;
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] = walls >> (2 * axis) & 1 ? all.lo[axis] : box.lo[axis];
        box.hi[axis] = walls >> (2 * axis + 1) & 1 ? all.hi[axis] : box.hi[axis];
    }
    return box;
}

slv_boxes slv_short_of_reading_walls(slv_arena *arena, const slv_var *var, slv_boxes ghosts)
{
    const unsigned walls = slv_reading_walls(var);
    if (!walls)
        return ghosts;
    slv_boxes kept = {0};
    SLV_FOR_EACH (box, ghosts)
        slv_boxes_add(arena, &kept, slv_box_intersect(*box, short_of(var, walls)));
    return kept;
}

static void want(planner *it, int use, slv_box points)
{
    const slv_binding *bindings = it->reader->bindings.items;
    const slv_var *var = bindings[use].var;
    int first = 0;
    while (bindings[first].slot != bindings[use].slot || bindings[first].writes)
        first++;
    slv_box beyond[6];
    const int count = slv_box_subtract(points, short_of(var, slv_reading_walls(var)), beyond);
    for (int n = 0; n < count; n++)
        slv_boxes_add(&it->c->scratch, &it->ghosts[first], beyond[n]);
}

/* At an edge, the mirror images lie beyond the wall of an earlier axis. A kernel reads no further
 * out than those. */
static void want_edges(planner *it, const slv_var *var, const slv_wall_layer *layer, int axis,
                       const slv_use *input, int use)
{
    const slv_var *other = it->reader->bindings.items[use].var;
    const slv_box mirrors = slv_box_shift(layer->ghosts, layer->to_mirror);
    for (slv_side side = 0; side < SLV_EVERY_WALL; side++) {
        if (slv_beyond_wall(var, mirrors, side) > 0 &&
            (!other->walls[side] || other->walls[side]->kind == SLV_NEVER_READ))
            slv_refuse(it->c,
                       "task \"%s\" reads \"%s\" at an edge of the grid, where a wall across %c "
                       "reads \"%s\" beyond the wall %s; give it a condition there",
                       it->reader->task->desc.name, var->name, "xyz"[axis], other -> name,
                       slv_side_name(side));
    }
    const slv_box read = slv_box_grow(slv_box_around(layer->ghosts, mirrors), input->ghosts);
    unsigned walls = 0;
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        walls |= (unsigned)slv_has_walls(var->grid, side / 2) << side;
    want(it, use, slv_box_intersect(read, slv_box_around(short_of(var, walls), mirrors)));
}

static void add_layer(planner *it, int use, const slv_wall_layer *layer, int axis)
{
    slv_arena *arena = &it->c->scratch;
    const slv_task *task = it->reader->task;
    const slv_binding *read = &it->reader->bindings.items[use];
    slv_slot **inputs =
        slv_wall_reads(layer->wall) ? SLV_NEW(arena, slv_slot *, SLV_MAX_WALL_USES) : NULL;
    for (int n = 0; inputs && n < SLV_MAX_WALL_USES; n++) {
        const slv_use *input = &layer->wall->uses[n];
        if (!input->var)
            continue;
        const int source = slv_wall_read_for(task, input->var, task->desc.uses[use].access);
        assert(source >= 0);
        inputs[n] = it->reader->bindings.items[source].slot;
        want_edges(it, read->var, layer, axis, input, source);
    }
    slv_add_wall_ghosts(it->c, &it->op->moves,
                        (slv_move){read->var, .to = read->slot, .phase = axis, .inputs = inputs},
                        slv_site_of(it->block), layer, layer->ghosts);
}

static void plan_block(planner *it)
{
    slv_arena *arena = &it->c->scratch;
    const slv_task *task = it->reader->task;
    const slv_grid *grid = it->reader->grid;
    for (int use = 0; use < slv_count_own_uses(task); use++) {
        const slv_binding *read = &it->reader->bindings.items[use];
        if (!read->var || read->var->grid != grid || !slv_use_reads(&task->desc.uses[use]))
            continue;
        SLV_FOR_EACH (stencil, read->stencils)
            for (int axis = 0; axis < grid->info.dimensions; axis++)
                want(it, use, slv_stencil_arm(grid, stencil, axis, it->block->cells));
    }
    /* Each axis may want more of the earlier ones. */
    for (int axis = 2; axis >= 0; axis--) {
        slv_wall_layers layers[SLV_MAX_USES] = {0};
        for (int use = 0; use < task->use_count; use++)
            if (it->ghosts[use].count > 0)
                layers[use] = slv_wall_layers_of(arena, it->reader->bindings.items[use].var,
                                                 it->ghosts[use], axis);
        for (int use = 0; use < task->use_count; use++)
            SLV_FOR_EACH (layer, layers[use])
                add_layer(it, use, layer, axis);
    }
}

void slv_add_reading_walls(slv_compiler *c, slv_ops *ops, const slv_op *reader)
{
    slv_op *op = slv_add_op(c, ops,
                            (slv_op){SLV_OP_GHOSTS, slv_phrase(c, "walls for %s", reader->name),
                                     reader->grid, reader->where, .contents = reader->name,
                                     .unpack_phase = 3});
    SLV_FOR_EACH (block, reader->grid->layout->own)
        plan_block(&(planner){c, reader, op, .block = block});
}
