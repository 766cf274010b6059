/* The kernels of contention_selvedge.c. */
#include <selvedge/kernel.h>

#include "common/contention.h"

SLV_KERNEL(deposit_from_zone, SLV_SCATTER(double, zones), SLV_CONSTANT(contention, problem))
{
    for (int first = 0; first < TARGETS_PER_ZONE; first += problem.group) {
        for (int n = first; n < first + problem.group; n++) {
            const deposit it = deposit_of(&problem, SLV_INDEX(1), SLV_INDEX(0), n);
            slv_add(zones, (int)(it.target % ZONES_PER_PART), (int)(it.target / ZONES_PER_PART), 0,
                    it.amount);
        }
        slv_commit(zones);
    }
}
