/** @file
 *  Small views of a run: reductions into bins, probes, slices and coarsened fields.
 *
 *  Declare them before slv_run. Each later run then writes them to its output folder, between its
 *  steps. They have the same bits on any layout and device. Their variables may be temporaries that
 *  the step computes, which then get arrays of their own.
 */
#ifndef SELVEDGE_DIAGNOSTICS_H
#define SELVEDGE_DIAGNOSTICS_H

#include <selvedge/files.h>

SLV_BEGIN_C

/** The most bins of a histogram or a profile. */
#define SLV_MAX_BINS 65536

/** The most values of one probe: its points times its components. */
#define SLV_MAX_PROBE_VALUES 16384

/** A histogram, a planar average or a radial profile. */
typedef struct slv_bins slv_bins;

/** Some points at which fields are sampled. */
typedef struct slv_probes slv_probes;

/** What chooses a cell's bin. Distances are measured in the grid's coordinates, from the cell's
 *  centre to the nearest periodic image of `center`. */
typedef enum slv_bin_rule {
    SLV_BY_VALUE,         /**< the value of `key`: a histogram */
    SLV_BY_X,             /**< the centre's x: a planar average */
    SLV_BY_Y,             /**< its y */
    SLV_BY_Z,             /**< its z */
    SLV_BY_RADIUS,        /**< the distance from `center`: a radial profile */
    SLV_BY_RADIUS_FROM_X, /**< the distance from the line along x through `center` */
    SLV_BY_RADIUS_FROM_Y, /**< from that along y */
    SLV_BY_RADIUS_FROM_Z  /**< from that along z */
} slv_bin_rule;

/** Each cell that no finer level covers counts with its volume, by the grid's metric if it has one.
 *  A variable on nodes, faces or edges gives each of a cell's points an equal part of that. If
 *  there is a `key` or a `weight`, all the variables need one centering. */
typedef struct slv_bins_desc {
    /** Runs write the bins to bins.NAME.csv. Without a name, only slv_bins_measure fills them. */
    const char *name;

    slv_bin_rule by;   /**< what chooses the bin */
    slv_var *key;      /**< for SLV_BY_VALUE */
    int key_component; /**< which of its components */
    double center[3];  /**< for a radius */

    /** Bins of equal width from `lower` to `upper`. By default a histogram has 64, and the others
     *  are as wide as a cell of level 0. A bin holds its lower edge, and the last its upper too. */
    int count;
    double lower;     /**< if both ends are 0, they take in the domain; a histogram needs them */
    double upper;     /**< the end of the last bin */
    bool logarithmic; /**< the widths are equal in the logarithm */

    /** In place of those four: rising edges. The first and the last may be infinite. */
    const double *edges;
    int edge_count; /**< one more than the bins */

    /** Each component of each is averaged in each bin. There may be none. */
    slv_var *fields[SLV_MAX_OUTPUT_FIELDS + 1];

    /** Multiplies the volume, as a density does for means by mass. Where it is 0, a cell is left
     *  out whatever its values. */
    slv_var *weight;
    int weight_component; /**< which of its components */

    /** They are written at the start, at this interval and at the end. By default they are written
     *  with the fields. */
    slv_interval every;
} slv_bins_desc;

/** The bins are followed by three more: for what lies below the first edge, for what lies above the
 *  last, and for keys that are NaN. The arrays last until these bins are next filled. */
typedef struct slv_bins_result {
    int count;   /**< of the bins, without those three */
    int columns; /**< the components of all the fields */

    const double *edges; /**< rising */
    int edge_count;      /**< count + 1 */

    const double *weights; /**< in each bin, the sum of volume times weight */
    int weight_count;      /**< count + 3 */

    /** means[bin * columns + column], which is NaN in an empty bin. Times the bin's weight, it is
     *  the integral. */
    const double *means;
    int mean_count; /**< (count + 3) * columns */
} slv_bins_result;

/** Declares a histogram, a planar average or a radial profile of a grid's variables. */
SLV_API slv_bins *slv_bins_create(slv_grid *grid, const slv_bins_desc *desc);

/** Fills the bins from the present values, on the device that holds those, and gives the result to
 *  every rank. After a failure all of it is zero. Collective. */
SLV_API slv_bins_result slv_bins_measure(slv_bins *bins);

/** Values are interpolated linearly, on the finest level that has all the points around a place.
 *  Between a wall and the nearest points, those count. */
typedef struct slv_probes_desc {
    double at[3]; /**< a place in the domain; axes that the grid lacks are ignored */
    double to[3]; /**< the other end of a line */
    int points;   /**< evenly spaced from `at` to `to`; 1 by default */
    bool nearest; /**< takes the nearest point's value, and does not interpolate */

    slv_var *fields[SLV_MAX_OUTPUT_FIELDS + 1]; /**< at least one */
} slv_probes_desc;

/** Declares a probe. The history gets a column for each of its values, such as `u at (0.5 0.25)`,
 *  and each row then makes the host wait for the GPU. */
SLV_API slv_probes *slv_probes_create(slv_grid *grid, const slv_probes_desc *desc);

/** Samples the present values for every rank: points fastest, then components and fields. Copies at
 *  most `capacity`, and returns how many there are, or 0 after a failure. Collective. */
SLV_API int slv_probes_measure(slv_probes *probe, double *values, int capacity);

/** One layer of cells, with the nodes, faces and edges on both its sides. */
typedef struct slv_slice_desc {
    const char *name; /**< by default such as "z=0.5" */
    int axis;         /**< across the layer: 0, 1 or 2 */
    double position;  /**< along that axis, within the layer */

    /** So many levels are shown, all at the spacing of the last. By default, as many as keep the
     *  slice within 4096^2 cells. */
    int levels;

    slv_var *fields[SLV_MAX_OUTPUT_FIELDS + 1]; /**< by default, those of the grid's output */
    slv_interval every;                         /**< as in slv_bins_desc */
} slv_slice_desc;

/** Has runs write a slice, as the series slice.NAME.vtkhdf.series. */
SLV_API slv_status slv_grid_output_slice(slv_grid *grid, const slv_slice_desc *desc);

/** Level 0, averaged down as a finer level would be. */
typedef struct slv_coarsened_desc {
    const char *name; /**< by default such as "4" or "4x4x1" */
    int ratio[3];     /**< 1, 2, 4, 8 or 16, and a divisor of the cells; 0 means 1 */

    slv_var *fields[SLV_MAX_OUTPUT_FIELDS + 1]; /**< by default, those of the grid's output */
    slv_interval every;                         /**< as in slv_bins_desc */
} slv_coarsened_desc;

/** Has runs write coarsened fields, as the series coarse.NAME.vtkhdf.series. */
SLV_API slv_status slv_grid_output_coarsened(slv_grid *grid, const slv_coarsened_desc *desc);

SLV_END_C

#endif
