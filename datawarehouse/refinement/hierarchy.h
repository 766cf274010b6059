/* The levels of an adapted grid. Each finer level is a grid of its own, of which a layout says what
 * exists, and each variable is declared again there. Users see only level 0 and its variables. */
#ifndef SLV_DATAWAREHOUSE_REFINEMENT_HIERARCHY_H
#define SLV_DATAWAREHOUSE_REFINEMENT_HIERARCHY_H

#include "datawarehouse/mesh/ownership.h"
#include "datawarehouse/variable.h"

#include <selvedge/adapt.h>

/* Of the threads that plan transfers side by side. */
enum {
    SLV_MOST_PLANNERS = 6
};

typedef struct slv_hierarchy {
    slv_adapt_desc desc; /* with every default resolved */
    bool widens_buffer;  /* none was given, so the descriptor's is only the least */
    bool rounds_levels;  /* no size of patch was given: see rounding.h */
    slv_grid *grids[SLV_MAX_LEVELS];

    /* What each level's patches cost at the balancer's last review, sorted; from malloc. */
    slv_dealt_patches costs[SLV_MAX_LEVELS];

    bool stale; /* the finer levels must be laid out and filled anew before a graph runs */
    const slv_graph *told_of_substeps; /* the last whose coarser levels were said to take more */

    /* The compiler's, which runs again after each regrid. */
    slv_arena scratch[SLV_MOST_PLANNERS];
    struct slv_kept_source *kept_sources;
} slv_hierarchy;

/* `desc` has been checked. The finer levels start without patches. NULL is a recorded failure. */
slv_hierarchy *slv_hierarchy_create(slv_grid *base, const slv_adapt_desc *desc);

/* Level 0, and those after it that have patches. */
int slv_levels_in_use(const slv_hierarchy *hierarchy);

/* The next level's layout, or NULL if that has no patches. */
const slv_layout *slv_finer_layout(const slv_grid *level);

/* The largest along any axis, and so its substeps. */
static inline int slv_ratio_to_coarser(const slv_grid *level)
{
    return level->hierarchy->desc.ratios[level->depth - 1];
}

/* NULL for level 0, and for a grid that is not adapted. */
static inline slv_grid *slv_coarser_level(const slv_grid *level)
{
    return level->depth > 0 ? level->hierarchy->grids[level->depth - 1] : NULL;
}

/* Declares each variable, with its walls, on the finer levels. May record a failure. */
void slv_declare_on_levels(slv_hierarchy *hierarchy);

static inline slv_var *slv_var_on(const slv_var *var, int level)
{
    for (; level > 0; level--)
        var = var->finer;
    return (slv_var *)var;
}

static inline const slv_var *slv_users_var(const slv_var *var)
{
    return var->base ? var->base : var;
}

/* The user's variable that it is a stage of, or else is. */
static inline const slv_var *slv_whole_of(const slv_var *var)
{
    var = slv_users_var(var);
    return var->stage_of ? var->stage_of : var;
}

/* The same on the next level, if that holds values. */
static inline slv_var *slv_finer_with_value(const slv_var *var)
{
    return var->finer && var->finer->has_value && slv_finer_layout(var->grid) ? var->finer : NULL;
}

/* On how many levels, from level 0, a user's variable holds values. */
int slv_levels_with_value(const slv_var *var);

/* Has the finer levels take a variable's values from level 0, which has been given new ones. */
void slv_outdate_finer_values(slv_var *var);

/* Visits the points that any grid's variable has on this rank, on the host, box by box. Orphans are
 * left out, and so is what the next level covers if `bare`. May record a failure. */
typedef void slv_point_visitor(const slv_var *var, const slv_array *array, slv_box points,
                               void *context);
void slv_visit_points(const slv_var *var, bool bare, slv_point_visitor *visit, void *context);

/* To that level's set among `patches`. */
void slv_add_present_patches(slv_arena *arena, const slv_hierarchy *hierarchy, int level,
                             slv_patch_set *patches);

/* Adds to each level's patches what the next needs around it, and tidies them. `flagged` has a bit
 * for each level whose patches come from new flags, and so may be rounded out. */
void slv_nest(slv_arena *arena, const slv_hierarchy *hierarchy, slv_patch_set *patches,
              unsigned flagged);

/* The cells of its level that a fixed region overlaps. */
slv_box slv_cells_of_region(const slv_grid_info *base, const slv_adapt_desc *desc,
                            const slv_refined_region *region);

#endif
