/* Checks and keeps what users declare of a variable's way between levels. */
#ifndef SLV_DATAWAREHOUSE_COARSE_FINE_RULES_H
#define SLV_DATAWAREHOUSE_COARSE_FINE_RULES_H

#include "datawarehouse/refinement/hierarchy.h"

/* These take a variable of any level, or a stage. */
static inline slv_interpolation slv_interpolation_of(const slv_var *var)
{
    const slv_interpolation_desc *desc = slv_whole_of(var)->interpolation;
    return desc ? desc->kind : SLV_LIMITED_LINEAR;
}

/* NULL if every state is admissible. */
static inline const slv_admissible_desc *slv_admissible_of(const slv_var *var)
{
    return slv_whole_of(var)->admissible;
}

/* What an admissibility kernel writes for a variable. It has no storage, and no id of its own. */
static inline slv_var slv_verdict_on(const slv_var *var)
{
    return (slv_var){.grid = var->grid,
                     .id = var->id,
                     .name = var->name,
                     .type = SLV_INT,
                     .components = 1,
                     .temporary = true};
}

/* `who` starts any message. */
slv_status slv_declare_face_field(slv_var *const faces[3], const char *who);

#endif
