#include "runtime/comm/gather.h"

#include "runtime/runtime.h"

#include <limits.h>
#include <stdlib.h>

void *slv_gather_lists(slv_runtime *rt, const void *items, int *count, size_t item_size)
{
    int64_t total = *count;
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT64_T, MPI_SUM, rt->comm));
    if (total > INT_MAX)
        slv_fail(rt, SLV_NO_MEMORY, "the ranks' lists have more than %d items in all", INT_MAX);
    int *counts = slv_calloc(rt, 2 * (size_t)rt->ranks, sizeof *counts);
    void *all = slv_failure(rt) ? NULL : slv_calloc(rt, (size_t)total + 1, item_size);
    if (slv_agree(rt) || !counts) {
        free(counts);
        free(all);
        return NULL;
    }
    int *starts = counts + rt->ranks;
    SLV_MPI(MPI_Allgather(count, 1, MPI_INT, counts, 1, MPI_INT, rt->comm));
    for (int rank = 1; rank < rt->ranks; rank++)
        starts[rank] = starts[rank - 1] + counts[rank - 1];
    MPI_Datatype item;
    SLV_MPI(MPI_Type_contiguous((int)item_size, MPI_BYTE, &item));
    SLV_MPI(MPI_Type_commit(&item));
    SLV_MPI(MPI_Allgatherv(items, *count, item, all, counts, starts, item, rt->comm));
    SLV_MPI(MPI_Type_free(&item));
    free(counts);
    *count = (int)total;
    return all;
}
