#include "scheduler/graph/particle_task.h"

#include "datawarehouse/family_use.h"
#include "datawarehouse/use.h"
#include "runtime/runtime.h"

static bool is_per_particle(const slv_use *use)
{
    return use->var && use->var->particles;
}

bool slv_particle_task_uses(const slv_task *task, const slv_var *var)
{
    for (int n = 0; n < task->desc.kernel->arg_count; n++)
        if (task->particles->uses[n].var == var)
            return true;
    return false;
}

bool slv_particle_task_writes(const slv_task *task, const slv_var *var)
{
    for (int n = 0; n < task->desc.kernel->arg_count; n++)
        if (task->particles->uses[n].var == var && slv_use_writes(&task->particles->uses[n]))
            return true;
    return false;
}

bool slv_particle_task_meets_grid(const slv_task *task)
{
    for (int n = 0; n < task->desc.kernel->arg_count; n++)
        if (task->desc.uses[n].var)
            return true;
    return false;
}

/* NULL if a kernel over particles can have this use, after those that `task` has so far. */
static const char *find_mistake(const slv_task *task, int n)
{
    const slv_use *use = &task->desc.uses[n];
    if (task->desc.kernel->args[n].across)
        return "is an SLV_IN_ACROSS, but particles read only their own grid";
    if (!is_per_particle(use))
        return slv_use_writes(use) ? "is a grid variable, which particles can only read or "
                                     "scatter into"
                                   : NULL;
    if (use->var->particles != task->particles->set)
        return "belongs to other particles than the first that it uses";
    if (slv_most_ghosts(use) > 0 || !(slv_use_reads(use) || slv_use_writes(use)))
        return "has a value for each particle, so it takes neither ghosts nor a scatter";
    return slv_use_writes(use) && slv_particle_task_writes(task, use->var) ? "is written twice"
                                                                           : NULL;
}

static void set_aside(slv_task *task, slv_particle_task *over, int n)
{
    slv_use *use = &task->desc.uses[n];
    if (is_per_particle(use)) {
        over->uses[n] = *use;
        *use = (slv_use){0};
    } else if (use->var && slv_use_reads(use)) {
        use->corners = true; /* a particle may be anywhere in its cell */
    }
}

static const char *mistake_in_births(const slv_task *task)
{
    const slv_use *births = &task->desc.births;
    const slv_var *var = births->var;
    if (!slv_use_reads(births) || slv_most_ghosts(births) > 0 ||
        (var && (var->type != SLV_INT || var->components != 1 || var->centering != SLV_CELL)))
        return "they must read a scalar, or one int on cells or on particles, without ghosts";
    if (var && var->grid != task->particles->set->grid)
        return "they come from another grid than the particles'";
    if (task->use_count == SLV_MAX_USES)
        return "they count as a use, and it has 32 already";
    if (!var && !slv_particle_task_writes(task, slv_particles_position(task->particles->set)))
        return "those born of a scalar have no place yet, so it must compute their position";
    if (!var && slv_particle_task_meets_grid(task))
        return "those born of a scalar are in no cell yet, so it cannot use a grid variable";
    return NULL;
}

static slv_status accept_births(slv_runtime *rt, const char *who, slv_task *task,
                                slv_particle_task *over)
{
    if (!is_per_particle(&task->desc.births) &&
        slv_accept_uses(rt, who, NULL, &task->desc.births, 1))
        return slv_failure(rt);
    const char *mistake = mistake_in_births(task);
    if (mistake)
        return slv_fail(rt, SLV_BAD_INPUT, "%s cannot have these births: %s", who, mistake);
    over->bears = true;
    task->desc.uses[task->use_count] = task->desc.births;
    set_aside(task, over, task->use_count++);
    return SLV_OK;
}

/* Unless the kernel takes the member itself, a last use orders the task after those that set it. */
static slv_status accept_members(slv_runtime *rt, const char *who, slv_task *task,
                                 slv_particle_task *over)
{
    const int members = slv_members_in(task->desc.uses, task->use_count);
    if (members == 0)
        return SLV_OK;
    if (members != over->set->members)
        return slv_fail(rt, SLV_BAD_INPUT,
                        "%s takes one of %d members, but particles \"%s\" were declared with %d",
                        who, members, over->set->name, over->set->members);
    over->member = slv_particles_member(over->set);
    if (over->bears || slv_particle_task_uses(task, over->member))
        return SLV_OK;
    if (task->use_count == SLV_MAX_USES)
        return slv_fail(rt, SLV_BAD_INPUT, "%s has 32 uses, and the particles' member is one more",
                        who);
    over->uses[task->use_count++] = slv_reads_new(over->member, 0);
    return SLV_OK;
}

static void check_nothing(const slv_inspection *inspection, slv_mistake *mistake)
{
    (void)inspection, (void)mistake;
}

static bool know_no_padding(int arg, void *constant)
{
    (void)arg, (void)constant;
    return false;
}

slv_status slv_wrap_particle_function(slv_runtime *rt, const char *who, slv_task *task)
{
    bool over_particles = false;
    for (int n = 0; n < task->use_count && !task->desc.kernel; n++)
        over_particles = over_particles || is_per_particle(&task->desc.uses[n]);
    if (!over_particles)
        return SLV_OK;
    if (task->desc.gpu_function)
        return slv_fail(rt, SLV_BAD_INPUT,
                        "%s runs over particles, which on the GPU only an SLV_PARTICLE_KERNEL can",
                        who);
    struct {
        slv_kernel kernel;
        slv_arg args[SLV_MAX_USES];
    } *made = slv_adopt(rt, sizeof *made, NULL);
    if (!made)
        return SLV_NO_MEMORY;
    for (int n = 0; n < task->use_count; n++) {
        const slv_var *var = task->desc.uses[n].var;
        if (task->desc.uses[n].members)
            return slv_count_members(rt, who, NULL, task->desc.uses, task->use_count);
        if (var && var->centering == SLV_PER_PATCH)
            return slv_fail(rt, SLV_BAD_INPUT,
                            "%s runs over particles, and so cannot use the per-patch \"%s\"", who,
                            var->name);
        made->args[n] = slv_argument_for(&task->desc.uses[n]);
    }
    made->kernel = (slv_kernel){
        SLV_KERNEL_VERSION,    "a patch function",     made->args,
        task->use_count,       .check = check_nothing, .clear_padding = know_no_padding,
        .over_particles = true};
    task->desc.kernel = &made->kernel;
    task->desc.cpu_only = true;
    return SLV_OK;
}

slv_status slv_accept_particle_task(slv_runtime *rt, const char *who, slv_task *task)
{
    if (!task->desc.kernel || !task->desc.kernel->over_particles)
        return task->desc.births.access == SLV_UNUSED
                   ? SLV_OK
                   : slv_fail(rt, SLV_BAD_INPUT, "%s has births, which need a task over particles",
                              who);
    slv_particle_task *over = slv_adopt(rt, sizeof *over, NULL);
    if (!over)
        return SLV_NO_MEMORY;
    task->particles = over;
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        if (!over->set && is_per_particle(use))
            over->set = use->var->particles;
        const char *mistake = find_mistake(task, n);
        if (mistake)
            return slv_fail(rt, SLV_BAD_INPUT, "%s: use %d (\"%s\") %s", who, n, use->var->name,
                            mistake);
        if (is_per_particle(use) && use->access == SLV_READS_OLD &&
            !(over->copies[n] = slv_particles_new_copy(use->var)))
            return slv_failure(rt);
        set_aside(task, over, n);
    }
    if (!over->set)
        return slv_fail(rt, SLV_BAD_INPUT,
                        "%s uses no particle variable, so it has no particles to run over", who);
    over->position = slv_particles_position(over->set);
    if (task->desc.region.kind != SLV_EVERYWHERE)
        return slv_fail(rt, SLV_BAD_INPUT, "%s runs over particles, and so takes no region", who);
    if (task->desc.births.access != SLV_UNUSED && accept_births(rt, who, task, over))
        return slv_failure(rt);
    return accept_members(rt, who, task, over);
}
