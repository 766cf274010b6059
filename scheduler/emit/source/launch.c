#include "scheduler/emit/source/launch.h"

enum {
    POINT_THREADS = 128,
    BYTES_IN_A_TURN = 128, /* that a thread may load, and find in the cache in the next turn */

    /* Of a march. */
    NARROWEST_TILE = 16,
    WIDEST_TILE = 34,
    TILE_THREADS = 256,
    WARP = 32,
    LONGEST_MARCH = 64,
    PROCESSORS = 132, /* of an H100 */

    /* Of a tile with a ring. */
    MOST_RING_POINTS = 128,
    MOST_CONSUMERS = 512,
    LONGEST_SHORT_MARCH = 4,
    MOST_BRANCHES = 8 /* each reads again what they have in common */
};

static slv_launch_part describe(const slv_group *group, const slv_group_part *part,
                                unsigned staggers)
{
    const slv_block *block = part->block;
    const int *first = part->cells.lo;
    const slv_operand *stored = group->operands.items;
    while (stored + 1 < group->operands.items + group->operands.count && !stored->storage)
        stored++;
    const slv_view view = slv_placed((slv_view){0}, &block->placing, 1);
    slv_launch_part it = {.counts = part->counts,
                          .row = (int)view.strides.row,
                          .plane = view.strides.plane,
                          .origin = slv_offset(&view, first[0], first[1], first[2]),
                          .component = stored ? stored->array.strides.component : 0};
    const slv_box points = slv_points_of_tile(block, staggers, part->cells);
    const slv_box all = slv_box_grow(
        slv_points_of(group->grid, slv_stagger_of(group->grid, SLV_NODE), block->cells),
        block->layout->ghosts);
    for (int axis = 0; axis < 3; axis++) {
        it.first[axis] = first[axis];
        it.size[axis] = slv_box_length(points, axis);
        it.room[axis] = block->cells.hi[axis] - first[axis];
        it.last[axis] = all.hi[axis] - 1 - first[axis];
    }
    return it;
}

/* Wide margins would take most of a small tile. Taller ones need more shared memory. */
static bool wants_more_threads(const slv_group *group)
{
    return slv_box_length(group->offsets, 1) > 2 && group->rows == 1 && group->grid->depth == 0 &&
           group->grid->info.dimensions == 3 &&
           group->shared_values * 2 * TILE_THREADS <= SLV_SHARED_DOUBLES;
}

/* A tile of so many threads across leaves out its margins. Returns how many cover a plane. */
static int fit_tiles(const slv_launch_plan *plan, const slv_group *group, slv_launch_part *part,
                     int width)
{
    const int threads[] = {width, plan->threads / width * group->rows, 1};
    int count = 1;
    part->width = width;
    for (int axis = 0; axis < 3; axis++) {
        part->tile[axis] =
            axis < plan->along ? threads[axis] + 1 - slv_box_length(group->offsets, axis) : 1;
        if (part->tile[axis] < 1)
            return INT_MAX;
        part->tiles[axis] = slv_divide_up(part->size[axis], part->tile[axis]);
        count *= axis < plan->along ? part->tiles[axis] : 1;
    }
    return count;
}

/* In a small part, the narrowest tile that spans it leaves the fewest warps with work. Threads with
 * several rows are fastest if all of a warp's have the same. */
static void choose_width(const slv_launch_plan *plan, const slv_group *group, slv_launch_part *part)
{
    const int spanning = part->size[0] + slv_box_length(group->offsets, 0) - 1;
    const bool is_flat = group->grid->info.dimensions < 3;
    int best = is_flat ? plan->threads : group->rows > 1 ? WARP : slv_min(spanning, WIDEST_TILE);
    int fewest = fit_tiles(plan, group, part, best);
    for (int width = best; !is_flat && group->rows == 1 && width >= NARROWEST_TILE; width--) {
        const int count = fit_tiles(plan, group, part, width);
        best = count < fewest ? width : best;
        fewest = slv_min(fewest, count);
    }
    fit_tiles(plan, group, part, best);
}

/* A long march repeats few planes, but leaves more of the GPU idle in its last wave of blocks.
 * Threads of several rows also begin by waiting for their columns, and consumers for their ring. */
static int choose_length(const slv_launch_plan *plan, const slv_group *group, int parts)
{
    const int along = plan->along;
    const int run_up = slv_box_length(group->offsets, along) - 1;
    const int branches = group->marches ? slv_count_components(group) : 1;
    int best = 1;
    double least = HUGE_VAL;
    const int longest = group->marches ? LONGEST_MARCH : plan->parts->size[along];
    for (int length = 1; length <= longest; length += parts > 1 ? length : 1) {
        int64_t blocks = 0;
        for (const slv_launch_part *part = plan->parts; part < plan->parts + parts; part++)
            blocks += (int64_t)part->tiles[0] * (along > 1 ? part->tiles[1] : 1) *
                      slv_divide_up(part->size[along], length);
        const double time =
            (slv_divide_up(blocks * branches, (int64_t)PROCESSORS * plan->blocks_per_processor) +
             (group->marches ? 0.25 : 0)) *
            (length + (group->rows > 1 || group->producers ? 1.5 : 0.5) * run_up);
        best = time < least ? length : best;
        least = fmin(least, time);
    }
    return best;
}

static void plan_march(slv_launch_plan *plan, const slv_group *group, int parts)
{
    const int dimensions = group->grid->info.dimensions;
    const int along = plan->along = dimensions == 2 ? 1 : 2;
    plan->threads = wants_more_threads(group) ? 2 * TILE_THREADS : TILE_THREADS;
    plan->blocks_per_processor = 2 * TILE_THREADS / plan->threads;
    for (int n = 0; n < parts; n++)
        choose_width(plan, group, &plan->parts[n]);
    const int length = choose_length(plan, group, parts);
    for (slv_launch_part *part = plan->parts; part < plan->parts + parts; part++) {
        part->tile[along] = length;
        part->tiles[along] = slv_divide_up(part->size[along], length);
    }
}

/* A protected thread takes several, since each thread block pays for its barriers, and is launched
 * again under --protect full. Longer blocks leave more of the GPU idle at the end, though. */
static void plan_points(slv_launch_plan *plan, const slv_group *group, slv_group_parts parts)
{
    double cells = 0;
    double loaded = 0;
    SLV_FOR_EACH (part, parts)
        cells += (double)slv_box_volume(part->cells);
    SLV_FOR_EACH (operand, group->operands)
        loaded += operand->loaded ? (double)slv_bytes_each(operand->var) : 0;
    const double each = fmin(sqrt(cells) / (2 * POINT_THREADS), BYTES_IN_A_TURN / fmax(loaded, 8));
    for (int n = 0; n < parts.count; n++)
        plan->parts[n].tile[0] = plan->threads * (group->is_protected ? (int)fmax(each, 1) : 1);
}

static void shape_ring(slv_launch_plan *plan, const slv_group *group, int points)
{
    slv_launch_part *part = plan->parts;
    const int along = plan->along;
    part->tile[0] = along == 2 ? NARROWEST_TILE : points;
    part->tile[1] = points / part->tile[0];
    part->tile[2] = 1;
    for (int axis = 0; axis < 3; axis++)
        part->tiles[axis] = slv_divide_up(part->size[axis], part->tile[axis]);
    const int length = part->tile[along] = choose_length(plan, group, 1);
    part->tiles[along] = slv_divide_up(part->size[along], length);
    part->width = part->tile[0] + slv_box_length(group->offsets, 0) - 1;
    plan->ring_area =
        part->width * (along == 2 ? part->tile[1] + slv_box_length(group->offsets, 1) - 1 : 1);
    plan->ring_planes = slv_box_length(group->offsets, along) + (length > 1);
    plan->ring_bytes = sizeof(double) * (size_t)group->shared_values * (size_t)plan->ring_planes *
                       (size_t)plan->ring_area;
}

/* The largest tile whose ring fits, and of which there are enough. A small one has more branches.
 */
static void plan_ring(slv_compiler *c, slv_launch_plan *plan, const slv_group *group)
{
    const int *size = plan->parts->size;
    plan->along = group->grid->info.dimensions - 1;
    plan->blocks_per_processor = 1;
    int points = 2 * MOST_RING_POINTS;
    do
        shape_ring(plan, group, points /= 2);
    while (points > WARP && (plan->ring_bytes > c->rt->device->shared_bytes ||
                             (int64_t)size[0] * size[1] * size[2] <= points * PROCESSORS / 2));

    /* Fewer threads have the registers not to spill, but their longer branches link slowly. */
    plan->is_long = plan->parts->tile[plan->along] > LONGEST_SHORT_MARCH;
    const int branches = slv_min(MOST_CONSUMERS / (plan->is_long ? 2 : 1) / points, MOST_BRANCHES);
    int most = slv_divide_up(group->members.count - group->producers, branches);
    do
        plan->consumer_branches = slv_cut_into_branches(c, group, most++);
    while (plan->consumer_branches.count > branches);
    plan->consumers = points * plan->consumer_branches.count;
    plan->threads = plan->consumers;
    if (plan->parts->tile[plan->along] > 1)
        plan->threads += WARP * slv_divide_up(plan->ring_area, WARP);
}

static int count_blocks(const slv_launch_plan *plan, const slv_launch_part *part)
{
    if (plan->along >= 0)
        return part->tiles[0] * part->tiles[1] * part->tiles[2];
    return slv_divide_up((int64_t)part->size[0] * part->size[1] * part->size[2], part->tile[0]);
}

slv_launch_plan slv_plan_launch(slv_compiler *c, const slv_group *group, slv_group_parts parts)
{
    slv_launch_plan plan = {POINT_THREADS, .blocks_per_processor = 2 * TILE_THREADS / POINT_THREADS,
                            .along = -1, .parts = SLV_NEW(c->arena, slv_launch_part, parts.count)};
    SLV_FOR_EACH (member, group->members)
        plan.staggers |= slv_has_own_results(group, member) ? member->task->stagger : 0;
    for (int n = 0; n < parts.count; n++)
        plan.parts[n] = describe(group, &parts.items[n], plan.staggers);
    if (group->marches)
        plan_march(&plan, group, parts.count);
    else if (group->producers)
        plan_ring(c, &plan, group);
    else
        plan_points(&plan, group, parts);
    for (int n = 0; n < parts.count; n++) {
        plan.parts[n].first_block = plan.blocks;
        plan.parts[n].first_cell =
            n ? plan.parts[n - 1].first_cell + slv_box_volume(parts.items[n - 1].cells) : 0;
        plan.blocks += count_blocks(&plan, &plan.parts[n]);
    }
    plan.blocks_at_once = PROCESSORS * plan.blocks_per_processor;
    if (!group->grid->hierarchy) {
        plan.blocks_at_once = slv_min(plan.blocks_at_once, plan.blocks);
        return plan;
    }
    plan.part_of_block = SLV_NEW_UNSET(c->arena, int, plan.blocks);
    for (int n = 0; n < parts.count; n++) {
        const int end = n + 1 < parts.count ? plan.parts[n + 1].first_block : plan.blocks;
        for (int block = plan.parts[n].first_block; block < end; block++)
            plan.part_of_block[block] = n;
    }
    return plan;
}
