/* The ranks as barriers and small all-reduces see them: a tree on each machine, in memory that its
 * ranks share, and a tree of the machines' leaders. */
#ifndef SLV_RUNTIME_COMM_NETWORK_H
#define SLV_RUNTIME_COMM_NETWORK_H

#include "runtime/comm/tree.h"

#include <mpi.h>

/* In the order of --tree-shape. */
typedef enum slv_shape {
    SLV_SHAPE_AUTO,
    SLV_SHAPE_MACHINE,  /* caches and packages, then machines */
    SLV_SHAPE_NODES,    /* machines, whatever is in them */
    SLV_SHAPE_FLAT,     /* each rank counts as a machine */
    SLV_SHAPE_DOUBLING, /* no tree, but recursive doubling */
    SLV_SHAPE_MPI       /* the library's all-reduce where it can serve, and otherwise doubling */
} slv_shape;

/* A range of the shared window. */
typedef struct slv_claim {
    struct slv_claim *next;
    size_t offset;
    size_t bytes;
} slv_claim;

typedef struct slv_network {
    slv_arena arena;
    slv_shape shape; /* never auto or mpi */
    bool delegates;  /* the all-reduces that are `in_turn` are left to MPI */
    int radix;

    /* The rest is unused under doubling. */
    slv_junction *leaf; /* this rank, in its machine's tree */
    slv_junction *top;  /* of that tree, whose owner is the machine's leader */
    slv_junction
        *machine; /* this machine, in the leaders' tree; NULL unless it leads one of several */
    bool one_machine;
    int most_units; /* in any machine's tree */

    MPI_Win window;
    char *shared; /* NULL if this rank has its machine to itself */
    size_t shared_bytes;
    slv_claim *claims; /* by offset */
} slv_network;

/* Sets rt->network, which lasts as long as the runtime. `machine` holds the ranks that count as
 * this one's machine, and `path` is where on it this rank runs. Collective. */
slv_status slv_network_start(slv_runtime *rt, MPI_Comm machine, slv_place_path path);

/* False if the window has no room. Ranks that claim and yield alike get the same answers. */
bool slv_claim_window(slv_network *network, slv_claim *claim, size_t bytes);
void slv_yield_window(slv_network *network, const slv_claim *claim);

#endif
