#include "common/tiny_tasks.h"

double row_task(double left, double own, double right, int work)
{
    double chain = own;
    for (int n = 0; n < work; n++)
        chain = 0.999 * chain + 0.5;
    volatile double kept = chain;
    (void)kept;
    return (left + own + right) / 3 + 1;
}

double mean_value(const patch_value *values, int count)
{
    double sum = 0;
    for (int n = 0; n < count; n++)
        sum += values[n].value;
    return sum / count;
}
