#include "scheduler/archive/level_facts.h"

#include "datawarehouse/refinement/hierarchy.h"
#include "scheduler/archive/problem.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define REFINEMENT "the refinement of "
#define REGRIDDING "the regridding of "
#define REGION " of region "
#define RATIOS " with ratios"
#define PATCHES " and patches of "

static void describe_region(json_t *facts, const slv_grid *grid, const char *name, int number)
{
    const slv_refined_region *region = &grid->hierarchy->desc.regions[number];
    for (int axis = 0; axis < grid->info.dimensions; axis++)
        slv_json_put(
            grid->rt, facts,
            slv_path_of(grid->rt, "axis %c" REGION "%d of %s", "xyz"[axis], number, name).text,
            json_sprintf("level %d from %s to %s", region->level,
                         slv_number_text(region->lower[axis]).text,
                         slv_number_text(region->upper[axis]).text));
}

/* Such as " 2 4x1". */
static slv_path ratios_of(const slv_grid *grid)
{
    const slv_adapt_desc *desc = &grid->hierarchy->desc;
    slv_path list = {""};
    for (int n = 0; n < desc->levels - 1; n++) {
        const int *ratios = desc->axis_ratios[n];
        int shown = 1;
        for (int axis = 1; axis < grid->info.dimensions; axis++)
            shown = ratios[axis] == ratios[0] ? shown : grid->info.dimensions;
        for (int axis = 0; axis < shown; axis++)
            list = slv_path_of(grid->rt, "%s%c%d", list.text, axis ? 'x' : ' ', ratios[axis]);
    }
    return list;
}

/* One number if all levels have the same. */
static slv_path paces_of(const slv_grid *grid)
{
    const slv_adapt_desc *desc = &grid->hierarchy->desc;
    const slv_path first = slv_path_of(grid->rt, "%" PRId64, desc->level_every[0]);
    slv_path list = first;
    bool alike = true;
    for (int n = 1; n < desc->levels - 1; n++) {
        list = slv_path_of(grid->rt, "%s, %" PRId64, list.text, desc->level_every[n]);
        alike = alike && desc->level_every[n] == desc->level_every[0];
    }
    return alike ? first : list;
}

void slv_describe_levels(json_t *facts, const slv_grid *grid, const char *name)
{
    slv_runtime *rt = grid->rt;
    const slv_adapt_desc *desc = &grid->hierarchy->desc;
    slv_json_put(rt, facts, slv_path_of(rt, REFINEMENT "%s", name).text,
                 json_sprintf("%d levels %s," RATIOS "%s" PATCHES "%d", desc->levels,
                              desc->lock_step ? "in lock step" : "that subcycle",
                              ratios_of(grid).text, desc->patch));
    if (desc->flagging)
        slv_json_put(
            rt, facts, slv_path_of(rt, REGRIDDING "%s", name).text,
            json_sprintf("every %s steps with a buffer of %d", paces_of(grid).text, desc->buffer));
    for (int n = 0; n < desc->region_count; n++)
        describe_region(facts, grid, name, n);
}

bool slv_is_fact_of_levels(const char *key)
{
    return slv_starts_with(key, REFINEMENT) || slv_starts_with(key, REGRIDDING) ||
           (slv_starts_with(key, "axis ") && strchr(key, ' ')[1] &&
            slv_starts_with(key + strlen("axis x"), REGION));
}

/* The parts of the text of REFINEMENT. */
typedef struct refinement {
    long levels;
    bool lock_step;
    const char *ratios;
    const char *patches; /* where the ratios end */
} refinement;

static refinement parse(const char *text)
{
    const char *ratios = strstr(text, RATIOS);
    return (refinement){strtol(text, NULL, 10), strstr(text, "lock step") != NULL, ratios,
                        ratios ? strstr(ratios, PATCHES) : NULL};
}

/* Whether the levels that both have are alike. */
static bool fit(refinement fewer, refinement more)
{
    if (!fewer.patches || !more.patches || strcmp(fewer.patches, more.patches) != 0)
        return false;
    const size_t length = (size_t)(fewer.patches - fewer.ratios);
    return strncmp(fewer.ratios, more.ratios, length + 1) == 0; /* with the space after them */
}

/* Dropping a level loses its values, so a flag that was only forgotten must not do that. */
slv_change slv_change_of_levels(const char *key, const char *saved, const char *present)
{
    if (!saved || (present && slv_starts_with(key, REGRIDDING)))
        return SLV_OF_RESOLUTION;
    if (!present || !slv_starts_with(key, REFINEMENT))
        return SLV_OF_PHYSICS;
    const refinement there = parse(saved);
    const refinement here = parse(present);
    const bool loses = here.levels < there.levels;
    if (!(loses ? fit(here, there) : fit(there, here)))
        return SLV_OF_SHAPE;
    return loses || here.lock_step != there.lock_step ? SLV_OF_PHYSICS : SLV_OF_RESOLUTION;
}
