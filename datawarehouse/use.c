#include "datawarehouse/use.h"

#include "datawarehouse/family_use.h"
#include "datawarehouse/mesh/family.h"
#include "datawarehouse/scatter_use.h"
#include "datawarehouse/variable.h"
#include "runtime/runtime.h"

#include <stdio.h>
#include <string.h>

enum {
    DESCRIPTION_SIZE = 256
};

slv_use slv_reads_old(slv_var *var, int ghosts)
{
    return (slv_use){.access = SLV_READS_OLD, .var = var, .ghosts = {ghosts, ghosts, ghosts}};
}

slv_use slv_reads_new(slv_var *var, int ghosts)
{
    return (slv_use){.access = SLV_READS_NEW, .var = var, .ghosts = {ghosts, ghosts, ghosts}};
}

slv_use slv_with_ghosts(slv_use read, int x, int y, int z)
{
    read.ghosts[0] = x;
    read.ghosts[1] = y;
    read.ghosts[2] = z;
    return read;
}

slv_use slv_with_corners(slv_use read)
{
    read.corners = true;
    return read;
}

slv_use slv_computes(slv_var *var)
{
    return (slv_use){.access = SLV_COMPUTES, .var = var};
}

slv_use slv_modifies(slv_var *var)
{
    return (slv_use){.access = SLV_MODIFIES, .var = var};
}

slv_use slv_reduces(slv_scalar *scalar)
{
    return (slv_use){.access = SLV_REDUCES, .scalar = scalar};
}

slv_use slv_reads_scalar(slv_scalar *scalar)
{
    return (slv_use){.access = SLV_READS_NEW, .scalar = scalar};
}

slv_use slv_reads_old_scalar(slv_scalar *scalar)
{
    return (slv_use){.access = SLV_READS_OLD, .scalar = scalar};
}

slv_use(slv_constant)(const void *data, size_t size)
{
    return (slv_use){.access = SLV_READS_CONSTANT, .constant = data, .constant_size = size};
}

slv_stencil slv_stencil_of(const slv_use *read, const slv_grid *grid, unsigned stagger,
                           slv_region region)
{
    slv_stencil stencil = {.region = slv_region_points(grid, stagger, region), .stagger = stagger};
    for (int axis = 0; axis < grid->info.dimensions; axis++) {
        /* A face lies between cells -1 and 0, and a cell between faces 0 and 1. */
        const int lean = slv_staggered(stagger, axis) - slv_staggered(read->var->stagger, axis);
        const int further = lean ? slv_max(read->ghosts[axis] - 1, 0) : read->ghosts[axis];
        stencil.near.below[axis] = lean > 0;
        stencil.near.above[axis] = lean < 0;
        stencil.finer[axis] = slv_finer_by(read->var->grid, grid, axis);
        if (stencil.finer[axis] > 0 && !slv_staggered(stagger, axis))
            stencil.near.above[axis] += (1 << stencil.finer[axis]) - 1;
        stencil.far.below[axis] = stencil.near.below[axis] + further;
        stencil.far.above[axis] = stencil.near.above[axis] + further;
    }
    if (read->corners)
        stencil.near = stencil.far;
    return stencil;
}

void slv_ask_for_ghosts(const slv_use *read, const slv_grid *grid, unsigned stagger)
{
    const slv_var *var = read->var;
    int *wanted = var->grid->wishes.ghosts;
    for (int axis = 0; axis < grid->info.dimensions; axis++) {
        const int reach = slv_max(read->ghosts[axis], slv_staggered(var->stagger | stagger, axis));
        wanted[axis] = slv_max(wanted[axis], reach + slv_overhang(grid, var->grid, axis));
    }
}

int slv_count_uses(const slv_use *uses, int capacity)
{
    while (capacity > 0 && uses[capacity - 1].access == SLV_UNUSED)
        capacity--;
    return capacity;
}

/* NULL if the use is well formed. */
static const char *mistake_in(const slv_runtime *rt, const slv_use *use)
{
    if (slv_mistake_in_scatter(use))
        return slv_mistake_in_scatter(use);
    if (use->access == SLV_READS_CONSTANT)
        return use->constant && use->constant_size && !use->var && !use->scalar
                   ? NULL
                   : "is a constant without data";
    if (use->access == SLV_UNUSED || use->access > SLV_READS_CONSTANT)
        return "is empty";
    if (!use->var == !use->scalar ||
        (use->scalar ? slv_use_writes(use) : use->access == SLV_REDUCES))
        return "has a NULL variable or scalar";
    if ((use->var ? use->var->grid->rt : use->scalar->rt) != rt)
        return "belongs to another runtime";
    if (use->access == SLV_REDUCES && use->scalar->reduction == SLV_NO_REDUCTION)
        return "reduces a parameter; declare the scalar with a reduction";
    for (int axis = 0; axis < 3; axis++) {
        if (use->ghosts[axis] < 0 || use->ghosts[axis] > SLV_MAX_GHOSTS)
            return "has a ghost width outside 0 to 64";
        if (use->ghosts[axis] && !slv_use_scatters(use) &&
            !(use->var && slv_use_reads(use) && use->var->centering != SLV_PER_PATCH))
            return "has ghosts, which only reads of cell, node and face variables take";
    }
    return NULL;
}

static bool is_table(const slv_arg *arg)
{
    return arg->kind == SLV_ARG_CONSTANT && arg->components == 0;
}

static const char *subject_name(const slv_use *use)
{
    return use->var ? use->var->name : use->scalar ? use->scalar->name : "constant";
}

slv_arg slv_argument_for(const slv_use *use)
{
    const char *name = subject_name(use);
    if (use->var)
        return (slv_arg){name,
                         slv_use_reads(use)            ? SLV_ARG_IN
                         : slv_use_scatters(use)       ? SLV_ARG_SCATTER
                         : use->access == SLV_COMPUTES ? SLV_ARG_OUT
                                                       : SLV_ARG_INOUT,
                         use->var->type, (int)slv_size_of_member(use),
                         .size = slv_type_size(use->var->type)};
    if (use->scalar && use->access == SLV_REDUCES)
        return (slv_arg){name, SLV_ARG_TERM, .reduction = use->scalar->reduction};
    return (slv_arg){name, use->scalar ? SLV_ARG_SCALAR : SLV_ARG_CONSTANT, .components = 1,
                     .size = slv_size_of_member(use)};
}

/* The same, in the form that the kernel has declared if that takes the use too. A table takes any
 * number of whole entries. */
static slv_arg argument_like(const slv_arg *declared, const slv_use *use)
{
    if (use->access == SLV_READS_CONSTANT && is_table(declared) &&
        use->constant_size % declared->size == 0)
        return *declared;
    slv_arg arg = slv_argument_for(use);
    arg.varies = use->var && declared->varies &&
                 (!declared->components || arg.components <= declared->components);
    arg.components = arg.varies ? declared->components : arg.components;
    return arg;
}

/* Two arguments match if they are spelt alike. */
static void spell(const slv_arg *arg, char text[DESCRIPTION_SIZE])
{
    static const char *const variables[] = {"SLV_IN", "SLV_OUT", "SLV_INOUT", "SLV_SCATTER"};
    static const char *const terms[] = {"", "SLV_SUM", "SLV_MIN", "SLV_MAX"};
    const char *type =
        arg->size == slv_type_size(arg->type) ? slv_type_name(arg->type) : "another type";
    if (arg->kind == SLV_ARG_TERM)
        snprintf(text, DESCRIPTION_SIZE, "%s", terms[arg->reduction]);
    else if (arg->kind == SLV_ARG_SCALAR)
        snprintf(text, DESCRIPTION_SIZE, "SLV_SCALAR");
    else if (is_table(arg))
        snprintf(text, DESCRIPTION_SIZE, "SLV_TABLE with entries of %zu bytes", arg->size);
    else if (arg->kind == SLV_ARG_CONSTANT)
        snprintf(text, DESCRIPTION_SIZE, "SLV_CONSTANT of %zu bytes", arg->size);
    else if (arg->varies && arg->components == 0)
        snprintf(text, DESCRIPTION_SIZE, "%s_ANY(%s)", variables[arg->kind], type);
    else if (arg->varies)
        snprintf(text, DESCRIPTION_SIZE, "%s_UP_TO(%s, %d)", variables[arg->kind], type,
                 arg->components);
    else if (arg->components == 1)
        snprintf(text, DESCRIPTION_SIZE, "%s(%s)", variables[arg->kind], type);
    else
        snprintf(text, DESCRIPTION_SIZE, "%s_N(%s, %d)", variables[arg->kind], type,
                 arg->components);
}

static slv_status check_kernel(slv_runtime *rt, const char *who, const slv_kernel *kernel,
                               int count)
{
    if (kernel->version != SLV_KERNEL_VERSION)
        return slv_fail(
            rt, SLV_BAD_INPUT,
            "%s: its kernel has version %d, but this library runs version %d; rebuild it", who,
            kernel->version, SLV_KERNEL_VERSION);
    if (kernel->arg_count != count)
        return slv_fail(rt, SLV_BAD_INPUT, "%s: kernel %s has %d arguments, but gets %d uses", who,
                        kernel->name, kernel->arg_count, count);
    return SLV_OK;
}

static slv_status match_kernel(slv_runtime *rt, const char *who, const slv_kernel *kernel,
                               const slv_use *uses, int count)
{
    static const char *const numbers[] = {"", "a double", "a float", "an int", "a long"};
    for (int n = 0; n < count; n++) {
        const slv_arg wanted = argument_like(&kernel->args[n], &uses[n]);
        char declared[DESCRIPTION_SIZE];
        char needed[DESCRIPTION_SIZE];
        spell(&kernel->args[n], declared);
        spell(&wanted, needed);
        if (strcmp(declared, needed) != 0)
            return slv_fail(
                rt, SLV_BAD_INPUT,
                "%s: argument %s of kernel %s is an %s, but use %d (\"%s\") needs an %s", who,
                kernel->args[n].name, kernel->name, declared, n, subject_name(&uses[n]), needed);
        const slv_number number = kernel->args[n].number;
        if (number && uses[n].constant_number && number != uses[n].constant_number)
            return slv_fail(rt, SLV_BAD_INPUT,
                            "%s: constant %s of kernel %s is %s, but use %d gives %s", who,
                            kernel->args[n].name, kernel->name, numbers[number], n,
                            numbers[uses[n].constant_number]);
        if (uses[n].var && uses[n].var->centering == SLV_PER_PATCH)
            return slv_fail(rt, SLV_BAD_INPUT,
                            "%s: \"%s\" has a value per patch, which only a patch function can use",
                            who, uses[n].var->name);
    }
    return SLV_OK;
}

/* Kernels get the bytes as they were given, so that no result hangs on what a compiler takes for
 * padding. A second copy is cleared for restarts. */
static bool keep_constant(slv_runtime *rt, const slv_kernel *kernel, slv_use *use, int n)
{
    const size_t size = use->constant_size;
    use->padding_is_zero = use->constant_number || (kernel && kernel->args[n].number);
    const bool clears = kernel && !use->padding_is_zero;
    char *copy = slv_adopt(rt, (1 + clears) * size, NULL);
    if (!copy)
        return false;
    use->constant = memcpy(copy, use->constant, size);
    if (clears)
        memcpy(copy + size, copy, size);
    for (size_t entry = size; clears && entry < 2 * size; entry += kernel->args[n].size)
        use->padding_is_zero = kernel->clear_padding(n, copy + entry);
    return true;
}

const char *slv_bytes_to_compare(const slv_use *constant, const slv_arg *arg)
{
    const bool has_second = arg && !arg->number && !constant->constant_number;
    return (const char *)constant->constant + (has_second ? constant->constant_size : 0);
}

slv_status slv_accept_uses(slv_runtime *rt, const char *who, const slv_kernel *kernel,
                           slv_use *uses, int count)
{
    for (int n = 0; n < count; n++) {
        slv_use *use = &uses[n];
        const char *mistake = mistake_in(rt, use);
        if (use->var && use->var->particles && !(kernel && kernel->over_particles))
            mistake = "has a value for each particle, which only an SLV_PARTICLE_KERNEL can use";
        if (mistake && (use->var || use->scalar))
            return slv_fail(rt, SLV_BAD_INPUT, "%s: use %d (\"%s\") %s", who, n, subject_name(use),
                            mistake);
        if (mistake)
            return slv_fail(rt, SLV_BAD_INPUT, "%s: use %d %s", who, n, mistake);
    }
    if ((kernel && check_kernel(rt, who, kernel, count)) ||
        slv_count_members(rt, who, kernel, uses, count) ||
        (kernel && match_kernel(rt, who, kernel, uses, count)))
        return SLV_BAD_INPUT;
    rt->kernels += kernel != NULL;
    for (int n = 0; n < count; n++)
        if (uses[n].access == SLV_READS_CONSTANT && !keep_constant(rt, kernel, &uses[n], n))
            return SLV_NO_MEMORY;
    return SLV_OK;
}

slv_status slv_accept_last_uses(slv_runtime *rt, const char *who, const slv_kernel *kernel,
                                const slv_use *first, int first_count, slv_use *last, int most)
{
    assert(first_count + most <= SLV_MAX_USES);
    if (kernel->over_particles)
        return slv_fail(rt, SLV_BAD_INPUT, "%s: its kernel is one over particles", who);
    const int given = slv_count_uses(last, most + 1);
    if (given > most)
        return slv_fail(rt, SLV_BAD_INPUT, "%s has more than %d uses, which is the limit", who,
                        most);
    slv_use all[SLV_MAX_USES];
    memcpy(all, first, (size_t)first_count * sizeof *all);
    memcpy(all + first_count, last, (size_t)given * sizeof *all);
    const slv_status status = slv_accept_uses(rt, who, kernel, all, first_count + given);
    memcpy(last, all + first_count, (size_t)given * sizeof *all);
    return status;
}
