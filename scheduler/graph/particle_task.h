/* What a task over particles declares. Its uses of particle variables are kept here, and are empty
 * in the task itself, so that the passes that deal with the grid never meet them. */
#ifndef SLV_SCHEDULER_GRAPH_PARTICLE_TASK_H
#define SLV_SCHEDULER_GRAPH_PARTICLE_TASK_H

#include "datawarehouse/particles/set.h"
#include "scheduler/graph/graph.h"

typedef struct slv_particle_task {
    slv_particles *set;
    slv_use uses[SLV_MAX_USES];
    slv_var *copies[SLV_MAX_USES]; /* for each read of old values, in case a writer precedes it */
    slv_var *position;             /* that gives its point: the set's, or such a copy */
    slv_var *member;               /* likewise; NULL unless a use has slv_each */

    /* It runs over the newborn. After its kernel's uses comes one that says how many. */
    bool bears;
} slv_particle_task;

/* Gives a patch function that uses a particle variable a kernel, whose loop is to call it. To the
 * compiler it is then a task like any other over particles. */
slv_status slv_wrap_particle_function(slv_runtime *rt, const char *who, slv_task *task);

/* Sets task->particles if its kernel is over particles. */
slv_status slv_accept_particle_task(slv_runtime *rt, const char *who, slv_task *task);

/* A use of any task, as it was given. */
static inline const slv_use *slv_declared_use(const slv_task *task, int n)
{
    return task->particles && task->particles->uses[n].var ? &task->particles->uses[n]
                                                           : &task->desc.uses[n];
}

/* Whether the kernel has the variable as an argument at all, or as one that it writes. */
bool slv_particle_task_uses(const slv_task *task, const slv_var *var);
bool slv_particle_task_writes(const slv_task *task, const slv_var *var);

/* Whether the kernel reads a grid variable, or scatters into one. */
bool slv_particle_task_meets_grid(const slv_task *task);

#endif
