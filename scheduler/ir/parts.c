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

slv_parts slv_parts_within(slv_compiler *c, slv_parts parts, slv_box points)
{
    slv_parts within = {SLV_NEW(&c->scratch, slv_part, parts.count), 0};
    SLV_FOR_EACH (each, parts) {
        /* An orphan on a periodic wall is point 0 by another name. */
        const slv_grid_info *info = &each->block->layout->grid->info;
        int shift[3];
        for (int axis = 0; axis < 3; axis++)
            shift[axis] = info->periodic[axis] && each->box.lo[axis] == info->cells[axis]
                              ? info->cells[axis]
                              : 0;
        slv_part part = *each;
        part.box = slv_box_intersect(part.box, slv_box_shift(points, shift));
        if (!slv_box_empty(part.box))
            within.items[within.count++] = part;
    }
    return within;
}
