/* Moves a family of grids, with their variables and particles, to other shares. */
#ifndef SLV_DATAWAREHOUSE_OPERATIONS_RELAYOUT_H
#define SLV_DATAWAREHOUSE_OPERATIONS_RELAYOUT_H

#include "runtime/geometry/layout.h"

/* It outdates every compiled graph. The variables move all together or not at all, so for a moment
 * they are held twice. Returns an agreed status. Collective. */
slv_status slv_relayout(slv_grid *root, slv_layout layout);

#endif
