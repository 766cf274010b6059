/* Checks and keeps the uses that tasks and wall kernels declare. */
#ifndef SLV_DATAWAREHOUSE_USE_H
#define SLV_DATAWAREHOUSE_USE_H

#include "datawarehouse/mesh/stencil.h"
#include "datawarehouse/variable.h"

static inline bool slv_use_writes(const slv_use *use)
{
    return use->access == SLV_COMPUTES || use->access == SLV_MODIFIES;
}

static inline bool slv_use_reads(const slv_use *use)
{
    return use->access == SLV_READS_OLD || use->access == SLV_READS_NEW;
}

static inline bool slv_use_scatters(const slv_use *use)
{
    return use->access == SLV_SCATTERS;
}

/* A scatter is ordered as a task that computes, or modifies, all of the variable. */
static inline slv_access slv_access_of(const slv_use *use)
{
    return use->access != SLV_SCATTERS ? use->access : use->from_zero ? SLV_COMPUTES : SLV_MODIFIES;
}

static inline bool slv_use_changes(const slv_use *use)
{
    return slv_use_writes(use) || slv_use_scatters(use);
}

/* For the points of a region of `grid`, which may be a relative of the variable's. */
slv_stencil slv_stencil_of(const slv_use *read, const slv_grid *grid, unsigned stagger,
                           slv_region region);

/* Has the variable's grid make room for a read, when it is next refitted. */
void slv_ask_for_ghosts(const slv_use *read, const slv_grid *grid, unsigned stagger);

/* The uses up to the last one given. */
int slv_count_uses(const slv_use *uses, int capacity);

/* Checks each use, also against the kernel if there is one, and gives constants a copy that the
 * runtime owns. `who` starts any message. */
slv_status slv_accept_uses(slv_runtime *rt, const char *who, const slv_kernel *kernel,
                           slv_use *uses, int count);

/* The same for the kernel of a wall or a rule, whose `first` uses the library supplies. `last` has
 * room for one more than the `most` that the program may give. */
slv_status slv_accept_last_uses(slv_runtime *rt, const char *who, const slv_kernel *kernel,
                                const slv_use *first, int first_count, slv_use *last, int most);

/* The kernel argument that a use calls for. */
slv_arg slv_argument_for(const slv_use *use);

/* Of an accepted constant: those of which `padding_is_zero` speaks. `arg` is NULL without a kernel.
 */
const char *slv_bytes_to_compare(const slv_use *constant, const slv_arg *arg);

#endif
