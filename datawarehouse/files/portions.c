#include "datawarehouse/files/portions.h"

#include "runtime/runtime.h"

slv_box slv_frame_around(const slv_var *var, slv_box patches)
{
    return var->centering == SLV_PER_PATCH
               ? patches
               : slv_points_around(var->stagger, slv_cells_of(var->grid, patches));
}

static void add_portion(slv_arena *arena, slv_portions *portions, slv_portion portion)
{
    portion.points = slv_box_intersect(portion.points, portion.frame);
    if (!slv_box_empty(portion.points))
        SLV_APPEND(arena, *portions, portion);
}

slv_portions slv_portions_in_grid(slv_arena *arena, const slv_var *var, bool closed)
{
    slv_box frame = slv_var_box(var);
    slv_box images = slv_box_at(0, 0, 0);
    for (int axis = 0; axis < 3; axis++) {
        frame.hi[axis] += closed && slv_wraps(var, axis);
        images.lo[axis] -= closed && slv_wraps(var, axis);
    }
    const int *period = var->grid->info.cells;
    const slv_box shares[] = {var->grid->layout->share, var->grid->layout->second_share};
    slv_portions portions = {0};
    SLV_FOR_BOX (images, x, y, z) {
        const int shift[3] = {x * period[0], y * period[1], z * period[2]};
        for (int n = 0; n < SLV_LENGTH(shares); n++)
            add_portion(arena, &portions,
                        (slv_portion){slv_points_in_patches(var, shares[n]),
                                      .frame = slv_box_shift(frame, shift)});
    }
    return portions;
}

static slv_portions portions_of_blocks(slv_arena *arena, const slv_var *var, slv_boxes boxes)
{
    const slv_grid *grid = var->grid;
    const slv_layout *layout = grid->layout;
    slv_boxes *owned = SLV_NEW(arena, slv_boxes, layout->own.count);
    for (int n = 0; n < layout->own.count; n++)
        owned[n] = var->centering == SLV_PER_PATCH
                       ? slv_one_box(arena, layout->own.items[n].patches)
                       : slv_points_of_block(arena, &layout->own.items[n], var->stagger);
    slv_portions portions = {0};
    int64_t before = 0;
    SLV_FOR_EACH (box, boxes) {
        const slv_box frame = slv_frame_around(var, *box);
        const slv_contacts contacts = slv_blocks_at(
            arena, layout, var->stagger, slv_points_around(var->stagger, slv_cells_of(grid, *box)));
        SLV_FOR_EACH (met, contacts) {
            if (!slv_is_own(met->block))
                continue;
            SLV_FOR_EACH (points, owned[met->block->index])
                add_portion(
                    arena, &portions,
                    (slv_portion){*points, met->block, slv_box_shift(frame, met->shift), before});
        }
        before += slv_box_volume(frame);
    }
    return portions;
}

/* Each of the boxes is the whole grid. */
static slv_portions portions_of_share(slv_arena *arena, const slv_var *var, slv_boxes boxes)
{
    const slv_portions own = slv_portions_in_grid(arena, var, true);
    slv_portions portions = {0};
    for (int n = 0; n < boxes.count; n++) {
        SLV_FOR_EACH (portion, own) {
            portion->before = n * slv_box_volume(portion->frame);
            SLV_APPEND(arena, portions, *portion);
        }
    }
    return portions;
}

slv_portions slv_portions_in_boxes(slv_arena *arena, const slv_var *var, slv_boxes boxes)
{
    return (var->grid->depth == 0 ? portions_of_share : portions_of_blocks)(arena, var, boxes);
}
