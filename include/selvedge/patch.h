/** @file
 * Patch functions: task bodies that run their own loops. */
#ifndef SELVEDGE_PATCH_H
#define SELVEDGE_PATCH_H

#include <selvedge/core.h>

SLV_BEGIN_C

/** What a patch function is called with. */
typedef struct slv_patch {
    slv_box box;   /**< the task's points in this patch; see slv_patch_box for when it is empty */
    slv_box cells; /**< all the patch's cells */
    int index[3];  /**< its place among the patches, and in per-patch variables; -1 if merged */

    /** One for each use. The data of a scalar is a double, that of a constant its bytes. The data
     *  of a reduction is a double that starts at 0, +inf or -inf and takes this call's result.
     *  For a GPU patch function all of these are in device memory. */
    const slv_view *views;

    const slv_geometry *geometry; /**< for slv_position, and the spacing */
    void *user;                   /**< the task's */
    void *stream;                 /**< a cudaStream_t, for a GPU patch function */
    const struct slv_call *call;  /**< the runtime's */

    /** Of a function over particles: how many this call has.
     *  They all lie in `cells`, which is then a box of merged patches. */
    int particle_count;
    const int64_t *particles;       /**< their places in the views, for SLV_PARTICLE */
    const int (*particle_cells)[3]; /**< the cell that holds each */
} slv_patch;

/** A task's body that runs its own loops. Anything but SLV_OK ends the run on every rank. */
typedef slv_status slv_patch_function(const slv_patch *patch);

/** The element at point (i, j, k) of a view, to read or to assign. */
#define SLV_ELEMENT(type, view, i, j, k) (((type *)(view).data)[slv_offset(&(view), i, j, k)])

/** The same for one component. */
#define SLV_COMPONENT(type, view, i, j, k, c) \
    (((type *)(view).data)[slv_offset(&(view), i, j, k) + (c) * (view).strides.component])

/** A pointer to the components of a particle variable, for one of `particles`. */
#define SLV_PARTICLE(type, view, particle) ((type *)(view).data + (particle) * (view).strides.row)

/** The scalar, constant or reduction behind a view. */
#define SLV_VALUE(type, view) (*(type *)(view).data)

/* NOLINTBEGIN(bugprone-macro-parentheses): i, j and k are declared here */
/** Loops over a box, x fastest. */
#define SLV_FOR_BOX(box, i, j, k)                           \
    for (int k = (box).lo[2]; (k) < (box).hi[2]; (k)++)     \
        for (int j = (box).lo[1]; (j) < (box).hi[1]; (j)++) \
            for (int i = (box).lo[0]; (i) < (box).hi[0]; (i)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/** The points of use number `use` that belong to this call, for a task that writes variables of
 *  several centerings. It may be empty. So may `box`, but only if such a task reduces or scatters
 *  on a refined grid. */
SLV_API slv_box slv_patch_box(const slv_patch *patch, int use);

/** Gives terms to the reduction of use number `use`, on the CPU. Unlike a value that the function
 *  adds up itself, they keep a reproducible sum the same for any patches. */
SLV_API void slv_patch_reduce(const slv_patch *patch, int use, const double *terms, int64_t count);

/** Says why the task fails, and returns the status for it to return. */
SLV_API slv_status slv_patch_fail(const slv_patch *patch, const char *format, ...) SLV_PRINTF(2);

SLV_END_C

#endif
