#include "datawarehouse/particles/gather.h"

#include <string.h>

void slv_particles_gather(slv_var *var, slv_array *wanted)
{
    const int64_t own = var->particles->all.end;
    const int64_t first = slv_count_on_earlier_ranks(var->grid->rt, own);
    const size_t size = slv_type_size(var->type);
    const slv_box box = wanted->box;
    for (int64_t row = box.lo[0] > first ? box.lo[0] : first; row < box.hi[0] && row < first + own;
         row++)
        for (int c = 0; c < var->components; c++)
            memcpy((char *)wanted->memory[SLV_HOST].data +
                       (size_t)(row - box.lo[0] + c * wanted->strides.component) * size,
                   slv_value_at(var, SLV_HOST, row - first) + (size_t)c * size, size);
}
