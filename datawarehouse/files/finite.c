#include "datawarehouse/files/finite.h"

#include "datawarehouse/particles/set.h"
#include "datawarehouse/refinement/hierarchy.h"
#include "runtime/runtime.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Adding 1 to an exponent of all ones carries into the sign. Unlike isfinite, this vectorises. */
static bool doubles_are_finite(const char *values, int64_t count)
{
    uint64_t carries = 0;
    for (int64_t n = 0; n < count; n++) {
        uint64_t bits = 0;
        memcpy(&bits, values + n * (int64_t)sizeof bits, sizeof bits);
        carries |= (bits & UINT64_C(0x7ff) << 52) + (UINT64_C(1) << 52);
    }
    return !(carries >> 63);
}

static bool floats_are_finite(const char *values, int64_t count)
{
    uint32_t carries = 0;
    for (int64_t n = 0; n < count; n++) {
        uint32_t bits = 0;
        memcpy(&bits, values + n * (int64_t)sizeof bits, sizeof bits);
        carries |= (bits & UINT32_C(0xff) << 23) + (UINT32_C(1) << 23);
    }
    return !(carries >> 31);
}

void slv_note_not_finite(const slv_var *var, const void *values, int64_t points)
{
    slv_var *users = (slv_var *)slv_users_var(var);
    if (var->type == SLV_INT || !(users->evolved || var->particles) || users->allows_not_finite)
        return;
    if (!(var->type == SLV_DOUBLE ? doubles_are_finite
                                  : floats_are_finite)(values, points * var->components))
        users->saw_not_finite = true;
}

/* Goes through all the variables, and ends with the first marked one or the one of a given id. */
typedef struct search {
    int id;
    slv_var *var;
} search;

static void look_at(slv_var *var, search *found)
{
    if (var->id == found->id || (var->saw_not_finite && var->id < found->id))
        *found = (search){var->id, var};
    var->saw_not_finite = false;
}

static search look_through(slv_saved_vars vars, int id)
{
    search found = {id, NULL};
    SLV_FOR_EACH (each, vars)
        look_at(each->var, &found);
    for (slv_particles *set = vars.particles; set; set = set->next)
        for (int n = 0; n < set->var_count; n++)
            look_at(set->vars[n], &found);
    return found;
}

slv_status slv_refuse_not_finite(slv_runtime *rt, slv_saved_vars vars, int64_t step)
{
    int id = look_through(vars, INT_MAX).id;
    if (slv_agree(rt))
        return slv_failure(rt);
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &id, 1, MPI_INT, MPI_MIN, rt->comm));
    slv_var *culprit = look_through(vars, id).var;
    if (!culprit)
        return SLV_OK;
    char where[SLV_MESSAGE_SIZE / 2];
    snprintf(where, sizeof where, "\"%.900s\" is NaN or infinite", culprit->name);
    for (slv_var *on_level = culprit;
         on_level && !slv_var_find_not_finite(on_level, where, sizeof where);)
        on_level = slv_finer_with_value(on_level);
    slv_fail(rt, SLV_NOT_FINITE,
             "%s after step %" PRId64 ", so the run ends and keeps its earlier checkpoints; "
             "--check names the task, and allows_not_finite permits such values",
             where, step);
    return slv_agree(rt);
}
