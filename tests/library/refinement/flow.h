/* A conservative flow by the midpoint method, written as for one level. */
#ifndef TESTS_REFINEMENT_FLOW_H
#define TESTS_REFINEMENT_FLOW_H

#include "refinement/kernels.h"
#include "support/models.h"

typedef struct flow_desc {
    slv_grid_desc grid;
    double shift[3];   /* of the wave at the start */
    double upwinding;  /* see face_rule */
    bool swirls;       /* the speed varies, and stops at the walls; else it is 1 along each axis */
    bool by_patches;   /* one patch function makes the fluxes of all the axes */
    bool unconserved;  /* the fluxes are not declared */
    bool names_stages; /* both are declared, with the weights 0 and 1 */
} flow_desc;

typedef struct flow {
    flow_desc desc;
    slv_runtime *rt;
    slv_grid *grid;
    slv_var *u;
    slv_scalar *mass; /* of the first component, before the step */
    slv_graph *init;
    slv_graph *step;
} flow;

/* It lives as long as the runtime. */
flow *make_flow(slv_runtime *rt, const flow_desc *desc);

/* The first component at the start, where the wave has moved this far along each axis. */
double flow_at(const flow_desc *desc, const double position[3], double moved);

/* Stable on the finest of so many times finer levels. */
double step_for(const flow *it, int finer);

#endif
