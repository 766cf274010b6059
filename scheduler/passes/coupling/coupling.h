/* What the parts of the pass that couples levels share. It goes through each loop's body once. */
#ifndef SLV_SCHEDULER_PASSES_COUPLING_COUPLING_H
#define SLV_SCHEDULER_PASSES_COUPLING_COUPLING_H

#include "datawarehouse/mesh/coarse_fine.h"
#include "scheduler/graph/subcycling.h"
#include "scheduler/ir/op.h"

/* An array with an entry for each stagger has so many. */
enum {
    SLV_STAGGERS = 8
};

/* The geometry of one level, each piece of which is found when it is first needed. */
typedef struct slv_level {
    const slv_grid *grid;
    struct slv_level *coarser; /* these may be NULL */
    struct slv_level *finer;
    slv_parts *bare[SLV_STAGGERS];    /* the points that count in reductions */
    slv_parts *covered[SLV_STAGGERS]; /* the others, orphans included */
    slv_transfer *to_coarser[SLV_STAGGERS];
    slv_transfer *from_coarser;                /* to all cells */
    slv_transfer *to_cells[2][SLV_EVERY_WALL]; /* from its interface, to those outside and inside */
    slv_interface *interfaces[SLV_STAGGERS][3]; /* by that of the conserved variable */
    slv_parts interface_faces[3];               /* with either neighbour */
} slv_level;

/* What the coarser level has interpolated for a border. */
typedef struct slv_border {
    int version;
    slv_slot *buffer;
    bool stocked;

    /* For tasks on one level, which have `version` count the changes of this slot. */
    const slv_slot *source;
    bool repeats; /* its cells, and does not interpolate them */
} slv_border;

/* What a body does with a variable of one level. */
typedef struct slv_usage {
    const slv_result_slots *result; /* NULL unless it writes the variable, and that lasts */
    bool is_read;
    bool is_averaged;       /* since a task on all levels writes it */
    bool only_at_interface; /* has it been computed */
    int writers;            /* tasks */
    slv_stencils halo;      /* of all its reads, and those of its Runge-Kutta stages */

    /* At the present op. */
    int version;     /* how often tasks, loops and restrictions have changed it */
    int writes_left; /* by tasks and copies */
    slv_slot *slot;  /* that was last written */
    bool ahead;      /* of the coarser level, which has yet to take its average */
    bool has_kept_border;

    SLV_LIST(slv_border *) borders;
    slv_slot *flux_registers[3];
    slv_slot *outside[3]; /* the coarser cells that those will correct */
} slv_usage;

typedef struct slv_coupling {
    slv_compiler *c;
    slv_level *levels;
    const slv_graph *graph;
    slv_ops ops;
    slv_usage *usages; /* by id */

    bool subcycles; /* each level takes several steps in one of the level before */
    slv_subcycling subcycling;
} slv_coupling;

static inline slv_usage *slv_usage_of(const slv_coupling *it, const slv_var *var)
{
    return &it->usages[var->id];
}

static inline slv_level *slv_level_of(const slv_coupling *it, const slv_op *op)
{
    return &it->levels[op->grid->depth];
}

#endif
