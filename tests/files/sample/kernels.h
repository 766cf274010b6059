/* The kernels of the sample program whose files are tested. */
#ifndef TESTS_FILES_SAMPLE_KERNELS_H
#define TESTS_FILES_SAMPLE_KERNELS_H

#include <selvedge/core.h>

/* With padding after `on` and `count`, and a pointer that no kernel follows. */
typedef struct stirring {
    bool on;
    double amount;
    const void *place;
    int count;
} stirring;

/* Only `tag`, `third` and `sizes` begin 8 aligned bytes. */
typedef struct mixture {
    char tag;
    unsigned mode : 3;
    double third;
    short sizes[2];
    float weight;
} mixture;

SLV_BEGIN_C
extern const slv_kernel label_cells, label_points, label_places, diffuse, decay, flag_diamond,
    set_to, stir, set_from_table, set_from_mixtures, wall_at, copy_time, spoil;
SLV_END_C

#endif
