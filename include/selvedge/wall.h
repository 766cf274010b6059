/* Boundary conditions: what a task finds when it reads past a wall. */
#ifndef SELVEDGE_WALL_H
#define SELVEDGE_WALL_H

#include <selvedge/task.h>

SLV_BEGIN_C

#define SLV_MAX_WALL_USES 6

/** Each ghost is made from its mirror image in the wall. Walls are applied along x, then y, then
 *  z, so the later axis decides at an edge. */
typedef enum slv_wall_kind {
    SLV_NO_CONDITION, /**< a task that reaches past the wall is refused */

    /** The variable is `value` on the wall: a ghost is 2 value - mirror. Nodes and faces that lie
     *  on the wall are set to `value` after any task that writes the variable. */
    SLV_DIRICHLET,

    /** The outward derivative is `value`: a ghost is mirror + value * their distance. */
    SLV_NEUMANN,

    /** `kernel` runs at each ghost. Its arguments are an SLV_IN, which is the mirror image at
     *  offset (0, 0, 0), an SLV_OUT, which is the ghost, and then `uses`. */
    SLV_WALL_KERNEL,

    SLV_ZERO_GHOSTS, /**< every ghost is 0, which costs nothing in a step */

    SLV_NEVER_READ, /**< tasks stop short of these ghosts by themselves, so they are not filled */

    /** The outward derivative plus `coefficient` times the variable is `value`. Both are taken
     *  between a ghost and its mirror image. */
    SLV_ROBIN
} slv_wall_kind;

typedef struct slv_wall_desc {
    slv_wall_kind kind;
    double value; /**< for every component */
    const slv_kernel *kernel;

    /** Constants, and scalars as they were before the pass. The last place is there to notice one
     * too many. */
    slv_use uses[SLV_MAX_WALL_USES + 1];

    double coefficient; /**< at least 0; of SLV_ROBIN, or of a kernel that sets such a condition */
} slv_wall_desc;

/** Sets the condition on one wall, or on every wall that the grid has. */
SLV_API slv_status slv_var_set_wall(slv_var *var, slv_side side, const slv_wall_desc *desc);

SLV_END_C

#endif
