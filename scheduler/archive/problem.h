/* What a run's state consists of, and the facts by which a checkpoint of it is recognised. */
#ifndef SLV_SCHEDULER_ARCHIVE_PROBLEM_H
#define SLV_SCHEDULER_ARCHIVE_PROBLEM_H

#include "datawarehouse/files/checkpoint.h"
#include "scheduler/graph.h"

/* All that was declared when the run began. A restart could not know what is declared later. */
typedef struct slv_problem {
    slv_runtime *rt;
    slv_graph *step;
    const char *words; /* the program's own; may be NULL */
    slv_saved_vars vars;
    slv_scalar *scalars;
    slv_graph *graphs;
    json_t *first_facts; /* on rank 0 */
} slv_problem;

/* A failure is recorded. */
slv_problem slv_problem_of(slv_graph *step, const char *words);
void slv_problem_free(slv_problem *problem);

/* Such as `variable "u" of grid 0`: the names that a manifest goes by. */
slv_path slv_var_key(const slv_saved_var *saved);
slv_path slv_wall_key(const slv_saved_var *saved, slv_side side);
slv_path slv_scalar_key(const slv_scalar *scalar);

/* A new object of texts, which depend on neither the layout nor the device. Walls have the values
 * that they had when the run began. */
json_t *slv_problem_facts(const slv_problem *problem);

/* Records a failure that lists the differences, if there are any. */
void slv_problem_compare(const slv_problem *problem, json_t *saved_facts, const char *path);

/* Sets a member, and records a failure if there was no memory for it or its value. */
void slv_json_put(slv_runtime *rt, json_t *object, const char *key, json_t *value);

#endif
