/* A kernel for the CPU alone, whose body nvcc would refuse. */
#include <selvedge/kernel.h>

#include <map>

static double looked_up(int index)
{
    static const std::map<int, double> table{{0, 0.0}, {1, 1.0}};
    return table.at(index % 2);
}

SLV_KERNEL(count_odd, SLV_IN(double, u), SLV_SUM(odd))
{
    *odd = looked_up(static_cast<int>(*u));
}
