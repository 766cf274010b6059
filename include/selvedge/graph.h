/** @file
 * Task graphs. Their edges come from what the tasks declare. */
#ifndef SELVEDGE_GRAPH_H
#define SELVEDGE_GRAPH_H

#include <selvedge/task.h>

SLV_BEGIN_C

/** The default `max_passes` of a loop with `until`. */
#define SLV_DEFAULT_MAX_PASSES 1000000
/** The most that a loop's `history` may be. */
#define SLV_MAX_HISTORY 1000

/** When an inner loop ends. */
typedef struct slv_repeat_desc {
    slv_scalar *until; /**< a reduction of the inner graph */
    double below;      /**< the loop ends after the first pass that leaves until <= below */

    /** With `until`, needing more passes is a failure, and the default is SLV_DEFAULT_MAX_PASSES.
     *  Without it, this is how many are run. */
    int64_t max_passes;

    /** What `until` is before the first pass. If that is at most `below`, no pass is run. */
    slv_scalar *initial;

    /** A parameter that the loop keeps at the number of passes that it has finished. */
    slv_scalar *counter;

    int history; /**< how many values of `until` to keep for slv_graph_history */
} slv_repeat_desc;

/** Makes an empty graph. The name appears in messages and drawings. */
SLV_API slv_graph *slv_graph_create(slv_runtime *rt, const char *name);

/** The runtime that it was made with. */
SLV_API slv_runtime *slv_graph_runtime(const slv_graph *graph);

/** Adds a task. A graph is compiled when it is first run, and again after any change. */
SLV_API slv_status slv_graph_add(slv_graph *graph, const slv_task_desc *task);

/** Adds a loop over another graph. To `graph`, the loop is one task that modifies what `inner`
 *  writes. In its first pass, "old" means the values that this task would see; after that, the
 *  values of the pass before. On a refined grid, each pass covers all levels and averages down. */
SLV_API slv_status slv_graph_repeat(slv_graph *graph, slv_graph *inner,
                                    const slv_repeat_desc *desc);

/** How many passes of the graph have run in all, as steps or in loops. */
SLV_API int64_t slv_graph_passes(const slv_graph *graph);

/** Copies the first values of `until` in the latest loop over this graph, failed or not: `initial`
 *  if it was given, and then one for each pass. Returns how many it copied: at most `capacity`,
 *  and at most the loop's `history`. */
SLV_API int slv_graph_history(const slv_graph *inner, double *values, int capacity);

/** How many passes were run but rejected; see slv_rejection. */
SLV_API int64_t slv_graph_rejections(const slv_graph *graph);

SLV_END_C

#endif
