/** @file
 * Boundary conditions: what a task finds when it reads past a wall. docs/guides/walls.md has
 * examples. */
#ifndef SELVEDGE_WALL_H
#define SELVEDGE_WALL_H

#include <selvedge/task.h>

SLV_BEGIN_C

/** The most `uses` of a wall's kernel. */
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

    /** `kernel` runs at each ghost. Its arguments are an SLV_IN, which is the mirror image and
     *  has no neighbours, an SLV_OUT, which is the ghost, and then `uses`. */
    SLV_WALL_KERNEL,

    SLV_ZERO_GHOSTS, /**< every ghost is 0, which costs nothing in a step */

    SLV_NEVER_READ, /**< tasks stop short of these ghosts by themselves, so they are not filled */

    /** The outward derivative plus `coefficient` times the variable is `value`. Both are taken
     *  between a ghost and its mirror image. */
    SLV_ROBIN,

    /** A ghost is its mirror image, with the opposite sign in each component that `directions`
     *  reflects. Those are 0 on the nodes and faces that lie on the wall. */
    SLV_SYMMETRY
} slv_wall_kind;

/** The condition on a wall. */
typedef struct slv_wall_desc {
    slv_wall_kind kind;       /**< says which of the other fields count */
    double value;             /**< for every component */
    const slv_kernel *kernel; /**< of SLV_WALL_KERNEL */

    /** Constants, scalars as they were before the pass, and reads of variables with the grid and
     *  centering of this one, which may be among them. Such a read lies at the mirror image. It
     *  reaches from there to the wall, and as far as its ghosts at any other point of the grid. It
     * is old or new as the task's own reads are. The last place is there to notice one too many. */
    slv_use uses[SLV_MAX_WALL_USES + 1];

    double coefficient; /**< at least 0; of SLV_ROBIN, or of a kernel that sets such a condition */

    const double *values; /**< in place of `value`: one for each component, which are copied */

    /** Of SLV_SYMMETRY: a letter for each component, such as "-xyz-" for density, momentum and
     *  energy. x, y and z are parts of a vector, X, Y and Z those of an axial one such as a
     * magnetic field, and - is a scalar. One component is by default a scalar, or on faces normal
     * to them. */
    const char *directions;
} slv_wall_desc;

/** Sets the condition on one wall, or on every wall that the grid has. */
SLV_API slv_status slv_var_set_wall(slv_var *var, slv_side side, const slv_wall_desc *desc);

SLV_END_C

#endif
