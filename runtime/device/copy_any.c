#include "runtime/device/copy_any.h"

void slv_copy_any_on_host(const slv_copy *copy)
{
    for (int n = 0; n < copy->box_count && !slv_limit_waits(copy); n++) {
        const slv_copy_box *box = &copy->boxes[n];
        const int units[3] = {slv_units_along(copy, box, 0), slv_units_along(copy, box, 1),
                              slv_units_along(copy, box, 2)};
        for (int c = 0; c < slv_units_at_a_point(copy); c++)
            for (int k = 0; k < units[2]; k++)
                for (int j = 0; j < units[1]; j++)
                    for (int i = 0; i < units[0]; i++)
                        slv_copy_any_unit(copy, box, i, j, k, c);
    }
}
