#include "scheduler/ir/parts.h"

/* Finding orphans takes a search around each block. */
typedef struct slv_known_parts {
    struct slv_known_parts *next;
    const slv_grid *grid;
    unsigned stagger;
    slv_parts parts;
} slv_known_parts;

void slv_add_parts(slv_compiler *c, slv_parts *parts, const slv_block *block, slv_boxes boxes)
{
    SLV_FOR_EACH (box, boxes)
        SLV_APPEND(&c->scratch, *parts, (slv_part){block, .box = *box});
}

slv_parts slv_own_parts(slv_compiler *c, const slv_grid *grid, unsigned stagger)
{
    for (const slv_known_parts *known = c->parts; known; known = known->next)
        if (known->grid == grid && known->stagger == stagger)
            return known->parts;
    slv_known_parts *made = SLV_NEW(&c->scratch, slv_known_parts, 1);
    *made = (slv_known_parts){c->parts, grid, .stagger = stagger};
    SLV_FOR_EACH (block, grid->layout->own)
        slv_add_parts(c, &made->parts, block, slv_points_of_block(&c->scratch, block, stagger));
    c->parts = made;
    return made->parts;
}

slv_parts slv_patches_as_parts(slv_compiler *c, const slv_grid *grid)
{
    slv_parts parts = {0};
    SLV_FOR_EACH (block, grid->layout->own)
        slv_add_parts(c, &parts, block, (slv_boxes){&block->patches, 1});
    return parts;
}

slv_parts slv_both_parts(slv_compiler *c, slv_parts one, slv_parts other)
{
    if (other.count == 0)
        return one;
    slv_parts both = {SLV_NEW(&c->scratch, slv_part, one.count + other.count), 0};
    SLV_FOR_EACH (part, one)
        both.items[both.count++] = *part;
    SLV_FOR_EACH (part, other)
        both.items[both.count++] = *part;
    return both;
}

/* An orphan there is point 0 by another name. */
static bool is_on_periodic_wall(const slv_part *part, int axis)
{
    const slv_grid_info *info = &part->block->layout->grid->info;
    return info->periodic[axis] && part->box.lo[axis] == info->cells[axis];
}

slv_parts slv_parts_within(slv_compiler *c, slv_parts parts, slv_box points)
{
    slv_parts within = {SLV_NEW(&c->scratch, slv_part, parts.count), 0};
    SLV_FOR_EACH (each, parts) {
        int shift[3];
        for (int axis = 0; axis < 3; axis++)
            shift[axis] = is_on_periodic_wall(each, axis) ? each->box.lo[axis] : 0;
        slv_part part = *each;
        part.box = slv_box_intersect(part.box, slv_box_shift(points, shift));
        if (!slv_box_empty(part.box))
            within.items[within.count++] = part;
    }
    return within;
}

slv_part slv_shifted_part(slv_compiler *c, slv_part part, const int shift[3])
{
    if (!(shift[0] | shift[1] | shift[2]))
        return part;
    slv_block *image = SLV_NEW(c->arena, slv_block, 1);
    *image = *part.block;
    image->cells = slv_box_shift(image->cells, shift);
    slv_placing *placing = &image->placing;
    placing->origin -= shift[0] + shift[1] * placing->row + shift[2] * placing->plane;
    return (slv_part){image, .box = slv_box_shift(part.box, shift)};
}

slv_parts slv_parts_in_domain(slv_compiler *c, slv_parts parts, unsigned stagger)
{
    const slv_grid_info *info = &parts.items->block->layout->grid->info;
    if (!stagger || !(info->periodic[0] || info->periodic[1] || info->periodic[2]))
        return parts;
    slv_parts within = {SLV_NEW(&c->scratch, slv_part, parts.count), 0};
    SLV_FOR_EACH (part, parts) {
        int shift[3];
        for (int axis = 0; axis < 3; axis++)
            shift[axis] = is_on_periodic_wall(part, axis) ? -info->cells[axis] : 0;
        within.items[within.count++] = slv_shifted_part(c, *part, shift);
    }
    return within;
}
