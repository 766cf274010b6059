/** @file
 * Adaptive mesh refinement. Every graph on an adapted grid runs on all of its levels, and the
 * runtime moves the data between them. docs/guides/refinement.md has the rules. */
#ifndef SELVEDGE_ADAPT_H
#define SELVEDGE_ADAPT_H

#include <selvedge/grid.h>

SLV_BEGIN_C

/** The most levels of a grid, level 0 included. */
#define SLV_MAX_LEVELS 12
/** The most patches of a refined level. */
#define SLV_MAX_PATCHES_PER_LEVEL (1 << 22)
/** The widest `buffer`, in cells. */
#define SLV_MAX_FLAG_BUFFER 64

/** A `buffer` of no cells, since 0 leaves it out. */
#define SLV_NO_BUFFER (-1)

/** A part of the domain that a level always covers. Axes that the grid lacks are ignored. */
typedef struct slv_refined_region {
    int level;       /**< from 1 */
    double lower[3]; /**< the coordinates of one corner */
    double upper[3]; /**< and those of the opposite one */
} slv_refined_region;

/** Which levels a grid has, and when they move. */
typedef struct slv_adapt_desc {
    int levels; /**< the grid itself, which is level 0, included */

    /** Of each level to the one before: 2 or 4. A 0 repeats the ratio before it, or else is 2. */
    int ratios[SLV_MAX_LEVELS - 1];

    /** Cells along each side of a refined patch: a multiple of the ratios. By default 8, or 16 in
     *  2-D and 32 in 1-D, and a regrid then rounds a level out to cubes of 2 or 4 patches a side if
     *  fewer, thicker blocks are estimated to be faster. */
    int patch;

    /** Every level takes the same time step. By default a level takes `ratio` steps in each step of
     *  the one before, or all take the finest one's if a graph needs them at one time. */
    bool lock_step;

    /** A graph that computes `flags`, a variable on cells, and otherwise only temporaries. Where a
     *  flag is not 0, the next level covers the cell. Without these, only `regions` are refined. */
    slv_graph *flagging;
    slv_var *flags; /**< ints, which no other graph may use */

    /** Cells around each flag that count as flagged too. By default, on each level, as many as a
     *  feature can cross before the next regrid, at one cell in a step. For none, give
     *  SLV_NO_BUFFER. */
    int buffer;
    int64_t every; /**< steps between regrids in slv_run; 4 by default */

    const slv_refined_region *regions; /**< are refined whatever the flags say */
    int region_count;                  /**< the length of `regions` */

    /** In place of `ratios`, where it is not 0: a level's ratio along each axis, which is 1, 2 or
     *  4. A 0 with no entry in `ratios` repeats that axis's ratio before it. A level that subcycles
     *  takes as many steps as its largest ratio. */
    int axis_ratios[SLV_MAX_LEVELS - 1][3];

    /** In place of `every`, where it is not 0: the steps of level 0 between the regrids of each
     *  level from 1. In between it changes only to make room for a finer one. */
    int64_t level_every[SLV_MAX_LEVELS - 1];
} slv_adapt_desc;

/** Gives the grid finer levels, at any time before or between runs, but only once. With one level
 *  it changes nothing. */
SLV_API slv_status slv_grid_adapt(slv_grid *grid, const slv_adapt_desc *desc);

/** Runs the flagging graph and moves all levels to its flags, as slv_run does by itself. It adds
 *  at most one level. Collective. */
SLV_API slv_status slv_grid_regrid(slv_grid *grid);

/** In each pass, `var` changes by -weight * dt * the divergence of these face variables. */
typedef struct slv_flux_desc {
    slv_var *var;       /**< on cells */
    slv_var *fluxes[3]; /**< on the x, y and z faces; NULL for none */

    /** As written, 0 included. Only if none of var's fluxes on an axis has a weight is each 1. */
    double weight;
} slv_flux_desc;

/** Has coarse cells beside a finer level take that level's fluxes, so that the variable's total is
 *  conserved. A method with several stages calls this for each, with its own fluxes. A temporary
 * flux that one kernel computes and no task reads is computed only where levels meet. */
SLV_API slv_status slv_graph_conserve(slv_graph *graph, const slv_flux_desc *desc);

/** What slv_grid_describe_level gives. */
typedef struct slv_level_info {
    slv_grid_info grid;  /**< as if the level covered the whole domain */
    int64_t cell_count;  /**< that it does cover */
    int64_t patch_count; /**< on all ranks */

    /** Its cells, in merged patches, on all ranks. They last until the levels next change. */
    const slv_box *blocks;
    int block_count; /**< the length of `blocks` */
} slv_level_info;

/** A level as it is now. All of it is zero if the grid has no such level. */
SLV_API slv_level_info slv_grid_describe_level(const slv_grid *grid, int level);

/** slv_var_read for a box of a level's points. Those that the level lacks get the value of the
 *  finest point over them. A per-patch variable is indexed by the level's patches, and is 0 for
 *  those that it lacks. Collective. */
SLV_API slv_status slv_var_read_level(slv_var *var, int level, slv_box box, void *values);

SLV_END_C

#endif
