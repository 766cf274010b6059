/* The few kernels that the Python package's tests need beside those of examples/heat. */
#include <selvedge/kernel.h>

typedef struct line {
    int first;
    double slope;
} line;

SLV_KERNEL(look_up, SLV_IN(double, u), SLV_TABLE(float, table), SLV_CONSTANT(double, offset),
           SLV_CONSTANT(line, it), SLV_OUT(double, next))
{
    *next = it.slope * table[it.first + (int)*u] + offset;
}

/* Its name ends with another's, so a linker keeps one string for both. */
SLV_KERNEL(no_look_up, SLV_OUT(double, next))
{
    *next = 0;
}

SLV_KERNEL(step_out, SLV_IN(double, mirror), SLV_OUT(double, ghost), SLV_CONSTANT(long, by))
{
    *ghost = *mirror + (double)by;
}

SLV_PARTICLE_KERNEL(drift, SLV_SCALAR(dt), SLV_INOUT_N(double, x, 3), SLV_IN(double, mass),
                    SLV_SCATTER(double, soot))
{
    x[0] += dt;
    slv_add(soot, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2), *mass);
}
