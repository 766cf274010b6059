/* Moves many small boxes from one array to another, and may change their resolution on the way. It
 * makes every transfer on and between the levels of a refined grid. */
#ifndef SLV_RUNTIME_REMAP_H
#define SLV_RUNTIME_REMAP_H

#include "runtime/copy.h"

#include <selvedge/detail/sweep.h>

typedef enum slv_remap_kind {
    SLV_REMAP_COPY,
    SLV_REMAP_MIRROR,  /* scale * from + shift */
    SLV_REMAP_FILL,    /* offset */
    SLV_REMAP_BLEND,   /* the part factor * (*cell + offset) of the way from `from` to `later` */
    SLV_REMAP_AVERAGE, /* from a finer level */
    SLV_REMAP_PROLONG  /* from a coarser one */
} slv_remap_kind;

/* Where a box starts in an array, and its strides there. */
typedef struct slv_strip_end {
    int64_t first, row, plane;
} slv_strip_end;

/* A strip says nothing of its variable, so one table of them serves many. */
typedef struct slv_strip {
    slv_strip_end to, from;
    int extent[3]; /* in `to` */
    int start[3];  /* its first point there, as an index within the domain */
    double scale, shift;
} slv_strip;

typedef struct slv_remap {
    slv_remap_kind kind;
    slv_type type;
    int components;
    void *to;
    const void *from;
    const void *later;
    int64_t to_component, from_component;
    const slv_strip *strips;
    int strip_count;

    /* `to` grows by factor * the value, times *cell if that is given; or by a blend's step. */
    bool adds;
    double factor, offset;
    const double *cell;

    /* Between levels. */
    int finer[3];    /* the ratio, as a power of two */
    int face_axis;   /* -1 on cells */
    int walled[3];   /* the coarser level's cells between two walls, or 0 */
    double steepest; /* a slope is at most so many times either of its differences */
} slv_remap;

/* The most that makes no new extrema. Below 1 it would flatten straight lines too. */
static inline double slv_steepest_slope(const int finer[3], int face_axis)
{
    double farthest = 0; /* of a fine point from the middle of its coarse one, over all the axes */
    for (int axis = 0; axis < 3; axis++)
        farthest += axis == face_axis ? 0 : 0.5 - 0.5 / (1 << finer[axis]);
    return farthest > 0.5 ? fmax(1 / farthest, 1) : 2;
}

/* Of a blend or an addition. */
SLV_FUNCTION double slv_remap_weight(const slv_remap *remap)
{
    if (remap->kind == SLV_REMAP_BLEND)
        return remap->factor * ((remap->cell ? *remap->cell : 0) + remap->offset);
    return remap->cell ? remap->factor * *remap->cell : remap->factor;
}

SLV_FUNCTION void slv_store_as(slv_type type, void *array, int64_t at, double value)
{
    if (type == SLV_DOUBLE)
        ((double *)array)[at] = value;
    else if (type == SLV_FLOAT)
        ((float *)array)[at] = (float)value;
    else
        ((int *)array)[at] = (int)value;
}

SLV_BEGIN_C
void slv_remap_on_host(const slv_remap *remap);
SLV_END_C

#endif
