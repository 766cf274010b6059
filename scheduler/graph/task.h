/* What follows from one task's declaration. */
#ifndef SLV_SCHEDULER_GRAPH_TASK_H
#define SLV_SCHEDULER_GRAPH_TASK_H

#include "datawarehouse/use.h"

#include <selvedge/collective.h>
#include <selvedge/graph.h>
#include <selvedge/levels.h>
#include <stdatomic.h>

/* A collective's two uses. */
enum {
    SLV_FROM,
    SLV_TO,
    SLV_ENDS
};

typedef struct slv_task {
    struct slv_task *next;
    slv_task_desc desc;
    int use_count;
    int wall_reads; /* so many uses, at the end, are not its own: see wall_reads.h */
    slv_grid *grid;
    unsigned stagger;                      /* of the task's points */
    const slv_collective_desc *collective; /* in place of a body; its two uses may differ in grid */
    const struct slv_particle_task *particles; /* NULL unless it runs over them */
    const struct slv_declared_stage *stage;    /* that added it, or NULL */

    /* In place of a body. Its first use is the target, and then come the sources. */
    bool transfers;
    slv_transfer_kind transfer;
    unsigned coarser_uses; /* a bit for each that is on the level before the task's */

    bool told_unprotected;
    atomic_bool told_own_sum;

    /* A loop is a task with only these and a name. */
    slv_graph *inner;
    slv_repeat_desc repeat;
} slv_task;

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the variable */
#define SLV_FOR_EACH_USE(use, task)                                 \
    for (__typeof__((task)->desc.uses[0]) *use = (task)->desc.uses; \
         use < (task)->desc.uses + (task)->use_count; use++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Those that its body gets. */
static inline int slv_count_own_uses(const slv_task *task)
{
    return task->use_count - task->wall_reads;
}

/* On the whole grid. */
static inline slv_box slv_points_of_task(const slv_task *task)
{
    return slv_region_points(task->grid, task->stagger, task->desc.region);
}

/* From the task's own points. */
static inline slv_stencil slv_stencil_of_read(const slv_task *task, const slv_use *read)
{
    return slv_stencil_of(read, task->grid, task->stagger, task->desc.region);
}

/* Along any axis. */
static inline int slv_most_ghosts(const slv_use *use)
{
    return slv_max(use->ghosts[0], slv_max(use->ghosts[1], use->ghosts[2]));
}

/* Whether its last bits depend on the order of its terms. */
static inline bool slv_is_plain_sum(const slv_scalar *scalar)
{
    return scalar->reduction == SLV_REDUCE_SUM && !scalar->binned;
}

/* Whether the runtime moves its data, in place of calling a kernel or a function. */
static inline bool slv_task_moves(const slv_task *task)
{
    return task->collective || task->transfers;
}

/* Whether any of its uses has this access. */
bool slv_task_has(const slv_task *task, slv_access access);
bool slv_task_reduces(const slv_task *task, const slv_scalar *scalar);

/* A scatter counts, unless it starts from zero. */
bool slv_task_modifies(const slv_task *task, const slv_var *var);

static inline bool slv_task_scatters(const slv_task *task)
{
    return slv_task_has(task, SLV_SCATTERS);
}

static inline bool slv_task_writes(const slv_task *task)
{
    return slv_task_has(task, SLV_COMPUTES) || slv_task_has(task, SLV_MODIFIES) ||
           slv_task_scatters(task);
}

/* How often a task on the grid runs: once, or for each member of a family. */
int slv_repeats_of(const slv_task *task);

/* A bit for each, and one for that of its own points. */
unsigned slv_staggers_written(const slv_task *task);

/* One for each centering that the task writes. */
slv_stencils slv_stencils_of(slv_arena *arena, const slv_task *task, const slv_use *read);

/* Whether a patch must get one call: the task writes a per-patch variable, or uses only such. */
bool slv_takes_whole_patches(const slv_task *task);

/* Whether its calls are cut by cells and not by its own points, since it covers others too. */
bool slv_is_called_for_cells(const slv_task *task);

/* Of the points by which its work is cut up. */
static inline unsigned slv_stagger_of_parts(const slv_task *task)
{
    return slv_is_called_for_cells(task) ? 0 : task->stagger;
}

/* Whether such a task must get each point of a refined level once, and so has calls of their own
 * for the orphans. */
bool slv_takes_orphans_apart(const slv_task *task);

/* Why a task cannot be computed twice, or NULL. */
const char *slv_why_unrepeatable(const slv_task *task);

/* Whether --protect or the task itself asks for protection, and the task can have it. */
bool slv_is_protected(const slv_task *task);

/* Whether it is protected, or can get injected faults. */
bool slv_is_guarded(const slv_task *task);

#endif
