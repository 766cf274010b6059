/* What a declared scatter means: which points it reaches, and how large its sums may be. */
#ifndef SLV_DATAWAREHOUSE_SCATTER_USE_H
#define SLV_DATAWAREHOUSE_SCATTER_USE_H

#include "datawarehouse/use.h"

#include <selvedge/scatter.h>

/* NULL if what any use says of scattering is well formed. */
const char *slv_mistake_in_scatter(const slv_use *use);

/* The reach of a scatter from points with this stagger, whatever the task's region. */
slv_stencil slv_scatter_stencil(const slv_use *use, unsigned stagger);

/* The points that bodies in the patches under these cells can change. */
slv_box slv_scatter_reach(const slv_use *use, unsigned stagger, slv_box cells);

/* Whether an update of a component does so on its way to its mirror image in a wall. */
bool slv_changes_sign(const slv_var *var, slv_side side, int component);

/* The size from which sums are no longer exact; 0 if they never are. */
double slv_scatter_limit(const slv_use *use);

/* The rules for a body in the patches under these cells. It adds atomically, and has no log
 * and no array. */
slv_scatter slv_scatter_rules(const slv_use *use, unsigned stagger, slv_box cells,
                              slv_mishap *mishap);

#endif
