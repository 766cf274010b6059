/* A copy moves a table of boxes from one array to another, and may change their values or their
 * resolution on the way. Every transfer is made of these, on either device. */
#ifndef SLV_RUNTIME_DEVICE_COPY_H
#define SLV_RUNTIME_DEVICE_COPY_H

#include <selvedge/detail/scatter.h>
#include <selvedge/detail/sweep.h>

typedef enum slv_copy_kind {
    SLV_COPY_PLAIN,
    SLV_COPY_AFFINE,   /* the box's scale * from + its shift */
    SLV_COPY_FILL,     /* offset */
    SLV_COPY_BLEND,    /* the part factor * (*entry + offset) of the way from `from` to `later` */
    SLV_COPY_ROUND,    /* the multiple of factor that is nearest to `to` */
    SLV_COPY_SUM,      /* to + from, atomically. Unless factor is 0, a sum as large is a mishap */
    SLV_COPY_BITS,     /* int n gets a bit for each int from 32 n on that is not 0 */
    SLV_COPY_REPEAT,   /* the coarser cell that a point lies in */
    SLV_COPY_TO_FIRST, /* the same for the first int in that cell, and 0 for the others */
    SLV_COPY_COUNT,    /* the sum of the finer ints in a cell, which saturates */

    /* Of cells or faces, at one ratio along all axes, and without measures. */
    SLV_COPY_RESTRICT,
    SLV_COPY_INTERPOLATE,

    /* The rest share one loop, which is not tuned for any of them; see copy_any.h. */
    SLV_COPY_RESTRICT_ANY,
    SLV_COPY_SCALE,  /* a flux, times its measure over that of the point beyond `side` */
    SLV_COPY_CHOOSE, /* `from` if `extra` admits all the points of a coarser cell, else `later` */
    SLV_COPY_KEEP_DIVERGENCE,
    SLV_COPY_INTERPOLATE_ANY,
    SLV_COPY_CONSTANT,
    SLV_COPY_QUADRATIC,
    SLV_COPY_TRY_LIMITS,
    SLV_COPY_LIMIT
} slv_copy_kind;

/* Where a box starts in an array, and its strides there. */
typedef struct slv_box_end {
    int64_t first, row, plane;
} slv_box_end;

/* It says nothing of its variable, so one table serves many. */
typedef struct slv_copy_box {
    slv_box_end to, from;
    int extent[3]; /* in `to` */
    int start[3];  /* its first point there, as an index within the domain */
    double scale, shift;
    unsigned first_block; /* in a listing */
} slv_copy_box;

/* A table in the GPU's memory. Each thread block takes so many units of one box. */
typedef struct slv_copy_listing {
    const slv_copy_box *boxes;
    const int *box_of_block;
    unsigned blocks; /* 0 if the boxes go with the launch instead */
    int units;
} slv_copy_listing;

typedef struct slv_copy {
    slv_copy_kind kind;
    slv_type type;
    int components;
    int box_count;
    const slv_copy_box *boxes; /* on the host */
    slv_copy_listing listing;
    void *to;
    const void *from;
    const void *later; /* it has the places of `from`, and so has `extra` */
    void *extra;
    int64_t to_component, from_component;

    /* `to` grows by factor * the value, times *entry if that is given; or by a blend's step. */
    bool adds;
    double factor, offset;
    const double *entry;
    slv_mishap *mishap;

    /* Between levels. */
    int finer[3]; /* the ratio, as a power of two */
    unsigned char stagger, centering, side;
    int walled[3];          /* the coarser level's cells between two walls, or 0 */
    double steepest;        /* a slope is at most so many times either of its differences */
    const double *measures; /* of the level with the most points; NULL if they are all alike */
} slv_copy;

enum {
    SLV_COPY_THREADS = 128,
    SLV_MOST_UNLISTED_COPIES = 8,
    SLV_MOST_UNLISTED_BOXES = 48,
    SLV_LIMITS_TRIED = 5
};

/* Measures start with their count. Then comes, for each centering and axis, the place of a table's
 * entry 0. A point's volume, area or length is the product of its entries along the three axes. */
SLV_FUNCTION int slv_place_of_table(int centering, int axis)
{
    return 1 + 3 * centering + axis;
}

SLV_FUNCTION double slv_measure_along(const double *measures, int centering, int axis, int index)
{
    return measures ? measures[(int64_t)measures[slv_place_of_table(centering, axis)] + index] : 1;
}

/* The GPU makes copies in one launch only if they have the same family, which is named by its first
 * kind. All but the plain one are always listed. */
SLV_FUNCTION slv_copy_kind slv_family_of(slv_copy_kind kind)
{
    return kind < SLV_COPY_RESTRICT       ? SLV_COPY_PLAIN
           : kind > SLV_COPY_RESTRICT_ANY ? SLV_COPY_RESTRICT_ANY
                                          : kind;
}

/* A unit of work is a component of a point of `to`. For these it is a whole point of `from`. */
SLV_FUNCTION bool slv_goes_by_parents(slv_copy_kind kind)
{
    return kind == SLV_COPY_INTERPOLATE || kind >= SLV_COPY_INTERPOLATE_ANY;
}

static inline bool slv_copies_fit_in_launch(slv_copy_kind family, int copies, int boxes)
{
    return family == SLV_COPY_PLAIN && copies <= SLV_MOST_UNLISTED_COPIES &&
           boxes <= SLV_MOST_UNLISTED_BOXES;
}

SLV_FUNCTION int slv_units_along(const slv_copy *copy, const slv_copy_box *box, int axis)
{
    const int start = box->start[axis];
    const int finer = slv_goes_by_parents(copy->kind) ? copy->finer[axis] : 0;
    return ((start + box->extent[axis] - 1) >> finer) - (start >> finer) + 1;
}

SLV_FUNCTION int64_t slv_units_in(const slv_copy *copy, const slv_copy_box *box)
{
    return (int64_t)slv_units_along(copy, box, 0) * slv_units_along(copy, box, 1) *
           slv_units_along(copy, box, 2);
}

SLV_FUNCTION int slv_units_at_a_point(const slv_copy *copy)
{
    return slv_goes_by_parents(copy->kind) ? 1 : copy->components;
}

/* The most that makes no new extrema. Below 1 it would flatten straight lines too. */
static inline double slv_steepest_slope(const int finer[3], unsigned stagger)
{
    double farthest = 0; /* of a fine point from the middle of its coarse one, over all the axes */
    for (int axis = 0; axis < 3; axis++)
        farthest += stagger >> axis & 1 ? 0 : 0.5 - 0.5 / (1 << finer[axis]);
    return farthest > 0.5 ? fmax(1 / farthest, 1) : 2;
}

SLV_FUNCTION size_t slv_type_size(slv_type type)
{
    return type == SLV_DOUBLE ? sizeof(double) : type == SLV_FLOAT ? sizeof(float) : sizeof(int);
}

SLV_FUNCTION double slv_load(slv_type type, const void *array, int64_t at)
{
    return type == SLV_DOUBLE  ? ((const double *)array)[at]
           : type == SLV_FLOAT ? (double)((const float *)array)[at]
                               : (double)((const int *)array)[at];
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
void slv_copy_on_host(const slv_copy *copy);
void slv_copy_any_on_host(const slv_copy *copy); /* of that family */

/* Makes `copy` one of a box between two views, and returns it. `room` gets its table. */
slv_copy *slv_copy_between(slv_copy *copy, slv_copy_box *room, const slv_view *to,
                           const slv_view *from, slv_box box);
SLV_END_C

#endif
