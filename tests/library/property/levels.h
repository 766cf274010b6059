/* Refines a scenario's grid, and logs where its levels are. */
#ifndef TESTS_PROPERTY_LEVELS_H
#define TESTS_PROPERTY_LEVELS_H

#include "property/declare.h"

void declare_levels(declared *d);

/* Around a run. The log is whole on rank 0, and lives as long as the runtime. */
void begin_log(declared *d, const run_plan *run);
void end_log(declared *d);

#endif
