/* The kernels of the tests of families. */
#ifndef TESTS_FAMILY_KERNELS_H
#define TESTS_FAMILY_KERNELS_H

#include <selvedge/core.h>

#define MOST_SPECIES 100

/* All zeros for none. */
typedef struct species_slip {
    int reads_past_the_last;
    int index;
    int skips_the_last;
} species_slip;

SLV_BEGIN_C

/* Their uses are in the order of the comments. */
extern const slv_kernel mix_species;     /* in, constant slip, out */
extern const slv_kernel react_species;   /* in, in mixture, constant slip, out, sum */
extern const slv_kernel join_member;     /* number, constant int, out member */
extern const slv_kernel weigh_by_member; /* table, in pair, inout, scatter pair, scatter ints */

SLV_END_C

#endif
