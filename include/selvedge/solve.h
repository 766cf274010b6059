/** @file
 * Solving a u - div(b grad u) = f as a stage of a graph. docs/guides/solvers.md has the method. */
#ifndef SELVEDGE_SOLVE_H
#define SELVEDGE_SOLVE_H

#include <selvedge/wall.h>

SLV_BEGIN_C

/** The default `tolerance`. */
#define SLV_DEFAULT_TOLERANCE 1e-8
/** The least `tolerance` that may be given. */
#define SLV_LEAST_TOLERANCE 1e-15
/** The default `max_iterations`. */
#define SLV_DEFAULT_MAX_ITERATIONS 10000

/** A solve in a graph, which keeps the results of its latest run. */
typedef struct slv_solver slv_solver;

/** How a solve iterates. */
typedef enum slv_solve_method {
    SLV_MULTIGRID_CG, /**< conjugate gradients, with a V-cycle as the preconditioner */
    SLV_MULTIGRID,    /**< V-cycles alone */
    SLV_CG            /**< conjugate gradients, with the diagonal as the preconditioner */
} slv_solve_method;

/** a: a `value` alone, or else the product of the other parts that are given. */
typedef struct slv_coefficient {
    double value;         /**< a constant */
    slv_scalar *scalar;   /**< a factor that may change from step to step */
    slv_use field;        /**< slv_reads_old or slv_reads_new, with no ghosts */
    const double *factor; /**< see slv_diffusivity */
} slv_coefficient;

/** b: the product of the parts that are given, or 1 with none. */
typedef struct slv_diffusivity {
    /** A number, which is copied when the solve is added. It is given by its address so that 0
     *  differs from leaving it out. */
    const double *factor;

    slv_scalar *scalar; /**< such as slv_dt */
    slv_use field;      /**< slv_reads_old or slv_reads_new, with no ghosts */
} slv_diffusivity;

/** Every variable is one double at each point of the solution. */
typedef struct slv_solve_desc {
    /** On cells, or unless the grid is refined on nodes. Its values are the first guess, and its
     * walls the boundary conditions. */
    slv_var *solution;

    slv_use rhs;       /**< f: slv_reads_old or slv_reads_new, with no ghosts */
    slv_coefficient a; /**< at least 0 */
    slv_diffusivity b; /**< above 0, or 0 everywhere if a is above 0 */

    /** For each wall that has a kernel: SLV_DIRICHLET, SLV_NEUMANN or SLV_ROBIN, whichever it sets.
     */
    slv_wall_kind kernel_walls[SLV_EVERY_WALL];

    /** With a = 0 and no Dirichlet wall, a solution exists only if the sources and the flux through
     *  the walls add up to 0. This takes any excess from f evenly, where it would be a failure. */
    bool remove_mean;

    slv_solve_method method; /**< SLV_MULTIGRID_CG by default */

    /** The residual's norm over that of a zero guess. A solve also cuts the residual of its own
     *  guess by 100 times this, so that a small change to a large solution is not lost. */
    double tolerance;

    int64_t max_iterations; /**< needing more is a failure */

    /** Starts the names of its tasks, variables and scalars, so no two solves may share it. The
     *  default is the solution's. */
    const char *name;
} slv_solve_desc;

/** Of the latest solve. */
typedef struct slv_solve_result {
    int64_t iterations;     /**< 0 if the guess was good enough */
    int64_t all_iterations; /**< of every solve so far */

    /** Relative, and worked out afresh from the solution. It is far above the tolerance only if
     *  doubles allow no less. NaN before the first solve. */
    double residual;
} slv_solve_result;

/** Adds a solve, which to the graph is a task that modifies the solution. Set the solution's walls
 *  first: their values may change later, but not their kinds or coefficients. */
SLV_API slv_solver *slv_graph_solve(slv_graph *graph, const slv_solve_desc *desc);

/** The iterations and the residual of the latest solve. */
SLV_API slv_solve_result slv_solver_result(const slv_solver *solver);

/** The result's `residual`, for tasks to read and runs to stop on. */
SLV_API slv_scalar *slv_solver_residual(const slv_solver *solver);

/** Copies the relative residuals of the latest solve, failed or not: that of the guess, and one for
 *  each iteration. Returns how many it copied: at most `capacity`, and at most 100, or 400 for
 *  SLV_CG. */
SLV_API int slv_solver_history(const slv_solver *solver, double *residuals, int capacity);

SLV_END_C

#endif
