#include "scheduler/ir/interpolation.h"

#include "datawarehouse/coarse_fine_rules.h"
#include "datawarehouse/mesh/family.h"
#include "datawarehouse/metric.h"
#include "datawarehouse/use.h"
#include "scheduler/ir/ghost_moves.h"
#include "scheduler/ir/parts.h"
#include "scheduler/ir/where.h"

const double *slv_measures_for(slv_compiler *c, const slv_grid *level)
{
    const slv_grid *base = level->hierarchy ? level->hierarchy->grids[0] : level;
    return base->metric ? slv_require(c, (void *)slv_measures_of(level)) : NULL;
}

/* The variable without its walls, which a buffer knows nothing of. */
static slv_var *as_in_buffer(slv_compiler *c, const slv_slot *buffer)
{
    const slv_var *like = buffer->like;
    slv_var *var = SLV_NEW(c->arena, slv_var, 1);
    *var = (slv_var){.grid = like->grid->hierarchy->grids[buffer->layout->grid->depth],
                     .id = like->id,
                     .name = like->name,
                     .type = like->type,
                     .components = like->components,
                     .temporary = true};
    return var;
}

/* A task of the user's kernel, from one buffer to another. `ratios` is NULL unless it takes them.
 */
static slv_op *kernel_op(slv_compiler *c, const slv_kernel *kernel, const int *ratios,
                         const slv_use *constants, slv_slot *from, slv_slot *to)
{
    slv_var *input = as_in_buffer(c, from);
    slv_var *output = as_in_buffer(c, to);
    slv_task *task = SLV_NEW(c->arena, slv_task, 1);
    *task = (slv_task){.desc = {.name = kernel->name,
                                .kernel = kernel,
                                .uses = {slv_reads_new(input, 0), slv_computes(output)},
                                .internal = true},
                       .use_count = 2,
                       .grid = input->grid};
    slv_use *uses = task->desc.uses;
    if (ratios) {
        uses[0] = slv_with_corners(slv_with_ghosts(uses[0], ratios[0], ratios[1], ratios[2]));
        uses[task->use_count++] = slv_constant(ratios, 3 * sizeof *ratios);
    }
    while (task->use_count < kernel->arg_count)
        uses[task->use_count++] = *constants++;
    slv_op *op = slv_new_op(c, (slv_op){SLV_OP_TASK, slv_name_on(c, task->grid, kernel->name),
                                        task->grid, slv_where_of(c, task), .task = task});
    op->bindings.items = SLV_NEW(&c->scratch, slv_binding, task->use_count);
    op->bindings.count = task->use_count;
    op->bindings.items[0] = (slv_binding){input, .slot = from};
    op->bindings.items[1] = (slv_binding){output, to, .writes = true, .discards = true};
    return op;
}

slv_op *slv_admissibility_op(slv_compiler *c, slv_slot *states, int64_t points,
                             const slv_parts *parts)
{
    const slv_admissible_desc *desc = slv_admissible_of(states->like);
    slv_var *verdict = SLV_NEW(c->arena, slv_var, 1);
    *verdict = slv_verdict_on(states->like);
    slv_op *op = kernel_op(c, desc->kernel, NULL, desc->uses, states,
                           slv_buffer_slot(c, verdict, states->layout, points));
    if (parts)
        op->parts = *parts;
    else if (points > 0)
        SLV_APPEND(&c->scratch, op->parts,
                   (slv_part){states->layout->own.items, slv_span(0, (int)points),
                              .placing = SLV_NEW(c->arena, slv_placing, 1)});
    return op;
}

/* A transfer from the coarser level, by way of a buffer that has whole coarse cells. */
typedef struct detour {
    slv_transfer *to_cells;
    slv_transfer *to_surroundings; /* with a margin, which a kernel reads */
    slv_transfer *onwards;
    slv_parts cells; /* with the indices that they have within the domain */
    int64_t points;
} detour;

static slv_part part_for(slv_compiler *c, const slv_box_pair *pair)
{
    const int *shift = pair->to_source;
    const slv_strides strides =
        slv_strides_on(pair->to.block->layout->grid,
                       (slv_strides){pair->to.placing->row, pair->to.placing->plane, 0});
    slv_placing *placing = SLV_NEW(c->arena, slv_placing, 1);
    *placing = (slv_placing){pair->to.placing->origin - shift[0] - shift[1] * strides.row -
                                 shift[2] * strides.plane,
                             strides.row, .plane = strides.plane};
    slv_part part = slv_shifted_part(c, (slv_part){pair->to.block, .box = pair->box}, shift);
    part.placing = placing;
    return part;
}

static detour detour_of(slv_compiler *c, const slv_transfer *direct, const slv_grid *fine,
                        const int margin[3])
{
    slv_arena *arena = &c->scratch;
    const slv_grid *coarse = direct->source;
    detour it = {slv_transfer_between(arena, fine, coarse),
                 slv_transfer_between(arena, fine, coarse),
                 .onwards = slv_local_transfer(arena, fine)};
    SLV_FOR_EACH (pair, direct->pairs) {
        slv_box_pair whole = *pair;
        whole.box = slv_cells_over(fine, coarse, slv_cells_over(coarse, fine, pair->box));
        const slv_box around = slv_box_grow(whole.box, margin);
        whole.to = slv_site_in_buffer(arena, pair->to.block, around, &it.points);
        slv_add_pair(arena, it.to_cells, whole);
        if (slv_is_own(pair->to.block))
            SLV_APPEND(arena, it.cells, part_for(c, &whole));
        whole.box = around;
        slv_add_pair(arena, it.to_surroundings, whole);
        slv_add_pair(arena, it.onwards, (slv_box_pair){pair->to, whole.to, .box = pair->box});
    }
    return it;
}

static void interpolate_by_detour(slv_compiler *c, slv_interpolations *all, slv_move move)
{
    slv_arena *arena = &c->scratch;
    const slv_layout *layout = move.to->layout;
    const slv_interpolation_desc *own = slv_interpolation_of(move.var) == SLV_INTERPOLATION_KERNEL
                                            ? slv_whole_of(move.var)->interpolation
                                            : NULL;
    int *ratios = SLV_NEW(c->arena, int, 3);
    int margin[3];
    for (int axis = 0; axis < 3; axis++) {
        ratios[axis] = 1 << -move.transfer->finer[axis];
        margin[axis] = own && axis < layout->grid->info.dimensions ? ratios[axis] : 0;
    }
    const detour way = detour_of(c, move.transfer, layout->grid, margin);
    slv_slot *parents = slv_buffer_slot(c, move.var, layout, way.points);
    slv_slot *children = slv_buffer_slot(c, move.var, layout, way.points);
    SLV_APPEND(arena, all->moves,
               (slv_move){move.var, own ? way.to_surroundings : way.to_cells, parents, move.from,
                          .discards = true, .kind = SLV_COPY_CONSTANT});
    if (own) {
        slv_op *op = kernel_op(c, own->kernel, ratios, own->uses, parents, children);
        op->parts = way.cells;
        slv_keep_op(c, &all->kernels, op);
    } else {
        SLV_APPEND(arena, all->moves,
                   (slv_move){move.var, way.to_cells, children, move.from, .discards = true,
                              .kind = move.kind, .measures = move.measures});
    }
    slv_move last = {move.var, way.onwards, move.to, children, .discards = move.discards};
    if (slv_admissible_of(move.var)) {
        slv_op *op = slv_admissibility_op(c, children, way.points, &way.cells);
        slv_keep_op(c, &all->kernels, op);
        last.kind = SLV_COPY_CHOOSE;
        last.later = parents;
        last.extra = op->bindings.items[1].slot;
    }
    SLV_APPEND(arena, all->from_buffers, last);
}

static slv_move move_for_slopes(slv_compiler *c, const slv_move *move, bool with_corners)
{
    slv_stencil stencil = {0};
    for (int axis = 0; axis < move->var->grid->info.dimensions; axis++) {
        stencil.near.above[axis] = slv_staggered(move->var->stagger, axis);
        stencil.far.below[axis] = !slv_staggered(move->var->stagger, axis);
        stencil.far.above[axis] = 1;
    }
    stencil.near = with_corners ? stencil.far : stencil.near;
    return slv_ghosts_from_owners(c, move->var, move->from, stencil);
}

void slv_interpolate(slv_compiler *c, slv_interpolations *all, slv_move move)
{
    const slv_interpolation kind = slv_interpolation_of(move.var);
    slv_fingerprint(c, &kind, sizeof kind);
    if (kind != SLV_PIECEWISE_CONSTANT || move.var->stagger)
        SLV_APPEND(&c->scratch, all->slopes, move_for_slopes(c, &move, kind >= SLV_QUADRATIC));
    move.kind = kind == SLV_PIECEWISE_CONSTANT ? SLV_COPY_CONSTANT
                : kind == SLV_QUADRATIC        ? SLV_COPY_QUADRATIC
                                               : SLV_COPY_INTERPOLATE;
    move.measures = slv_measures_for(c, move.to->layout->grid);
    if (kind == SLV_INTERPOLATION_KERNEL ||
        (kind != SLV_PIECEWISE_CONSTANT && slv_admissible_of(move.var)))
        interpolate_by_detour(c, all, move);
    else
        SLV_APPEND(&c->scratch, all->moves, move);
}

void slv_add_interpolations(slv_compiler *c, slv_ops *ops, slv_interpolations all, slv_where where,
                            const char *name)
{
    if (all.moves.count == 0)
        return;
    const slv_grid *grid = all.moves.items->to->layout->grid;
    slv_add_transfer(c, ops, slv_coarser_level(grid), where, "ghosts for slopes", all.slopes);
    slv_add_transfer(c, ops, grid, where, name, all.moves);
    slv_keep_ops(c, ops, all.kernels);
    slv_add_transfer(c, ops, grid, where, "take interpolated values", all.from_buffers);
}
