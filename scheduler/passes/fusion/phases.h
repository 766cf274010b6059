/* Sorts a loop's ops into phases. The kernels of one phase can be fused with each other, and run
 * after its other ops. Each op goes into the last phase that its readers allow. */
#ifndef SLV_SCHEDULER_PASSES_FUSION_PHASES_H
#define SLV_SCHEDULER_PASSES_FUSION_PHASES_H

#include "scheduler/execute/group.h"
#include "scheduler/passes/fusion/rules.h"

/* What the kernels of a phase that depend on each other need together. */
typedef struct slv_component {
    int members, uses;
    slv_box offsets;
    bool heavy;     /* one has too much arithmetic to be evaluated twice */
    bool marches;   /* as in slv_group */
    int carried;    /* values that a thread then keeps from one plane to the next */
    int shared;     /* values that it hands to its neighbours */
    bool has_ring;  /* in place of that march, for which it is too large */
    bool bars_ring; /* one that would have to be a producer reads around its point */
} slv_component;

/* On the GPU, each use may take a pointer among the arguments of one launch. */
enum {
    SLV_MOST_FUSED_USES = 3000
};

typedef struct slv_phased_op {
    slv_op *op;
    const char *obstacle; /* NULL if it can be fused */
    int phase;            /* counted from the last */
    slv_box offsets;      /* as in slv_member */
    int beyond[3];        /* likewise */
    bool produces;        /* in a ring, it would be a producer */
    unsigned stores;      /* a bit for each use whose result must reach its array */
    unsigned clears;      /* and for each that is 0 outside the task's region */
    bool runs_apart;      /* too, where levels meet, so that its group need not store its fluxes */
    SLV_LIST(struct slv_phased_op *) followers; /* in its component */

    struct slv_phased_op *leader; /* a step towards the op that stands for its component, or NULL */
    slv_component component;
} slv_phased_op;

typedef SLV_LIST(slv_phased_op *) slv_phased_ops;

/* One for each op, in their order. */
slv_phased_op *slv_find_phases(const slv_fusible *list, bool allows_rings);

bool slv_reads_around(const slv_task *task);

slv_phased_op *slv_leader_of(slv_phased_op *op);

#endif
