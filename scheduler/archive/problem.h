/* What a run's state consists of, and the facts by which a checkpoint of it is recognised. */
#ifndef SLV_SCHEDULER_ARCHIVE_PROBLEM_H
#define SLV_SCHEDULER_ARCHIVE_PROBLEM_H

#include "datawarehouse/files/checkpoint.h"
#include "runtime/base/failure.h"
#include "scheduler/graph/graph.h"

#include <selvedge/run.h>

/* All that was declared when the run began. A restart could not know what is declared later. */
typedef struct slv_problem {
    slv_runtime *rt;
    slv_graph *step;
    const slv_run_desc *run;
    slv_files_desc files; /* the run's, with what a restart inherits, and without the flags */
    slv_saved_vars vars;
    slv_scalar *scalars;
    slv_graph *graphs;
    json_t *first_facts;                      /* on rank 0 */
    slv_status (*run_once)(slv_graph *graph); /* for `init`, on a restart with changes */
    bool init_has_run;
    bool warned; /* that a restart will be refused */
} slv_problem;

/* A failure is recorded. */
slv_problem slv_problem_of(slv_graph *step, const slv_run_desc *run);
void slv_problem_free(slv_problem *problem);

/* Such as `variable "u" of grid 0`: the names that a manifest goes by. */
slv_path slv_var_key(const slv_saved_var *saved);
slv_path slv_wall_key(const slv_saved_var *saved, slv_side side);
slv_path slv_scalar_key(const slv_scalar *scalar);
slv_path slv_graph_key(const slv_graph *graph);

slv_short_text slv_wall_text(const slv_var *var, slv_side side);

/* A loop is if all its tasks are. */
bool slv_is_internal(const slv_task *task);

/* A new object of texts, which depend on neither the layout nor the device. Walls have the values
 * that they had when the run began. */
json_t *slv_problem_facts(const slv_problem *problem);

/* Checkpoints without settings also list what is internal. This takes that out of their facts. */
void slv_drop_internal_facts(const slv_problem *problem, json_t *facts);

/* Names some state that a callback has declared, which a checkpoint lacks; "" if there is none. */
slv_path slv_unsaved_state(const slv_problem *problem);

/* Sets a member, and records a failure if there was no memory for it or its value. */
void slv_json_put(slv_runtime *rt, json_t *object, const char *key, json_t *value);

#endif
