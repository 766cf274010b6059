/* The kernels of Uintah's component burger. */
#ifndef APPS_BURGERS_UINTAH_KERNELS_H
#define APPS_BURGERS_UINTAH_KERNELS_H

#include <selvedge/core.h>

typedef struct grid_offset {
    int along[3];
} grid_offset;

SLV_BEGIN_C
extern const slv_kernel set_sines, advect, copy_neighbour;
SLV_END_C

#endif
