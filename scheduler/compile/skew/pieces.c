#include "scheduler/compile/skew/pieces.h"

/* The points of any centering that a stroke covers. */
static slv_box extent_of(const slv_stroke *stroke)
{
    const slv_store *store = stroke->step->store;
    return slv_box_grow(
        slv_points_of(store->grid, slv_stagger_of(store->grid, SLV_NODE), store->blocks->cells),
        stroke->margin);
}

static void add_piece(slv_compiler *c, slv_stroke_pieces *pieces, slv_stroke_piece piece)
{
    if (!slv_box_empty(piece.box))
        SLV_APPEND(c->arena, *pieces, piece);
}

static void add_step_pieces(slv_compiler *c, slv_stroke_pieces *pieces, const slv_stroke *stroke)
{
    const slv_step *step = stroke->step;
    const slv_var like = {.grid = step->store->grid,
                          .stagger =
                              step->task ? step->task->stagger : step->bindings->var->stagger};
    const slv_box own = slv_points_of(like.grid, like.stagger, step->store->blocks->cells);
    const slv_boxes points = slv_points_of_step(c, step);
    slv_box extent = extent_of(stroke);
    const slv_halo_parts images =
        slv_halo_parts_of(c->arena, &like, (slv_boxes){&extent, 1}, slv_all_points(like.grid, 0));
    SLV_FOR_EACH (image, images) {
        const int *back = image->to_source;
        SLV_FOR_EACH (box, points) {
            const slv_box covered = slv_box_intersect(
                image->ghosts, slv_box_shift(*box, (int[3]){-back[0], -back[1], -back[2]}));
            add_piece(c, pieces,
                      (slv_stroke_piece){stroke, slv_box_intersect(covered, own), .own = true});
            slv_box rest[6];
            const int count = slv_box_subtract(covered, own, rest);
            for (int n = 0; n < count; n++)
                add_piece(
                    c, pieces,
                    (slv_stroke_piece){stroke, rest[n], .to_index = {back[0], back[1], back[2]}});
        }
    }
}

/* Cuts the piece, from this axis on, into parts whose mirror images are equally far. */
static void add_folded(slv_compiler *c, slv_stroke_pieces *pieces, slv_stroke_piece piece, int axis)
{
    const slv_var *var = piece.stroke->walls->var;
    if (axis == 3) {
        add_piece(c, pieces, piece);
        return;
    }
    const bool has_walls = slv_has_walls(var->grid, axis);
    const int end = slv_var_box(var).hi[axis];
    const int on_wall = slv_staggered(var->stagger, axis);
    for (int at = piece.box.lo[axis]; at < piece.box.hi[axis];) {
        slv_stroke_piece part = piece;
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

static void add_wall_pieces(slv_compiler *c, slv_stroke_pieces *pieces, const slv_stroke *stroke)
{
    const slv_var *var = stroke->walls->var;
    const slv_grid *grid = var->grid;
    slv_boxes ghosts = {0};
    SLV_FOR_EACH (stencil, stroke->walls->stencils) {
        for (int axis = 0; axis < grid->info.dimensions; axis++) {
            const slv_box arm = slv_stencil_arm(grid, stencil, axis, slv_all_points(grid, 0));
            slv_boxes_add(c->arena, &ghosts,
                          slv_box_intersect(slv_with_images(grid, arm), extent_of(stroke)));
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        const slv_wall_layers layers = slv_wall_layers_of(c->arena, var, ghosts, axis);
        SLV_FOR_EACH (layer, layers)
            add_folded(c, pieces, (slv_stroke_piece){stroke, layer->ghosts, .layer = *layer}, 0);
    }
}

slv_stroke_pieces slv_pieces_of(slv_compiler *c, const slv_skewing *skewing)
{
    slv_stroke_pieces pieces = {0};
    SLV_FOR_EACH (stroke, skewing->strokes)
        (stroke->walls ? add_wall_pieces : add_step_pieces)(c, &pieces, stroke);
    return pieces;
}
