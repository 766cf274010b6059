/** @file
 * Structured grids and their patches. */
#ifndef SELVEDGE_GRID_H
#define SELVEDGE_GRID_H

#include <selvedge/core.h>

SLV_BEGIN_C

/** The most cells along one axis. */
#define SLV_MAX_CELLS_PER_AXIS 1000000000

/** A grid of 1 to 3 axes. Only `cells` is required. */
typedef struct slv_grid_desc {
    int cells[3]; /**< trailing zeros make a 2-D or 1-D grid */

    /** Cells per patch; the last patch on an axis takes what is left. The default is 16^3, 64^2 or
     *  4096 cells. */
    int patch[3];
    /** In place of `patch`, patches per axis: patch p of P starts at cell floor(cells * p / P). */
    int patches[3];

    bool periodic[3]; /**< an axis that is not has a wall at each end */
    double lower[3];  /**< the coordinates of one corner */
    double upper[3];  /**< of the opposite one; the unit cube, if both are all zero */
} slv_grid_desc;

/** What slv_grid_describe gives. */
typedef struct slv_grid_info {
    int dimensions;      /**< 1, 2 or 3 */
    int cells[3];        /**< 1 on the axes that the grid lacks, as is `patches` */
    int patches[3];      /**< along each axis */
    int64_t cell_count;  /**< of the whole grid */
    int64_t patch_count; /**< on all ranks */
    bool periodic[3];    /**< as declared */
    double lower[3];     /**< the coordinates of one corner */
    double upper[3];     /**< and those of the opposite one */
    double spacing[3];   /**< the width of a cell */
    int levels;          /**< 1 unless it has been adapted */
} slv_grid_info;

/** Makes a grid and shares its patches among the ranks. It takes no memory until a graph runs. */
SLV_API slv_grid *slv_grid_create(slv_runtime *rt, const slv_grid_desc *desc);

/** Makes a grid over the same domain with cells / ratio cells on each axis, rounded up. A ratio is
 *  1, 2 or 4, and 0 means 1. Its cell i goes with the finer cells from ratio * i on, and lies on
 *  their rank, except that a small grid gathers on fewer ranks. A task on either grid may read the
 *  other's variables: see SLV_IN_ACROSS. */
SLV_API slv_grid *slv_grid_create_coarser(slv_grid *grid, const int ratio[3]);

/** The same with cells * ratio cells. */
SLV_API slv_grid *slv_grid_create_finer(slv_grid *grid, const int ratio[3]);

/** The grid with every default resolved. */
SLV_API slv_grid_info slv_grid_describe(const slv_grid *grid);

SLV_END_C

#endif
