/* The kernels of forms_selvedge.c, and the gas that they work on. */
#ifndef BENCH_FORMS_KERNELS_H
#define BENCH_FORMS_KERNELS_H

#include <selvedge/core.h>

enum {
    DENSITY,
    VELOCITY,
    PRESSURE = VELOCITY + 3,
    COMPONENTS
};

#define TABLE_ENTRIES 8192
#define DENSITY_STEP (2.0 / TABLE_ENTRIES)

typedef struct pressure_table {
    double entries[TABLE_ENTRIES];
} pressure_table;

SLV_FUNCTION double pressure_at(double density)
{
    return density * (1 + density);
}

SLV_BEGIN_C
extern const slv_kernel stir_gas, flux_by_hand, flux_with_fmin, flux_with_branches, flux_with_axis,
    pressure_by_formula, pressure_from_table, pressure_from_constant;
SLV_END_C

#endif
