/* Uses of which a kernel gets one member at a time. */
#ifndef SLV_DATAWAREHOUSE_FAMILY_USE_H
#define SLV_DATAWAREHOUSE_FAMILY_USE_H

#include "datawarehouse/variable.h"

#include <selvedge/detail/sweep.h>

/* Sets how many members each use with slv_each has, which must be the same. `kernel` may be NULL,
 * and otherwise has `count` arguments. */
slv_status slv_count_members(slv_runtime *rt, const char *who, const slv_kernel *kernel,
                             slv_use *uses, int count);

/* Of accepted uses: 0 if none has slv_each. */
int slv_members_in(const slv_use *uses, int count);

/* The components of a variable, or the bytes of a constant, that the body gets. */
static inline size_t slv_size_of_member(const slv_use *use)
{
    return (use->var ? (size_t)use->var->components : use->constant_size) /
           (size_t)slv_max(use->members, 1);
}

#endif
