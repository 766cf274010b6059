/** @file
 * Variables, which have a value at each point of a grid, and scalars, which have one. */
#ifndef SELVEDGE_VARIABLE_H
#define SELVEDGE_VARIABLE_H

#include <selvedge/wall.h>

SLV_BEGIN_C

/** Where a variable lives. Node, face or edge i is on the low side of cell i. So an axis of N cells
 *  has N + 1 of them, or N if it is periodic. */
typedef enum slv_centering {
    SLV_CELL,     /**< at the centres of cells; the default */
    SLV_NODE,     /**< at their corners */
    SLV_FACE_X,   /**< on the faces across x */
    SLV_FACE_Y,   /**< across y */
    SLV_FACE_Z,   /**< across z */
    SLV_EDGE_X,   /**< along x, and so between cells on the other axes, if the grid has them */
    SLV_EDGE_Y,   /**< along y */
    SLV_EDGE_Z,   /**< along z */
    SLV_PER_PATCH /**< one value for each patch of each level; for patch functions only */
} slv_centering;

/** The argument of slv_var_create and slv_particles_add_var. */
typedef struct slv_var_desc {
    const char *name;        /**< required, and unique on its grid */
    slv_centering centering; /**< SLV_CELL by default */
    slv_type type;           /**< SLV_DOUBLE by default */
    int components;          /**< by default as many as have names, or 1 */

    /** Lives only during a pass of the graph that computes it, and shares its memory with other
     *  temporaries. Points that no task computes are 0. */
    bool temporary;

    /** Says that it holds another variable's values at a time within the step, from 0 to 1, as a
     *  Runge-Kutta stage does. A level that subcycles then finds its ghosts at that time. */
    slv_var *stage_of;
    double stage_time; /**< that time, as a part of the step */

    /** Otherwise a NaN or an infinity that a step leaves in it ends the run at the next output or
     *  checkpoint. */
    bool allows_not_finite;

    /** NULL, or a different name for each component, and then NULL. They are copied, and appear in
     *  the output, the history and messages. */
    const char *const *component_names;
} slv_var_desc;

/** Over all the points of a variable, ghosts excluded. On a refined grid, those are
 *  the points that no finer level covers, and each is weighted in `sum` by its part of a cell of
 *  level 0. */
typedef struct slv_var_stats {
    int64_t count; /**< of values */
    double sum;    /**< the same on any layout */
    double min;    /**< the least value */
    double max;    /**< the greatest */

    /** The sum of (b ^ (b >> 32)) * (2n + 1) modulo 2^64, where b is a value's bits and n its
     *  position in the order of slv_var_read. It is the same on any layout. */
    uint64_t checksum;
} slv_var_stats;

/** Declares a variable. It has no value until a task computes it. */
SLV_API slv_var *slv_var_create(slv_grid *grid, const slv_var_desc *desc);

/** What slv_var_describe gives. */
typedef struct slv_var_info {
    slv_var_desc desc; /**< with every default resolved; the names live until slv_finish */
    slv_grid *grid;    /**< that it was declared on */
    slv_wall_kind walls[SLV_EVERY_WALL];      /**< the condition on each side */
    double wall_coefficients[SLV_EVERY_WALL]; /**< and its `coefficient` */
} slv_var_info;

/** What was declared. All of it is zero for a NULL handle. */
SLV_API slv_var_info slv_var_describe(const slv_var *var);

/** The indices of all the variable's points. */
SLV_API slv_box slv_var_box(const slv_var *var);

/** Copies a box of the variable to `values` on every rank: x fastest, then y, z and components.
 *  It is meant for probes and small grids. Collective. */
SLV_API slv_status slv_var_read(slv_var *var, slv_box box, void *values);

/** Measures all the variable's components together. A NaN or an infinity in it is a failure that
 *  says where. Collective. */
SLV_API slv_status slv_var_measure(slv_var *var, slv_var_stats *stats);

/** Measures one component, counted from 0, as if it were a variable of its own. Collective. */
SLV_API slv_status slv_var_measure_component(slv_var *var, int component, slv_var_stats *stats);

/** The argument of slv_scalar_create. */
typedef struct slv_scalar_desc {
    const char *name;        /**< required, and unique */
    slv_reduction reduction; /**< none makes a parameter, which only the program sets */
    double value;            /**< the first value */

    /** A sum gets the same bits on any layout and device, even without --reproducible. */
    bool reproducible;

    /** A sum over a level that subcycles takes the terms of all its steps, as an inflow does, and
     *  not only those of its last, as a mass does. */
    bool over_substeps;

    bool unlisted; /**< a reduction that gets no column in history.csv */

    /** A pass that leaves this reduction above 0 fails with SLV_BAD_INPUT and these words. So
     *  tasks can refuse their input, without the host waiting for the GPU. */
    const char *failure;

    /** It is a detail of a library's method, so a restart does not compare it, and does without
     *  it if the checkpoint lacks it. */
    bool internal;
} slv_scalar_desc;

/** Declares a parameter or a reduction. */
SLV_API slv_scalar *slv_scalar_create(slv_runtime *rt, const slv_scalar_desc *desc);

/** The latest value, which is the same on every rank. NaN for a NULL handle. */
SLV_API double slv_scalar_get(const slv_scalar *scalar);

/** Sets the value that the next pass reads. Call it between runs or from a run's callback. */
SLV_API void slv_scalar_set(slv_scalar *scalar, double value);

/** The simulated time at the start of the step. It starts at 0; slv_run advances it. */
SLV_API slv_scalar *slv_time(slv_runtime *rt);

/** The length of the step. slv_run sets it before the pass, so an old read gives the same. */
SLV_API slv_scalar *slv_dt(slv_runtime *rt);

/** A maximum with which tasks reject a step. If it ends above 0 or as NaN, the step is undone and
 *  tried again with half the time step. Needing less than the rule's `min`, or more than
 *  SLV_MAX_RETRIES tries, is a failure. Only tasks of the outermost graph may reduce it. On a
 *  refined grid, any level rejects the step of all. */
SLV_API slv_scalar *slv_rejection(slv_runtime *rt);

/** The most tries of a step that is rejected. */
#define SLV_MAX_RETRIES 30

SLV_END_C

#endif
