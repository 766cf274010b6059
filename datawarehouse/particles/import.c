#include "datawarehouse/particles/import.h"

#include "datawarehouse/particles/births.h"
#include "datawarehouse/particles/redistribute.h"
#include "runtime/runtime.h"

#include <string.h>

/* Numbers are doubles. */
#define MOST_ON_ALL_RANKS (INT64_C(1) << 53)

slv_status slv_particles_import(slv_particles *set, int64_t count, slv_particle_filler *fill,
                                const void *context, const char *what)
{
    slv_runtime *rt = set->grid->rt;
    const slv_particle_work work = {set, .space = SLV_HOST};
    const slv_particles_info totals = set->totals;
    const int64_t first = set->all.end;
    if (slv_agree(rt) || rt->dry)
        return slv_failure(rt);
    slv_particles_bear(&work, &(slv_births){.on_this_rank = &count});
    if (!slv_agree(rt))
        fill(set, context);
    if (slv_agree(rt) || slv_particles_redistribute(&work, first, what)) {
        set->all.end = first;
        set->totals = totals;
    }
    return slv_failure(rt);
}

static void copy_arrays(slv_particles *set, const void *list)
{
    const size_t count = (size_t)(set->newborn.end - set->newborn.first);
    for (const slv_particle_values *it = list; count > 0 && it->var; it++)
        memcpy(slv_value_at(it->var, SLV_HOST, set->newborn.first), it->values,
               count * slv_bytes_each(it->var));
}

static const char *mistake_in(const slv_particles *set, int64_t count,
                              const slv_particle_values *list)
{
    if (count < 0 || count > MOST_ON_ALL_RANKS / set->grid->rt->ranks)
        return "the count is negative, or too large";
    bool has_position = false;
    for (const slv_particle_values *it = list; it && (it->var || it->values); it++) {
        if (!it->var || it->var->particles != set)
            return "the list has a variable that is not theirs";
        if (!it->values && count > 0)
            return "the list has a variable without values";
        has_position = has_position || it->var == set->vars[SLV_POSITION_VAR];
    }
    return has_position || count == 0 ? NULL : "the list lacks their position";
}

slv_status slv_particles_add(slv_particles *particles, int64_t count,
                             const slv_particle_values *list)
{
    if (!particles)
        return SLV_BAD_INPUT;
    const char *mistake = mistake_in(particles, count, list);
    if (mistake)
        slv_fail(particles->grid->rt, SLV_BAD_INPUT, "cannot add to particles \"%s\": %s",
                 particles->name, mistake);
    slv_agree_on(particles->grid->rt, __func__, particles->name);
    return slv_particles_import(particles, count, copy_arrays, list, "slv_particles_add");
}
