/* What docs/guides/refinement.md concludes from a graph's declarations. */
#ifndef TESTS_PROPERTY_ORACLE_RULES_H
#define TESTS_PROPERTY_ORACLE_RULES_H

#include "property/scenario.h"

/* A loop counts with what its graph uses, but for that graph's own temporaries. */
variable_set written_by(const scenario *s, const task_plan *task);
variable_set read_new_by(const scenario *s, const task_plan *task);

variable_set local_to(const scenario *s, int graph);
variable_set evolving_in(const scenario *s, int graph);

/* Whether the task waits for the finer levels. `root` is the graph that is run. */
bool is_watcher(const scenario *s, int root, int graph, int number);

/* Otherwise all levels take the finest one's substeps. */
bool can_subcycle(const scenario *s, int graph);

#endif
