/* Both versions of the Jacobi variables on a range of planes, in aligned and padded arrays. */
#ifndef BENCH_SLAB_H
#define BENCH_SLAB_H

#include <stdint.h>

#include "common/case.h"

/* This many doubles follow the last array, so that a sweep may prefetch that far ahead. */
#define SLAB_LOOKAHEAD 512

typedef struct slab {
    int cells;
    int variables;
    int first_plane; /* that is updated; one more is stored on each side */
    int end_plane;
    int64_t row; /* strides, in doubles */
    int64_t plane;
    int64_t array;
    double *data;
} slab;

/* Holds the starting values on share `part` of `parts` of the interior planes. */
slab slab_create(const bench_case *given, int part, int parts);

void slab_destroy(slab *fields);

/* Node (0, 0, k). A step reads version step % 2, and writes the other. */
static inline double *slab_plane(const slab *fields, int variable, int version, int k)
{
    return fields->data + (2 * variable + version) * fields->array +
           (k - fields->first_plane + 1) * fields->plane;
}

/* Where share `part` of `parts` of the interior planes starts. */
static inline int slab_cut(int cells, int part, int parts)
{
    return 1 + (cells - 1) * part / parts;
}

#endif
