#include "datawarehouse/family_use.h"

#include "runtime/runtime.h"

slv_use slv_each(slv_use use)
{
    use.members = 1;
    return use;
}

int slv_members_in(const slv_use *uses, int count)
{
    for (int n = 0; n < count; n++)
        if (uses[n].members)
            return uses[n].members;
    return 0;
}

/* NULL if the use can have slv_each. */
static const char *mistake_in(const slv_kernel *kernel, const slv_use *use, int n)
{
    if (!kernel)
        return "only a kernel's arguments say how large a member is";
    const slv_arg *arg = &kernel->args[n];
    if (use->scalar || (use->var && use->var->particles))
        return "only a variable of the grid or a constant can be a family";
    if (arg->varies)
        return "its argument takes any number of components, and so the whole family";
    if (arg->across)
        return "its argument is an SLV_IN_ACROSS";
    if (kernel->over_particles && arg->kind == SLV_ARG_CONSTANT && arg->components != 0)
        return "a particle gets its member of a constant only as an SLV_TABLE";
    return NULL;
}

slv_status slv_count_members(slv_runtime *rt, const char *who, const slv_kernel *kernel,
                             slv_use *uses, int count)
{
    const slv_use *first = NULL;
    for (int n = 0; n < count; n++) {
        slv_use *use = &uses[n];
        if (!use->members)
            continue;
        const char *mistake = mistake_in(kernel, use, n);
        if (mistake)
            return slv_fail(rt, SLV_BAD_INPUT, "%s: use %d has slv_each, but %s", who, n, mistake);
        const slv_arg *arg = &kernel->args[n];
        const size_t whole = use->var ? (size_t)use->var->components : use->constant_size;
        const size_t member = use->var ? (size_t)slv_max(arg->components, 1) : arg->size;
        if (whole % member != 0 || whole / member > SLV_MAX_COMPONENTS)
            return slv_fail(rt, SLV_BAD_INPUT,
                            "%s: use %d has %zu %s, which are not 1 to %d members of the %zu that "
                            "argument %s takes",
                            who, n, whole, use->var ? "components" : "bytes", SLV_MAX_COMPONENTS,
                            member, arg->name);
        use->members = (int)(whole / member);
        first = first ? first : use;
        if (use->members != first->members)
            return slv_fail(rt, SLV_BAD_INPUT, "%s: use %d has %d members, but use %d has %d", who,
                            n, use->members, (int)(first - uses), first->members);
    }
    for (int n = 0; first && !kernel->over_particles && n < count; n++)
        if (uses[n].var && uses[n].access == SLV_COMPUTES && !uses[n].members)
            return slv_fail(rt, SLV_BAD_INPUT,
                            "%s is repeated over a family, so each member would compute \"%s\" "
                            "again; give that use slv_each, or modify it",
                            who, uses[n].var->name);
    return SLV_OK;
}
