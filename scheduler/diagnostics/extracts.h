/* Slices and coarsened fields. Each has a small grid of its own, which no task uses. Transfers fill
 * that grid's variables, on the device that has the values, and they are written like any others.
 */
#ifndef SLV_SCHEDULER_DIAGNOSTICS_EXTRACTS_H
#define SLV_SCHEDULER_DIAGNOSTICS_EXTRACTS_H

#include "scheduler/diagnostics/diagnostic.h"

/* The public calls, with the name that a message is to begin with. NULL is a recorded failure. */
slv_diagnostic *slv_declare_slice(slv_grid *grid, const slv_slice_desc *desc, const char *title);
slv_diagnostic *slv_declare_coarsened(slv_grid *grid, const slv_coarsened_desc *desc,
                                      const char *title);

/* Replaces each of some variables, which have values, by its extract. Returns an agreed status.
 * Collective. */
slv_status slv_extract(slv_diagnostic *subject, slv_vars vars);

#endif
