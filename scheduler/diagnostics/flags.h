/* What --output-fields, --probe, --slice and --coarsen ask for. These may record a failure. */
#ifndef SLV_SCHEDULER_DIAGNOSTICS_FLAGS_H
#define SLV_SCHEDULER_DIAGNOSTICS_FLAGS_H

#include "scheduler/diagnostics/diagnostic.h"

/* Replaces the list with the variables of those names, if the flag is given. */
void slv_apply_field_flag(slv_runtime *rt, slv_var *fields[SLV_MAX_OUTPUT_FIELDS + 1]);

/* Declares the flags' diagnostics on a run's main grid, in place of those of an earlier run. A
 * probe gets `fields`. */
void slv_apply_diagnostic_flags(slv_grid *grid, slv_vars fields);

#endif
