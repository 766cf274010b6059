/** @file
 * A patch function's views as arrays with bounds, for other languages. selvedge.f90 stands on it.
 */
#ifndef SELVEDGE_PATCH_ARRAY_H
#define SELVEDGE_PATCH_ARRAY_H

#include <selvedge/patch.h>

SLV_BEGIN_C

/** What one call may touch of one component. */
typedef struct slv_patch_array {
    void *first; /**< the element at box.lo */

    /** Of a write, the call's own points. Of a read, the box around all that it reaches, whose
     *  edges and corners have values only under slv_with_corners. It may be empty. A scalar is one
     *  double at (0, 0, 0), and a constant is a row of elements from there. */
    slv_box box;
    int64_t row;  /**< elements from a point to the next along y */
    int64_t rows; /**< rows from a point to the next along z */
} slv_patch_array;

/** Describes one component, from 0, of use number `use`. Fails the task unless that is a variable
 *  of the grid which the task reads or writes, a scalar or a constant, and has this type. */
SLV_API slv_status slv_patch_get_array(const slv_patch *patch, int use, int component,
                                       slv_type type, slv_patch_array *array);

/** Does slv_add_all and slv_commit for each of `count` points, in the scatter of use number `use`,
 *  on the CPU. `points` has three indices for each, and `terms` a term for each component. */
SLV_API slv_status slv_patch_add(const slv_patch *patch, int use, const int *points,
                                 const double *terms, int64_t count);

SLV_END_C

#endif
