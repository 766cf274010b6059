/* A job that adds the values of some cells into a small array of reproducible sums. Both devices
 * use this code, so that they get the same bins and the same terms. */
#ifndef SLV_RUNTIME_DEVICE_BIN_JOB_H
#define SLV_RUNTIME_DEVICE_BIN_JOB_H

#include "runtime/device/device.h"

/* The places of the sums that follow those of the bins. */
enum {
    SLV_BELOW_BINS,
    SLV_ABOVE_BINS,
    SLV_IN_NO_BIN,
    SLV_EXTRA_BINS
};

/* An array of a level. All of a level's have their points in the same places. */
typedef struct slv_bin_input {
    const void *data; /* NULL if there is none */
    slv_type type;
    int64_t first; /* where the component starts */
} slv_bin_input;

struct slv_bin_job {
    /* Each is `extent` cells from `start`, and `from` says where their values lie. */
    const slv_copy_box *tiles;
    int tile_count;

    slv_bin_input values; /* without any, the weights alone are added */
    int components;
    int64_t component_stride;
    slv_bin_input key;
    slv_bin_input weight;

    double scale;           /* times a cell's measures is the volume that a point stands for */
    const double *measures; /* NULL if all cells are alike */

    /* Without a key, a cell goes by its coordinate along `axis`, or if that is -1 by its distance
     * from the centre along the radial axes. */
    slv_geometry geometry;
    int axis;
    bool radial[3];
    double center[3];
    double period[3]; /* 0 along an axis with walls */

    const double *edges;
    int count;

    /* count + SLV_EXTRA_BINS for each component. On the GPU they must start empty. */
    slv_binned *sums;
};

SLV_FUNCTION double slv_input_at(slv_bin_input input, int64_t at)
{
    return input.data ? slv_load(input.type, input.data, input.first + at) : 1;
}

SLV_FUNCTION double slv_key_at(const slv_bin_job *job, const int cell[3], int64_t at)
{
    if (job->key.data)
        return slv_input_at(job->key, at);
    double squares = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double position = slv_position(&job->geometry, axis, cell[axis]);
        if (axis == job->axis)
            return position;
        double distance = job->radial[axis] ? position - job->center[axis] : 0;
        if (job->period[axis] > 0)
            distance -= job->period[axis] * rint(distance / job->period[axis]);
        squares += distance * distance;
    }
    return sqrt(squares);
}

SLV_FUNCTION int slv_bin_of(const slv_bin_job *job, double key)
{
    const double *edges = job->edges;
    if (!(key >= edges[0] && key <= edges[job->count]))
        return job->count + (key < edges[0]            ? SLV_BELOW_BINS
                             : key > edges[job->count] ? SLV_ABOVE_BINS
                                                       : SLV_IN_NO_BIN);
    int bin = 0;
    for (int left = job->count; left > 1; left -= left / 2)
        bin += key >= edges[bin + left / 2] ? left / 2 : 0;
    return bin;
}

typedef struct slv_bin_point {
    int64_t at;
    int bin;
    double weight;
} slv_bin_point;

/* (i, j, k) counts from the tile's start. */
SLV_FUNCTION slv_bin_point slv_bin_point_at(const slv_bin_job *job, const slv_copy_box *tile, int i,
                                            int j, int k)
{
    const int cell[3] = {tile->start[0] + i, tile->start[1] + j, tile->start[2] + k};
    const int64_t at = tile->from.first + i + j * tile->from.row + k * tile->from.plane;
    double volume = job->scale;
    for (int axis = 0; axis < 3; axis++)
        volume *= slv_measure_along(job->measures, 0, axis, cell[axis]);
    const slv_bin_point point = {at, slv_bin_of(job, slv_key_at(job, cell, at)),
                                 volume * slv_input_at(job->weight, at)};
    return point;
}

SLV_FUNCTION double slv_bin_term(const slv_bin_job *job, const slv_bin_point *point, int component)
{
    return point->weight == 0
               ? 0
               : point->weight *
                     slv_input_at(job->values, point->at + component * job->component_stride);
}

SLV_FUNCTION slv_binned *slv_bin_sum(const slv_bin_job *job, int bin, int component)
{
    return &job->sums[(int64_t)component * (job->count + SLV_EXTRA_BINS) + bin];
}

SLV_BEGIN_C
void slv_fill_bins_on_host(const slv_bin_job *job, const slv_copy_box *tile);
SLV_END_C

#endif
