/* The one way that values move between arrays: halos, packing, walls and fills are all copies. */
#ifndef SLV_RUNTIME_COPY_H
#define SLV_RUNTIME_COPY_H

#include <selvedge/detail/scatter.h>

typedef enum slv_copy_kind {
    SLV_COPY_PLAIN,
    SLV_COPY_AFFINE, /* to = scale * from + shift */
    SLV_COPY_FILL,   /* to = shift */
    SLV_COPY_ADD,    /* to += from. Unless scale is 0, a sum as large as that is a mishap */
    SLV_COPY_ROUND   /* to = the multiple of scale that is nearest to it */
} slv_copy_kind;

typedef struct slv_copy {
    void *to;
    const void *from;
    slv_strides to_strides;
    slv_strides from_strides;
    int extent[4]; /* x, y, z, components */
    slv_type type;
    slv_copy_kind kind;
    double scale;
    double shift;
    slv_mishap *mishap;
} slv_copy;

SLV_FUNCTION size_t slv_type_size(slv_type type)
{
    return type == SLV_DOUBLE ? sizeof(double) : type == SLV_FLOAT ? sizeof(float) : sizeof(int);
}

SLV_FUNCTION int64_t slv_copy_volume(const slv_copy *copy)
{
    return (int64_t)copy->extent[0] * copy->extent[1] * copy->extent[2] * copy->extent[3];
}

/* Both devices use this, so that walls have the same bits on each. `to` and `from` are offsets. */
#define SLV_COPY_AS(type, copy, to_at, from_at)                                       \
    (((type *)(copy)->to)[to_at] =                                                    \
         (copy)->kind == SLV_COPY_PLAIN ? ((const type *)(copy)->from)[from_at]       \
         : (copy)->kind == SLV_COPY_FILL                                              \
             ? (type)(copy)->shift                                                    \
             : (type)((copy)->scale * (double)((const type *)(copy)->from)[from_at] + \
                      (copy)->shift))

/* Adding 0 makes -0 and +0 alike, as any later update would. */
#define SLV_ROUND_AS(type, copy, to_at) \
    (((type *)(copy)->to)[to_at] =      \
         (type)(rint(((type *)(copy)->to)[to_at] / (copy)->scale) * (copy)->scale + 0.0))

SLV_FUNCTION double slv_load(slv_type type, const void *array, int64_t at)
{
    return type == SLV_DOUBLE  ? ((const double *)array)[at]
           : type == SLV_FLOAT ? (double)((const float *)array)[at]
                               : (double)((const int *)array)[at];
}

SLV_BEGIN_C
void slv_copy_on_host(const slv_copy *copy);
SLV_END_C

#endif
