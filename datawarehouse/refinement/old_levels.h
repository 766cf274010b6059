/* The finer levels of a grid and their values, kept beside those that the grid has. */
#ifndef SLV_DATAWAREHOUSE_REFINEMENT_OLD_LEVELS_H
#define SLV_DATAWAREHOUSE_REFINEMENT_OLD_LEVELS_H

#include "datawarehouse/refinement/hierarchy.h"

/* A variable's storage in a layout that its level does not have at present. */
typedef struct slv_old_field {
    slv_var *var;
    const slv_layout *layout;
    slv_field field;
    bool has_value;
} slv_old_field;

typedef SLV_LIST(slv_old_field) slv_old_fields;

/* Trades it with the variable's. Call this before the level is given the layout. */
void slv_swap_field(slv_old_field *other);

/* Whether a variable of any level gets values when the layout of that changes. */
static inline bool slv_keeps_values(const slv_var *var)
{
    return slv_users_var(var)->has_value &&
           !(var->base && var->base == var->grid->hierarchy->desc.flags);
}

typedef struct slv_old_levels {
    slv_hierarchy *hierarchy; /* NULL if it is empty */
    slv_layout *layouts[SLV_MAX_LEVELS];
    slv_old_fields fields; /* by level */
    int subjects;          /* the runtime's count when it was made */
} slv_old_levels;

/* Levels of tidy patches, without values. Unless `all` is set, one that would not change stays out
 * of any trade. This may move the variables of level 0 to deeper ghosts, and may record a failure.
 */
slv_old_levels slv_old_levels_of_patches(slv_hierarchy *hierarchy, const slv_patch_set *patches,
                                         bool all);

/* A copy of the present levels, whose values must be on the host. May record a failure. */
slv_old_levels slv_old_levels_copy(slv_hierarchy *hierarchy);

/* Trades levels with the grid, which is refitted before a graph next runs. Variables that are newer
 * than these keep only level 0. */
void slv_old_levels_swap(slv_old_levels *old);

/* The most levels that any cell has gained or lost between these and the grid. */
int slv_levels_moved_since(const slv_old_levels *old);

void slv_old_levels_free(slv_old_levels *old);

#endif
