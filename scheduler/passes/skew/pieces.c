#include "scheduler/passes/skew/pieces.h"

/* The points of any centering that a stage covers. */
static slv_box extent_of(const slv_stage *stage)
{
    const slv_grid *grid = stage->op->grid;
    return slv_box_grow(
        slv_points_of(grid, slv_stagger_of(grid, SLV_NODE), grid->layout->own.items->cells),
        stage->margin);
}

static void add_piece(slv_compiler *c, slv_stage_pieces *pieces, slv_stage_piece piece)
{
    if (!slv_box_empty(piece.box))
        SLV_APPEND(&c->scratch, *pieces, piece);
}

static void add_op_pieces(slv_compiler *c, slv_stage_pieces *pieces, const slv_stage *stage)
{
    const slv_op *op = stage->op;
    const slv_grid *grid = op->grid;
    const unsigned stagger = op->task ? op->task->stagger : op->bindings.items->var->stagger;
    const slv_box own = slv_points_of(grid, stagger, grid->layout->own.items->cells);
    const slv_boxes points = slv_points_of_op(c, op);
    const slv_box extent = extent_of(stage);
    const slv_box images = slv_images_under(grid, extent);
    const int *period = grid->info.cells;
    SLV_FOR_BOX (images, x, y, z) {
        const int back[3] = {-x * period[0], -y * period[1], -z * period[2]};
        SLV_FOR_EACH (box, points) {
            const slv_box covered = slv_box_intersect(
                extent, slv_box_shift(*box, (int[3]){-back[0], -back[1], -back[2]}));
            add_piece(c, pieces,
                      (slv_stage_piece){stage, slv_box_intersect(covered, own), .own = true});
            slv_box rest[6];
            const int count = slv_box_subtract(covered, own, rest);
            for (int n = 0; n < count; n++)
                add_piece(
                    c, pieces,
                    (slv_stage_piece){stage, rest[n], .to_index = {back[0], back[1], back[2]}});
        }
    }
}

/* Cuts the piece, from this axis on, into parts whose mirror images are equally far. */
static void add_folded(slv_compiler *c, slv_stage_pieces *pieces, slv_stage_piece piece, int axis)
{
    const slv_var *var = piece.stage->walls->var;
    if (axis == 3) {
        add_piece(c, pieces, piece);
        return;
    }
    const bool has_walls = slv_has_walls(var->grid, axis);
    const int end = slv_var_box(var).hi[axis];
    const int on_wall = slv_staggered(var->stagger, axis);
    for (int at = piece.box.lo[axis]; at < piece.box.hi[axis];) {
        slv_stage_piece part = piece;
        part.box.lo[axis] = at;
        if (has_walls && (at < 0 || at >= end)) {
            part.box.hi[axis] = at + 1;
            part.to_place[axis] = (at < 0 ? on_wall : 2 * end - on_wall) - 1 - 2 * at;
        } else if (has_walls) {
            part.box.hi[axis] = slv_min(piece.box.hi[axis], end);
        }
        add_folded(c, pieces, part, axis + 1);
        at = part.box.hi[axis];
    }
}

static void add_wall_pieces(slv_compiler *c, slv_stage_pieces *pieces, const slv_stage *stage)
{
    const slv_var *var = stage->walls->var;
    const slv_grid *grid = var->grid;
    slv_boxes ghosts = {0};
    SLV_FOR_EACH (stencil, stage->walls->stencils) {
        for (int axis = 0; axis < grid->info.dimensions; axis++) {
            const slv_box arm = slv_stencil_arm(grid, stencil, axis, slv_all_points(grid, 0));
            slv_boxes_add(&c->scratch, &ghosts,
                          slv_box_intersect(slv_with_images(grid, arm), extent_of(stage)));
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        const slv_wall_layers layers = slv_wall_layers_of(&c->scratch, var, ghosts, axis);
        SLV_FOR_EACH (layer, layers)
            add_folded(c, pieces, (slv_stage_piece){stage, layer->ghosts, .layer = *layer}, 0);
    }
}

slv_stage_pieces slv_pieces_of(slv_compiler *c, const slv_skewing *skewing)
{
    slv_stage_pieces pieces = {0};
    SLV_FOR_EACH (stage, skewing->stages)
        (stage->walls ? add_wall_pieces : add_op_pieces)(c, &pieces, stage);
    return pieces;
}
