/* Checks and keeps what users declare of refinement. */
#include "datawarehouse/refinement/hierarchy.h"
#include "runtime/runtime.h"
#include "scheduler/graph/graph.h"
#include "scheduler/graph/level_task.h"

enum {
    USUAL_RATIO = 2,
    LEAST_USUAL_BUFFER = 2,
    USUAL_STEPS = 4,
    LONGEST_PATCH = 4096
};

/* Beyond this, points cannot be counted in 64 bits. */
#define MOST_CELLS 1e15

/* Leaves `ratios[n]` as the largest of the level's. */
static slv_status resolve_level(const slv_grid *grid, slv_adapt_desc *desc, int n)
{
    const int common = desc->ratios[n];
    if (common != 0 && common != 2 && common != 4)
        return slv_fail(grid->rt, SLV_BAD_INPUT,
                        "slv_grid_adapt: the ratio of level %d is %d; it takes 2 or 4", n + 1,
                        common);
    int largest = 1;
    for (int axis = 0; axis < 3; axis++) {
        int *ratio = &desc->axis_ratios[n][axis];
        const int usual = common ? common : n > 0 ? desc->axis_ratios[n - 1][axis] : USUAL_RATIO;
        *ratio = axis >= grid->info.dimensions ? 1 : *ratio ? *ratio : usual;
        if (*ratio != 1 && *ratio != 2 && *ratio != 4)
            return slv_fail(grid->rt, SLV_BAD_INPUT,
                            "slv_grid_adapt: the ratio of level %d along %c is %d; it takes 1, 2 "
                            "or 4",
                            n + 1, "xyz"[axis], *ratio);
        largest = slv_max(largest, *ratio);
    }
    desc->ratios[n] = largest;
    if (largest == 1)
        return slv_fail(grid->rt, SLV_BAD_INPUT,
                        "slv_grid_adapt: level %d has the ratio 1 along every axis", n + 1);
    if (desc->patch < largest || desc->patch > LONGEST_PATCH || desc->patch % largest != 0)
        return slv_fail(grid->rt, SLV_BAD_INPUT,
                        "slv_grid_adapt: patch is %d; it takes a multiple of the ratio, %d, up "
                        "to %d",
                        desc->patch, largest, LONGEST_PATCH);
    if (desc->level_every[n] < 0)
        return slv_fail(grid->rt, SLV_BAD_INPUT,
                        "slv_grid_adapt: level_every of level %d is negative", n + 1);
    desc->level_every[n] = desc->level_every[n] ? desc->level_every[n] : desc->every;
    return SLV_OK;
}

static slv_status resolve_levels(const slv_grid *grid, slv_adapt_desc *desc)
{
    static const int usual_patches[] = {32, 16, 8};
    const slv_grid_info *info = &grid->info;
    desc->patch = desc->patch ? desc->patch : usual_patches[info->dimensions - 1];
    double cells[3] = {info->cells[0], info->cells[1], info->cells[2]};
    for (int n = 0; n < desc->levels - 1 && !resolve_level(grid, desc, n); n++) {
        for (int axis = 0; axis < 3; axis++)
            cells[axis] *= desc->axis_ratios[n][axis];
        if (fmax(cells[0], fmax(cells[1], cells[2])) > SLV_MAX_CELLS_PER_AXIS ||
            cells[0] * cells[1] * cells[2] > MOST_CELLS)
            return slv_fail(grid->rt, SLV_BAD_INPUT,
                            "slv_grid_adapt: level %d is too fine; over the whole domain it may "
                            "have %d cells on an axis, and %g in all",
                            n + 1, SLV_MAX_CELLS_PER_AXIS, MOST_CELLS);
    }
    return slv_failure(grid->rt);
}

static const char *mistake_in_region(const slv_grid *grid, const slv_adapt_desc *desc,
                                     const slv_refined_region *region)
{
    if (region->level < 1 || region->level >= desc->levels)
        return "is on a level that the grid lacks, or on level 0";
    for (int axis = 0; axis < grid->info.dimensions; axis++)
        if (!(region->lower[axis] < region->upper[axis]))
            return "needs each of its upper bounds above the lower";
    const slv_box cells = slv_cells_of_region(&grid->info, desc, region);
    if (slv_box_empty(cells))
        return "lies outside the domain";
    double patches = 1;
    for (int axis = 0; axis < 3; axis++)
        patches *= ceil((double)slv_box_length(cells, axis) / desc->patch);
    return patches > SLV_MAX_PATCHES_PER_LEVEL
               ? "has more than 4194304 patches, which is the limit; make them larger"
               : NULL;
}

static const char *find_mistake(const slv_grid *grid, const slv_adapt_desc *desc)
{
    const slv_var *flags = desc->flags;
    if (grid->hierarchy)
        return "the grid has been adapted already";
    if (grid->rt->run_depth > 0)
        return "a run is under way; call it before or between runs";
    if (desc->levels < 1 || desc->levels > SLV_MAX_LEVELS)
        return "levels takes 1 to 12";
    if (desc->buffer < SLV_NO_BUFFER || desc->buffer > SLV_MAX_FLAG_BUFFER || desc->every < 0)
        return "buffer takes SLV_NO_BUFFER or up to 64, and every may not be negative";
    if (desc->region_count < 0 || (desc->region_count > 0 && !desc->regions))
        return "region_count is negative, or the regions are NULL";
    if (!desc->flagging != !flags || (desc->flagging && desc->flagging->rt != grid->rt))
        return "give both a flagging graph of this runtime and its flags, or neither";
    if (flags && (flags->grid != grid || flags->particles || flags->centering != SLV_CELL ||
                  flags->type != SLV_INT || flags->components > 1 || flags->temporary))
        return "the flags must be one int on each cell of this grid, and no temporary";
    if (desc->levels == 1)
        return NULL;
    if (!flags && desc->region_count == 0)
        return "nothing says where to refine; give a flagging graph or regions";
    return grid->rt->device && grid->rt->options.device == SLV_DEVICE_HYBRID
               ? "--device hybrid is not supported on several levels"
               : NULL;
}

slv_status slv_grid_adapt(slv_grid *grid, const slv_adapt_desc *desc)
{
    if (!grid)
        return SLV_BAD_INPUT;
    slv_runtime *rt = grid->rt;
    if (slv_failure(rt) || !slv_given(rt, desc, "slv_grid_adapt", "descriptor"))
        return slv_failure(rt);
    const char *mistake = find_mistake(grid, desc);
    if (mistake)
        return slv_fail(rt, SLV_BAD_INPUT, "slv_grid_adapt: %s", mistake);
    slv_adapt_desc resolved = *desc;
    resolved.buffer = desc->buffer ? slv_max(desc->buffer, 0) : LEAST_USUAL_BUFFER;
    resolved.every = desc->every ? desc->every : USUAL_STEPS;
    if (desc->levels == 1 || resolve_levels(grid, &resolved))
        return slv_failure(rt);
    for (int n = 0; n < desc->region_count; n++)
        if ((mistake = mistake_in_region(grid, &resolved, &desc->regions[n])))
            return slv_fail(rt, SLV_BAD_INPUT, "slv_grid_adapt: region %d %s", n, mistake);
    slv_hierarchy *hierarchy = slv_hierarchy_create(grid, &resolved);
    if (hierarchy) {
        hierarchy->widens_buffer = !desc->buffer;
        hierarchy->rounds_levels = !desc->patch;
        slv_add_stages_again(grid);
    }
    return slv_failure(rt);
}
