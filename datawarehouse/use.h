/* Checks and keeps the uses that tasks and wall kernels declare. */
#ifndef SLV_DATAWAREHOUSE_USE_H
#define SLV_DATAWAREHOUSE_USE_H

#include <selvedge/task.h>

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

/* The uses up to the last one given. */
int slv_count_uses(const slv_use *uses, int capacity);

/* Checks each use, also against the kernel if there is one, and gives constants a copy that the
 * runtime owns. `who` starts any message. */
slv_status slv_accept_uses(slv_runtime *rt, const char *who, const slv_kernel *kernel,
                           slv_use *uses, int count);

#endif
